"""A page's text as Markdown that a CommonMark parser reads back with the same words and structure."""

import re
from dataclasses import dataclass

from analysis.content.block_reading import blocks_of
from analysis.content.blocks import Block, Code, Paragraph
from analysis.content.markdown_blocks import as_markdown
from analysis.content.markdown_spans import Spans, escape
from analysis.page import Page


@dataclass(frozen=True)
class Style:
    """Without `links` a link is its text, and without `images` an image is its alt text."""

    links: bool = True
    images: bool = False


class Document:
    """`kept` has a byte for each line of the page's layout, which is 0 if the line is not wanted.

    A document that `is_plain` is text in a <pre>, which holds paragraphs and no code.
    """

    def __init__(self, page: Page, kept: bytes, style: Style, *, is_plain: bool = False) -> None:
        self.page = page
        self.kept = kept
        self.spans = Spans(page, links=style.links, images=style.images)
        self.blocks: list[Block] = blocks_of(page, kept, self.spans, images=style.images)
        if is_plain:
            self.blocks = [
                part for block in self.blocks if isinstance(block, Code) for part in _paragraphs(block)
            ]

    def markdown(self) -> str:
        return as_markdown(self.blocks)


def _paragraphs(text: Code) -> list[Block]:
    runs = filter(None, map(str.strip, re.split(r"\n\s*\n", text.text.replace("\t", " "))))
    return [Paragraph(text.line, (), run, escape(run)) for run in runs]
