"""The rules of a robots.txt, as RFC 9309 has them.

The parsers at hand differ from it on whom a group addresses, where a group ends and which paths are equal.
"""

import math
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

from analysis.page import urls
from crawler.policy.sniffing import UTF16_MARKS, text_of

MAX_BYTES = 512 * 1024  # the RFC asks for at least 500 KiB

# Common misspellings count, and so does a line without its colon.
_RECORD = re.compile(
    r"(?:(?P<agent>user[-_ ]?agent)|(?P<allow>allow)|(?P<disallow>diss?all?ow|diasllow|disallaw)"
    r"|(?P<sitemap>site-?maps?)|(?P<delay>crawl[-_ ]?delay))(?:\s*:|\s)\s*",
    re.IGNORECASE,
)
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[a-z\d_-]+")  # `mybot/1.0` and `mybot*` name `mybot`
# The RFC goes further than `urls.key_of`: a character equals its escape, unless it gives the path its structure.
_UNESCAPED = frozenset(string.ascii_letters + string.digits + string.punctuation) - frozenset("/?#%*$")


class _Rule(NamedTuple):
    length: int  # the longest that matches decides, and of two that are as long, the one that allows
    allows: bool
    pieces: list[str]  # with a wildcard between each two
    is_anchored: bool

    @classmethod
    def of(cls, pattern: str, *, allows: bool) -> "_Rule":
        is_anchored = pattern.endswith("$")
        pieces = list(map(_comparable, pattern.removesuffix("$").split("*")))
        return cls(len("*".join(pieces)) + is_anchored, allows, pieces, is_anchored)

    def matches(self, path: str) -> bool:
        """Without backtracking, which a rule with many wildcards could make last for hours."""
        first, *others = self.pieces
        if not path.startswith(first):
            return False
        at, end = len(first), len(path)
        if self.is_anchored:
            if not others:
                return at == end
            last = others.pop()
            end -= len(last)
            if end < at or not path.endswith(last):
                return False
        for piece in others:
            if (at := path.find(piece, at, end)) < 0:
                return False
            at += len(piece)
        return True


@dataclass
class _Addressed:
    """All that the file says to one name."""

    rules: list[_Rule] = field(default_factory=list)
    crawl_delay: float = 0.0


class Rules:
    def __init__(self, content: bytes, url: str, agent: str) -> None:
        records = list(_records(content))
        ours = _said_to(agent.lower(), records) or _said_to("*", records) or _Addressed()
        self._rules = sorted(ours.rules, reverse=True)
        self._wild_rules = [rule for rule in self._rules if len(rule.pieces) > 1]
        self._prefixes = tuple(rule.pieces[0] for rule in self._rules if len(rule.pieces) == 1)
        self.crawl_delay = ours.crawl_delay
        named = (urls.resolve(value, url) for kind, value in records if kind == "sitemap" and value)
        self.sitemaps = list(filter(None, named))

    def allows(self, url: str) -> bool:
        if not self._rules:
            return True
        start = url.find("/", 8)
        path = _comparable(url[start:].partition("#")[0]) if start > 0 else "/"
        for rule in self._rules if path.startswith(self._prefixes) else self._wild_rules:
            if rule.matches(path):
                return rule.allows or path == "/robots.txt"
        return True


def _records(content: bytes) -> Iterator[tuple[str, str]]:
    """Bytes beyond ASCII are escaped as they stand, so that a rule in a legacy encoding meets its site's URLs."""
    if len(content) > MAX_BYTES:  # half a rule could forbid or allow far more than the whole
        content = content[: max(content.rfind(end, 0, MAX_BYTES) for end in b"\r\n") + 1]
    if content.startswith(UTF16_MARKS):
        content = text_of(content).encode()
    for line in content.replace(b"\xc2\xa0", b" ").splitlines():
        # Files are joined with their byte-order marks, whole or in part.
        text = quote(line.partition(b"#")[0].lstrip(b"\xef\xbb\xbf").strip(), safe=string.printable)
        if record := _RECORD.match(text):
            yield record.lastgroup or "", text[record.end() :]
        elif not line.strip():
            yield "blank", ""


def _said_to(name: str, records: list[tuple[str, str]]) -> _Addressed | None:
    """None if no group names it.

    A rule ends a run of User-agent lines. A Crawl-delay is for the names just above it, and ends the run only
    if a blank line follows. The RFC lets the run go on even then, which no author of such a file means.
    """
    said = None
    in_group = is_just_above = has_rules = has_delay = False
    for kind, value in records:
        if kind == "agent":
            token = _PRODUCT_TOKEN.match(value.lower())
            is_named = token is not None and token[0] == name
            in_group = is_named or (in_group and not has_rules)
            is_just_above = is_named or (is_just_above and not (has_rules or has_delay))
            has_rules = has_delay = False
            said = said or (_Addressed() if is_named else None)
        elif kind == "delay":
            has_delay = True
            if said and is_just_above:
                said.crawl_delay = max(said.crawl_delay, _seconds(value))
        elif kind == "blank":
            has_rules = has_rules or has_delay
        elif kind != "sitemap":
            has_rules = True
            if said and in_group and value:
                said.rules.append(_Rule.of(value, allows=kind == "allow"))
    return said


def _seconds(value: str) -> float:
    try:
        return seconds if (seconds := float(value)) < math.inf else 0.0
    except ValueError:
        return 0.0


def _comparable(path: str) -> str:
    if "%" in path:
        path = urls.with_even_escapes(path, _UNESCAPED).replace(":%2F%2F", "://")
    return path.replace("*", "%2A").replace("$", "%24").replace(" ", "%20")
