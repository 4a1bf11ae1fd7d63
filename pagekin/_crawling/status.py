"""`status`: what a workspace holds, also while it is being crawled."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from crawler.model.outcomes import FAILED, Outcome
from crawler.storage.folder import Folder, read_json
from crawler.storage.shadows import named_shadows
from crawler.storage.workspace import Workspace
from pagekin._crawling.workers import SharedStatus, last_shared_status
from pagekin._defaults import WORKSPACE, StrPath

_RECENT_SECONDS = 10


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
class RenderVerdict:
    """What `render="auto"` found for one template."""

    example: str
    needs_browser: bool
    reason: str  # what a browser added to the example
    visits: int
    rendered: int  # of those visits
    changed: int  # of those that were rendered


@dataclass(frozen=True)
class Status:
    workspace: Path
    running: bool
    stored: int  # pages with a copy, also those whose last visit failed
    queued: int
    errors: int
    pages_per_second: float  # just now if running, else over the last run that fetched anything
    outcomes: dict[str, int]  # URLs by what their last visit gave, most first
    flags: dict[str, int]  # pages by flag, such as noindex, nofollow, shell, truncated and rendered
    changes: dict[str, int]  # what the latest refresh found: new, changed, unchanged and gone
    hosts: tuple[HostStatus, ...]  # most pages first
    shadows: tuple[ShadowStatus, ...]  # the frontier's own first
    shared: SharedStatus | None = None  # the crawl of which it is a worker, as it last saw that
    size: int = 0  # bytes on disk, without the shadows in other folders
    old_copies: int = 0  # beyond the last of each page; `compact` removes them
    failing: int = 0  # the errors that may pass, such as timeouts and 503s; a 404 is none
    verdicts: tuple[RenderVerdict, ...] = ()  # the templates that need a browser first


def status(*, workspace: StrPath = WORKSPACE) -> Status:
    """Counts by outcome and host, the speed, and the age of each shadow."""
    with Workspace.open(Path(workspace)) as opened:
        folder = Folder(opened.folder)
        outcomes: Counter[str] = Counter()
        changes: Counter[str] = Counter()
        by_host: defaultdict[str, Counter[str]] = defaultdict(Counter)
        copies: Counter[str] = Counter()
        for host, outcome, change, has_copy, count in opened.urls.counts():
            outcomes[outcome] += count
            by_host[host][outcome] += count
            copies[host] += count * has_copy
            if change:
                changes[change] += count
        running = folder.is_busy()
        if not running:
            opened.lost_rows()  # which warns of them
        hosts = [HostStatus(host, copies[host], *_tally(counts)) for host, counts in by_host.items()]
        return Status(
            opened.folder,
            running,
            copies.total(),
            *_tally(outcomes),
            pages_per_second=_speed(opened, running),
            outcomes=dict(outcomes.most_common()),
            flags=opened.flag_counts(),
            changes=dict(changes),
            hosts=tuple(sorted(hosts, key=lambda host: (-host.stored, host.host))),
            shadows=_shadows(folder),
            shared=last_shared_status(folder),
            size=folder.size(),
            old_copies=opened.old_copies() if opened.row_count > copies.total() else 0,
            failing=0 if FAILED.isdisjoint(outcomes) else opened.urls.failing(),
            verdicts=tuple(
                RenderVerdict(it.example, it.needs_browser, it.reason, it.visits, it.compared, it.changed)
                for it in opened.render_verdicts()
            ),
        )


def _tally(counts: Counter[str]) -> tuple[int, int]:
    return counts[Outcome.QUEUED], sum(counts[outcome] for outcome in FAILED)


def _speed(workspace: Workspace, running: bool) -> float:
    start, end = workspace.activity.last_fetching() or (0.0, 0.0)
    if not start:
        return 0.0
    if running:
        end = time.time()
        start = max(start, end - _RECENT_SECONDS)
    return workspace.activity.pages_stored(start, end) / (end - start) if end > start else 0.0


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
