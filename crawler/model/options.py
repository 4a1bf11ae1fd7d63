"""A crawl's options, which its workspace remembers. Secrets are not among them: see credentials.py."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from analysis.errors import UsageError
from analysis.page.reading import PRODUCT_TOKEN
from crawler.model.limits import Limits

SCOPES = ("host", "path", "domain", "any")
_MAY_BE_ZERO = ("delay", "max_depth", "max_redirects", "retries", "max_wait")
_FRACTIONAL = ("delay", "timeout", "max_wait", "shadow_every")
_WHOLE = ("jobs", "per_host", "max_pages", "max_depth", "retries")
# When one of these changes, URLs that were refused deserve another look.
_RULES = (
    *("scope", "include", "exclude", "max_depth", "follow_traps", "allow_private", "ignore_robots"),
    *("user_agent", *(limit.name for limit in fields(Limits) if limit.name != "timeout")),
)


@dataclass(frozen=True, kw_only=True)
class CrawlOptions(Limits):
    seeds: tuple[str, ...] = ()
    jobs: int = 64
    delay: float = 1.0
    per_host: int = 1
    max_pages: int | None = None
    max_depth: int | None = None
    scope: str = "host"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    sitemaps: bool = True
    follow_traps: bool = False
    ignore_robots: bool = False
    allow_private: bool = False
    user_agent: str = f"{PRODUCT_TOKEN}/0.1 (a site crawler; obeys robots.txt)"
    retries: int = 2
    max_wait: float = 300.0
    insecure: bool = False
    ca_bundle: str | None = None
    shadows: tuple[str, ...] = ()
    shadow_every: float = 30.0
    had_credentials: bool = False

    def __post_init__(self) -> None:
        for name in (*_FRACTIONAL, *_WHOLE, *(limit.name for limit in fields(Limits))):
            _check_number(name, getattr(self, name))
        if self.scope not in SCOPES:
            raise UsageError(f"--scope {self.scope} is unknown: choose {', '.join(SCOPES)}.")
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
        return named[1].lower() if named and named[1].lower() != "mozilla" else PRODUCT_TOKEN

    def has_rules_of(self, other: "CrawlOptions") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in _RULES)

    def updated(self, given: Mapping[str, Any], forget: Iterable[str] = ()) -> "CrawlOptions":
        """With the options in `forget` at their defaults, and then those `given`."""
        defaults = asdict(CrawlOptions())
        changes: dict[str, Any] = {}
        for typed in forget:
            name = typed.lstrip("-").replace("-", "_")
            name = {"shadow": "shadows", "no_sitemaps": "sitemaps", "credentials": "had_credentials"}.get(
                name, name
            )
            if name not in defaults or name == "seeds":
                raise UsageError(
                    f"--forget {typed} names no remembered option: try, say, --forget max-pages."
                )
            changes[name] = defaults[name]
        return replace(self, **{**changes, **given})


def _check_number(name: str, value: Any) -> None:
    if value is None and name in ("max_pages", "max_depth"):
        return
    fractional, may_be_zero = name in _FRACTIONAL, name in _MAY_BE_ZERO
    is_number = isinstance(value, (int, float) if fractional else int) and math.isfinite(value)
    if not is_number or value < 0 or (value == 0 and not may_be_zero):
        kind = "a number of seconds" if fractional else "a whole number"
        bound = "0 or more" if may_be_zero else "above 0"
        raise UsageError(f"--{name.replace('_', '-')} {value} cannot work: give {kind}, {bound}.")
