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
    "check": "pagekin._checking.check",
    "CheckResult": "pagekin._checking.results",
    "Problem": "pagekin._checking.results",
    "cluster": "pagekin._clustering.running",
    "features": "pagekin._clustering.feature_ranking",
    "classify": "pagekin._clustering.classifying",
    "rename_cluster": "pagekin._clustering.user_names",
    "split_cluster": "pagekin._clustering.correcting",
    "merge_clusters": "pagekin._clustering.correcting",
    "define_kind": "pagekin._clustering.correcting",
    "undo_correction": "pagekin._clustering.correcting",
    "tag_ratio_study": "pagekin._clustering.study",
    "StudyRow": "pagekin._clustering.study",
    "Classification": "pagekin._clustering.results",
    "Cluster": "pagekin._clustering.results",
    "Clustering": "pagekin._clustering.results",
    "Match": "analysis.clustering.match",
    "ClusterEvaluation": "analysis.clustering.evaluation",
    "FeatureScore": "analysis.clustering.feature_scores",
    "crawl": "pagekin._crawling.crawl",
    "crawl_async": "pagekin._crawling.crawl",
    "CrawlResult": "pagekin._crawling.crawl",
    "SampleSummary": "pagekin._crawling.summaries",
    "TemplateEstimate": "pagekin._crawling.summaries",
    "FocusSummary": "pagekin._crawling.summaries",
    "status": "pagekin._crawling.status",
    "Status": "pagekin._crawling.status",
    "HostStatus": "pagekin._crawling.status",
    "RenderVerdict": "pagekin._crawling.status",
    "ShadowStatus": "pagekin._crawling.status",
    "verify": "pagekin._crawling.verifying",
    "Verification": "pagekin._crawling.verifying",
    "Fault": "crawler.storage.verifying",
    "shared_status": "pagekin._crawling.workers",
    "SharedStatus": "pagekin._crawling.workers",
    "WorkerStatus": "pagekin._crawling.workers",
    "requeue": "pagekin._crawling.workers",
    "runs": "pagekin._history.runs",
    "Run": "pagekin._history.runs",
    "Outage": "crawler.model.runs",
    "diff": "pagekin._history.diff",
    "Diff": "pagekin._history.diff",
    "Difference": "pagekin._history.diff",
    "DiffSummary": "pagekin._history.summary",
    "Cause": "pagekin._history.summary",
    "compact": "pagekin._history.compact",
    "CompactResult": "pagekin._history.compact",
    "CrawlProgress": "crawler.model.progress",
    "report": "pagekin._web.reporting",
    "serve": "pagekin._web.serving",
    "search": "pagekin._search.searcher",
    "Searcher": "pagekin._search.searcher",
    "SearchHit": "pagekin._search.results",
    "SearchChunk": "pagekin._search.results",
    "SearchResults": "pagekin._search.results",
    "Topic": "pagekin._search.results",
    "Stage": "ranking.request",
    "RankerOptions": "ranking.options",
    "record_click": "pagekin._search.usage",
    "import_clicks": "pagekin._search.click_import",
    "ImportedClicks": "pagekin._search.click_import",
    "import_links": "pagekin._search.link_import",
    "ImportedLinks": "pagekin._search.link_import",
    "correlate_ranks": "pagekin._search.comparing",
    "RankCorrelation": "pagekin._search.comparing",
    "evaluate": "pagekin._search.evaluation",
    "RankerComparison": "pagekin._search.evaluation",
    "RankerScores": "pagekin._search.evaluation",
    "import_pages": "pagekin._exchange.importing",
    "ImportResult": "pagekin._exchange.importing",
    "export": "pagekin._exchange.exporting",
    "ExportResult": "pagekin._exchange.exporting",
    "fields": "pagekin._fields.listing",
    "TemplateFields": "pagekin._fields.listing",
    "TemplateField": "pagekin._fields.listing",
    "extract": "pagekin._fields.extracting",
    "Extraction": "pagekin._fields.rows",
    "pages": "pagekin._reading.stored",
    "page": "pagekin._reading.stored",
    "read": "pagekin._reading.page",
    "Page": "pagekin._reading.page",
    "Chunk": "analysis.content.chunks",
    "stream": "pagekin._reading.streaming",
    "PageStream": "pagekin._reading.streaming",
    "demo": "pagekin._demo.running",
    "rank": "pagekin._search.reranking",
    "FailedPage": "pagekin._search.results",
}

