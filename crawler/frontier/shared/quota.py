"""A worker's part of --max-pages. It stores no page that it has not reserved."""

import time
from collections import deque

from crawler.frontier.protocol import Schedule, Totals
from crawler.frontier.shared.session import Session

_RECENT_SECONDS = 1.0


class Quota:
    def __init__(self, shown: Totals, own: Totals, scheduler: Schedule) -> None:
        self._shown = shown  # which the writer reads
        self._own = own
        self._scheduler = scheduler
        self._ceiling = 0  # of the pages that this run stores
        self._readings: deque[tuple[float, int]] = deque()
        self.update()

    def update(self) -> None:
        self._shown.quota = self._ceiling - self._own.stored

    async def adjust(self, session: Session, acknowledged: int, requests: int) -> None:
        """Keep in reserve two seconds' pages and `requests` more, so that a slow worker hoards none."""
        wanted = requests + 2 * self._recently_stored() if requests else 0
        unused = int(max(0, min(self._scheduler.allowance, self._shown.quota)))
        self._move_ceiling(min(0, wanted - unused))
        held = max(0, self._ceiling - acknowledged)
        reserved = await session.reserve(held, max(0, wanted - unused))
        self._move_ceiling(acknowledged + reserved - self._ceiling)

    def _move_ceiling(self, by: int) -> None:
        self._ceiling += by
        self.update()
        self._scheduler.allow(self._scheduler.allowance + by)

    def _recently_stored(self) -> int:
        now = time.monotonic()
        self._readings.append((now, self._own.stored))
        while len(self._readings) > 2 and self._readings[0][0] < now - _RECENT_SECONDS:
            self._readings.popleft()
        return self._own.stored - self._readings[0][1]
