"""A program that turns PDFs into simple HTML: headings, paragraphs, lists and code. pdf.py runs it.

It imports nothing of ours, so that it starts fast. A message, either way, is its length and then its bytes.
"""

import ctypes
import math
import re
import signal
import struct
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from html import escape
from itertools import groupby, pairwise
from typing import Any, NamedTuple

#: The seconds of processor time that the file may take, and its length. An answer begins with a length alone.
REQUEST, ANSWER = struct.Struct("<dQ"), struct.Struct("<Q")
ENCRYPTED, BROKEN = b"encrypted", b"broken"
MOST_MEMORY = 2 * 1024**3

_LINE = re.compile(r"[^\r\n]+")
_BULLET = re.compile(r"[•◦▪‣●■\uf0b7\uf0a7]\s*")
_TYPEWRITER = re.compile(rb"Mono(?!type)|Courier|Consolas|Menlo|CMTT|CMSLTT|NimbusMon")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\ufffe": "", "\2": ""})
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_LONGEST_HEADING = 200
# In sizes of the font.
_LARGER, _TYPEWRITER_WIDTH = 1.12, 0.55
_FULL_LINE = 0.8


class Line(NamedTuple):
    page: int
    text: str
    size: float
    left: float
    baseline: float
    last_baseline: float  # lower than `baseline` where pdfium has joined a hyphenated word
    is_code: bool


def html_of(body: bytes) -> bytes:
    import pypdfium2 as pdfium

    try:
        with closing(pdfium.PdfDocument(body)) as document:
            pages = [list(_lines(document, number)) for number in range(len(document))]
            about = {
                name: document.get_metadata_value(name).strip()
                for name in ("Title", "Author", "Subject", "CreationDate")
            }
    except (pdfium.PdfiumError, UnicodeError) as error:
        codes = pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY
        return ENCRYPTED if getattr(error, "err_code", None) in codes else BROKEN
    return _page(_without_running_lines(pages), about).encode(errors="replace")


def _lines(document: Any, number: int) -> Iterator[Line]:
    from pypdfium2 import raw

    with closing(document[number]) as page, closing(page.get_textpage()) as characters:
        text, offset, counted = characters.get_text_range(), 0, 0
        for found in _LINE.finditer(text):
            if not (words := found[0].strip()):
                continue
            start = found.start() + found[0].index(words[0])
            offset, counted = offset + _units(text[counted:start]), start
            ends = (offset, offset + _units(words[:-1]))
            indices = [raw.FPDFText_GetCharIndexFromTextIndex(characters, end) for end in ends]
            (size, left, baseline, is_code), last = (_glyph(characters, index) for index in indices)
            shown = words.translate(_LIGATURES)
            yield Line(number + 1, shown, max(size, last[0]), left, baseline, last[2], is_code and last[3])


def _units(text: str) -> int:
    """pdfium counts in UTF-16."""
    return len(text.encode("utf-16-le", "replace")) // 2


def _glyph(characters: Any, index: int) -> tuple[float, float, float, bool]:
    """Its size as shown, its place, and whether its font is a typewriter's."""
    from pypdfium2 import raw

    matrix, x, y, font = (
        raw.FS_MATRIX(),
        ctypes.c_double(),
        ctypes.c_double(),
        ctypes.create_string_buffer(128),
    )
    raw.FPDFText_GetMatrix(characters, index, matrix)
    raw.FPDFText_GetCharOrigin(characters, index, x, y)
    raw.FPDFText_GetFontInfo(characters, index, font, len(font), None)
    size = abs(raw.FPDFText_GetFontSize(characters, index)) * math.hypot(matrix.c, matrix.d)
    return round(size, 1) if 0.1 < size < 1e4 else 1.0, x.value, y.value, bool(_TYPEWRITER.search(font.value))


def _without_running_lines(pages: list[list[Line]]) -> list[Line]:
    """Headers and footers: set apart, no larger than the text, and on most pages the same or counting them."""

    def keys(line: Line) -> set[tuple[object, ...]]:
        numbers = re.findall(r"^\d{1,5}\b|\b\d{1,5}(?=(?: ?(?:/|of) ?\d+)?$)", line.text)
        return {(f"{line.baseline:.0f}", key) for key in (line.text, *(int(n) - line.page for n in numbers))}

    edges = [line for lines in pages for line in _set_apart(lines)]
    counts = Counter(key for line in edges for key in keys(line))
    running = {line for line in edges if max(map(counts.__getitem__, keys(line))) >= max(3, len(pages) / 2)}
    # One that is the same on every page may be the only place where the document says it.
    once = {
        line.text: line
        for line in reversed(edges)
        if counts[f"{line.baseline:.0f}", line.text] >= len(pages) / 2
    }
    running -= set(once.values())
    return [line for lines in pages for line in lines if line not in running]


