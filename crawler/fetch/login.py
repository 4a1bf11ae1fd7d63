"""Logging in through a site's own form."""

import asyncio
import re
from typing import NamedTuple
from urllib.parse import urlencode

import aiohttp

from analysis.errors import PagekinError, UsageError
from analysis.page import Page, urls
from analysis.page.forms import Box, Form, forms_of
from analysis.page.parsing import one_line
from crawler.fetch.bodies import WIRE_ERRORS, read_body
from crawler.fetch.credentials import Login
from crawler.fetch.http import explain
from crawler.fetch.http_client import HttpClient
from crawler.model.headers import from_the_wire
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Refusal
from crawler.model.targets import Target
from crawler.policy.addresses import is_address
from crawler.policy.login_links import is_login_address, ways_out
from crawler.policy.scope import domain_of

MOST_FORMS = 3  # the name, the password and a code may each have their own
_USER = re.compile(r"user|login|mail|account|ident|name|^log$|^u?id$", re.IGNORECASE)
_ONLY_USER = re.compile(r"user_?(?:name|id)?|login|identifier", re.IGNORECASE)
_SECOND_FACTOR = re.compile(r"otp|2fa|mfa|one-time|verif|captcha", re.IGNORECASE)
_COMPLAINTS = '[role=alert], [class*="error" i], [id*="error" i], [class*="danger"], [class*="invalid"]'
_REFUSING_WORDS = re.compile(r"\b(?:invalid|incorrect|wrong|failed|denied|locked|bad)\b", re.IGNORECASE)
_LONGEST_COMPLAINT = 200
_USE_A_BROWSER = "log in with a browser and give --cookies"
_CHECK = f"check --login-user and the password, or {_USE_A_BROWSER}"


class NeedsBrowser(PagekinError):
    def __init__(self, login: Login) -> None:
        super().__init__(f"{login.shown} has no login form that works without scripts.")


class _Answer(NamedTuple):
    status: int
    page: Page  # empty if it is not HTML
    is_forwarded: bool


def failure(login: Login, cause: str, remedy: str = _CHECK) -> PagekinError:
    return PagekinError(f"The login at {login.shown} failed: {cause}; {remedy}.")


def complaint_on(page: Page, login: Login) -> str:
    """What the site says went wrong, ready to follow a cause."""
    said = next(filter(None, (one_line(node.text(separator=" ")) for node in page.css(_COMPLAINTS))), "")
    for secret in filter(None, (login.password, *login.fields.values())):
        said = said.replace(secret, "…")
    return f' and says "{said[:_LONGEST_COMPLAINT].rstrip(". ")}"' if said else ""


def check_for_code(page: Page, login: Login, form: Form | None) -> None:
    """A second factor has a page of its own, and a captcha stands in the login's `form`."""
    asked = [box for each in forms_of(page) for box in each.boxes]
    code = next((box for box in asked if _SECOND_FACTOR.search(f"{box.name} {box.autocomplete}")), None)
    if code and code.name not in login.fields and (len(asked) == 1 or (form and code in form.boxes)):
        raise failure(login, f"the site also asks for {code.name or 'a code'!r}", _USE_A_BROWSER)


def may_receive(url: str, shown_at: str, seeds: tuple[str, ...]) -> bool:
    """Whether a password that was asked for at `shown_at` may be sent to `url`."""
    host = urls.host_of(url)
    if shown_at.startswith("https:") and not url.startswith("https:"):
        return False
    homes = {urls.host_of(home) for home in (shown_at, *seeds)}
    is_registered = "." in host and not is_address(urls.name_of(host))
    return host in homes or (is_registered and domain_of(host) in map(domain_of, homes))


