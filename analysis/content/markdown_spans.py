"""A run of marked text as Markdown: emphasis, code, links, images, formulas and ruby."""

import re
import string
import unicodedata
from collections.abc import Iterator
from urllib.parse import quote

from analysis.page import Page
from analysis.page.marking import SPAN
from analysis.page.parsing import Node, one_line
from analysis.page.spelling import tex_of

# How a span is best written depends on its neighbours, so control codes, which no run holds, stand in at first.
_STRONG, _EM, _DEL, _CODE, _LINK = "\2\3", "\4\5", "\6\7", "\16\17", "\20"
_EMPHASIS = {"strong": _STRONG, "em": _EM, "del": _DEL}
_EMPHASIS_CODE = re.compile("([\2-\7])")
_SIGNS = {_STRONG[0]: ("**", "strong"), _EM[0]: ("*", "em"), _DEL[0]: ("~~", "del")}
_SEAM = re.compile("\3\2|\5\4|\7\6")
_SPACE_INSIDE = re.compile("([\2\4\6]+) ")
_CODE_SPAN = re.compile("\16([^\17]*)\17")

# Each sign is escaped only where it could mean something. Anything may follow the end of a text.
_MAY_BE_SPECIAL = re.compile(r"[\\`*\[\]<~_&]")
_SPECIAL = re.compile(
    r"[`\[\]~] | \\(?![^\W_]) | (?<!\S[ ])\*|\*(?![ ]) | <(?![ ]) | (?<![^\W_])_|_(?![^\W_]) | &(?=\#?\w+;|\#?\w*\Z)",
    re.VERBOSE,
)
_UNSAFE_IN_TEX = re.compile(r"[*`~&]|<(?! )|\\(?![^\W_]| )|(?<![^\W_])_|\]\(")
_UNSAFE_IN_ADDRESS = re.compile(r"[^\w%/:?#@!$*+,;=~.\[\]-](?:(?<!&)|(?=#?\w+;))", re.ASCII)
_LOGIN = re.compile(r"(?<=://)[^/]*@")
_SCHEMES = ("http:", "https:", "ftp:", "mailto:", "tel:", "#")


def escape(text: str) -> str:
    return _SPECIAL.sub(_with_backslash, text) if _MAY_BE_SPECIAL.search(text) else text


def _with_backslash(found: re.Match[str]) -> str:
    return "\\" + found[0]


