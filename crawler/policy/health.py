"""How a host has been answering lately."""

import time
from dataclasses import dataclass, field

from crawler.model.targets import Target

_FAILURES_IN_A_ROW = 5
_MOST_DOUBLINGS = 3  # of that number, after false alarms
_MOST_FAILED_BEFORE = 64


@dataclass(slots=True)
class Health:
    good_page: str | None = None  # the last that it served
    serving_since: float | None = None  # on the monotonic clock, as is `down_since`
    down_since: float | None = None
    witnesses: list[Target] = field(default_factory=list)  # to be asked before any other URL
    failing: set[str] = field(default_factory=set)  # first tried, in vain, since its last answer
    #: The latest that failed before that answer, which may have been on its way when a ban began.
    failed_before: tuple[str, ...] = ()
    false_alarms: int = 0  # since its last answer
    failed_probes: int = 0
    usual_limit: float = 1  # of requests at a time, before the alarm
    is_announced: bool = False

    def note_page(self, url: str) -> None:
        self.good_page = url
        if self.serving_since is None:
            self.serving_since = time.monotonic()

    def is_alarming(self, target: Target, *, is_first_try: bool, is_last_try: bool, is_slow: bool) -> bool:
        """Take note of a failure. Where it was slow to come, fewer of them will do."""
        if is_first_try:
            self.failing.add(target.url)
        enough = _FAILURES_IN_A_ROW << min(self.false_alarms, _MOST_DOUBLINGS)
        # On a chain of pages, no other URL is there to fail.
        is_unexplained = is_last_try and target.url in self.failing and self.good_page is not None
        return self.down_since is not None or is_unexplained or len(self.failing) * (1 + is_slow) >= enough

    def clear(self) -> None:
        self.down_since, self.failed_probes = None, 0
        self.witnesses.clear()
        self.failed_before = (*self.failed_before, *self.failing)[-_MOST_FAILED_BEFORE:]
        self.failing.clear()
