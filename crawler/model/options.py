"""Every option of a crawl, declared once. After a change, run `python -m scripts.write_reference`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from analysis.errors import UsageError
from crawler.model.checks import CHECKS, named_checks
from crawler.model.declaration import Group, declared, option
from crawler.model.limits import Limits

WHAT, PACE, ACCESS, GUARDS = Group.WHAT, Group.PACE, Group.ACCESS, Group.GUARDS
BROWSER, WORKSPACE, SHARED = Group.BROWSER, Group.WORKSPACE, Group.SHARED


@dataclass(frozen=True, kw_only=True)
class CrawlOptions(Limits):
    """What the workspace remembers."""

    seeds: tuple[str, ...] = ()
    had_credentials: bool = False

    max_pages: int | None = option(None, WHAT, "N", "Stop once the workspace holds this many pages")
    max_depth: int | None = option(
        None, WHAT, "N", "Follow at most this many links from a seed", rule=True, zero=True
    )
    scope: str = option("host", WHAT, "host|path|domain|any", "How far from the seeds to go", rule=True)
    include: tuple[str, ...] = option((), WHAT, "REGEX", "Fetch only URLs that match", rule=True)
    exclude: tuple[str, ...] = option((), WHAT, "REGEX", "Leave out URLs that match", rule=True)
    sitemaps: bool = option(True, WHAT, "", "Read sitemaps and feeds")
    documents: bool = option(False, WHAT, "", "Store PDFs too, and read them as pages")
    check: tuple[str, ...] = option(
        (), WHAT, ",".join(CHECKS), "Also check these things that pages point to", own=True
    )

    jobs: int = option(64, PACE, "M", "Requests at a time, over all hosts", own=True)
    delay: float = option(1.0, PACE, "S", "Seconds between a host's answer and its next request", zero=True)
    per_host: int = option(1, PACE, "N", "Requests at a time to one host")
    retries: int = option(2, PACE, "N", "Further tries after a passing failure", zero=True)
    max_wait: float = option(300.0, PACE, "S", "The longest Retry-After or Crawl-delay to sit out", zero=True)

    render: str = option(
        "off", BROWSER, "off|auto|always", "Use a browser; auto, where it changes a template"
    )
    wait_for: str | None = option(None, BROWSER, "CSS", "Also wait until this selector matches")
    scroll: int = option(0, BROWSER, "N", "Scroll to the end up to this many times", zero=True)
    render_timeout: float = option(15.0, BROWSER, "S", "The longest wait for a page to settle")
    tabs: int = option(4, BROWSER, "N", "Pages in the browser at a time", own=True)

    user_agent: str = option(
        "pagekin/0.1 (a site crawler; obeys robots.txt)",
        ACCESS,
        "TEXT",
        "How to introduce the crawler",
        rule=True,
    )
    ca_bundle: str | None = option(None, ACCESS, "FILE", "Also trust these PEM certificates", own=True)

    insecure: bool = option(False, GUARDS, "", "Accept any certificate", own=True)
    allow_private: bool = option(False, GUARDS, "", "Let public sites lead to private addresses", rule=True)
    ignore_robots: bool = option(
        False, GUARDS, "", "For your own site: ignore robots.txt and nofollow", rule=True
    )
    follow_traps: bool = option(False, GUARDS, "", "Do not cut endless runs of URLs", rule=True)
    follow_logout: bool = option(
        False, GUARDS, "", "With a login, follow links that seem to log out", rule=True
    )

    shadows: tuple[str, ...] = option(
        (), WORKSPACE, "DIR", "Keep a whole copy here", own=True, spelling="--shadow"
    )
    shadow_every: float = option(30.0, WORKSPACE, "S", "Seconds between syncs of the shadows", own=True)

    def __post_init__(self) -> None:
        for name, declaration in REMEMBERED.items():
            declaration.check(getattr(self, name))
        object.__setattr__(self, "check", tuple(sorted(named_checks(self.check))))
        if not (self.user_agent.strip() and self.user_agent.isprintable()):
            raise UsageError("--user-agent must be one line of text, such as 'mybot/1.0 (me@example.org)'.")
        for pattern in (*self.include, *self.exclude):
            try:
                re.compile(pattern)
            except re.error as error:
                raise UsageError(
                    f"{pattern!r} is not a regular expression ({error}): write, say, '/blog/' or '\\.pdf$'."
                ) from None

    @property
    def agent_token(self) -> str:
        """The name that robots rules address: `mybot` in `mybot/1.0` and in `Mozilla/5.0 (compatible; mybot)`."""
        named = re.search(r"compatible;\s*([\w-]+)", self.user_agent) or re.search(
            r"([\w-]+)", self.user_agent
        )
        return named[1].lower() if named and named[1].lower() != "mozilla" else CrawlOptions().agent_token

    @property
    def follows_routes(self) -> bool:
        return self.render != "off"

    def has_rules_of(self, other: "CrawlOptions") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name, o in REMEMBERED.items() if o.rule)

    def updated(self, given: Mapping[str, Any], forget: Iterable[str] = ()) -> "CrawlOptions":
        """With the options in `forget` at their defaults, and then those `given`."""
        defaults = {name: getattr(CrawlOptions, name) for name in map(remembered_name, forget)}
        return replace(self, **{**defaults, **given})


@dataclass(frozen=True, kw_only=True, repr=False)
class RunOptions:
    """What holds for one run, and is never stored or shared. Secrets belong here."""

    seeds: str | None = option(None, WHAT, "FILE", "More URLs: one a line, or a CSV column")
    sample: bool = option(False, WHAT, "", "Find the templates with few requests, and stop")
    like: tuple[str, ...] | None = option(None, WHAT, "URL", "Collect the pages with this page's template")
    refresh: bool = option(False, WHAT, "", "Visit every URL again, and report what changed")
    retry_failed: bool = option(False, WHAT, "", "Try the URLs that failed again")

    browser: str | None = option(
        None, BROWSER, "PATH", "Chromium or Chrome, or the CDP address of one", variable="PAGEKIN_BROWSER"
    )

    headers: Mapping[str, str] | None = option(
        None, ACCESS, "'NAME: VALUE'", "Send to the seeds' hosts", spelling="--header"
    )
    cookies: Mapping[str, str] | None = option(
        None, ACCESS, "NAME=VALUE", "Send to the seeds' hosts", spelling="--cookie"
    )
    cookie_file: str | None = option(
        None, ACCESS, "FILE", "A cookies.txt, or Playwright's storage state", spelling="--cookies"
    )
    login: str | None = option(None, ACCESS, "URL", "Log in with this page's form")
    login_user: str | None = option(None, ACCESS, "NAME", "For that form", variable="PAGEKIN_LOGIN_USER")
    login_password: str | None = option(
        None, ACCESS, "TEXT", "For that form", variable="PAGEKIN_LOGIN_PASSWORD"
    )
    login_fields: Mapping[str, str] | None = option(
        None, ACCESS, "NAME=VALUE", "Any other field of that form", spelling="--login-field"
    )
    auth: str | None = option(
        None, ACCESS, "USER:PASSWORD", "Basic login for the seeds' hosts", variable="PAGEKIN_AUTH"
    )
    proxy: str | None = option(None, ACCESS, "URL", "An HTTP or SOCKS proxy (http_proxy and its like)")

    forget: tuple[str, ...] = option((), WORKSPACE, "OPTION", "Put a remembered option back to its default")

    frontier: str | None = option(
        None,
        SHARED,
        "DSN",
        "The PostgreSQL of a crawl that many machines share: postgresql://user@host/database",
        variable="PAGEKIN_FRONTIER",
    )
    crawl_name: str | None = option(None, SHARED, "NAME", "Which crawl in that database (default)")
    lease: float | None = option(None, SHARED, "S", "Seconds until a silent worker loses its hosts (30)")
    alone: bool = option(False, SHARED, "", "Finish a shared crawl here, without PostgreSQL")


REMEMBERED = declared(CrawlOptions)
OPTIONS = declared(CrawlOptions, RunOptions)
#: Those that `pagekin check` takes: it visits one whole site, alone.
CHECK_OPTIONS = [
    name
    for name, declaration in OPTIONS.items()
    if declaration.group not in (WORKSPACE, SHARED)
    and name not in ("sample", "like", "refresh", "retry_failed")
]


def remembered_name(typed: str) -> str:
    """The field that `--forget` means, by its name or its flag."""
    names = {"credentials": "had_credentials", "had_credentials": "had_credentials"}
    for name, declaration in REMEMBERED.items():
        names |= {name: name, declaration.flag[2:].replace("-", "_"): name}
    if found := names.get(typed.lstrip("-").replace("-", "_").removeprefix("no_")):
        return found
    raise UsageError(f"--forget {typed} names no remembered option: try, say, --forget max-pages.")
