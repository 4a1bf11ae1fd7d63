"""Blocks as CommonMark, with GitHub's tables."""

import re
from collections.abc import Iterable, Iterator
from html import escape as escape_html

from analysis.content.blocks import Block, Cell, Code, Container, Heading, Paragraph, Table
from analysis.content.markdown_spans import ticks_around
from analysis.page.marking import SPAN

_BLOCK_START = re.compile(r"[0-9]{1,9}(?=[.)](?: |$))|(?=>|#{1,6}(?: |$)|[-+*](?: |$)|[-=|:][-=|: ]*$)")
_LINK_DEFINITION = re.compile(r"\[(?:[^\[\]\\]|\\.)*\]:")
_OTHER_SIGN = {"-": "*", "*": "-", ".": ")", ")": "."}


def as_markdown(blocks: Iterable[Block], outer: int = 0) -> str:
    """The `outer` outermost containers of each block are not written."""
    out: list[str] = []
    before: tuple[Container, ...] = ()
    signs: dict[Container, str] = {}
    follows_paragraph = False
    for block in blocks:
        text = _text_of(block)
        within = block.within and tuple(each for each in block.within[outer:] if _is_shown(each))
        if within:
            shared = _shared(before, within)
            previous = before[shared] if shared < len(before) else None
            is_tight = shared < len(within) and _choose_sign(within[shared], previous, signs)
            is_tight |= follows_paragraph and not previous and _opens_sublist(within, shared)
            markers = [_marker(each, signs) for each in within]
            indents = [marker if marker == "> " else " " * len(marker) for marker in markers]
            if out and not is_tight:
                out.append("".join(indents[:shared]).rstrip())
            out.append(_indented(text, "".join(indents[:shared] + markers[shared:]), "".join(indents)))
        else:
            out += ("", text) if out else (text,)
        before, follows_paragraph = within, type(block) is Paragraph
    return "\n".join(out)


def with_literal_start(line: str) -> str:
    """A line that would not be taken for the start of a heading, list, quotation or table."""
    if found := _BLOCK_START.match(line):
        return f"{found[0]}\\{line[found.end() :]}"
    return f"<span></span>{line}" if line[:1] == "[" and _LINK_DEFINITION.match(line) else line


def _is_shown(container: Container) -> bool:
    return not (container.listing and container.listing.is_layout)


def _shared(one: tuple[Container, ...], other: tuple[Container, ...]) -> int:
    count = 0
    while count < len(one) and count < len(other) and one[count] is other[count]:
        count += 1
    return count


def _choose_sign(item: Container, previous: Container | None, signs: dict[Container, str]) -> bool:
    """Returns whether it goes on with the list before it. A change of sign is what parts two lists."""
    if not (item.listing and previous and previous.listing):
        return False
    is_ordered = item.listing.is_ordered
    goes_on = item.listing is previous.listing and (not is_ordered or item.number == previous.number + 1)
    if is_ordered == previous.listing.is_ordered:
        sign = signs.get(previous, "." if is_ordered else "-")
        signs[item] = sign if goes_on else _OTHER_SIGN[sign]
    return goes_on


def _opens_sublist(within: tuple[Container, ...], shared: int) -> bool:
    """Only a list that starts at 1 may follow a paragraph without a blank line."""
    pair = within[shared - 1 : shared + 1] if shared else ()
    return len(pair) == 2 and all(each.listing for each in pair) and pair[1].number == 1


def _marker(container: Container, signs: dict[Container, str]) -> str:
    if not container.listing:
        return "> "
    if container.listing.is_ordered:
        return f"{container.number}{signs.get(container, '.')} "
    return f"{signs.get(container, '-')} "


def _indented(text: str, first: str, rest: str) -> str:
    if "\n" not in text:
        return first + text
    head, *tail = text.split("\n")
    return "\n".join([first + head, *((rest + line) if line else rest.rstrip() for line in tail)])


def _text_of(block: Block) -> str:
    if isinstance(block, Heading):
        return "#" * block.level + " " + (block.text[:-1] + "\\#" if block.text[-1] == "#" else block.text)
    if isinstance(block, Paragraph):
        if "\n" not in block.text:
            return with_literal_start(block.text)
        return "\\\n".join(map(with_literal_start, _lines(block)))
    if isinstance(block, Code):
        fence = ticks_around(block.text, 3)
        return f"{fence}{block.language}\n{block.text}\n{fence}"
    if isinstance(block, Table):
        return "\n".join(_html_table(block) if block.needs_html else _pipe_table(block))
    return "___" if block.within else "---"


def _lines(paragraph: Paragraph) -> Iterator[str]:
    return filter(None, map(str.strip, paragraph.text.split("\n")))


def _pipe_table(table: Table) -> Iterator[str]:
    """A cell is repeated in each row that it spans, and a heading above each column that it spans."""
    width = len(table.rows[0])
    rule = "|" + " --- |" * width
    if not table.header_rows:
        yield "|" + "  |" * width
        yield rule
    for number, row in enumerate(table.rows):
        repeats = number < table.header_rows and row[0] is not row[-1]
        texts = [
            "" if column and cell is row[column - 1] and not repeats else _cell_text(cell)
            for column, cell in enumerate(row)
        ]
        yield f"| {' | '.join(texts)} |"
        if number == 0 and table.header_rows:
            yield rule


def _cell_text(cell: Cell) -> str:
    text = "\n".join([block.text for block in cell.blocks if isinstance(block, Paragraph)])
    return text.replace("\n", "<br>").replace("|", "\\|")


def _html_table(table: Table) -> Iterator[str]:
    """Between blank lines, a cell's content is Markdown again."""
    yield "<table>"
    written = set[Cell]()
    for number, row in enumerate(table.rows):
        yield "<tr>"
        for column, cell in enumerate(row):
            if cell not in written:
                written.add(cell)
                columns = _reach(cell, (row[at] for at in range(column, len(row))))
                rows = _reach(cell, (table.rows[at][column] for at in range(number, len(table.rows))))
                spans = f' colspan="{columns}"' * (columns > 1) + f' rowspan="{rows}"' * (rows > 1)
                tag = "th" if cell.is_header else "td"
                yield f"<{tag}{spans}>{_html_cell(cell, len(table.within))}</{tag}>"
        yield "</tr>"
    yield "</table>"


def _reach(cell: Cell, line: Iterator[Cell]) -> int:
    count = 0
    while next(line, None) is cell:
        count += 1
    return count


def _html_cell(cell: Cell, outer: int) -> str:
    if not cell.blocks:
        return ""
    only = cell.blocks[0]
    if (
        len(cell.blocks) == 1
        and type(only) is Paragraph
        and len(only.within) == outer
        and SPAN not in only.run
    ):
        return escape_html(only.run, quote=False).replace("\n", "<br>")
    return f"\n\n{as_markdown(cell.blocks, outer)}\n\n"
