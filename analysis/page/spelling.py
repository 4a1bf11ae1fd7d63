"""How formulas, exponents and indices are written on one line of plain text, so that they keep their meaning."""

import re
from typing import NamedTuple

from analysis.page.parsing import Node, one_line

SPELLED_TAGS = "math, script, sub, sup"

_DEEPEST = 50
_LONGEST_SCRIPT = 40
_RAISED_ENDINGS = frozenset({"st", "nd", "rd", "th", "er", "re", "ère", "ème", "eme", "nde", "tm", "sm"})
_ONE_TERM = re.compile(r"[-−+]?[\w.,]+[-−+]?|\W|\([^()]*\)")
_STYLE_WRAPPER = re.compile(r"\{\\(?:display|text)style\s*(.*)\}", re.DOTALL)
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065))
_TOKENS = ("mi", "mn", "mo", "ms", "mtext")
_SCRIPT_MARKS = {
    **dict.fromkeys(("msub", "munder"), "_"),
    **dict.fromkeys(("msup", "mover"), "^"),
    **dict.fromkeys(("msubsup", "munderover"), "_^"),
    "mfrac": "/",
}


class Spelling(NamedTuple):
    """What stands before and after an element's own text, or for all of it."""

    before: str = ""
    after: str = ""  # one ASCII character at most
    is_whole: bool = False


def spelling_of(node: Node, preceding: str) -> Spelling:
    """For one of `SPELLED_TAGS`. `preceding` is the character that it touches, if any."""
    if node.tag in ("math", "script"):
        return Spelling(tex_of(node) or linear_math(node), is_whole=True)
    text = node.text()
    if not preceding or len(text) > _LONGEST_SCRIPT or not re.match(r"[-−+(]?\w", text):
        return Spelling()  # a mark such as ® or [1] cannot be misread
    text = text.strip()
    if node.tag == "sub":  # H2O is how people search for it, but 101 in base 2 is not 1012
        return Spelling("_" if preceding.isdigit() and text[0].isdigit() else "")
    if text.lower() in _RAISED_ENDINGS:
        return Spelling()
    return Spelling("^") if _ONE_TERM.fullmatch(text) else Spelling("^(", ")")


def tex_of(formula: Node) -> str:
    """The TeX that the page gives for a <math> or a MathJax <script>, if any."""
    source = formula if formula.tag == "script" else formula.css_first('annotation[encoding*="tex" i]')
    tex = one_line(source.text() if source else formula.attrs.get("alttext") or "")
    wrapped = _STYLE_WRAPPER.fullmatch(tex)
    return wrapped[1].strip() if wrapped else tex


def linear_math(node: Node, depth: int = 0) -> str:
    """MathML as it would be typed: (a+b)/2, x^2, √(2)."""
    tag = node.tag or ""
    if tag in ("annotation", "annotation-xml", "mphantom") or node.is_comment_node:
        return ""
    if tag in _TOKENS or node.is_text_node or depth > _DEEPEST:
        text = one_line(node.text()).translate(_INVISIBLE_OPERATORS)
        return f" {text} " if len(text) > 1 and text[0].isalpha() else text
    children = [
        child for child in node.iter(include_text=True) if child.is_element_node or child.text().strip()
    ]
    parts = [linear_math(child, depth + 1) for child in children if not child.is_comment_node]
    marks = _SCRIPT_MARKS.get(tag, "")
    if marks and len(parts) == len(marks) + 1:
        return "".join(mark + _grouped(part) for mark, part in zip(["", *marks], parts, strict=True))
    if tag == "mroot" and len(parts) == 2:
        return f"{_grouped(parts[0])}^(1/{_grouped(parts[1])})"
    if tag in ("mtable", "mtr", "mfenced"):
        row = ("; " if tag == "mtable" else ", ").join(parts)
        if tag == "mfenced":
            return f"{node.attrs.get('open', '(') or ''}{row}{node.attrs.get('close', ')') or ''}"
        return f"[{row}]" if tag == "mtable" else row
    row = ""
    for before, part in zip(["", *parts], parts, strict=False):
        # Or 1 and 3/4 would read as 13/4, and x^2 times 3 as x^23.
        could_merge = row[-1:].isdigit() or any(mark in before[1:] for mark in "^_/")
        row += " " * (could_merge and part[:1].isalnum() and row[-1:].isalnum()) + part
    return f"√({one_line(row)})" if tag == "msqrt" else one_line(row)


def _grouped(term: str) -> str:
    term = term.strip()
    return term if re.fullmatch(r"[\d.,]+|[^\W\d_]+|\W|\([^()]*\)", term) else f"({term})"
