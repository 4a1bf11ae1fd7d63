"""Work on pages in several threads. Parsing, layout and the model of main text all run without the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from analysis.page import Page, native
from analysis.page.page import PagePart

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Over half of the work needs the GIL, so more threads would only wait for it, and hold more pages.
_THREADS = 2
_GROUP_ITEMS, _GROUP_BYTES = 32, 1 << 19
_GROUPS_AHEAD = 6


def map_in_threads(
    work: Callable[[list[Item]], list[Result]], items: Iterable[Item], size: Callable[[Item], int]
) -> Iterator[Result]:
    """In order. `work` takes some items at a time. They are read in the caller's thread, a few megabytes ahead."""
    groups = _groups(items, size)
    first, cores = deque(islice(groups, 2)), _usable_cores()
    is_worth_threads = len(first) > 1 and cores > 1
    # Each group is let go once it is done, since a parsed page is many times its size.
    groups = chain((first.popleft() for _ in range(len(first))), groups)
    if not is_worth_threads:
        yield from chain.from_iterable(map(work, groups))
        return
    pool, waiting = ThreadPoolExecutor(_THREADS, "pagekin-pages"), deque[Future[list[Result]]]()
    try:
        for group in groups:
            waiting.append(pool.submit(work, group))
            del group
            if len(waiting) > _GROUPS_AHEAD:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        if native.ROUTINE:
            native.ROUTINE.release_memory()


def read_in_threads(
    read: Callable[[Page], Result], pages: Iterable[Page], *parts: PagePart
) -> Iterator[Result]:
    """In order. `parts` are those that `read` will ask for."""

    def read_group(group: list[Page]) -> list[Result]:
        Page.read_together(group, parts)
        return list(map(read, group))

    return map_in_threads(read_group, pages, lambda page: len(page.body))


def _groups(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    group, total = list[Item](), 0
    for item in items:
        group.append(item)
        total += size(item)
        if len(group) == _GROUP_ITEMS or total >= _GROUP_BYTES:
            yield group
            group, total = [], 0
    if group:
        yield group


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