__all__ = [
    "Cause",
    "CheckResult",
    "Chunk",
    "Classification",
    "Cluster",
    "ClusterEvaluation",
    "Clustering",
    "CompactResult",
    "CrawlProgress",
    "CrawlResult",
    "Diff",
    "DiffSummary",
    "Difference",
    "ExportResult",
    "Extraction",
    "FailedPage",
    "Fault",
    "FeatureScore",
    "FocusSummary",
    "HostStatus",
    "ImportResult",
    "ImportedClicks",
    "ImportedLinks",
    "Match",
    "Outage",
    "Page",
    "PageStream",
    "PagekinError",
    "Problem",
    "RankCorrelation",
    "RankerComparison",
    "RankerOptions",
    "RankerScores",
    "RenderVerdict",
    "Run",
    "SampleSummary",
    "SearchChunk",
    "SearchHit",
    "SearchResults",
    "Searcher",
    "ShadowStatus",
    "SharedStatus",
    "Stage",
    "Status",
    "StudyRow",
    "TemplateEstimate",
    "TemplateField",
    "TemplateFields",
    "Topic",
    "UsageError",
    "Verification",
    "WorkerStatus",
    "check",
    "classify",
    "cluster",
    "compact",
    "correlate_ranks",
    "crawl",
    "crawl_async",
    "define_kind",
    "demo",
    "diff",
    "evaluate",
    "export",
    "extract",
    "features",
    "fields",
    "import_clicks",
    "import_links",
    "import_pages",
    "merge_clusters",
    "page",
    "pages",
    "rank",
    "read",
    "record_click",
    "rename_cluster",
    "report",
    "requeue",
    "runs",
    "search",
    "serve",
    "shared_status",
    "split_cluster",
    "status",
    "stream",
    "tag_ratio_study",
    "undo_correction",
    "verify",
]

if TYPE_CHECKING:
    from analysis.clustering.evaluation import ClusterEvaluation
    from analysis.clustering.feature_scores import FeatureScore
    from analysis.clustering.match import Match
    from analysis.content.chunks import Chunk
    from analysis.errors import PagekinError, UsageError
    from crawler.model.progress import CrawlProgress
    from crawler.model.runs import Outage
    from crawler.storage.verifying import Fault
    from pagekin._checking.check import check
    from pagekin._checking.results import CheckResult, Problem
    from pagekin._clustering.classifying import classify
    from pagekin._clustering.correcting import define_kind, merge_clusters, split_cluster, undo_correction
    from pagekin._clustering.feature_ranking import features
    from pagekin._clustering.results import Classification, Cluster, Clustering
    from pagekin._clustering.running import cluster
    from pagekin._clustering.study import StudyRow, tag_ratio_study
    from pagekin._clustering.user_names import rename_cluster
    from pagekin._crawling.crawl import CrawlResult, crawl, crawl_async
    from pagekin._crawling.status import HostStatus, RenderVerdict, ShadowStatus, Status, status
    from pagekin._crawling.summaries import FocusSummary, SampleSummary, TemplateEstimate
    from pagekin._crawling.verifying import Verification, verify
    from pagekin._crawling.workers import SharedStatus, WorkerStatus, requeue, shared_status
    from pagekin._demo.running import demo
    from pagekin._exchange.exporting import ExportResult, export
    from pagekin._exchange.importing import ImportResult, import_pages
    from pagekin._fields.extracting import extract
    from pagekin._fields.listing import TemplateField, TemplateFields, fields
    from pagekin._fields.rows import Extraction
    from pagekin._history.compact import CompactResult, compact
    from pagekin._history.diff import Diff, Difference, diff
    from pagekin._history.runs import Run, runs
    from pagekin._history.summary import Cause, DiffSummary
    from pagekin._reading.page import Page, read
    from pagekin._reading.stored import page, pages
    from pagekin._reading.streaming import PageStream, stream
    from pagekin._search.click_import import ImportedClicks, import_clicks
    from pagekin._search.comparing import RankCorrelation, correlate_ranks
    from pagekin._search.evaluation import RankerComparison, RankerScores, evaluate
    from pagekin._search.link_import import ImportedLinks, import_links
    from pagekin._search.reranking import rank
    from pagekin._search.results import FailedPage, SearchChunk, SearchHit, SearchResults, Topic
    from pagekin._search.searcher import Searcher, search
    from pagekin._search.usage import record_click
    from pagekin._web.reporting import report
    from pagekin._web.serving import serve
    from ranking.options import RankerOptions
    from ranking.request import Stage
else:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'pagekin' has no attribute {name!r}")
        from pagekin._arguments import checked

        return checked(getattr(import_module(_MODULES[name]), name))

    def __dir__() -> list[str]:
        return list(__all__)
