"""Cutting a block that is too long into blocks of its own kind: a table repeats its header, and code its fence."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from analysis.content.blocks import Block, Cell, Code, Paragraph, Table
from analysis.content.markdown_blocks import as_markdown
from analysis.content.markdown_spans import Spans
from analysis.page.marking import SPAN

# Scripts without spaces: an ideograph or a kana counts as a word, and so do five letters of Thai and its kin.
_SIGNS = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_LETTERS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_WORD = f"[{_SIGNS}][、。！？]?|[{_LETTERS}]{{1,5}}|[^\\s{_SIGNS}{_LETTERS}]+"
_WORDS, _SPACED_WORDS, _UNSPACED = map(re.compile, (_WORD, rf"(\s*)({_WORD})", f"[{_SIGNS}{_LETTERS}]"))
_SENTENCE_END = re.compile(r"[.!?;。！？।][\"'”’)\]]*$")
_KEPT_WHOLE = ("math\t", "ruby\t")

Item = TypeVar("Item")


class _Word(NamedTuple):
    gap: str
    marks: tuple[str, ...]
    text: str


def count_words(markdown: str) -> int:
    """Markdown's own signs count where they stand alone, so that no way of counting finds more."""
    text = markdown.replace("<br>", " ")
    return len(_WORDS.findall(text) if not text.isascii() and _UNSPACED.search(text) else text.split())


def size_of(block: Block) -> int:
    """At most its words among others, where a line of `>` may stand before it."""
    return count_words(as_markdown([block])) + sum(not each.listing for each in block.within)


class Cutter:
    def __init__(self, spans: Spans) -> None:
        self._spans = spans

    def cut(self, block: Block, most: int) -> Iterator[Block]:
        if size_of(block) <= most:
            yield block
        elif isinstance(block, Paragraph):
            words = list(_words_of(block.run, most // 2))
            yield from _pieces(words, lambda some: self._paragraph(block, some), most, _ends_sentence)
        elif isinstance(block, Code):
            yield from _cut_code(block, most)
        elif isinstance(block, Table):
            yield from self._cut_table(block, most)

    def tail(self, paragraph: Paragraph, most: int) -> Paragraph | None:
        """Its last words."""
        words = list(_words_of(paragraph.run, most))[-most:]
        tails = (self._paragraph(paragraph, words[start:]) for start in range(len(words)))
        return next((tail for tail in tails if size_of(tail) <= most), None)

    def _paragraph(self, whole: Paragraph, words: Sequence[_Word]) -> Paragraph:
        run = _run_of(words)
        return replace(whole, run=run, text=self._spans.markdown(run).strip())

    def _cut_table(self, table: Table, most: int) -> Iterator[Block]:
        header, body = table.rows[: table.header_rows], table.rows[table.header_rows :]
        if not body:
            yield from self._cut_cells(table.rows[0], most)
        for piece in _pieces(body, lambda rows: replace(table, rows=[*header, *rows]), most):
            assert isinstance(piece, Table)
            yield from [piece] if size_of(piece) <= most else self._cut_row(piece, most)

    def _cut_row(self, table: Table, most: int) -> Iterator[Block]:
        """Its longest cell goes on in further rows. If the rest leaves no room, each cell follows its heading."""
        *header, row = table.rows
        longest = max(row, key=lambda cell: sum(map(size_of, cell.blocks)))

        def holding(blocks: Sequence[Block]) -> Table:
            part = Cell(list(blocks), longest.is_header)
            return replace(table, rows=[*header, [part if cell is longest else cell for cell in row]])

        room = most - size_of(holding([])) - 2
        if room >= max(most // 4, 4):
            yield from _pieces(
                [part for block in longest.blocks for part in self.cut(block, room)], holding, most
            )
        elif _size_without_signs(table) <= most:  # a table is not given up because its bars count as words
            yield table
        else:
            columns = [cells for cells in zip(*table.rows, strict=True) if cells[-1].blocks]
            yield from self._cut_cells([cell for cells in columns for cell in cells], most)

    def _cut_cells(self, cells: list[Cell], most: int) -> Iterator[Block]:
        for cell in dict.fromkeys(cells):
            for block in cell.blocks:
                yield from self.cut(block, most)


def _size_without_signs(table: Table) -> int:
    return count_words(re.sub(r"(?<!\S)(?:\||---|</?t(?:able|[rdh])>)(?!\S)", "", as_markdown([table])))


def _cut_code(code: Code, most: int) -> Iterator[Block]:
    parts = []  # whole lines, and the words of a line that is too long by itself
    for line in re.findall(r"[^\n]*\n|[^\n]+", code.text):
        is_whole = count_words(line) < most - 2 or size_of(replace(code, text=line)) <= most
        parts += [line] if is_whole else [*re.findall(rf"\s*(?:{_WORD})", line), "\n"]
    for piece in _pieces(
        parts, lambda some: replace(code, text="".join(some).strip("\n")), most, str.isspace
    ):
        if isinstance(piece, Code) and piece.text.strip():
            yield piece


def _pieces(
    items: Sequence[Item],
    build: Callable[[Sequence[Item]], Block],
    most: int,
    is_good_end: Callable[[Item], bool] = lambda item: True,
) -> Iterator[Block]:
    """Each takes as many items as fit, and at least one, but stops at a good end in its second half."""
    start = 0

    def size(count: int) -> int:
        return size_of(build(items[start : start + count]))

    while (left := len(items) - start) > 0:
        count = 1
        while count < left and size(min(2 * count, left)) <= most:
            count = min(2 * count, left)
        count += bisect_right(range(count + 1, min(2 * count, left)), most, key=size)
        if count < left:
            count = next(
                (n for n in range(count, count // 2, -1) if is_good_end(items[start + n - 1])), count
            )
        yield build(items[start : start + count])
        start += count


def _ends_sentence(word: _Word) -> bool:
    return bool(_SENTENCE_END.search(word.text))


def _words_of(run: str, longest_formula: int) -> Iterator[_Word]:
    marks: tuple[str, ...] = ()
    parts, gap = run.split(SPAN), ""
    for at in range(0, len(parts), 2):
        if at:
            marks = (*marks, parts[at - 1]) if parts[at - 1] else marks[:-1]
        text, shown = parts[at], marks
        if any(mark.startswith(_KEPT_WHOLE) for mark in marks):
            if text.strip() and count_words(text) <= longest_formula:
                yield _Word(gap, marks, text)
                gap = ""
                continue
            shown = tuple(mark for mark in marks if not mark.startswith("math\t"))
        words = _SPACED_WORDS.findall(text) or [("", "")] * bool(
            not text and marks and marks[-1].startswith("img")
        )
        for space, word in words:
            yield _Word(gap + space, shown, word)
            gap = ""
        gap += text[len(text.rstrip()) :]


def _run_of(words: Sequence[_Word]) -> str:
    out: list[str] = []
    opened: tuple[str, ...] = ()
    for gap, marks, text in words:
        shared = 0
        while "\n" not in gap and shared < min(len(opened), len(marks)) and opened[shared] == marks[shared]:
            shared += 1
        out += [2 * SPAN * (len(opened) - shared), gap if out else ""]
        out += [*(SPAN + mark + SPAN for mark in marks[shared:]), text]
        opened = marks
    return "".join(out) + 2 * SPAN * len(opened)