def _set_apart(lines: list[Line]) -> Iterator[Line]:
    if len(lines) > 3:
        lines = sorted(lines, key=lambda line: line.baseline)
        for edge, inner in (lines[0], lines[1]), (lines[-1], lines[-2]):
            if (
                abs(edge.baseline - inner.baseline) > 2.5 * edge.size
                and edge.size <= lines[len(lines) // 2].size
            ):
                yield edge


def _blocks(lines: list[Line]) -> list[list[Line]]:
    gaps = Counter(
        round((a.last_baseline - b.baseline) / b.size, 1) for a, b in pairwise(lines) if a.size == b.size
    )
    usual = next((gap for gap, _ in gaps.most_common() if 0.9 <= gap <= 2.5), 1.2)
    blocks: list[list[Line]] = []
    for line in lines:
        last = blocks[-1][-1] if blocks else None
        if (
            last
            and (last.page, last.is_code) == (line.page, line.is_code)
            and max(last.size, line.size) < _LARGER * min(last.size, line.size)
            and -0.5
            < (last.last_baseline - line.baseline) / line.size
            < usual * (1 + 2 * line.is_code) + 0.15
            and not _BULLET.match(line.text)
        ):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return blocks


def _joined(block: list[Line], usual_length: float) -> str:
    """Where a line stops short, as in an address or a table, its end is kept."""
    full = _FULL_LINE * max(usual_length * 0.7, *(min(len(line.text), usual_length) for line in block))
    out = [escape(block[0].text)]
    for before, line in pairwise(block):
        is_unspaced = _UNSPACED.match(before.text[-1:]) and _UNSPACED.match(line.text)
        out += ["<br>" if len(before.text) < full else "" if is_unspaced else " ", escape(line.text)]
    return "".join(out)


def _code(block: list[Line]) -> str:
    margin = min(line.left for line in block)
    indents = (min((line.left - margin) / (_TYPEWRITER_WIDTH * line.size), 80) for line in block)
    return escape(
        "\n".join(" " * round(indent) + line.text for indent, line in zip(indents, block, strict=True))
    )


def _page(lines: list[Line], about: dict[str, str]) -> str:
    sizes = Counter[float]()
    for line in lines:
        sizes[line.size] += len(line.text)
    usual_size = max(sizes, key=sizes.__getitem__, default=1.0)
    lengths = sorted(len(line.text) for line in lines) or [0]
    blocks = _blocks(lines)
    heading_sizes = sorted({b[0].size for b in blocks if _is_heading(b, usual_size)}, reverse=True)
    title, out = about["Title"], []
    for page, group in groupby(blocks, lambda block: block[0].page):
        out.append(f'<div id="page={page}">')
        for is_list, run in groupby(group, lambda block: bool(_BULLET.match(block[0].text))):
            out.append("<ul>" * is_list)
            for block in run:
                text = _joined(block, lengths[len(lengths) * 3 // 4])
                if is_list:
                    out.append(f"<li>{_BULLET.sub('', text, 1)}</li>")
                elif _is_heading(block, usual_size):
                    level, words = (
                        min(heading_sizes.index(block[0].size) + 1, 6),
                        " ".join(x.text for x in block),
                    )
                    out.append(f'<h{level} id="page={page}">{escape(words)}</h{level}>')
                    title = title or words * (page == 1)
                else:
                    out.append(f"<pre>\n{_code(block)}</pre>" if block[0].is_code else f"<p>{text}</p>")
            out.append("</ul>" * is_list)
        out.append("</div>\n")
    created = re.match(r"D:(\d{4})(\d\d)(\d\d)", about["CreationDate"])
    metas = {
        "author": about["Author"],
        "description": about["Subject"],
        "date": created and "-".join(created.groups()),
        "og:type": "PDF",
    }
    head = "".join(
        f'<meta name="{name}" content="{escape(value)}">' for name, value in metas.items() if value
    )
    title = title or (lines[0].text[:_LONGEST_HEADING] if lines else "")
    start = f'<!doctype html><meta charset="utf-8"><title>{escape(title)}</title>{head}'
    return f'{start}\n<body class="pdf"><main>{"".join(out)}</main>'


def _is_heading(block: list[Line], usual_size: float) -> bool:
    text = " ".join(line.text for line in block)
    is_large = block[0].size >= _LARGER * usual_size and not block[0].is_code
    return is_large and len(text) <= _LONGEST_HEADING and ". . ." not in text and any(map(str.isalpha, text))


def main() -> None:
    with suppress(ImportError, ValueError, OSError):  # not every system has these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    while head := requests.read(REQUEST.size):
        seconds, length = REQUEST.unpack(head)
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process, even inside pdfium
        html = html_of(requests.read(length))
        answers.write(ANSWER.pack(len(html)) + html)
        answers.flush()


if __name__ == "__main__":
    main()
