"""A polite crawl is idle nearly all the time, so its pages are read and indexed while it runs."""

import logging
import threading
import time
from importlib import import_module
from pathlib import Path

from crawler.storage.workspace import Workspace

log = logging.getLogger("pagekin")

_LOOK_SECONDS = 2.0
_IDLE_SHARE = 0.3  # of one core
_FEWEST_PAGES = 500  # fewer take under a second at the end
_RESTS_PER_TURN = 3


class _CrawlEnded(Exception):
    pass


def analyse_meanwhile(folder: Path, ended: threading.Event) -> None:
    """What is done by the end is in the derived cache, where the closing analysis finds it."""
    _Meanwhile(folder, ended).run()


class _Meanwhile:
    def __init__(self, folder: Path, ended: threading.Event) -> None:
        self._folder = folder
        self._ended = ended
        self._rows_read = 0

    def run(self) -> None:
        try:
            while True:
                self._wait_until_idle()
                started = time.monotonic()
                self._take_turn()
                self._ended.wait(_RESTS_PER_TURN * (time.monotonic() - started))
        except _CrawlEnded:
            pass
        except Exception:  # the closing analysis meets the same fault, and reports it
            log.debug("The analysis during the crawl stopped.", exc_info=True)

    def _wait_until_idle(self) -> None:
        while True:
            used = time.process_time()
            if self._ended.wait(_LOOK_SECONDS):
                raise _CrawlEnded
            if time.process_time() - used < _IDLE_SHARE * _LOOK_SECONDS:
                return

    def _take_turn(self) -> None:
        from pagekin._clustering.running import draft_labels
        from pagekin._search.indexing import current_index
        from pagekin._texts import PageTexts

        import_module("pagekin._web.reporting")  # a second that the user need not wait for at the end
        with Workspace.open(self._folder) as workspace:
            if workspace.row_count < self._rows_read + _FEWEST_PAGES:
                return
            with PageTexts(workspace, self._check, lambda: draft_labels(workspace, self._check)) as texts:
                current_index(workspace, texts, self._check)
            self._rows_read = workspace.row_count

    def _check(self, stage: str, done: int, total: int | None) -> None:
        if self._ended.is_set():
            raise _CrawlEnded