class FormLogin:
    """Its requests keep the delay. The user asked for them, so scope and robots.txt have no say."""

    def __init__(self, client: HttpClient, options: CrawlOptions, login: Login) -> None:
        self._client = client
        self._options = options
        self._login = login
        self._has_asked = False

    async def __call__(self) -> None:
        """Leaves the session's cookies in the client's jar, or raises PagekinError."""
        login, self._has_asked = self._login, False
        answer = await self._visit(login.url.partition("#")[0])
        if (form := self._form_on(answer.page)) is None:
            if ways_out(answer.page) is not None or (answer.is_forwarded and self._is_known(answer)):
                return
            if answer.status >= 400:
                raise failure(login, f"it answers HTTP {answer.status}", "give the login page's address")
            if answer.page.css("script"):
                raise NeedsBrowser(login)
            raise failure(login, "it has no login form", "give the login page's address")
        has_scripts = bool(answer.page.css("script"))
        filled: set[str] = set()
        before = set(self._client.cookies)
        for _ in range(MOST_FORMS):
            filled.update(self._typed_into(form))
            answer = await self._send(form, answer.page)
            form = self._form_on(answer.page)
            if form is None or filled.issuperset(self._typed_into(form)):
                break
        try:
            self._check(answer, form, has_new_cookies=bool(set(self._client.cookies) - before))
        except PagekinError as error:
            if not has_scripts:
                raise
            if self._options.render != "off":
                raise NeedsBrowser(login) from None
            raise PagekinError(f"{error} If its form needs its scripts, add --render auto.") from None

    def _is_known(self, answer: _Answer) -> bool:
        """A login page sends on those whose cookies it knows."""
        url = answer.page.url
        has_cookies = any(self._client.cookies.matching(url))
        return has_cookies and not is_login_address(url) and not answer.page.reading.shell

    def _form_on(self, page: Page) -> Form | None:
        """The likeliest: forms for signing up have more boxes."""
        forms = [form for form in forms_of(page) if _is_plain(form, page)]
        able = [form for form in forms if form.asks_for_password]
        able = able or [form for form in forms if not form.passwords and self._is_a_step(form)]
        return min(able, key=lambda form: (not is_login_address(form.action), len(form.boxes)), default=None)

    def _is_a_step(self, form: Form) -> bool:
        """Of a login, as a search box or a newsletter's is not."""
        user = _user_box(form)
        asks_for_user = user and ("username" in user.autocomplete or _ONLY_USER.fullmatch(user.name))
        is_on_login = user and _USER.search(user.name) and is_login_address(form.action)
        is_given = any(box.name in self._login.fields for box in form.boxes)
        return form.method == "post" and bool(asks_for_user or is_on_login or is_given)

    def _typed_into(self, form: Form) -> dict[str, str]:
        login, typed = self._login, dict[str, str]()
        if login.user is not None and (box := _user_box(form)):
            typed[box.name] = login.user
        if login.password is not None:
            typed |= {box.name: login.password for box in form.passwords}
        known = {name for name, _ in form.values}
        return typed | {name: text for name, text in login.fields.items() if name in known or form.passwords}

    async def _send(self, form: Form, page: Page) -> _Answer:
        typed = self._typed_into(form)
        if any(box.name not in typed for box in form.passwords):
            raise UsageError(f"{self._login.shown} asks for a password: set PAGEKIN_LOGIN_PASSWORD.")
        user = _user_box(form)
        if user and _USER.search(user.name) and not (dict(form.values) | typed).get(user.name):
            raise UsageError(f"{self._login.shown} asks for {user.name!r}: give --login-user.")
        values = [*(pair for pair in form.values if pair[0] not in typed), *typed.items()]
        action = urls.absolute(form.action) or ""
        encoding = "utf-8" if page.encoding.startswith("utf") else page.encoding
        query = urlencode(values, encoding=encoding, errors="xmlcharrefreplace")
        headers = {"Referer": page.url, "Origin": urls.origin_of(page.url)}
        self._check_receiver(action, page.url)
        if form.method != "post":
            return await self._visit(f"{action.partition('?')[0]}?{query}", {"Referer": page.url})
        if form.is_multipart:
            parts = aiohttp.FormData(values, default_to_multipart=True)()
            body, headers["Content-Type"] = await parts.as_bytes(), parts.content_type
        else:
            body, headers["Content-Type"] = query.encode(), "application/x-www-form-urlencoded"
        return await self._visit(action, headers, body)

    def _check_receiver(self, url: str, shown_at: str) -> None:
        if not may_receive(url, shown_at, self._options.seeds):
            cause = f"the password would go to {urls.origin_of(url)}, so it was not sent there"
            raise failure(self._login, cause, _USE_A_BROWSER)

    def _check(self, answer: _Answer, form: Form | None, *, has_new_cookies: bool) -> None:
        login, page = self._login, answer.page
        check_for_code(page, login, form)
        if answer.status < 400 and ways_out(page) is not None:
            return
        said = complaint_on(page, login)
        # The page that a good login leads to may be missing.
        if answer.status >= 400 and not (answer.is_forwarded and answer.status == 404):
            raise failure(login, f"the site answers HTTP {answer.status}{said}")
        if form and (form.passwords or is_login_address(page.url)):
            raise failure(login, f"the site shows its form again{said}")
        is_refused = _REFUSING_WORDS.search(" ".join(page.layout.lines)) and (said or not answer.is_forwarded)
        if not has_new_cookies and (is_refused or not any(self._client.cookies)):
            raise failure(login, f"the site sets no cookie{said}")

    async def _visit(
        self, url: str, headers: dict[str, str] | None = None, body: bytes | None = None
    ) -> _Answer:
        """To the end of its redirects."""
        for hops in range(self._options.max_redirects + 1):
            status, page, location = await self._ask(url, dict(headers or {}), body)
            if not location:
                return _Answer(status, page, hops > 0)
            if body is not None and status in (307, 308):
                self._check_receiver(location, url)
            else:
                headers = body = None
            url = location
        raise failure(self._login, "it redirects in a circle", "give the address at which a browser ends")

    async def _ask(
        self, url: str, headers: dict[str, str], body: bytes | None
    ) -> tuple[int, Page, str | None]:
        """Also where the answer leads on to."""
        await asyncio.sleep(self._options.delay * self._has_asked)
        self._has_asked = True
        self._client.cookies.keep_to([urls.host_of(url)])
        try:
            async with (
                asyncio.timeout(self._options.timeout),
                await self._client.get(
                    url, headers, with_care=True, method="GET" if body is None else "POST", body=body
                ) as answer,
            ):
                status, received = answer.status, from_the_wire(answer.raw_headers)
                if 300 <= status < 400 and (location := dict(received).get("location")):
                    return status, Page(url, b""), urls.absolute(urls.from_header(location), url)
                try:
                    markup = (await read_body(answer, received, Target(0, url), self._options)).body
                except Refusal:
                    markup = b""
        except TimeoutError:
            cause = f"no whole answer within {self._options.timeout:g} s"
        except Refusal as refusal:
            cause = str(refusal)
        except (*WIRE_ERRORS, UnicodeError) as error:
            cause = explain(error)[1]
        else:
            page = Page(url, markup, received)
            onward = page.reading.forwards_to
            return status, page, onward if onward != url and not self._form_on(page) else None
        raise failure(self._login, cause, "check the address and that the server is up")


def _is_plain(form: Form, page: Page) -> bool:
    """A form that names no method would put the password in an address, but for the script that sends it."""
    is_sent = form.method in ("post", "get") or not page.css("script")
    return is_sent and form.action.startswith("http") and all(box.name for box in form.passwords)


def _user_box(form: Form) -> Box | None:
    """The one that says so, or else the last before the password."""
    end = form.boxes.index(form.passwords[0]) if form.passwords else len(form.boxes)
    boxes = [box for box in reversed(form.boxes[:end]) if box.name and not _SECOND_FACTOR.search(box.name)]
    return max(
        boxes,
        key=lambda box: ("username" in box.autocomplete, box.type == "email" or bool(_USER.search(box.name))),
        default=None,
    )
