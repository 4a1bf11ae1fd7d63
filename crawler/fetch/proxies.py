"""Which proxy carries a request, chosen as curl chooses it."""

import re
import urllib.request
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address, ip_network

from yarl import URL

from analysis.errors import UsageError
from analysis.page.urls import host_of, name_of
from crawler.model.outcomes import Outcome, Refusal

_SCHEMES = "http", "https", "socks", "socks4", "socks4a", "socks5", "socks5h"
_SOCKS_PORT = 1080


class Proxies:
    """`given` carries everything. Without it the environment decides, or else the system's settings."""

    def __init__(self, given: str | None = None) -> None:
        named = {"all": given} if given else urllib.request.getproxies()
        self._by_scheme: dict[str, URL | str] = {}  # or why it cannot be used
        for scheme in "http", "https":
            if address := named.get(source := scheme) or named.get(source := "all"):
                self._by_scheme[scheme] = _parsed(address) or (
                    f"{'--proxy' if given else f'{source}_proxy'} is not a proxy's address: write it like "
                    "http://user:password@host:3128 or socks5h://host:1080"
                )
        self._exceptions = re.findall(r"[^\s,]+", named.get("no", "").lower())
        self._asks_system = not given and not urllib.request.getproxies_environment()
        self._is_excepted = lru_cache(maxsize=1024)(self._find_exception)

    def check(self, seeds: Iterable[str]) -> None:
        """A bad variable that no seed needs is no error."""
        try:
            for seed in seeds:
                self.for_url(seed)
        except Refusal as refusal:
            raise UsageError(f"{refusal.detail}.") from None

    def for_url(self, url: str) -> URL | None:
        proxy = self._by_scheme.get(url.partition(":")[0]) if self._by_scheme else None
        if proxy is None or self._is_excepted(host_of(url)):
            return None
        if isinstance(proxy, str):
            raise Refusal(Outcome.CONNECTION_ERROR, proxy)
        return proxy

    def names(self) -> set[str]:
        return {proxy.raw_host or "" for proxy in self._by_scheme.values() if isinstance(proxy, URL)}

    def _find_exception(self, host: str) -> bool:
        if self._asks_system:
            return bool(urllib.request.proxy_bypass(host))
        return any(_covers(exception, host) for exception in self._exceptions)


def is_socks(proxy: URL) -> bool:
    return proxy.scheme.startswith("socks")


def resolves_names(proxy: URL) -> bool:
    """Then we never learn a name's addresses, and the guard cannot check them."""
    return proxy.scheme not in ("socks", "socks4", "socks5")


def _covers(exception: str, host: str) -> bool:
    """An entry of no_proxy: `*`, a domain with all below it, an address or a range, or one of those and a port."""
    name = name_of(host).rstrip(".")
    with suppress(ValueError):
        address = ip_address(name)
        with suppress(ValueError):
            return address in ip_network(re.sub(r"[][]", "", exception), strict=False)
        return exception in ("*", host)
    suffix = "." + exception.removeprefix("*.").strip(".")
    return exception == "*" or f".{name}".endswith(suffix) or f".{host}".endswith(suffix)


def _parsed(address: str) -> URL | None:
    with suppress(ValueError):
        proxy = URL(address.strip() if "://" in address else f"http://{address.strip()}")
        if proxy.scheme in _SCHEMES and proxy.host:
            return proxy if proxy.port else proxy.with_port(_SOCKS_PORT)
    return None
