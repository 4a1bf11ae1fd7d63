"""The errors that users see. They live here because every package may import this one.

    PagekinError      the job failed (exit code 1)
     +- UsageError    the arguments cannot work as given (exit code 2)

A message is one sentence that names the cause and the remedy.
"""


class PagekinError(Exception):
    """The job could not be done."""


class UsageError(PagekinError, ValueError):
    """An argument or option cannot work as given."""
