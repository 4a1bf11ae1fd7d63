"""`keep=`: the user's own function for choosing URLs."""

import asyncio
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from analysis.errors import UsageError


@contextmanager
def guarded(keep: Callable[[str], object] | None) -> Iterator[Callable[[str], bool] | None]:
    """An exception of theirs is no bug of ours: it stops the crawl as Ctrl-C would, and is raised again here."""
    if inspect.iscoroutinefunction(keep):
        raise UsageError("keep is asked between requests, and cannot be awaited: give a plain function.")
    raised: list[Exception] = []

    def asked(url: str) -> bool:
        try:
            return bool(keep and keep(url))
        except Exception as error:
            raised.append(error)
            raise asyncio.CancelledError from None

    try:
        yield None if keep is None else asked
    except asyncio.CancelledError:
        if raised:
            raise raised[0] from None
        raise
