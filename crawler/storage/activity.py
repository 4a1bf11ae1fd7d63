"""Questions about when a workspace was written to, and how fast."""

import json
from typing import Any

from crawler.storage.reader import Reader


class Activity:
    """Times are seconds since 1970."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def version(self) -> Any:
        """Changes with every commit."""
        return self._reader.select("SELECT token, commits FROM runs ORDER BY id DESC LIMIT 1")

    def starts(self) -> list[float]:
        """When each crawl or import began or was resumed."""
        return [start for (start,) in self._reader.select("SELECT started_at FROM runs ORDER BY 1")]

    def last_commit(self) -> float:
        return float(self._reader.value("SELECT max(committed_at) FROM runs") or 0)

    def last_fetching(self) -> tuple[float, float] | None:
        """The start and the last commit of the latest process that fetched anything."""
        query = "SELECT started_at, committed_at FROM runs WHERE fetched ORDER BY id DESC LIMIT 1"
        return next(iter(self._reader.select(query)), None)

    def pages_stored(self, start: float, end: float = float("inf")) -> int:
        return int(
            self._reader.value("SELECT count(*) FROM pages WHERE fetched_at BETWEEN ? AND ?", start, end)
        )

    def fetch_times(self) -> list[float]:
        """Of every copy that was crawled. An imported page took no time to fetch."""
        return sorted(
            json.loads(self._reader.value("SELECT json_group_array(fetched_at) FROM pages WHERE seconds > 0"))
        )
