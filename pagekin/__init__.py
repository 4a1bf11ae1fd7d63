"""Crawl a site, see what kinds of pages it is made of, and search it.

Every command of the `pagekin` program is a function here. See docs/python-api.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pagekin._hidden_packages import refuse_hidden_packages

refuse_hidden_packages()

# A name's module is imported on first use, so that `pagekin --help` does not wait for numpy.
_MODULES = {
    "PagekinError": "analysis.errors",
    "UsageError": "analysis.errors",
    "crawl": "pagekin._crawling.crawl",
    "crawl_async": "pagekin._crawling.crawl",
    "CrawlResult": "pagekin._crawling.crawl",
    "status": "pagekin._crawling.status",
    "Status": "pagekin._crawling.status",
    "HostStatus": "pagekin._crawling.status",
    "ShadowStatus": "pagekin._crawling.status",
    "CrawlProgress": "crawler.progress",
    "search": "pagekin._search.searcher",
    "Searcher": "pagekin._search.searcher",
    "SearchHit": "pagekin._search.results",
    "SearchResults": "pagekin._search.results",
    "Topic": "pagekin._search.results",
    "Stage": "ranking.request",
    "RankerOptions": "ranking.options",
    "record_click": "pagekin._search.usage",
    "import_clicks": "pagekin._search.click_import",
    "ImportedClicks": "pagekin._search.click_import",
    "evaluate": "pagekin._search.evaluation",
    "RankerComparison": "pagekin._search.evaluation",
    "RankerScores": "pagekin._search.evaluation",
}

__all__ = [
    "CrawlProgress",
    "CrawlResult",
    "HostStatus",
    "ImportedClicks",
    "PagekinError",
    "RankerComparison",
    "RankerOptions",
    "RankerScores",
    "SearchHit",
    "SearchResults",
    "Searcher",
    "ShadowStatus",
    "Stage",
    "Status",
    "Topic",
    "UsageError",
    "crawl",
    "crawl_async",
    "evaluate",
    "import_clicks",
    "record_click",
    "search",
    "status",
]

if TYPE_CHECKING:
    from analysis.errors import PagekinError, UsageError
    from crawler.progress import CrawlProgress
    from pagekin._crawling.crawl import CrawlResult, crawl, crawl_async
    from pagekin._crawling.status import HostStatus, ShadowStatus, Status, status
    from pagekin._search.click_import import ImportedClicks, import_clicks
    from pagekin._search.evaluation import RankerComparison, RankerScores, evaluate
    from pagekin._search.results import SearchHit, SearchResults, Topic
    from pagekin._search.searcher import Searcher, search
    from pagekin._search.usage import record_click
    from ranking.options import RankerOptions
    from ranking.request import Stage
else:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'pagekin' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return list(__all__)
