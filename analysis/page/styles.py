"""The addresses in CSS and in `srcset`. Only their tokens are read, which a regular expression does in a fraction
of a CSS parser's time.
"""

import re
from collections.abc import Iterator

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
# Comments and strings are matched so that nothing inside them is.
_TOKEN = re.compile(
    rf"""/\*.*?(?:\*/|\Z)|@namespace[^;]*+|@supports[^{{]*+|{_STRING}
    |@import\s*+(?P<imported>{_STRING})
    |(?P<importing>@import\s*+)?(?<![\w-])url\(\s*+(?P<address>{_STRING}|(?:[^\s"'()\\]|\\.)*+)\s*+\)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))", re.DOTALL)
# An address may hold commas, but not end in one. Its descriptors run to the next comma.
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|[^,]*+)")


def css_addresses(css: str) -> Iterator[tuple[str, bool]]:
    """Each that names a file, and whether that is a style sheet."""
    for token in _TOKEN.finditer(css) if "(" in css or "@" in css else ():
        if written := token["imported"] or token["address"]:
            address = _ESCAPE.sub(_unescaped, written[1:-1] if written[0] in "\"'" else written).strip()
            if address and not address.startswith(("#", "%23")) and address[:5].lower() != "data:":
                yield address, bool(token["imported"] or token["importing"])


def srcset_addresses(srcset: str) -> list[str]:
    return [address.rstrip(",") for address in _CANDIDATE.findall(srcset)]


def _unescaped(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[2] or ""
    number = int(escape[1], 16)
    return chr(number) if 0 < number < 0x110000 and not 0xD800 <= number < 0xE000 else "\ufffd"
