"""`status`: what a workspace holds, also while it is being crawled."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from crawler.model.outcomes import FAILED, Outcome
from crawler.model.records import Kind
from crawler.storage.folder import Folder, read_json
from crawler.storage.schema import CURRENT_PAGES
from crawler.storage.shadows import named_shadows
from crawler.storage.statements import REAL_URLS
from crawler.storage.workspace import Workspace
from pagekin._crawling.workers import SharedStatus, last_shared_status
from pagekin._defaults import WORKSPACE, StrPath

_FLAGS = ("noindex", "shell", "truncated", "unusable_links", "session_links")
_RECENT_SECONDS = 10
# Most URLs of a large crawl are queued, and the index counts those without a sort. The other rows correct
# that count: a page that awaits its refresh is still stored, and a guessed sitemap is no URL of the site.
_COUNTS = f"""
SELECT name, outcome, change, sum(count) FROM hosts JOIN (
    SELECT host, '{Outcome.QUEUED}' AS outcome, NULL AS change, count(*) AS count
    FROM urls INDEXED BY queue WHERE outcome IS NULL GROUP BY host
    UNION ALL
    SELECT host, iif(page IS NULL, coalesce(outcome, '{Outcome.QUEUED}'), '{Outcome.STORED}'), change,
        sum(iif({REAL_URLS}, 1, -(outcome IS NULL)))
    FROM urls WHERE outcome IS NOT NULL OR page IS NOT NULL OR kind = {Kind.GUESSED_SITEMAP} GROUP BY 1, 2, 3
) ON host = hosts.id GROUP BY 1, 2, 3 HAVING sum(count)"""


@dataclass(frozen=True)
class HostStatus:
    host: str
    stored: int
    queued: int
    errors: int


@dataclass(frozen=True)
class ShadowStatus:
    path: Path
    age: float | None  # seconds since its last sync; None if it has had none
    error: str | None  # why its last sync failed


@dataclass(frozen=True)
class Status:
    workspace: Path
    running: bool
    stored: int
    queued: int
    errors: int
    pages_per_second: float  # just now if running, else over the last run that fetched anything
    outcomes: dict[str, int]  # URLs by outcome, most first
    flags: dict[str, int]  # pages by flag: noindex, shell, truncated, unusable_links, session_links
    changes: dict[str, int]  # what the latest refresh found: new, changed, unchanged and gone
    hosts: tuple[HostStatus, ...]  # most pages first
    shadows: tuple[ShadowStatus, ...]  # the frontier's own first
    shared: SharedStatus | None = None  # the crawl of which it is a worker, as it last saw that


def status(*, workspace: StrPath = WORKSPACE) -> Status:
    """Counts by outcome and host, the speed, and the age of each shadow."""
    with Workspace.open(Path(workspace)) as opened:
        folder = Folder(opened.folder)
        outcomes: Counter[str] = Counter()
        changes: Counter[str] = Counter()
        by_host: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for host, outcome, change, count in opened.select(_COUNTS):
            outcomes[outcome] += count
            by_host[host][outcome] += count
            if change:
                changes[change] += count
        [flagged] = opened.select(f"SELECT {', '.join(f'sum({f} > 0)' for f in _FLAGS)} FROM {CURRENT_PAGES}")
        running = folder.is_busy()
        hosts = [HostStatus(host, *_tally(counts)) for host, counts in by_host.items()]
        return Status(
            opened.folder,
            running,
            *_tally(outcomes),
            pages_per_second=_speed(opened, running),
            outcomes=dict(outcomes.most_common()),
            flags={flag: count for flag, count in zip(_FLAGS, flagged, strict=True) if count},
            changes=dict(changes),
            hosts=tuple(sorted(hosts, key=lambda host: (-host.stored, host.host))),
            shadows=_shadows(folder),
            shared=last_shared_status(folder),
        )


def _tally(counts: Counter[str]) -> tuple[int, int, int]:
    return counts[Outcome.STORED], counts[Outcome.QUEUED], sum(counts[outcome] for outcome in FAILED)


def _speed(workspace: Workspace, running: bool) -> float:
    runs = workspace.select(
        "SELECT started_at, committed_at FROM runs WHERE fetched ORDER BY id DESC LIMIT 1"
    )
    if not runs:
        return 0.0
    start, end = runs[0]
    if running:
        end = time.time()
        start = max(start, end - _RECENT_SECONDS)
    [(pages,)] = workspace.select("SELECT count(*) FROM pages WHERE fetched_at BETWEEN ? AND ?", start, end)
    return float(pages / (end - start)) if end > start else 0.0


def _shadows(folder: Folder) -> tuple[ShadowStatus, ...]:
    now, own, synced = time.time(), folder.frontier_shadow, read_json(folder.synced)
    found = [ShadowStatus(own, now - own.stat().st_mtime if own.exists() else None, None)]
    for shadow in named_shadows(folder):
        state = synced.get(str(shadow), {})
        found.append(
            ShadowStatus(
                shadow.path, now - state["synced_at"] if "synced_at" in state else None, state.get("error")
            )
        )
    return tuple(found)
