"""A crawl's secrets. They go only to the hosts that they were given for, and are never stored or shown."""

import base64
import re
from collections.abc import Iterable, Mapping

from analysis.errors import UsageError
from analysis.page.urls import host_of, origin_of
from crawler.fetch.proxies import Proxies

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")


def login_header(login: str) -> dict[str, str]:
    if ":" not in login:
        raise UsageError("--auth takes USER:PASSWORD, with a colon.")
    return {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}


def secret_headers(
    headers: Mapping[str, str], cookies: Mapping[str, str], login: str | None
) -> dict[str, str]:
    combined = {name.strip().title(): value.strip() for name, value in headers.items()}
    if cookies:
        pairs = [combined.get("Cookie", ""), *(f"{name}={value}" for name, value in cookies.items())]
        combined["Cookie"] = "; ".join(filter(None, pairs))
    if not all(_HEADER_NAME.fullmatch(name) and value.isprintable() for name, value in combined.items()):
        raise UsageError("A --header or --cookie holds a line break or a bad name: write 'Name: value'.")
    return combined | (login_header(login) if login is not None else {})


class Credentials:
    def __init__(self, proxy: str | None = None) -> None:
        self._by_origin: dict[str, dict[str, str]] = {}
        self.proxies = Proxies(proxy)

    def __bool__(self) -> bool:
        return bool(self._by_origin)

    def grant(self, urls: Iterable[str], headers: Mapping[str, str]) -> None:
        """An upgrade to https keeps the secrets; a step down to http does not."""
        for url in urls if headers else ():
            for origin in origin_of(url), f"https://{host_of(url)}":
                self._by_origin.setdefault(origin, {}).update(headers)

    def headers_for(self, url: str) -> dict[str, str] | None:
        return self._by_origin.get(origin_of(url)) if self._by_origin else None