def ticks_around(code: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", code))])


class Spans:
    """Writes the runs of one page."""

    def __init__(self, page: Page, *, links: bool, images: bool) -> None:
        self._page = page
        self._links = links
        self._images = images
        self._written: dict[str, str] = {}
        self._addresses: dict[str, str] = {}
        self._nodes: dict[str, dict[int, Node]] = {}

    def node(self, selector: str, mem_id: str) -> Node:
        if selector not in self._nodes:
            self._nodes[selector] = {node.mem_id: node for node in self._page.css(selector)}
        return self._nodes[selector][int(mem_id)]

    def markdown(self, run: str) -> str:
        """With a plain line end for each <br>."""
        if SPAN not in run:
            return escape(run)
        if (text := self._written.get(run)) is None:
            text = self._written[run] = self._write(run)
        return text

    def _write(self, run: str) -> str:
        text = self._with_stand_ins(run.split(SPAN))
        if _CODE[0] in text:
            text = _with_code(text)
        if _LINK in text:
            text = text.replace("!" + _LINK, "\\![").replace(_LINK, "[")
        return _with_emphasis(text) if _EMPHASIS_CODE.search(text) else text

    def _with_stand_ins(self, parts: list[str]) -> str:
        out = [escape(parts[0])]
        opened: list[tuple[str, str, int]] = []  # name, values, and where its text begins
        in_code, readings = False, ""
        for at in range(1, len(parts), 2):
            if mark := parts[at]:
                name, _, values = mark.partition("\t")
                opened.append((name, values, len(out)))
                in_code = in_code or name == "code"
            else:
                name, values, start = opened.pop()
                if name == "code":
                    in_code = False
                elif name == "ruby":
                    readings += "".join(one_line(rt.text()) for rt in self.node(name, values).css("rt"))
                    # The readings follow the last of a row, so that the base text stays whole.
                    if readings and (parts[at + 1] or not "".join(parts[at + 2 : at + 3]).startswith(name)):
                        out.append(f"({escape(_printable(readings))})")
                        readings = ""
                elif not (in_code and name in _EMPHASIS):
                    out[start:] = [self._span(name, values, "".join(out[start:]), is_nested=bool(opened))]
            if text := parts[at + 1]:
                out.append(f"\16{text}\17" if in_code else escape(text))
        return "".join(out)

    def _span(self, name: str, values: str, text: str, *, is_nested: bool) -> str:
        if name == "img":
            address = self._images and next(filter(None, map(self._address, _sources(values))), "")
            return f"![{text}]({address})" if address else text
        if not text.strip():
            return text
        if name == "a":
            address = self._links and self._address(values)
            return f"{_LINK}{text}]({address})" if address else text
        if name == "math":
            tex = _printable(tex_of(self.node("math, script", values)))
            if not tex or _CODE[0] in text:
                return text
            # GitHub's form for a formula that Markdown would otherwise change.
            return f"$\16{tex}\17$" if is_nested or _UNSAFE_IN_TEX.search(tex) else f"${tex}$"
        return _EMPHASIS[name][0] + text + _EMPHASIS[name][1]

    def _address(self, href: str) -> str:
        """Empty if it is no address to give a reader, such as a script."""
        address = self._addresses.get(href)
        if address is None:
            href = href.strip()
            address = "" if href in ("", "#") else self._page.absolute(href) or href
            address = _UNSAFE_IN_ADDRESS.sub(
                _escaped_in_address, address.replace("(", "%28").replace(")", "%29")
            )
            if "@" in address:
                address = _LOGIN.sub("", address, 1)
            address = address if address.startswith(_SCHEMES) else ""
            self._addresses[href] = address
        return address


def _escaped_in_address(found: re.Match[str]) -> str:
    return "\\&" if found[0] == "&" else quote(found[0], errors="replace")


def _sources(values: str) -> Iterator[str]:
    """A page that loads its images late keeps the true address in a data attribute."""
    *sources, source_set = values.split("\t")
    yield from sources
    yield source_set.strip().partition(" ")[0].removesuffix(",")


def _printable(text: str) -> str:
    return "".join(character for character in text if character >= " ")


def _with_code(text: str) -> str:
    text = text.replace("\17\16", "").replace("\16 ", " \16").replace(" \17", "\17 ").replace("\16\17", "")
    if "`" not in text:
        return text.replace("\16", "`").replace("\17", "`")
    return _CODE_SPAN.sub(_code_span, text)


def _code_span(found: re.Match[str]) -> str:
    ticks = ticks_around(found[1], 1)
    return f"`{found[1]}`" if ticks == "`" else f"{ticks} {found[1]} {ticks}"


def _with_emphasis(text: str) -> str:
    """Markdown's signs where every CommonMark parser will pair them as meant, and HTML's tags elsewhere."""
    seams = 1
    while seams:
        text, seams = _SEAM.subn("", text)
    parts = _EMPHASIS_CODE.split(f" {_SPACE_INSIDE.sub(_space_first, text)} ")
    opened: list[int] = []
    last_strong = -1
    for end in range(1, len(parts), 2):
        if parts[end] in _SIGNS:
            opened.append(end)
            continue
        start = opened.pop()
        sign, tag = _SIGNS[parts[start]]
        # Where there is no text, another span's sign or tag is the neighbour.
        before, first = parts[start - 1][-1:] or "<", parts[start + 1][:1] or "<"
        last, after = parts[end - 1][-1:] or "<", parts[end + 1][:1] or "<"
        fits = _flanks(first, before) and _flanks(last, after)
        if tag == "strong":
            last_strong = end
        elif tag == "em" and (
            last_strong > start
            or (last_strong == start - 2 and not parts[start - 1])
            or (not parts[end + 1] and parts[end + 2] == _STRONG[0])
            or any(parts[outer] == _STRONG[0] for outer in opened)
        ):
            sign, fits = "_", fits and _is_boundary(before) and _is_boundary(after)
        parts[start], parts[end] = (sign, sign) if fits else (f"<{tag}>", f"</{tag}>")
    return "".join(parts)[1:-1]


def _space_first(found: re.Match[str]) -> str:
    return " " + found[1]


def _flanks(inner: str, outer: str) -> bool:
    return inner.isalnum() or (not inner.isspace() and _is_boundary(outer))


def _is_boundary(character: str) -> bool:
    return character in " \n" or character in string.punctuation or unicodedata.category(character)[0] == "P"
