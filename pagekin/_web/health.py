"""How the crawl went: its speed over time, its outcomes, its hosts and its depths."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from analysis.arrays import Points
from crawler.model.outcomes import FAILED, Outcome
from pagekin._crawling.status import Status, status
from pagekin._findings.survey import StoredInventory
from pagekin._web.finding_views import template_of

_MOST_STEPS = 40
_PAGES_A_STEP = 12
_PAUSE_SECONDS = 3600
_DEPTHS = 12


@dataclass(frozen=True)
class Speed:
    duration: str
    mean: float
    #: Pages a second, in equal steps of time.
    rates: list[float]
    #: A round number above them all.
    top: float


@dataclass(frozen=True)
class Health:
    status: Status
    #: Each outcome, its URLs, and whether it is a failure.
    outcomes: list[tuple[Outcome, int, bool]]
    #: False if every page was imported.
    crawled: bool
    last_day: str
    speed: Speed | None
    depths: list[tuple[str, int]]
    #: The template of each render verdict's example.
    templates_of_examples: dict[str, str | None]

    @property
    def unread(self) -> int:
        """The URLs that are known and may be pages, and whose turn has not come here."""
        return self.status.queued + self.status.outcomes.get(Outcome.ELSEWHERE, 0)


def health_of(pages: StoredInventory) -> Health:
    workspace = pages.workspace
    found = status(workspace=workspace.folder)
    times, starts = np.array(workspace.activity.fetch_times()), np.array(workspace.activity.starts())
    day = datetime.fromtimestamp(
        times[-1] if len(times) else workspace.activity.last_commit(), UTC
    ).astimezone()
    depths = np.bincount(pages.facts["depth"].clip(0, _DEPTHS)).tolist()
    return Health(
        found,
        [(Outcome(word), count, word in FAILED) for word, count in found.outcomes.items()],
        len(times) > 0,
        f"{day.day} {day:%B %Y}",
        _speed(times, starts),
        [(f"{depth}{'+' * (depth == _DEPTHS)}", count) for depth, count in enumerate(depths)],
        {verdict.example: template_of(pages, verdict.example) for verdict in found.verdicts},
    )


def _speed(times: Points, starts: Points) -> Speed | None:
    """The runs are laid end to end, without the pauses between them."""
    gaps = np.diff(times)
    elapsed = np.cumsum(gaps[(np.diff(starts.searchsorted(times)) == 0) & (gaps < _PAUSE_SECONDS)])
    if not len(elapsed) or elapsed[-1] <= 0:
        return None
    seconds = float(elapsed[-1])
    steps = min(max(len(elapsed) // _PAGES_A_STEP, 1), _MOST_STEPS)
    rates = np.histogram(elapsed, steps, (0, seconds))[0] * steps / seconds
    power = 10 ** np.floor(np.log10(rates.max()))
    top = next(power * size for size in (1, 2, 3, 4, 5, 6, 8, 10, 20) if power * size >= rates.max())
    return Speed(_duration(seconds), len(elapsed) / seconds, rates.tolist(), float(top))


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
