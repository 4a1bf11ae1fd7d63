"""A page's text as a flat list of blocks, which both its Markdown and its chunks are made from.

Each block names the quotations and list items that it stands in, so any slice of the list can be written alone.
"""

from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class Listing:
    is_ordered: bool = False
    #: Pages also use lists to lay out whole sections, and those are not written as lists.
    is_layout: bool = False


@dataclass(eq=False, slots=True)
class Container:
    """An item of `listing`, or without one a quotation."""

    listing: Listing | None = None
    number: int = 1


@dataclass(slots=True)
class Block:
    line: int  # of the page's layout, where it begins
    within: tuple[Container, ...]  # the outermost first


@dataclass(slots=True)
class Paragraph(Block):
    run: str  # as analysis/page/marking.py gives it
    text: str  # as Markdown, with a plain line end for each <br>


@dataclass(slots=True)
class Heading(Paragraph):
    level: int


@dataclass(slots=True)
class Code(Block):
    text: str
    language: str


@dataclass(slots=True)
class Rule(Block):
    pass


@dataclass(eq=False, slots=True)
class Cell:
    blocks: list[Block]
    is_header: bool = False


@dataclass(slots=True)
class Table(Block):
    #: Of equal lengths. A cell that spans several places is in each of them.
    rows: list[list[Cell]]
    header_rows: int
    #: Whether Markdown's own tables cannot hold it.
    needs_html: bool
