"""A page's headline, author, dates and type: from JSON-LD, microdata, <meta> elements and what it shows."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from analysis.content.dates import date_in, writes_month_first
from analysis.content.headline import TITLE_BREAKS, headline_of
from analysis.page import Page
from analysis.page.parsing import Node, one_line
from analysis.page.structured_data import Item

_WORKS = re.compile(
    r"Article|Posting|Report|Recipe|HowTo$|QAPage|Question|Product|Event|Course|Book|Movie|Software"
)
_PAGES = re.compile(r"Page$|VideoObject")
_AUTHOR_METAS = (
    "author",
    "article:author",
    "citation_author",
    "dc.creator",
    "dcterms.creator",
    "parsely-author",
)
_PUBLISHED_METAS = (
    *(
        "article:published_time",
        "og:published_time",
        "og:article:published_time",
        "citation_publication_date",
    ),
    *("citation_date", "dc.date.issued", "dcterms.issued", "dcterms.created", "dc.date", "dcterms.date"),
    *("parsely-pub-date", "sailthru.date", "publishdate", "publish_date", "publish-date", "pubdate", "date"),
)
_MODIFIED_METAS = ("article:modified_time", "og:updated_time", "dcterms.modified", "last-modified")
AUTHOR_ELEMENTS = (
    "[rel~=author], [itemprop~=author], [class*=author i], [class*=byline i], [class*=username i], "
    'a[href*="/author"]'
)
_BY = r"(?:(?:written|posted|published|submitted|words|story) )?(?:by|von|par|por|door|author)\b:?"
_ANY_BY = re.compile(r"(?:by|von|par|por|door|author):? ")  # found ten times as fast as a byline
_LEADING_BY = re.compile(rf"^{_BY}\s*", re.IGNORECASE)
_BYLINE = re.compile(rf"(?:^|[|·•,\d] )(?i:{_BY}) ([A-ZÀ-Þ].*)")
_AFTER_NAME = re.compile(
    r"\s*(?:[|·•»(]|\s[-–—/]\s"
    r"|\b(?:on|in|at|says|said|wrote|[Uu]pdated|[Pp]ublished|Posted|Last)\b|,?\s\w+\.? \d|,? \d).*"
)
_NOT_A_NAME = re.compile(
    r"https?:|www\.|\b(?:authors?|about|view|more|posts|follow|share|read|profile)\b|^(?:mon|tue|wed|thu|fri|sat|sun)$",
    re.I,
)
_UPDATED = re.compile(r"updated|modified|edited|revised|reviewed", re.IGNORECASE)
_NOT_A_POSTING_DATE = re.compile(r"\b(?:join|register|since|until|ends|expires)", re.IGNORECASE)
_LONGEST_NAME, _LONGEST_BYLINE, _LONGEST_TYPE = 60, 120, 60
_ABOVE, _BELOW = 6, 20  # the lines around the headline in which a byline stands


@dataclass(frozen=True, slots=True)
class Metadata:
    """Each is "" where the page does not say."""

    headline: str  # the title without the site's name
    author: str  # several have "; " between them
    published: str  # YYYY-MM-DD
    modified: str
    type: str  # of schema.org, or else of Open Graph


def metadata_of(page: Page) -> Metadata:
    """What is stated for machines comes first, since it does not have to be guessed."""
    stated = [*page.json_ld, *page.microdata]
    stated += [
        inner for item in stated for inner in _listed(item.get("mainEntity")) if isinstance(inner, dict)
    ]
    items = [item for kinds in (_WORKS, _PAGES) for item in stated if kinds.search(_type_of(item))]
    line, meta = headline_of(page), page.meta
    near = range(max(0, (line or 0) - _ABOVE), (line or 0) + _BELOW)
    published = [
        *_texts(items, "datePublished", "dateCreated", "uploadDate"),
        *map(meta.get, _PUBLISHED_METAS),
    ]
    modified = [*_texts(items, "dateModified"), *map(meta.get, _MODIFIED_METAS)]
    shown_published, shown_modified = _shown_dates(page, near)
    author = _stated_author(page, items, stated)
    if author.casefold() in ("", meta.get("og:site_name", "").casefold()):
        author = _shown_author(page, near) or author
    return Metadata(
        headline=_headline(page, line, items),
        author=author,
        published=_first_date(published) or shown_published or date_in(page.url.partition("?")[0]),
        modified=_first_date(modified) or shown_modified,
        type=(_type_of(items[0]) if items else meta.get("og:type", ""))[:_LONGEST_TYPE],
    )


def name_in(text: str) -> str:
    """The name in a byline such as "By Ann Lee on May 3", or "" if it does not look like one."""
    name = _AFTER_NAME.sub("", " " + _LEADING_BY.sub("", one_line(text[:200]))).strip(" ,:;-–—")
    is_name = len(name) <= _LONGEST_NAME and name.count(" ") < 6 and any(map(str.isalpha, name))
    return name if is_name and not _NOT_A_NAME.search(name) else ""


def name_of(element: Node) -> str:
    """An author's box often has a picture, a role and a biography around the name."""
    inner = element.css_first("[itemprop~=name], [class*=name i], .fn")
    for node in filter(None, [inner, *element.css("a")[:2], element]):
        if name := name_in(node.text(separator=" ")):
            return name
    return ""


