"""The Fetcher that runs a page's scripts. Playwright is imported only when a browser is started."""
