"""Work on pages in several threads. Parsing, layout and the model of main text all run without the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

#: About half of the work needs the GIL, so more threads would only wait for it.
_MOST_THREADS = 3
_GROUP_ITEMS, _GROUP_BYTES = 16, 1 << 20
_GROUPS_AHEAD = 4


def map_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], size: Callable[[Item], int]
) -> Iterator[Result]:
    """In order. `items` is read in the caller's thread, a few megabytes ahead by `size`."""
    groups = _groups(items, size)
    first, threads = list(islice(groups, 2)), min(_usable_cores(), _MOST_THREADS)
    groups = chain(first, groups)
    if len(first) < 2 or threads < 2:
        yield from map(work, chain.from_iterable(map(_handed_over, groups)))
        return
    pool, waiting = ThreadPoolExecutor(threads, "pagekin-pages"), deque[Future[list[Result]]]()
    try:
        for group in groups:
            waiting.append(pool.submit(list, map(work, _handed_over(group))))
            if len(waiting) > _GROUPS_AHEAD:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _groups(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[deque[Item]]:
    group, total = deque[Item](), 0
    for item in items:
        group.append(item)
        total += size(item)
        if len(group) == _GROUP_ITEMS or total >= _GROUP_BYTES:
            yield group
            group, total = deque(), 0
    if group:
        yield group


def _handed_over(group: deque[Item]) -> Iterator[Item]:
    """Each is let go once it is done, since a parsed page is many times its size."""
    while group:
        yield group.popleft()


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
