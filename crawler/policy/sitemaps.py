"""The URLs in a sitemap, a sitemap index, a text list or a feed.

Real ones have bare ampersands, wrong namespaces and cut-off ends, at which an XML parser stops. So we
only scan for the few elements that matter, which also leaves no entities to expand.
"""

import re
import sys
from contextlib import suppress
from datetime import UTC, datetime
from html.entities import html5

import webencodings

from analysis.page import urls
from crawler.model.targets import Discovery, Kind, Target
from crawler.policy.sniffing import text_of

_ROOT = re.compile(r"<(\w+:)?(urlset|sitemapindex|rss|feed|rdf)[\s>]", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_CONTENT = r"(?:\s[^<>]*)?>\s*+(?:<!\[CDATA\[([^<>]*)\]\]>|([^<]*+)(?=<))"
_RSS_LINK = re.compile(rf"<link{_CONTENT}", re.IGNORECASE)
_ATOM_LINK = re.compile(r"<(?:\w+:)?link\s[^<>]*>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\s(href|rel)\s*=\s*["']([^"']*)""")
_ENTITY = re.compile(r"&(?:#0*([0-9]+)|#[xX]0*([0-9a-fA-F]+)|(\w+));")
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,50}encoding\s*=\s*["'](?!utf)([\w-]+)""", re.IGNORECASE)


def listed_urls(body: bytes, source: Target) -> list[Discovery]:
    text = _COMMENT.sub("", _decoded(body))
    root = _ROOT.search(text)
    prefix, name = (root[1] or "", root[2].lower()) if root else ("", "")
    if not root:
        hrefs = [
            line for line in map(str.strip, text.splitlines()) if line.startswith(("http://", "https://"))
        ]
    elif name in ("urlset", "sitemapindex"):
        hrefs = _contents(re.compile(rf"<(?:{prefix})?(?:loc|sitemap){_CONTENT}", re.IGNORECASE), text)
    else:
        links = [dict(_ATTRIBUTE.findall(tag)) for tag in _ATOM_LINK.findall(text)]
        hrefs = [
            _unescape(link.get("href", "")) for link in links if link.get("rel", "alternate") == "alternate"
        ]
        hrefs += _contents(_RSS_LINK, text)
    found = filter(None, (urls.resolve(href, source.url) for href in hrefs if href.strip()))
    if name == "sitemapindex":
        # Counted as hops, so that indexes cannot nest for ever.
        return [Discovery(url, max(source.depth, 1), Kind.SITEMAP, source.hops + 1) for url in found]
    in_sitemap, changed = name in ("", "urlset"), _last_changes(text, prefix, source.url)
    return [
        Discovery(url, max(source.depth, 1), in_sitemap=in_sitemap, lastmod=changed.get(url)) for url in found
    ]


def _last_changes(text: str, prefix: str, base: str) -> dict[str | None, float]:
    """Each <lastmod> that can be read, by its URL."""
    loc, lastmod = (re.compile(rf"<(?:{prefix})?{name}{_CONTENT}") for name in ("loc", "lastmod"))
    times = {}
    for entry in re.split(rf"<(?:{prefix})?url[\s>]", text) if "lastmod" in text else ():
        for href, moment in zip(_contents(loc, entry)[:1], _contents(lastmod, entry), strict=False):
            with suppress(ValueError, OverflowError):
                parsed = datetime.fromisoformat(moment.strip())
                times[urls.resolve(href, base)] = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    return times


def _decoded(body: bytes) -> str:
    declared = _DECLARED_ENCODING.match(body)
    if encoding := declared and webencodings.lookup(declared[1].decode()):
        return str(webencodings.decode(body, encoding)[0])
    return text_of(body)


def _contents(element: re.Pattern[str], text: str) -> list[str]:
    return [literal or _unescape(escaped) for literal, escaped in element.findall(text)]


def _unescape(text: str) -> str:
    """Only whole entities: in `?a=1&copy=2` there is none. Empty if one of them is no character."""
    try:
        return _ENTITY.sub(_character, text)
    except ValueError:
        return ""


def _character(entity: re.Match[str]) -> str:
    decimal, hexadecimal, name = entity.groups()
    if name:
        return html5.get(f"{name};", entity[0])
    number = int(decimal[:9]) if decimal else int(hexadecimal[:9], 16)
    if not 0 < number <= sys.maxunicode:
        raise ValueError(number)
    return chr(number)