def _headline(page: Page, line: int | None, items: list[Item]) -> str:
    headings = [heading for heading in page.headings if line in range(heading.start, heading.end)]
    site = page.meta.get("og:site_name", "").casefold()
    for level, text, _, _ in headings[:1]:
        if text.casefold() != site and (level == 1 or 3 * len(text) > len(page.title)):
            return one_line(text)
    title = next(_texts(items, "headline"), "") or page.meta.get("og:title") or page.title
    pieces = re.split(r" [-|–—·•»] ", title) if TITLE_BREAKS.search(title) else [title]
    return max(pieces, key=lambda piece: (piece.casefold() != site, len(piece)))


def _stated_author(page: Page, items: list[Item], stated: list[Item]) -> str:
    by_id = {item["@id"]: item for item in stated if isinstance(item.get("@id"), str)}
    for item in items:
        names = []
        for author in _listed(item.get("author") or item.get("creator")):
            if isinstance(author, dict):
                person = author if "name" in author else by_id.get(str(author.get("@id")), {})
                author = next(_texts([person], "name"), "")
            names.append(name_in(_plain(author)) if isinstance(author, str) else "")
        if any(names):
            return "; ".join(dict.fromkeys(filter(None, names)))
    return next(filter(None, map(name_in, filter(None, map(page.meta.get, _AUTHOR_METAS)))), "")


def _shown_author(page: Page, near: range) -> str:
    layout, span = page.layout, slice(near.start, near.stop)
    short = [line for line in layout.lines[span] if len(line) < _LONGEST_BYLINE]
    for line in short if _ANY_BY.search("\n".join(short).lower()) else ():
        if (found := _BYLINE.search(line)) and (name := name_in(found[1])):
            return name
    # Searching the tree costs more than all the rest.
    hints = b" ".join([layout.packed.names, layout.packed.inlines]).lower()
    is_hinted = (
        any(name in hints for name in (b"author", b"byline", b"username"))
        or b"/author" in layout.packed.links
    )
    for element in page.css(AUTHOR_ELEMENTS) if is_hinted else ():
        lines = page.lines_of(element)
        if lines and lines.start in near and len(lines) < _BELOW and (name := name_of(element)):
            return name
    return ""


def _shown_dates(page: Page, near: range) -> tuple[str, str]:
    """When it was published, and when it was changed."""
    found = {False: "", True: ""}
    month_first, layout = writes_month_first(page.language), page.layout
    has_times = b"<time " in layout.packed.inlines
    times: dict[int, str] = {}
    for number, line in zip(near, layout.lines[near.start : near.stop], strict=False):
        if len(line) < _LONGEST_BYLINE:
            date = date_in(line, month_first=month_first)
            if not date and has_times and "<time " in layout.inlines[number]:
                times = times or times_by_line(page)
                date = _first_date([times.get(number)])
            if date and not _NOT_A_POSTING_DATE.search(line):
                is_update = _UPDATED.search(line) is not None and "ublished" not in line
                found[is_update] = found[is_update] or date
    return found[False], found[True]


def times_by_line(page: Page) -> dict[int, str]:
    """The exact time behind each line that has a <time> element, which may show only "3 days ago"."""
    placed = ((page.lines_of(node), node) for node in reversed(page.css("time[datetime]")))
    return {lines.start: node.attrs["datetime"] or "" for lines, node in placed if lines is not None}


def _first_date(texts: list[str | None]) -> str:
    return next(filter(None, (date_in(text[:_LONGEST_BYLINE]) for text in texts if text)), "")


def _type_of(item: Item) -> str:
    kinds = [kind.rpartition("/")[2] for kind in _texts([item], "@type")]
    return next(filter(_WORKS.search, kinds), kinds[0] if kinds else "")


def _texts(items: list[Item], *names: str) -> Iterator[str]:
    values = (value for item in items for name in names for value in _listed(item.get(name)))
    return (_plain(value) for value in values if isinstance(value, str))


def _plain(value: str) -> str:
    """Sites escape JSON-LD as if it were HTML. Only there can a text hold a NUL."""
    return one_line(html.unescape(value[:1000]).replace("\0", ""))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
