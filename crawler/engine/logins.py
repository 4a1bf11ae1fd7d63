"""A login's part in putting a crawl together. Without one, none of this stands in a request's way."""

import asyncio
from contextlib import suppress
from functools import partial

from analysis.errors import PagekinError
from crawler.engine.scheduler import Scheduler
from crawler.fetch.browser.finding import find_browser
from crawler.fetch.credentials import Credentials
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.http_client import HttpClient
from crawler.fetch.login import FormLogin, NeedsBrowser
from crawler.fetch.session import LogIn, SessionFetcher
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome
from crawler.storage.folder import Folder
from crawler.storage.workspace import Workspace

_PAGES_RECALLED = 32


async def first_login(
    client: HttpClient, options: CrawlOptions, credentials: Credentials, browser: str | None
) -> LogIn | None:
    """Returns the way to log in again, if there is one."""
    if (login := credentials.login) is None:
        return None
    log_in: LogIn = FormLogin(client, options, login)
    try:
        await log_in()
    except NeedsBrowser as need:
        try:
            find_browser(browser)
        except PagekinError as error:
            raise PagekinError(f"{need} {error}") from None
        from crawler.fetch.browser.login import log_in_by_browser  # Playwright is an extra

        log_in = partial(log_in_by_browser, client, options, credentials, login, browser)
        await log_in()
    await asyncio.sleep(options.delay)
    return log_in


async def keeping_session(
    fetcher: Fetcher,
    options: CrawlOptions,
    credentials: Credentials,
    log_in: LogIn | None,
    folder: Folder,
    scheduler: Scheduler,
) -> Fetcher:
    """Also for a crawl that is resumed without its login, which would otherwise meet login pages only."""
    if not options.had_credentials or credentials.are_only_preferences:
        return fetcher
    keeper = SessionFetcher(fetcher, options, credentials, log_in, lambda host: scheduler.look_at(host).delay)
    await asyncio.to_thread(_recall, keeper, folder)
    return keeper


def _recall(keeper: SessionFetcher, folder: Folder) -> None:
    with Workspace(folder) as workspace, suppress(PagekinError):  # damage is told by those who need the page
        rows = (
            workspace.rows()[:: -(workspace.row_count // _PAGES_RECALLED + 1)] if workspace.row_count else ()
        )
        pages = (workspace.parsed(page) for page in workspace.pages(rows))
        ways_out = [known.url for known in workspace.urls.ended_as([Outcome.LOGS_OUT])]
        keeper.remember((page for page in pages if not page.is_pdf), ways_out)
