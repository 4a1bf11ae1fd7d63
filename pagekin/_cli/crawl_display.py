"""A running crawl's line of figures: live on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from typing import TYPE_CHECKING, Self

from analysis.phrases import counted
from analysis.progress import Progress
from pagekin._cli.terminal import console, tell

if TYPE_CHECKING:
    from rich.live import Live

    from pagekin import CrawlProgress

_FIRST_PLAIN_LINE_SECONDS = 1.0
_PLAIN_LINE_SECONDS = 5.0
_DELAY_NOTE = "The delay between requests limits the speed; if the site can take more, lower --delay."


class CrawlDisplay:
    def __init__(self, analysis_bar: Progress) -> None:
        self._analysis_bar = analysis_bar
        self._live: Live | None = None
        self._next_line = time.monotonic() + _FIRST_PLAIN_LINE_SECONDS
        self._noted_delay = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end_live()

    def watch(self, now: "CrawlProgress") -> None:
        line = (
            f"{now.pages_per_second:,.1f} pages/s, {now.visited:,} visited, {now.queued:,} queued, "
            f"{counted(now.errors, 'error')}, {counted(now.hosts, 'host')}"
        )
        if sys.stderr.isatty():
            self._start_live().update(
                f"{line}\n{_DELAY_NOTE}" if now.limited_by_delay else line, refresh=True
            )
        elif time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _PLAIN_LINE_SECONDS
            tell(line)
            if now.limited_by_delay and not self._noted_delay:
                self._noted_delay = True
                tell(_DELAY_NOTE)

    def progress(self, stage: str, done: int, total: int | None) -> None:
        self._end_live()
        self._analysis_bar(stage, done, total)

    def _start_live(self) -> "Live":
        if self._live is None:
            from rich.live import Live

            self._live = Live(
                console=console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
            )
            self._live.start()
        return self._live

    def _end_live(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None
