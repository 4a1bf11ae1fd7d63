"""The addresses in CSS and in `srcset`. Only their tokens are read, which a regular expression does in a fraction
of a CSS parser's time.
"""

import re
from collections.abc import Iterator

_STRING = r"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
_ADDRESS = rf"""\s*+({_STRING}|(?:[^\s"'()\\]++|\\.)*+)\s*+\)"""
# Comments and strings are matched so that nothing inside them is. A pattern that begins with a set of
# characters skips the others ten times as fast, so each branch looks back at which it was.
_TOKEN = re.compile(
    rf"""[/@"'(](?:(?<=/)\*.*?(?:\*/|\Z)|(?<=")(?:[^"\\\n]++|\\.)*+"|(?<=')(?:[^'\\\n]++|\\.)*+'
    |(?<=@)(?i:namespace[^;]*+|supports[^{{]*+|import\s*+(?:({_STRING})|url\({_ADDRESS}))
    |(?<=[uU][rR][lL]\()(?<![\w-]....){_ADDRESS})""",
    re.DOTALL | re.VERBOSE,
)
_MAY_LOAD = re.compile(r"[(@](?i:(?<=url\()|import)")
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))", re.DOTALL)
# An address may hold commas, but not end in one. Its descriptors run to the next comma.
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|[^,]*+)")


def css_addresses(css: str) -> Iterator[tuple[str, bool]]:
    """Each that names a file, and whether that is a style sheet."""
    for quoted, imported, loaded in _TOKEN.findall(css) if _MAY_LOAD.search(css) else ():
        if written := quoted or imported or loaded:
            address = _ESCAPE.sub(_unescaped, written[1:-1] if written[0] in "\"'" else written).strip()
            if address and not address.startswith(("#", "%23")) and address[:5].lower() != "data:":
                yield address, not loaded


def srcset_addresses(srcset: str) -> list[str]:
    return [address.rstrip(",") for address in _CANDIDATE.findall(srcset)]


def _unescaped(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[2] or ""
    number = int(escape[1], 16)
    return chr(number) if 0 < number < 0x110000 and not 0xD800 <= number < 0xE000 else "\ufffd"
