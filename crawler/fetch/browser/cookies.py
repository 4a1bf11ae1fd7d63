"""The crawl's jar holds the cookies. The browser is shown those that scripts may read."""

import math
from contextlib import suppress

from playwright.async_api import BrowserContext, Error

from crawler.fetch.cookies import Cookie, CookieJar


class SharedCookies:
    def __init__(self, jar: CookieJar, context: BrowserContext) -> None:
        self._jar = jar
        self._context = context
        self._shown: dict[tuple[str, str, str], str] = {}

    async def show(self, url: str) -> None:
        for cookie in list(self._jar.matching(url)):
            key = cookie.name, cookie.domain, cookie.path
            if not cookie.http_only and self._shown.get(key) != cookie.value:
                domain = "." * cookie.for_subdomains + cookie.domain
                with suppress(Error):  # Chromium is stricter than the jar, which still sends it
                    await self._context.add_cookies(
                        [
                            {
                                "name": cookie.name,
                                "value": cookie.value,
                                "domain": domain,
                                "path": cookie.path,
                                "secure": cookie.secure,
                            }
                        ]
                    )
                self._shown[key] = cookie.value

    async def take(self, url: str) -> bool:
        """Put those that scripts have set into the jar. Returns whether there were any."""
        before = self._jar.header_for(url)
        for found in await self._context.cookies(url):
            domain, expires = found["domain"], found["expires"]
            name, value, path = found["name"], found["value"], found["path"]
            if not found["httpOnly"] and self._shown.get((name, domain.lstrip("."), path)) != value:
                lasts = math.inf if expires < 0 else expires
                self._jar.add(
                    Cookie(name, value, domain.lstrip("."), path, domain[0] == ".", found["secure"], lasts)
                )
        return self._jar.header_for(url) != before
