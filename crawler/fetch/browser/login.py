"""Logging in through a form that scripts draw or send."""

import asyncio
import copy
import json
import re
import time
from contextlib import suppress

from playwright.async_api import Error, Locator, Request
from playwright.async_api import Page as Tab

from analysis.errors import UsageError
from analysis.page import Page
from analysis.page.urls import absolute, host_of
from crawler.fetch.browser.cookies import SharedCookies
from crawler.fetch.browser.visiting import open_page
from crawler.fetch.credentials import Credentials, Login
from crawler.fetch.http_client import HttpClient
from crawler.fetch.login import MOST_FORMS, check_for_code, complaint_on, failure
from crawler.model.options import CrawlOptions
from crawler.policy.login_links import ways_out

_PASSWORD = "input[type=password]:not([autocomplete=new-password]):visible"
_TYPED = "input:is([type=text], [type=email], [type=tel], :not([type])):visible"
_USER = (
    ':is([autocomplete*=username], [type=email], [name*="user" i], [name*="login" i], [name*="mail" i], '
    '[id*="user" i], [id*="login" i], [id*="mail" i])'
)
_AROUND_OTHER_BOXES = (
    "xpath=ancestor::*[.//input[not(@type) or @type='text' or @type='email' or @type='tel']][1]"
)
_BUTTON_WORDS = re.compile(r"(?:log|sign) ?[io]n\W*$|submit|next|continue|enter", re.IGNORECASE)
_QUIET_SECONDS = 0.5
_ANSWER_SECONDS = 2.0  # without a request, after which a form that is still there will stay
_GLANCE_SECONDS = 0.05


async def log_in_by_browser(
    client: HttpClient, options: CrawlOptions, credentials: Credentials, login: Login, browser: str | None
) -> None:
    """Leaves the session in the client's jar and the credentials' local storage, or raises PagekinError."""
    as_guest = copy.copy(credentials)
    as_guest.local_storage = {}  # with its old token, an application would not show its form
    before = set(client.cookies)
    async with open_page(client, options, as_guest, browser) as tab:
        tab.set_default_timeout(1000 * options.timeout)
        cookies = SharedCookies(client.cookies, tab.context)
        try:
            await cookies.show(absolute(login.url) or "")
            await _Visitor(tab, client, login, options.timeout).log_in()
            for url in {absolute(url) for url in (tab.url, login.url, *options.seeds[:1])}:
                await cookies.take(url or login.url)
            origins = (await tab.context.storage_state())["origins"]
        except Error:  # its message may quote what was typed
            raise failure(login, "the browser could not fill in its form") from None
    stored = {
        each["origin"]: {item["name"]: item["value"] for item in each["localStorage"]} for each in origins
    }
    credentials.local_storage.update(stored)
    if options.render == "off" and set(client.cookies) <= before:
        remedy = "add --render always" if stored else "log in with a browser and give --cookies"
        raise failure(login, "the site sets no cookie, so only a browser stays logged in", remedy)


class _Visitor:
    def __init__(self, tab: Tab, client: HttpClient, login: Login, timeout: float) -> None:
        self._tab, self._client, self._login, self._timeout = tab, client, login, timeout
        self._under_way: set[Request] = set()
        self._last_traffic = time.monotonic()
        tab.on("request", self._note_start)
        tab.on("requestfinished", self._note_end)
        tab.on("requestfailed", self._note_end)

    async def log_in(self) -> None:
        login, password = self._login, self._tab.locator(_PASSWORD).first
        await self._tab.goto(login.url, wait_until="commit")
        await self._wait_for(self._tab.locator(f"{_PASSWORD}, {_TYPED}{_USER}"), is_there=True)
        for step in range(MOST_FORMS):
            has_password = bool(await password.count())
            if (last_box := await self._fill(password if has_password else None, is_first=not step)) is None:
                break
            await self._submit(last_box)
            await self._wait_for(password, is_there=not has_password)
            if has_password:
                break
        page = Page.from_html(await self._tab.content(), self._tab.url)
        check_for_code(page, login, None)
        if (not has_password or await password.count()) and ways_out(page) is None:
            cause = "the site shows its form again" if has_password else "no box for a password appears there"
            raise failure(login, cause + complaint_on(page, login))

    async def _fill(self, password: Locator | None, *, is_first: bool) -> Locator | None:
        """Returns the box in which a person would press Enter, if anything was typed."""
        login, last = self._login, None
        form = password.locator(_AROUND_OTHER_BOXES) if password else self._tab
        for boxes in (form.locator(_TYPED + _USER), *([form.locator(_TYPED)] if password else [])):
            if login.user is not None and (is_first or password) and await boxes.count():
                if await (box := boxes.last).is_editable():
                    await box.fill(login.user)
                    last = box
                break
        for name, text in login.fields.items():
            field = self._tab.locator(
                f":is([name={json.dumps(name)}], [id={json.dumps(name)}]):visible"
            ).first
            if await field.count():
                is_list = await field.evaluate("field => field.tagName == 'SELECT'")
                await (field.select_option(text) if is_list else field.fill(text))
                last = field
        if password and login.password is not None:
            await password.fill(login.password)
        elif password and not await password.input_value():
            raise UsageError(f"{login.shown} asks for a password: set PAGEKIN_LOGIN_PASSWORD.")
        return password or last

    async def _submit(self, box: Locator) -> None:
        """Enter does nothing where there is no form, or none with a button that submits."""
        buttons = box.locator("xpath=following::*[self::button or @role='button' or @type='button']")
        named = buttons.filter(has_text=_BUTTON_WORDS, visible=True)
        is_sent_by_enter = await box.evaluate(
            "box => !![...box.form?.elements ?? []].find(e => e.type == 'submit')"
        )
        if is_sent_by_enter or not await buttons.filter(visible=True).count():
            await box.press("Enter")
        else:
            await (named if await named.count() else buttons.filter(visible=True)).first.click()

    async def _wait_for(self, boxes: Locator, *, is_there: bool) -> None:
        """Until that holds and the page is quiet, or it has been quiet for too long to hope."""
        deadline = time.monotonic() + self._timeout
        self._last_traffic = time.monotonic()
        while (now := time.monotonic()) < deadline:
            with suppress(Error):  # the page is being replaced
                holds = bool(await boxes.count()) == is_there
                quiet = now - self._last_traffic
                if holds and quiet > (_ANSWER_SECONDS if self._under_way else _QUIET_SECONDS):
                    return
                if quiet > _ANSWER_SECONDS and not self._under_way:
                    return
            await asyncio.sleep(_GLANCE_SECONDS)

    def _note_start(self, request: Request) -> None:
        if request.is_navigation_request() and (url := absolute(request.url)):
            self._client.cookies.keep_to([host_of(url)])
        self._under_way.add(request)
        self._last_traffic = time.monotonic()

    def _note_end(self, request: Request) -> None:
        self._under_way.discard(request)
        self._last_traffic = time.monotonic()
