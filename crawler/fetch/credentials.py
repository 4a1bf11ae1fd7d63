"""A crawl's secrets. They go only to the hosts that they were given for, and are never stored or shown."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from urllib.parse import quote, quote_plus

from analysis.errors import UsageError
from analysis.page.urls import host_of, origin_of
from crawler.fetch.cookies import CookieJar
from crawler.fetch.proxies import Proxies
from crawler.model.visits import Response

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_PREFERENCE = re.compile(r"Accept.*|User-Agent|Referer|From|Dnt|Cache-Control|Pragma")
_SECRET_NAME = re.compile(
    r"sess|sid$|token|auth(?!or(?!i))|jwt|logged|remember|secret|key|pass|pwd", re.IGNORECASE
)
# Anything shorter may be an ordinary word or number of a page.
_SHORTEST_PASSWORD, _SHORTEST_TOKEN = 8, 16
_MASK = "SECRET"


@dataclass(frozen=True)
class Login:
    """What to type into the form at `url`."""

    url: str = field(repr=False)
    user: str | None
    password: str | None = field(repr=False)
    fields: Mapping[str, str] = field(repr=False)

    @property
    def shown(self) -> str:
        """A query may hold a token."""
        return re.split("[?#]", self.url)[0]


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
        self.cookies = CookieJar()
        self.local_storage: dict[str, dict[str, str]] = {}  # by origin, for a browser
        self.login: Login | None = None
        self.has_saved_state = False

    def __bool__(self) -> bool:
        return bool(self._by_origin or self.login or self.has_saved_state)

    @property
    def are_only_preferences(self) -> bool:
        """Such as a language, with which nobody logs in."""
        names = [name for headers in self._by_origin.values() for name in headers]
        is_login = self.login or self.has_saved_state
        return bool(names) and not is_login and all(map(_PREFERENCE.fullmatch, names))

    @property
    def remedy(self) -> str:
        """For a site that does not know us."""
        if self.login:
            return "check that this user may see it, and that --login names the right form"
        if self.has_saved_state:
            return "log in with a browser and save the cookies again, or give --login"
        if self:
            return "give a fresh --cookie, --header or --auth, or give --login"
        return "give the login again, or add --forget credentials"

    def grant(self, urls: Iterable[str], headers: Mapping[str, str]) -> None:
        """An upgrade to https keeps the secrets; a step down to http does not."""
        for url in urls if headers else ():
            for origin in origin_of(url), f"https://{host_of(url)}":
                self._by_origin.setdefault(origin, {}).update(headers)

    def headers_for(self, url: str) -> dict[str, str] | None:
        return self._by_origin.get(origin_of(url)) if self._by_origin else None

    def hidden_in(self, url: str, response: Response) -> Response:
        """Some pages repeat what they were sent: debugging pages, or scripts that are handed the token."""
        body, redirect, headers = response.body, response.redirect, response.headers
        for secret in self._secrets(url):
            for spelling in _spellings(secret):
                # As a step of a path it names something, and the links would break without it.
                pattern = rf"(?<!/){re.escape(spelling)}"
                if spelling.encode() in body and not body.startswith(b"%PDF"):
                    body = re.sub(pattern.encode(), _MASK.encode(), body)
                if redirect and spelling in redirect:
                    redirect = re.sub(pattern, _MASK, redirect)
                if any(spelling in value for _, value in headers):
                    headers = [(name, re.sub(pattern, _MASK, value)) for name, value in headers]
        return response._replace(body=body, redirect=redirect, headers=headers)

    def _secrets(self, url: str) -> Iterator[str]:
        headers = self.headers_for(url) or {}
        passwords = [value.split(" ")[-1] for name, value in headers.items() if _SECRET_NAME.search(name)]
        if headers.get("Authorization", "").startswith("Basic "):
            with suppress(ValueError):
                passwords.append(base64.b64decode(headers["Authorization"][6:]).decode().partition(":")[2])
        if login := self.login:
            passwords += [
                login.password or "",
                *(v for k, v in login.fields.items() if _SECRET_NAME.search(k)),
            ]
        for password in passwords:
            if len(password) >= (_SHORTEST_TOKEN if password.isalpha() else _SHORTEST_PASSWORD):
                yield password
        cookies = self.cookies.header_for(url, headers.get("Cookie", "")).split("; ")
        stored = self.local_storage.get(origin_of(url), {}).items()
        for name, value in (*(cookie.partition("=")[::2] for cookie in cookies), *stored):
            if len(value) >= _SHORTEST_TOKEN and _SECRET_NAME.search(name):
                yield value


def _spellings(secret: str) -> set[str]:
    return (
        {secret}
        if secret.isalnum() and secret.isascii()
        else {secret, escape(secret), quote(secret, safe=""), quote_plus(secret)}
    )
