"""A bug of ours costs one URL, and is told as ours."""

import logging
import traceback
from functools import cache
from pathlib import Path

from crawler.model.outcomes import Outcome, Refusal

log = logging.getLogger("pagekin")


def own_fault(error: Exception) -> Refusal:
    """Names the error and its place, and not its message, which may quote a secret."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    detail = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    log.debug("A visit ended in a bug:\n%s%s", "".join(traceback.format_tb(error.__traceback__)), detail)
    _tell_once(detail)
    return Refusal(Outcome.INTERNAL_ERROR, detail)


@cache
def _tell_once(detail: str) -> None:
    log.warning(
        f"A bug in pagekin ({detail}) cost a URL, which has the outcome {Outcome.INTERNAL_ERROR}: please report "
        "it. The crawl goes on, and --retry-failed tries such URLs again."
    )
