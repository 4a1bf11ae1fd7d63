"""How the URLs that pages point to have answered, and what that says of a link to them."""

from analysis.audit.kinds import Kind
from analysis.audit.link_findings import Fault, with_redirects
from analysis.page.urls import host_of, key_of
from crawler.model.checks import FOUND, Check
from crawler.model.outcomes import FAILED, POSTPONED, SETS_COOKIE, Outcome
from crawler.storage.workspace import Workspace

_BROKEN = (FAILED - POSTPONED - {Outcome.INTERNAL_ERROR}) | {Outcome.TOO_MANY_REDIRECTS}
_UNREACHED = Outcome.DNS_ERROR, Outcome.CONNECTION_ERROR
#: Sites turn robots away with nearly every other status.
_BROKEN_STATUSES = 404, 410, 500
_MOVED_STATUSES = 301, 308
#: If so many other sites were asked and none answered, it is this machine that is cut off.
_FEWEST_TO_SEEM_OFFLINE = 3
#: Cloudflare's script turns this link back into a mail address.
_NO_LINK = "/cdn-cgi/l/email-protection"


class Answers:
    def __init__(self, workspace: Workspace, own_hosts: list[str]) -> None:
        self.checks = checks = workspace.checks()
        urls = workspace.urls
        dead_ends = {
            known.url: Fault(
                Kind.TRAP if known.outcome is Outcome.TRAP else Kind.BROKEN_LINK,
                (known.detail or known.outcome.meaning)
                + "; its other findings are of its last good copy" * known.is_stale,
            )
            for known in urls.ended_as([*_BROKEN, Outcome.TRAP])
            if known.status != 429  # that tells of the crawl's pace, not of the link
        }
        steps = {url: check.redirect for url, check in checks.items() if check.redirect}
        own = urls.redirects()
        redirects = own.with_steps(steps)
        paths = {url: redirects.path(url) for url in redirects}
        dead_ends = _faults_of(checks, paths, set(own_hosts)) | dead_ends
        moved = {known.url for known in urls.ended_as([Outcome.REDIRECT]) if known.status in _MOVED_STATUSES}
        faults = with_redirects(dead_ends, paths, moved, set(own))
        #: By URL as it is stored, and by key.
        self.faults = {
            spelling: fault
            for url, fault in faults.items()
            if not url.partition("?")[0].endswith(_NO_LINK)
            for spelling in (url, key_of(url))
        }
        self._paths = paths

    def loads(self) -> dict[str, list[str]]:
        """What each style sheet loads, also by the URLs that redirect to it."""
        loads = {
            url: [inner for inner, _ in check.loads] for url, check in self.checks.items() if check.loads
        }
        return loads | {
            key_of(url): loads[path[-1]] for url, path in self._paths.items() if path[-1] in loads
        }


def _faults_of(
    checks: dict[str, Check], paths: dict[str, list[str]], own_hosts: set[str]
) -> dict[str, Fault]:
    outside = [check for check in checks.values() if host_of(check.url) not in own_hosts]
    unreached = {host_of(check.url) for check in outside if check.outcome in _UNREACHED}
    is_offline = len(unreached) >= _FEWEST_TO_SEEM_OFFLINE and not any(check.status for check in outside)
    faults = {}
    for url, outcome, status, detail, *_ in checks.values():
        if outcome is Outcome.REDIRECT and detail == SETS_COOKIE and paths[url][-1] in paths:
            faults[url] = Fault(Kind.UNCHECKED_LINK, "it sets a cookie and redirects back")
        elif outcome not in (FOUND, Outcome.REDIRECT, Outcome.EXCLUDED):
            is_dead = (outcome in _UNREACHED and not is_offline) or outcome is Outcome.TOO_MANY_REDIRECTS
            is_broken = is_dead or (outcome is Outcome.HTTP_ERROR and status in _BROKEN_STATUSES)
            faults[url] = Fault(
                Kind.BROKEN_LINK if is_broken else Kind.UNCHECKED_LINK, detail or outcome.meaning
            )
    return faults
