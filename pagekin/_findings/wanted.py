"""The URLs that --check has to ask about."""

from analysis.page.urls import host_of
from crawler.model.checks import ASSETS, EXTERNAL, Wanted
from crawler.model.options import CrawlOptions
from crawler.storage.workspace import Workspace
from pagekin._findings.page_marks import page_marks


def wanted_urls(workspace: Workspace, options: CrawlOptions) -> list[Wanted]:
    urls, sheets = dict[str, None](), set[str]()
    if ASSETS in options.check:
        for marks in page_marks(workspace, workspace.pages()):
            urls.update(dict.fromkeys(marks.assets))
            sheets.update(marks.sheets)
    if EXTERNAL in options.check:
        urls.update(dict.fromkeys(_outside_links(workspace, options)))
    return [Wanted(url, url in sheets) for url in urls]


def _outside_links(workspace: Workspace, options: CrawlOptions) -> list[str]:
    """Those that the crawl never queued. With a login, none on its own hosts: what lies there may act on it."""
    links = dict.fromkeys(target for _, target in workspace.urls.redirects().steps())
    for _, targets in workspace.links():
        links.update(dict.fromkeys(targets))
    for known in workspace.urls:
        links.pop(known.url, None)
    spared = set(map(host_of, options.seeds if options.had_credentials else ()))
    return [url for url in links if host_of(url) not in spared]
