"""The small languages in which headers and <meta> speak to a crawler: robots rules, Link and Refresh."""

import re
from collections.abc import Iterator

_WORD = re.compile(r"([^\s,;:]++)\s*+(:)?")
_RULES_WITH_VALUES = ("max-", "unavailable_after")
_PARAMETER = r"""\s*+;\s*+([^\s=;,<]*+)\s*+(?:=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;,<]*+)))?"""
_LINK = re.compile(rf"<([^<>]*+)>((?:{_PARAMETER})*+)")
_REFRESH = re.compile(
    r"""\s*+([0-9.]++)(?:\s*+[;,]|\s)\s*+(?:url\s*+=\s*+)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)


def robots_rules(text: str, agent: str) -> Iterator[str]:
    """The rules without a value that address `agent`. A name governs those after it, up to the next name."""
    applies, is_value = True, False
    for word, colon in _WORD.findall(text.lower()):
        if word.startswith(_RULES_WITH_VALUES):
            is_value = bool(colon)
        elif colon and not word[0].isdigit():  # else it is a time of day
            applies, is_value = word.partition("/")[0] in (agent, "*", "robots", "all"), False
        elif is_value:
            is_value = False
        elif applies:
            yield word


def header_links(text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each target of a Link header (RFC 8288), with its parameters. Of two with one name, the first counts."""
    for link in _LINK.finditer(text):
        parameters = reversed(re.findall(_PARAMETER, link[2]))
        yield link[1], {name.lower(): quoted or bare.strip(" \t'") for name, quoted, bare in parameters}


def refresh_of(text: str) -> tuple[float, str]:
    """After how many seconds it leads where. The address is empty if it names none."""
    found = _REFRESH.match(text)
    return (float(found[1].partition(".")[0] or 0), found[found.lastindex or 0]) if found else (0, "")
