"""How long jobs tell their caller where they are, since only the command line prints."""

from collections.abc import Callable

#: Called with the name of the stage, the units done, and the total if it is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(stage: str, done: int, total: int | None) -> None:
    """The default: tell nobody."""
