"""Cookies as browsers keep them (RFC 6265 and its successor's draft), in memory only.

The jars of aiohttp and the standard library parse a stricter grammar, and drop or change cookies that sites rely on.
"""

import calendar
import math
import re
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from analysis.page.urls import host_of, name_of
from crawler.policy.addresses import is_address
from crawler.policy.scope import public_suffixes

_MAX_BYTES = 4096
_MAX_IN_A_DOMAIN = 180
_MAX_DOMAINS = 20_000  # those used longest ago are dropped

_BLANKS = " \t"
# Lone surrogates stand for bytes that are not UTF-8, which aiohttp cannot send back.
_UNSENDABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_MAX_AGE = re.compile(r"-?[0-9]+")
_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_DATE_PARTS = {
    "time": re.compile(r"([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})(?![0-9])"),
    "day": re.compile(r"[0-9]{1,2}(?![0-9])"),
    "month": re.compile("|".join(_MONTHS)),
    "year": re.compile(r"[0-9]{2,4}(?![0-9])"),
}
_LOOPBACK = re.compile(r"(?:.*\.)?localhost|127(?:\.\d+){3}|::1")


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str
    path: str = "/"
    for_subdomains: bool = False
    secure: bool = False
    expires: float = math.inf
    http_only: bool = False  # scripts may not read it


class CookieJar:
    def __init__(self) -> None:
        self._by_domain: OrderedDict[str, dict[tuple[str, str, bool], Cookie]] = OrderedDict()
        self._own_hosts: dict[str, set[str]] = {}  # by name

    def __iter__(self) -> Iterator[Cookie]:
        return (cookie for kept in self._by_domain.values() for cookie in kept.values())

    def keep_to(self, hosts: Iterable[str]) -> None:
        """Browsers send cookies to every port. Those of a login stay away from other servers on these machines."""
        for host in hosts:
            self._own_hosts.setdefault(name_of(host), {_without_port(host)}).add(host)

    def receive(self, url: str, set_cookie_headers: Iterable[str]) -> None:
        for header in set_cookie_headers:
            if cookie := _parse(header, url):
                self.add(cookie)

    def add(self, cookie: Cookie) -> None:
        """One that has expired only removes its namesake."""
        kept = self._by_domain.setdefault(cookie.domain, {})
        key = cookie.name, cookie.path, cookie.for_subdomains
        kept[key] = cookie
        if cookie.expires <= time.time():
            del kept[key]
        if len(kept) > _MAX_IN_A_DOMAIN:
            del kept[next(iter(kept))]
        if len(self._by_domain) > _MAX_DOMAINS:
            self._by_domain.popitem(last=False)

    def header_for(self, url: str, given: str = "") -> str:
        """`given` holds the user's own cookies, which yield to the site's of the same name."""
        cookies = sorted(self.matching(url), key=lambda c: -len(c.path)) if self._by_domain else ()
        if not cookies:
            return given
        names = {cookie.name for cookie in cookies}
        own = [pair for pair in map(str.strip, given.split(";")) if pair and pair.split("=")[0] not in names]
        return "; ".join([*own, *(f"{c.name}={c.value}" if c.name else c.value for c in cookies)])

    def matching(self, url: str) -> Iterator[Cookie]:
        domain = name = name_of(host := host_of(url))
        if name in self._own_hosts and host not in self._own_hosts[name]:
            return
        path, now = _path_of(url), time.time()
        while domain:
            if kept := self._by_domain.get(domain):
                self._by_domain.move_to_end(domain)
                for cookie in kept.values():
                    is_for_host = cookie.for_subdomains or domain == name
                    is_for_path = path == cookie.path or path.startswith(cookie.path.removesuffix("/") + "/")
                    if (
                        is_for_host
                        and is_for_path
                        and cookie.expires > now
                        and (not cookie.secure or _is_safe(url))
                    ):
                        yield cookie
            domain = domain.partition(".")[2]


def is_sendable(name: str, value: str) -> bool:
    pair = name + value
    return bool(pair) and not _UNSENDABLE.search(pair) and len(pair.encode()) <= _MAX_BYTES


def _without_port(host: str) -> str:
    return re.sub(r":\d+$", "", host)


def _parse(header: str, url: str) -> Cookie | None:
    pair, *parts = header.split(";")
    name, _, value = (
        part.strip(_BLANKS) for part in (pair.partition("=") if "=" in pair else ("", "", pair))
    )
    if not is_sendable(name, value):
        return None
    attributes = {k.strip(_BLANKS).lower(): v.strip(_BLANKS) for k, _, v in (p.partition("=") for p in parts)}
    host, domain = name_of(host_of(url)), attributes.get("domain", "").removeprefix(".").lower()
    if domain and (is_address(host) or public_suffixes().is_public(domain)):
        if domain != host:
            return None
        domain = ""
    if domain and not f".{host}".endswith(f".{domain}"):
        return None
    path, secure = attributes.get("path", ""), "secure" in attributes
    if (secure and not _is_safe(url)) or (not secure and name.lower().startswith(("__secure-", "__host-"))):
        return None
    if not path.startswith("/"):
        path = _path_of(url).rpartition("/")[0] or "/"
    max_age = attributes.get("max-age", "")
    expires = (
        time.time() + float(max_age) if _MAX_AGE.fullmatch(max_age) else _date(attributes.get("expires", ""))
    )
    return Cookie(name, value, domain or host, path, bool(domain), secure, expires, "httponly" in attributes)


def _date(text: str) -> float:
    """Each part is the first word that can be it, in any order. Infinite if that gives no date."""
    found: dict[str, re.Match[str]] = {}
    for word in re.findall(r"[\w:]+", text.lower()):
        for part, pattern in _DATE_PARTS.items():
            if part not in found and (match := pattern.match(word)):
                found[part] = match
                break
    if len(found) < len(_DATE_PARTS):
        return math.inf
    year, month, day = int(found["year"][0]), _MONTHS.index(found["month"][0]) + 1, int(found["day"][0])
    year += 2000 if year < 70 else 1900 if year < 100 else 0
    hour, minute, second = map(int, found["time"].groups())
    return calendar.timegm((year, month, day, hour, minute, second)) if 1 <= day <= 31 else math.inf


def _path_of(url: str) -> str:
    return url[url.index("/", 8) :].partition("?")[0]


def _is_safe(url: str) -> bool:
    return url.startswith("https:") or _LOOPBACK.fullmatch(name_of(host_of(url))) is not None
