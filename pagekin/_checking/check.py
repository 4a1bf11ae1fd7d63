"""`check`: crawl a site or read a build folder, and judge its findings."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

import pagekin
from analysis.audit.causes import Cause
from analysis.audit.kinds import Kind
from analysis.errors import PagekinError, UsageError
from analysis.page import Page
from analysis.page.urls import host_of, name_of, parse_seed
from analysis.progress import Progress, no_progress
from crawler.checking.mirroring import mirror
from crawler.model.checks import ASSETS, EXTERNAL, FRAGMENTS
from crawler.model.options import CHECK_OPTIONS, CrawlOptions
from crawler.model.progress import CrawlProgress
from crawler.storage.folder import Folder
from crawler.storage.saved_options import load_options
from crawler.storage.workspace import Workspace
from pagekin._checking.build_folder import MADE_UP_BASE, BuildFolder
from pagekin._checking.gate import Baseline, Ignored, failing_kinds
from pagekin._checking.results import CheckResult, Problem
from pagekin._crawling.keywords import CrawlSettings
from pagekin._defaults import StrPath
from pagekin._findings.page_marks import marks_record, save_marks
from pagekin._findings.rows import rows_of
from pagekin._findings.survey import StoredInventory, survey

#: These two notes need the pages' texts, which take longer to read than all other checks together.
_NEED_STUDY = Kind.NEAR_DUPLICATE, Kind.OUTLIER
_MOST_PAGES_STUDIED = 1000
_LOOKS_LIKE_A_SITE = re.compile(r"https?:|(?:localhost|[\w-]+(?:\.[\w-]+)+|\[.*\])(?::\d+)?(?:/|$)", re.I)
_THIS_MACHINE = re.compile(r"(?:.*\.)?localhost|127\.[\d.]+|::1")


def check(
    site: StrPath,
    *,
    workspace: StrPath | None = None,
    fail_on: str | Iterable[str] = "error",
    baseline: StrPath | None = None,
    ignore: str | Iterable[str] = (),
    base_url: str | None = None,
    external: bool = False,
    watch: Callable[[CrawlProgress], None] | None = None,
    progress: Progress = no_progress,
    **settings: Unpack[CrawlSettings],
) -> CheckResult:
    """Check a live site, or a build folder as a static host would serve it at `base_url`.

    Assets and fragments are checked, and with `external` the links to other sites. The result has not `passed`
    if it has a finding of a severity or kind in `fail_on` that the `baseline` file lacks. `ignore` takes kinds
    and regular expressions for URLs. Nothing is kept unless a `workspace` is named.
    """
    fail_on, ignore = ([given] if isinstance(given, str) else list(given) for given in (fail_on, ignore))
    failing, ignored, known = failing_kinds(fail_on), Ignored(ignore), Baseline(baseline)
    given = _settings(dict(settings), external)
    with ExitStack() as stack:
        folder = Path(workspace or stack.enter_context(TemporaryDirectory(prefix="pagekin-")))
        if Path(site).expanduser().is_dir() and str(site):
            address = _read_folder(Path(site).expanduser(), folder, base_url, given, progress)
        else:
            address = _address_of(site, base_url)
            folder = _crawl(str(site), folder, given, watch, progress)
        pages = StoredInventory(opened := stack.enter_context(Workspace.open(folder)))
        is_named = any(kind.word in word for kind in _NEED_STUDY for word in fail_on)
        is_thorough = bool(workspace) or len(pages) <= _MOST_PAGES_STUDIED or is_named
        if is_thorough:
            pagekin.cluster(workspace=folder, progress=progress)
            pages = StoredInventory(opened)
        else:
            pages.group_by_markup(progress)
        causes, reasons = survey(pages, progress, keep=ignored.spares, compare_texts=is_thorough)
        if not is_thorough:
            reasons |= dict.fromkeys(_NEED_STUDY, f"Beyond {_MOST_PAGES_STUDIED:,} pages, that takes -w.")
        problems = tuple(_problem(cause, failing, known) for cause in causes)
        not_checked = {kind.word: reason for kind, reason in reasons.items()}
        return CheckResult(
            address, len(pages), problems, list(rows_of(causes, pages)), not_checked, ignored.count
        )


def _settings(settings: dict[str, Any], external: bool) -> dict[str, Any]:
    given = {name: value for name, value in settings.items() if value is not None}
    for name in given:
        if name not in CHECK_OPTIONS:
            raise UsageError(f"check() has no option {name!r}: see `pagekin check --help`.")
    asked = given.get("check", (ASSETS, FRAGMENTS))
    return given | {"check": (*([asked] if isinstance(asked, str) else asked), *[EXTERNAL] * external)}


def _address_of(site: StrPath, base_url: str | None) -> str:
    if os.path.lexists(site) or not _LOOKS_LIKE_A_SITE.match(str(site)):
        raise UsageError(f"{site} is no folder: name the site's build folder, or its address with https://.")
    if base_url:
        raise UsageError("--base-url is for a folder: a live site has its own address.")
    return parse_seed(str(site))[0]


def _crawl(
    url: str,
    folder: Path,
    given: dict[str, Any],
    watch: Callable[[CrawlProgress], None] | None,
    progress: Progress,
) -> Path:
    """A workspace that is named again is refreshed, since findings must be of the site as it is now."""
    if _THIS_MACHINE.fullmatch(name_of(host_of(parse_seed(url)[0]))):
        given.setdefault("delay", 0)
    given["refresh"] = bool(load_options(Folder(folder)).seeds)
    result = pagekin.crawl(url, workspace=folder, analysis=False, watch=watch, progress=progress, **given)
    for outage in result.run.outages if result.run else ():
        raise PagekinError(f"{outage.host} could not be read ({outage.cause}): check again when it is back.")
    return result.status.workspace


def _read_folder(
    root: Path, folder: Path, base_url: str | None, given: dict[str, Any], progress: Progress
) -> str:
    from pagekin._crawling.settings import read_settings

    base = parse_seed(base_url)[0].partition("?")[0].rstrip("/") + "/" if base_url else MADE_UP_BASE
    remembered, run = read_settings(given)
    options = CrawlOptions(**remembered)
    if Folder(root).marker.exists():
        raise UsageError(f"{root} is a workspace: its findings are in `pagekin export findings -w {root}`.")
    site = BuildFolder(root, base, options, progress)
    _refuse_other_pages(Folder(folder))

    def keep_marks(pages: Iterable[tuple[Page, int]]) -> None:
        save_marks(Folder(folder).derived, [marks_record(page, digest) for page, digest in pages])

    mirror(folder, site, options, keep_marks)
    if EXTERNAL in options.check:
        from crawler.engine import event_loop
        from crawler.fetch.credentials import Credentials
        from crawler.run import Plan
        from pagekin._crawling.checking import run_checks

        event_loop.run(run_checks(folder, Plan(options, Credentials(run.proxy)), progress))
    return base


def _refuse_other_pages(folder: Folder) -> None:
    """They would be retired, as files that have vanished."""
    if folder.is_vacant():
        return
    options = load_options(folder)
    with Workspace.open(folder.path) as workspace:
        if options.seeds or (workspace.row_count and not folder.options.exists()):
            raise UsageError(
                f"{folder} holds a crawl or an import: name a new workspace for a folder's check."
            )


def _problem(cause: Cause, failing: set[Kind], known: Baseline) -> Problem:
    kind, findings = cause.kind, list(cause)
    urls = tuple(dict.fromkeys(finding.url for finding in findings))
    new = tuple(dict.fromkeys(it.url for it in findings if not known.holds(it, in_frame=cause.in_frame)))
    return Problem(
        kind.word, kind.severity, cause.sentence, kind.remedy, urls, new, bool(new) and kind in failing
    )
