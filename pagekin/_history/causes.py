"""Differences grouped by template and cause, so that one change to a template is one line."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from analysis.audit.differences import Change
from crawler.model.outcomes import Outcome
from crawler.storage.history import Move, Standing
from pagekin._history.changes import UrlChange
from pagekin._history.summary import Cause, DiffSummary
from pagekin._history.templates import Templates

_VALUES_KEPT = 1000
_NAMES = {"main_text": "text", "canonical": "canonical URL"}


@dataclass
class _Group:
    #: The first, or all if they are kept.
    urls: list[str]
    pages: int = 0
    values: Counter[str] = field(default_factory=Counter)

    def ending(self) -> str:
        """The value that its pages share, if there is one."""
        for value, pages in self.values.most_common(1):
            if pages == self.pages:
                return f" {value}"
            if pages > 1:
                return f" ({pages:,} of them {value})"
        return ""


class Tally:
    def __init__(self, templates: Templates, *, keeps_urls: bool = False) -> None:
        self._templates, self._keeps_urls = templates, keeps_urls
        self._counts: Counter[str] = Counter()
        self._groups: dict[tuple[int | None, str], _Group] = {}

    def add(self, found: UrlChange) -> None:
        move = found.move
        if kind := _kind(found):
            self._counts[kind] += 1
        phrases: dict[str, list[str]] = {}
        for phrase, value in self._phrases(found):
            phrases.setdefault(phrase, []).extend(filter(None, [value]))
        cluster = self._templates.of(move) if phrases else None
        for phrase, values in phrases.items():
            group = self._groups.setdefault((cluster, phrase), _Group([]))
            if self._keeps_urls or not group.pages:
                group.urls.append(move.url)
            group.pages += 1
            group.values.update(v for v in values if v in group.values or len(group.values) < _VALUES_KEPT)

    def summary(self) -> DiffSummary:
        causes = [
            Cause(group.pages, cluster, self._templates.name(cluster), phrase + group.ending(), group.urls[0])
            for (cluster, phrase), group in self._groups.items()
        ]
        causes.sort(key=lambda cause: -cause.pages)
        counts = self._counts
        return DiffSummary(counts["new"], counts["changed"], counts["gone"], counts["failed"], tuple(causes))

    def urls(self) -> list[list[str]]:
        """Those of each of the summary's causes."""
        return [group.urls for group in sorted(self._groups.values(), key=lambda group: -group.pages)]

    def _phrases(self, found: UrlChange) -> Iterator[tuple[str, str | None]]:
        answers = ("outcome", "status", "redirect")
        if any(change.field in answers for change in found.changes) or found.kind in ("new", "gone"):
            yield _of_answer(found.move)
        if found.is_unknown:
            yield "changed, and cannot be compared", None
        for change in found.changes:
            if change.field == "cluster":
                old = change.old if isinstance(change.old, int) and change.old >= 0 else None
                yield "template changed", None if old is None else f"from {self._templates.name(old)}"
            elif change.field not in answers:
                yield _of_content(change)


def _kind(found: UrlChange) -> str | None:
    new = found.move.new
    if found.kind in ("new", "gone") or new.row is None:
        return found.kind
    if new.outcome is not Outcome.STORED:
        return "failed"
    return "changed" if found.changes or found.is_unknown else None


def _of_answer(move: Move) -> tuple[str, str | None]:
    _, old, new = move
    target = new.redirect and f"to {new.redirect}"
    if new.outcome is None:
        return "missing", None
    if new.outcome is Outcome.STORED:
        return ("moved", target) if target else (_of_page(old, new), None)
    if new.row is not None:
        return f"failed, earlier copy kept: {_answer(new)}", target
    if old.row is not None:
        return f"gone: {_answer(new)}", target
    return f"{'now' if old.outcome else 'new URL'}: {_answer(new)}", target


def _of_page(old: Standing, new: Standing) -> str:
    if old.outcome is Outcome.STORED:
        return "no longer redirected" if old.redirect else f"now: HTTP {new.status}"
    return "new" if old.outcome is None else "back again" if old.row is not None else "now a page"


def _answer(standing: Standing) -> str:
    return f"HTTP {standing.status}" if standing.outcome is Outcome.HTTP_ERROR else str(standing.outcome)


def _of_content(change: Change) -> tuple[str, str | None]:
    name, old, new, _ = change
    if name == "noindex":
        return "became noindex" if new else "no longer noindex", None
    if name == "links":
        return "gained links" if new else "lost links", f"to {new or old}"
    verb = "changed" if old and new else "added" if new else "removed"
    return f"{_NAMES.get(name, name)} {verb}", f"to {new}" if name == "canonical" and new else None
