"""Why a seed gave no page, as a sentence with the remedy."""

from collections.abc import Iterator, Sequence

from crawler.model.outcomes import Outcome
from crawler.storage.workspace import Workspace

_CHECK_ADDRESS = "check the address and that the server is up"
_REMEDIES = {
    Outcome.ROBOTS_FORBIDDEN: "ask the site's owner, or if the site is yours, add --ignore-robots",
    Outcome.ROBOTS_UNREACHABLE: "nothing may be fetched until robots.txt answers, so try again later",
    Outcome.ASKED_TO_WAIT: "try again later, or raise --max-wait",
    Outcome.TLS_ERROR: "try http://, or for a private certificate add --ca-bundle FILE or --insecure",
    Outcome.DNS_ERROR: "check the spelling and your network",
    Outcome.TIMEOUT: f"{_CHECK_ADDRESS}, or raise --timeout",
    Outcome.NOT_HTML: "give the address of an HTML page or a sitemap, or add --documents for a PDF",
    Outcome.SITEMAP: "none of its pages was stored, so look at `pagekin status` and --scope",
    Outcome.REDIRECT: "crawl the address where it leads",
    Outcome.REDIRECT_LOOP: "give the address at which a browser ends",
    Outcome.PRIVATE_ADDRESS: "add --allow-private if you trust the site",
    Outcome.CONNECTION_ERROR: _CHECK_ADDRESS,
    Outcome.INTERNAL_ERROR: "please report it",
    Outcome.NEEDS_LOGIN: "it does not accept the login, so give fresh --cookies, or check --login and the user",
    Outcome.LOGS_OUT: "add --follow-logout if it does not log out",
    Outcome.HOST_DOWN: _CHECK_ADDRESS,
    Outcome.BAD_RESPONSE: "check the address, and whether it should begin with https://",
}


def has_pages(workspace: Workspace) -> bool:
    """Of its own, or on the other workers of a shared crawl."""
    return bool(workspace.row_count) or workspace.urls.has_pages_elsewhere()


def seed_failures(workspace: Workspace, seeds: Sequence[str]) -> Iterator[str]:
    for seed in seeds:
        if (end := workspace.urls.landing(seed)) is None or end.is_stale:  # a refresh tells of that itself
            continue
        url, outcome, status, detail = end.url, end.outcome, end.status, end.detail
        if outcome in (Outcome.STORED, Outcome.ELSEWHERE, Outcome.QUEUED) or (
            outcome is Outcome.SITEMAP and has_pages(workspace)
        ):
            continue
        remedy = _REMEDIES.get(outcome, "raise that limit")
        if outcome is Outcome.HTTP_ERROR:
            remedy = (
                "give --login, --cookies, --auth or --header if it needs a login"
                if status in (401, 403)
                else _CHECK_ADDRESS
            )
        where = seed if url == seed else f"{seed}, which leads to {url},"
        yield f"{where} gave no page ({outcome.meaning}{f': {detail}' if detail else ''}); {remedy}."
