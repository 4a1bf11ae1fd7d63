"""Work on a disk that may hang, such as a network share. A thread cannot be stopped, but it can be left."""

import errno
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

T = TypeVar("T")
#: Called after each step, to show that the work goes on.
Pulse = Callable[[], None]

PATIENCE_SECONDS = 15.0


class Errand(Generic[T]):
    """Starts at once, on a thread that does not keep the process from ending."""

    def __init__(self, work: Callable[[Pulse], T]) -> None:
        self._outcome: Future[T] = Future()
        self._pulse()
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    def wait(self, patience: float | None = None) -> bool:
        """Until it ends, or has made no step for `patience` seconds. Returns whether it ended."""
        patience = PATIENCE_SECONDS if patience is None else patience
        while not self._outcome.done() and (left := self._last_step + patience - time.monotonic()) > 0:
            wait([self._outcome], left)
        return self._outcome.done()

    def hangs(self) -> bool:
        return not self._outcome.done() and time.monotonic() - self._last_step >= PATIENCE_SECONDS

    def result(self) -> T:
        """Raises what the work raised, or TimeoutError if it hangs."""
        if not self.wait():
            raise TimeoutError(errno.ETIMEDOUT, "it does not answer")
        return self._outcome.result()

    def _pulse(self) -> None:
        self._last_step = time.monotonic()

    def _run(self, work: Callable[[Pulse], T]) -> None:
        try:
            self._outcome.set_result(work(self._pulse))
        except BaseException as error:
            self._outcome.set_exception(error)
