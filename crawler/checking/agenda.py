"""Which URLs are still to be asked about. Each is asked once, and an answer may lead to more."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from analysis.page.styles import css_addresses
from analysis.page.urls import key_of, resolve
from crawler.model.checks import FOUND, Check, Wanted


class Agenda:
    def __init__(self, wanted: Iterable[Wanted], known: Mapping[str, Check]) -> None:
        """What is `known` is not asked again, though its redirects and imports are followed."""
        #: Each key that was met, and whether as a style sheet.
        self.met: dict[str, bool] = {}
        self._known = known
        # Sheets go first, since reading one also shows that it is there.
        self._waiting = deque(sorted(wanted, key=lambda each: not each.is_sheet))

    def due(self) -> Iterator[Wanted]:
        while self._waiting:
            wanted = self._waiting.popleft()
            key = key_of(wanted.url)
            if key in self.met and self.met[key] >= wanted.is_sheet:
                continue
            self.met[key] = wanted.is_sheet
            known = self._known.get(key)
            if known is None or (wanted.is_sheet and known.outcome is FOUND and known.loads is None):
                yield wanted
            else:
                self.follow(wanted, known)

    def follow(self, wanted: Wanted, check: Check) -> None:
        if check.redirect:
            self._waiting.append(Wanted(check.redirect, wanted.is_sheet, wanted.hops + 1))
        self._waiting += (Wanted(url, is_sheet, wanted.hops + 1) for url, is_sheet in check.loads or ())


def loaded_by(sheet: bytes, url: str) -> list[tuple[str, bool]]:
    found = (
        (resolve(href, url), is_sheet) for href, is_sheet in css_addresses(sheet.decode(errors="replace"))
    )
    return list(dict.fromkeys((key_of(target), is_sheet) for target, is_sheet in found if target))
