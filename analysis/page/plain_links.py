"""A compiled shortcut for resolving links that are plain paths, as most are."""

from can_ada import URL

from analysis.page.compiled_routines import load_routine
from analysis.page.urls import web_address

ROUTINE = load_routine("_plain_links")


def plain_targets(hrefs: list[str], base: URL | None) -> list[str | None]:
    """For each href, what `urls.resolve` would give, or None if it has to be asked."""
    address = web_address(base) if ROUTINE and base else None
    path = (address or "").partition("?")[0]
    if not ROUTINE or not path or ";" in path or "(" in path:  # the folder may hold a session id
        return [None] * len(hrefs)
    targets: list[str | None] = ROUTINE.resolve(path[: path.rindex("/") + 1], hrefs)
    return targets
