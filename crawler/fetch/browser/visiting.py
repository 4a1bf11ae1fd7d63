"""A page for other code to drive, as a login does."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from crawler.fetch.browser.finding import find_browser
from crawler.fetch.credentials import Credentials
from crawler.fetch.http_client import HttpClient
from crawler.model.options import CrawlOptions

if TYPE_CHECKING:
    from playwright.async_api import Page


@asynccontextmanager
async def open_page(
    client: HttpClient, options: CrawlOptions, credentials: Credentials, browser: str | None = None
) -> AsyncIterator["Page"]:
    """A blank page in a browser of its own. All its requests go through the client, navigations too."""
    address = find_browser(browser)
    from crawler.fetch.browser.chromium import Chromium
    from crawler.fetch.browser.network import Network
    from crawler.fetch.browser.tab import Tab
    from crawler.fetch.browser.traffic import Traffic

    chromium, network, tab = Chromium(address, options), Network(client, options), None
    try:
        tab = await Tab.open(await chromium.new_context(credentials.local_storage), network)
        tab.may_navigate = True
        tab.serve(Traffic(network, options.seeds[0], options.timeout))
        yield tab.page
    finally:
        if tab:
            tab.serve(None)
        await chromium.close()
