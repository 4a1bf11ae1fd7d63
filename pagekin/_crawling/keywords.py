"""Written by scripts/write_reference.py from crawler/model/options.py."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

from pagekin._defaults import StrPath


class CrawlSettings(TypedDict, total=False):
    """The options of `pagekin crawl`. One that is absent or None is as the workspace remembers it."""

    allow_private: bool | None
    alone: bool | None
    auth: str | None
    browser: str | None
    ca_bundle: StrPath | None
    check: str | Iterable[str] | None
    cookie_file: StrPath | None
    cookies: Mapping[str, str] | None
    crawl_name: str | None
    delay: float | None
    documents: bool | None
    exclude: str | Iterable[str] | None
    follow_logout: bool | None
    follow_traps: bool | None
    forget: str | Iterable[str] | None
    frontier: str | None
    headers: Mapping[str, str] | None
    ignore_robots: bool | None
    include: str | Iterable[str] | None
    insecure: bool | None
    jobs: int | None
    lease: float | None
    like: str | Iterable[str] | None
    login: str | None
    login_fields: Mapping[str, str] | None
    login_password: str | None
    login_user: str | None
    max_body_bytes: int | None
    max_depth: int | None
    max_elements: int | None
    max_links: int | None
    max_nesting: int | None
    max_pages: int | None
    max_redirects: int | None
    max_url_length: int | None
    max_wait: float | None
    per_host: int | None
    proxy: str | None
    refresh: bool | None
    render: str | None
    render_timeout: float | None
    retries: int | None
    retry_failed: bool | None
    sample: bool | None
    scope: str | None
    scroll: int | None
    seeds: StrPath | None
    shadow_every: float | None
    shadows: StrPath | Iterable[StrPath] | None
    sitemaps: bool | None
    tabs: int | None
    timeout: float | None
    user_agent: str | None
    wait_for: str | None
