"""A page in pieces of bounded size, cut at its headings and then between its blocks."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b
from itertools import groupby, takewhile
from urllib.parse import quote

from analysis.content.block_cutting import Cutter, count_words, size_of
from analysis.content.blocks import Block, Code, Heading, Paragraph, Rule, Table
from analysis.content.markdown import Document
from analysis.content.markdown_blocks import as_markdown
from analysis.content.sections import Section, sections_of
from analysis.errors import UsageError
from analysis.page.marking import SPAN

_FEWEST_WORDS = 5
_OUTSIDE = 100  # more than any depth of lists
_SAFE_IN_ANCHORS = "/:?@!$&'()*+,;=~"
_MARK = re.compile(f"{SPAN}[^{SPAN}]*{SPAN}")


@dataclass(frozen=True)
class Sizes:
    max_words: int = 300
    #: The words from the end of a chunk that begin the next of its section. They count towards `max_words`.
    overlap: int = 0

    def __post_init__(self) -> None:
        if self.max_words < _FEWEST_WORDS:
            raise UsageError(
                f"--max-words {self.max_words} leaves no room for text: give {_FEWEST_WORDS} or more."
            )
        if not 0 <= self.overlap <= (most := self.max_words - _FEWEST_WORDS):
            raise UsageError(f"--overlap must leave room in {self.max_words} words: give 0 to {most}.")


@dataclass(frozen=True)
class Chunk:
    #: A hash of the page's URL, the headings and the Markdown, so it lasts for as long as they do.
    id: str
    url: str  # with the anchor
    headings: tuple[str, ...]
    anchor: str
    markdown: str
    text: str
    words: int


def chunks_of(document: Document, sizes: Sizes) -> list[Chunk]:
    cutter, chunks, seen = Cutter(document.spans), [], Counter[str]()
    for section, blocks in _sections(document, sizes.max_words // 4):
        before: list[Block] = []
        for group in _grouped(_cut(blocks, cutter, sizes), sizes.max_words - sizes.overlap):
            room = sizes.overlap and min(sizes.overlap, sizes.max_words - sum(map(size_of, group)))
            shown = [*_ending(before, cutter, room), *group]
            markdown, before = (
                as_markdown(shown, _continued_items([*before[-1:], *shown]) * bool(before)),
                group,
            )
            key = "\0".join([document.page.url, *section.headings, markdown])
            seen[key] += 1
            id = blake2b(f"{key}\0{seen[key]}".encode(errors="replace"), digest_size=16).hexdigest()
            text = "\n".join(map(_plain, shown))
            anchor = _pdf_page_of(document, group[0]) if document.page.is_pdf else section.anchor
            url = document.page.url + (f"#{quote(anchor, safe=_SAFE_IN_ANCHORS)}" if anchor else "")
            chunks.append(Chunk(id, url, section.headings, anchor, markdown, text, count_words(markdown)))
    return chunks


def _sections(document: Document, most_carried: int) -> Iterator[tuple[Section, list[Block]]]:
    """A heading with no text of its own goes with the section below it, and such a term with the next term."""
    count = len(document.page.layout.lines)
    kept = bytearray(document.kept[:count].ljust(count, b"\0"))
    for picture in document.page.layout.pictures:
        kept[picture] = 0
    sections = sections_of(document.page, bytes(kept))
    starts = [section.start for section in sections]
    blocks = [block for block in document.blocks if not isinstance(block, Rule)]
    numbered = groupby(blocks, lambda block: max(bisect_right(starts, block.line) - 1, 0))
    found = [(sections[number], list(group)) for number, group in numbered]
    carried: list[Block] = []
    for at, (section, own) in enumerate(found):
        carried += own
        descent = len(found[at + 1][0].headings) - len(section.headings) if at + 1 < len(found) else -1
        is_term = len(own) == 1 and type(own[0]) is Paragraph and (_plain(own[0]),) == section.headings[-1:]
        goes_on = descent > 0 if _are_headings(own) else is_term and descent == 0
        if not (goes_on and sum(map(size_of, carried)) <= most_carried):
            yield section, carried
            carried = []


def _continued_items(blocks: list[Block]) -> int:
    """The outer bullets that an earlier chunk began. Written again, they would stand for nothing."""
    levels = zip(*(block.within for block in blocks), strict=False)
    shared = (set(level).pop().listing if len(set(level)) == 1 else None for level in levels)
    return len(list(takewhile(lambda listing: listing and not listing.is_ordered, shared)))


def _pdf_page_of(document: Document, block: Block) -> str:
    targets = document.page.layout.targets
    return targets[max(bisect_right(targets, block.line, key=lambda target: target[0]) - 1, 0)][1]


def _are_headings(blocks: list[Block]) -> bool:
    return all(isinstance(block, Heading) for block in blocks)


def _cut(blocks: list[Block], cutter: Cutter, sizes: Sizes) -> list[tuple[Block, int]]:
    """Each with its size. One that must be cut leaves room for the headings above it and for the overlap."""
    sized: list[tuple[Block, int]] = []
    room, above = sizes.max_words - sizes.overlap, 0
    for block in blocks:
        size = size_of(block)
        if size <= (room if isinstance(block, Paragraph) else sizes.max_words):
            sized.append((block, size))
        else:
            sized += [(piece, size_of(piece)) for piece in cutter.cut(block, max(room - above, room // 2))]
        above = above + size if isinstance(block, Heading) else 0
    return sized


def _grouped(sized: list[tuple[Block, int]], most: int) -> list[list[Block]]:
    """Neighbours are joined while they fit, in an order that their own text decides.

    Filling chunks from the top would move every later boundary when one paragraph grows, and so change every id.
    """
    blocks, sizes = [block for block, _ in sized], [size for _, size in sized]
    if sum(sizes) <= most:
        return [blocks] if blocks else []
    # For the block at either end of a group, the block at its other end. The first holds the group's size.
    other_end = list(range(len(blocks)))
    for right in sorted(range(1, len(blocks)), key=lambda at: _reluctance(blocks[at - 1], blocks[at])):
        first, last = other_end[right - 1], other_end[right]
        if sizes[first] + sizes[right] <= most:
            sizes[first] += sizes[right]
            other_end[first], other_end[last] = last, first
    groups, start = [], 0
    while start < len(blocks):
        groups.append(blocks[start : other_end[start] + 1])
        start = other_end[start] + 1
    return groups


def _reluctance(above: Block, below: Block) -> tuple[int, bytes]:
    """Lowest for the blocks that most belong together."""
    if isinstance(above, Heading):
        tier = 0
    elif isinstance(above, Paragraph) and above.text.rstrip("*").endswith(":"):
        tier = 1
    else:
        # Within the deepest list items first, so that a cut falls between the outermost.
        tier = _OUTSIDE - len(set(above.within) & set(below.within))
    return tier, blake2b(_plain(below)[:40].encode(errors="replace"), digest_size=8).digest()


def _ending(blocks: list[Block], cutter: Cutter, most: int) -> list[Block]:
    ending: list[Block] = []
    for block in reversed(blocks):
        if most <= 0 or isinstance(block, Heading):
            break
        if (size := size_of(block)) > most:
            tail = cutter.tail(block, most) if isinstance(block, Paragraph) else None
            return [tail, *ending] if tail else ending
        ending, most = [block, *ending], most - size
    return ending


def _plain(block: Block) -> str:
    if isinstance(block, Table):
        cells = (dict.fromkeys(row) for row in block.rows)
        return "\n".join("\t".join(" ".join(map(_plain, cell.blocks)) for cell in row) for row in cells)
    if isinstance(block, Paragraph):
        return _MARK.sub("", block.run).strip()
    return block.text if isinstance(block, Code) else ""
