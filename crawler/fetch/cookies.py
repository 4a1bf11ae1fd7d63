"""Cookies as browsers keep them, in memory only."""

import re
from collections.abc import Sequence
from http.cookies import Morsel

import aiohttp
from yarl import URL

from crawler.policy.scope import public_suffixes

_DOMAIN = re.compile(r";\s*domain\s*=\s*\.?([^;\s]+)", re.IGNORECASE)


class BrowserCookieJar(aiohttp.CookieJar):
    """Takes cookies from IP hosts, adds no quotes, and lets no site set one for all of `co.uk`."""

    def __init__(self) -> None:
        super().__init__(unsafe=True, quote_cookie=False)

    def update_cookies_from_headers(self, headers: Sequence[str], response_url: URL) -> None:
        own = [
            header for header in headers if header.isprintable() and not _is_too_wide(header, response_url)
        ]
        super().update_cookies_from_headers(own, response_url)

    def _build_morsel(self, cookie: Morsel[str]) -> Morsel[str]:
        return cookie  # aiohttp's own would take away quotes that the server sent


def _is_too_wide(header: str, url: URL) -> bool:
    domain = _DOMAIN.search(header)
    return bool(domain and domain[1].lower() != url.raw_host and public_suffixes().is_public(domain[1]))
