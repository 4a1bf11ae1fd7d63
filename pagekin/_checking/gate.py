"""Which findings count: --ignore, --fail-on and --baseline."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from analysis.audit.kinds import COPIES, SEVERITIES, Finding, Kind
from analysis.errors import UsageError
from analysis.page.urls import key_of
from pagekin._defaults import StrPath
from pagekin._user_files import read_text

_KINDS = {kind.word: kind for kind in Kind}
_NEVER = "never"
_ORIGIN = re.compile(r"https?://[^/]*")


def failing_kinds(typed: Iterable[str]) -> set[Kind]:
    kinds: set[Kind] = set()
    for word in (word for text in typed for word in _as_a_word(text).replace(",", " ").split()):
        if word in SEVERITIES:
            kinds.update(kind for kind in Kind if kind.severity in SEVERITIES[: SEVERITIES.index(word) + 1])
        elif word in _KINDS:
            kinds.add(_KINDS[word])
        elif word != _NEVER:
            close = get_close_matches(word, [*SEVERITIES, *_KINDS], 1)
            remedy = f"did you mean {close[0]}?" if close else "give error, warning, note, never, or a kind."
            raise UsageError(f"--fail-on {word} is no severity or kind of finding: {remedy}")
    return kinds


class Ignored:
    """Each rule is a kind, a regular expression for a finding's URL or target, or both as KIND:REGEX."""

    def __init__(self, rules: Iterable[str]) -> None:
        self._rules = list(map(_rule, rules))
        self.count = 0

    def spares(self, finding: Finding) -> bool:
        for kind, pattern in self._rules:
            if kind in (None, finding.kind) and any(
                map(pattern.search, (finding.url, finding.target or finding.url))
            ):
                self.count += 1
                return False
        return True


def _rule(text: str) -> tuple[Kind | None, re.Pattern[str]]:
    word, _, rest = text.partition(":")
    kind = _KINDS.get(_as_a_word(word))
    if not kind and "_" in word and (close := get_close_matches(word, _KINDS, 1, 0.85)):
        raise UsageError(f"--ignore {word} is no kind of finding: did you mean {close[0]}?")
    if not text.strip():
        raise UsageError(
            "An empty --ignore would hide every finding: give a kind or a pattern, or leave it out."
        )
    try:
        return kind, re.compile(rest.strip() if kind else text)
    except re.error as error:
        raise UsageError(
            f"--ignore {text!r} is not a regular expression ({error}): write, say, '/drafts/' or '\\.pdf$'."
        ) from None


def _as_a_word(text: str) -> str:
    return text.strip().lower().replace("-", "_")


class Baseline:
    """The findings of an earlier run, which may have been at another address, as previews are."""

    def __init__(self, path: StrPath | None) -> None:
        self._known: set[tuple[str, ...]] = set()
        for row in _rows_in(path) if path is not None else ():
            word, (url, target) = row["finding"], _within_site(row["url"], row.get("target"))
            self._known.add((word, url, target))
            if row.get("in_frame"):
                self._known.add((word, target))
            if _KINDS.get(word) in COPIES:
                self._known.update((word, copy) for copy in (url, target))

    def holds(self, finding: Finding, *, in_frame: bool) -> bool:
        """A new page that shows a known fault of its frame brings no new one. Which copy came first is chance."""
        if not self._known:
            return False
        word, (url, target) = finding.kind.word, _within_site(finding.url, finding.target)
        if finding.kind in COPIES:
            return {(word, url), (word, target)} <= self._known
        return (word, url, target) in self._known or (in_frame and (word, target) in self._known)


def _within_site(url: str, target: str | None) -> tuple[str, str]:
    origin = found[0] + "/" if (found := _ORIGIN.match(url)) else ""
    return key_of(url).removeprefix(origin), key_of(target or "").removeprefix(origin)


def _rows_in(path: StrPath) -> list[dict[str, Any]]:
    """A JSON list, or the JSON Lines of `export findings`."""
    text = read_text(path).strip()
    try:
        rows = (
            json.loads(text)
            if text[:1] != "{"
            else [json.loads(line) for line in text.split("\n") if line.strip()]
        )
    except (ValueError, RecursionError):
        rows = None
    if not isinstance(rows, list) or not all(map(_is_finding, rows)):
        raise UsageError(
            f"{path} is {'no list of findings' if text else 'empty'}: "
            "write a baseline with `pagekin check --format json --output FILE`."
        )
    return rows


def _is_finding(row: object) -> bool:
    if not isinstance(row, dict):
        return False
    return all(
        isinstance(cell, str) for cell in (row.get("finding"), row.get("url"), row.get("target") or "")
    )
