"""Differences grouped by template and cause, so that one change to a template is one line."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from analysis.audit.differences import Change
from crawler.model.outcomes import FAILED, Outcome
from crawler.storage.history import Move, Standing
from pagekin._history.changes import UrlChange
from pagekin._history.summary import Cause, DiffSummary
from pagekin._history.templates import Templates

_VALUES_KEPT = 1000
_NAMES = {"main_text": "text", "canonical": "canonical URL"}


@dataclass
class _Group:
    example: str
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
    def __init__(self, templates: Templates) -> None:
        self._templates = templates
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
            group = self._groups.setdefault((cluster, phrase), _Group(move.url))
            group.pages += 1
            group.values.update(v for v in values if v in group.values or len(group.values) < _VALUES_KEPT)

    def summary(self) -> DiffSummary:
        causes = [
            Cause(group.pages, cluster, self._templates.name(cluster), phrase + group.ending(), group.example)
            for (cluster, phrase), group in self._groups.items()
        ]
        causes.sort(key=lambda cause: -cause.pages)
        counts = self._counts
        return DiffSummary(counts["new"], counts["changed"], counts["gone"], counts["failed"], tuple(causes))

    def _phrases(self, found: UrlChange) -> Iterator[tuple[str, str | None]]:
        answers = ("outcome", "status", "redirect")
        if any(change.field in answers for change in found.changes) or found.kind in ("new", "gone"):
            yield _of_answer(found.move)
        if found.is_unknown:
            yield "changed, and cannot be compared", None
        for change in found.changes:
            if change.field == "cluster":
                old = change.old if isinstance(change.old, int) and change.old >= 0 else None
                yield "changed template", None if old is None else f"from {self._templates.name(old)}"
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
    if new.outcome is None:
        return "are missing", None
    if new.outcome is Outcome.STORED:
        if new.redirect:
            return "moved", f"to {new.redirect}"
        if old.outcome is Outcome.STORED:
            return ("no longer redirect", None) if old.redirect else (f"now answer HTTP {new.status}", None)
        return (
            "are new"
            if old.outcome is None
            else "answer again"
            if old.row is not None
            else "now give a page",
            None,
        )
    target = new.redirect and f"to {new.redirect}"
    if new.row is not None:
        return (
            "keep their earlier copies, and redirect"
            if target
            else f"keep their earlier copies: {_answer(new)}"
        ), target
    if new.outcome is Outcome.REDIRECT:
        return "now redirect" if old.outcome else "are new, and redirect", target
    if old.row is not None:
        return f"are gone: {_answer(new)}", None
    if old.outcome is None:
        return f"are new, and {'fail' if new.outcome in FAILED else 'no pages'}: {_answer(new)}", None
    return f"now give: {_answer(new)}", None


def _answer(standing: Standing) -> str:
    return f"HTTP {standing.status}" if standing.outcome is Outcome.HTTP_ERROR else str(standing.outcome)


def _of_content(change: Change) -> tuple[str, str | None]:
    name, old, new, _ = change
    if name == "noindex":
        return "became noindex" if new else "are no longer noindex", None
    if name == "links":
        return "gained links" if new else "lost links", f"to {new or old}"
    verb = "changed their" if old and new else "gained a" if new else "lost their"
    return f"{verb} {_NAMES.get(name, name)}", f"to {new}" if name == "canonical" and new else None
