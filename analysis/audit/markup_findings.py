"""Findings in each page's marks: its headings and descriptions, what it loads, and its translations."""

import re
from collections.abc import Callable, Iterator, Mapping
from unicodedata import combining, east_asian_width

from analysis.audit.inventory import Inventory
from analysis.audit.kinds import DESCRIPTION_WIDTH, TITLE_WIDTH, Finding, Kind
from analysis.audit.link_findings import Fault
from analysis.audit.marks import Marks
from analysis.page.urls import key_of

_NOT_FOUND = re.compile(
    r"""(?:(?:oops|sorry|error|fehler|erreur|http|404)\W*)*
    (?:(?:(?:the|this|that|requested)\ )*(?:page|file|article|product|post|content|document)\ )?
    (?:(?:was\ )?not\ found|nothing\ found|(?:could\ ?n[o'’]t|can\ ?n?[o'’]t)\ be\ found|does\ ?n[o'’]t\ exist
    |(?:seite\ )?nicht\ gefunden|page\ (?:introuvable|non\ trouvée)|página\ n(?:o|ão)\ encontrada|pagina\ non\ trovata
    |pagina\ niet\ gevonden|страница\ не\ найдена|ページが見つかりません|页面不存在|页面未找到)\W*(?:404\W*)?
    |(?:(?:error|fehler|erreur)\W*)?404(?:\W*error)?""",
    re.IGNORECASE | re.VERBOSE,
)
_TITLE_PARTS = re.compile(r" [-–—|·•:»/]+ ")
_NAMED_FOR_THE_ERROR = re.compile(r"(?<!\d)404(?!\d)|not.?found", re.IGNORECASE)
#: With more words of its own, a page is about the error.
_LONGEST_NOTICE = 100


def markup_findings(
    pages: Inventory, place: int, marks: Marks, words_of: Callable[[int], int]
) -> Iterator[Finding]:
    url = pages.urls[place]
    yield from (Finding(Kind.MIXED_CONTENT, place, url, target) for target in marks.insecure)
    yield from (Finding(Kind.MISSING_ALT, place, url, target) for target in marks.undescribed)
    if marks.json_ld_faults:
        yield Finding(Kind.INVALID_JSON_LD, place, url, detail=marks.json_ld_faults[0])
    notice = _notice_in(marks)
    if notice and not _is_the_error_page(pages, place) and words_of(place) <= _LONGEST_NOTICE:
        yield Finding(Kind.SOFT_404, place, url, detail=notice)
    if marks.has_content and pages.facts["shell"][place]:
        yield Finding(Kind.SHELL, place, url)
    if marks.has_content and pages.are_listed[place]:
        if marks.h1 is None:
            yield Finding(Kind.MISSING_H1, place, url)
        for kind, text, limit in (
            (Kind.LONG_TITLE, marks.title, TITLE_WIDTH),
            (Kind.LONG_DESCRIPTION, marks.description, DESCRIPTION_WIDTH),
        ):
            if _width(text) > limit:
                yield Finding(kind, place, url, detail=f"{len(text)} characters")


def _notice_in(marks: Marks) -> str | None:
    said = marks.h1 or "", *_TITLE_PARTS.split(marks.title)
    return next((text for text in said if len(text) < 80 and _NOT_FOUND.fullmatch(text)), None)


def _is_the_error_page(pages: Inventory, place: int) -> bool:
    """Or a page about it. But to be redirected there is to meet a soft 404."""
    url = pages.urls[place]
    return bool(_NAMED_FOR_THE_ERROR.search(url.split("/", 3)[-1])) and url not in pages.landings


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(letter) in "WF" else not combining(letter) for letter in text)


def one_way_translations(pages: Inventory, translations: Mapping[int, list[str]]) -> Iterator[Finding]:
    """`translations` has the hreflang links of the pages that have any."""
    named = {place: set(map(pages.place_of, targets)) for place, targets in translations.items()}
    for place, targets in translations.items():
        for target in targets if pages.are_listed[place] else ():
            other = pages.place_of(target)
            # One that names a canonical URL elsewhere is returned to under that.
            own = {place, pages.place_of(pages.canonicals.get(place, ""))} - {None}
            if other is not None and other not in own and own.isdisjoint(named.get(other, ())):
                yield Finding(Kind.ONE_WAY_HREFLANG, place, pages.urls[place], target)


class Assets:
    """What is wrong with loading each URL, and with all that a style sheet goes on to load."""

    def __init__(self, faults: Mapping[str, Fault], loads: Mapping[str, list[str]]) -> None:
        """Both go by keys."""
        self._faults, self._loads = faults, loads
        self._found: dict[str, list[tuple[Kind, str, str]]] = {}

    def findings(self, place: int, url: str, marks: Marks) -> Iterator[Finding]:
        found: dict[str, Finding] = {}
        for asset in marks.assets:
            if asset not in self._found:
                self._found[asset] = list(self._faults_of(asset))
            for kind, target, detail in self._found[asset]:
                found.setdefault(target, Finding(kind, place, url, target, detail))
        return iter(found.values())

    def _faults_of(self, asset: str) -> Iterator[tuple[Kind, str, str]]:
        pending, met = [(key_of(asset), "")], {key_of(asset)}
        for url, where in pending:
            kind, detail = self._faults.get(url, (None, ""))
            if kind in (Kind.BROKEN_LINK, Kind.UNCHECKED_LINK):
                yield (
                    Kind.BROKEN_ASSET if kind is Kind.BROKEN_LINK else Kind.UNCHECKED_LINK,
                    url,
                    detail + where,
                )
            pending += ((inner, f", in {url}") for inner in self._loads.get(url, ()) if inner not in met)
            met.update(self._loads.get(url, ()))
