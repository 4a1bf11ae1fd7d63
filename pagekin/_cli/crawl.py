"""`pagekin crawl`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import pagekin
from analysis.errors import UsageError
from pagekin._cli.crawl_options import with_crawl_options
from pagekin._cli.steered import print_focus, print_sample, tell_of_the_rest
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, counted, progress_bar, suggest, tell
from pagekin._cli.workers import suggest_merging

if TYPE_CHECKING:
    from pagekin import CrawlResult


@with_crawl_options
def crawl(
    urls: Annotated[
        list[str] | None, typer.Argument(metavar="URL", help="Where to start.", show_default=False)
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    analysis: Annotated[
        bool, typer.Option(help="End by clustering, indexing and reporting (yes).", show_default=False)
    ] = True,
    **settings: Any,
) -> None:
    """Crawl a site, or resume a crawl. The workspace remembers the options, but never the secrets."""
    headers, cookies = settings["headers"] or [], ";".join(settings["cookies"] or []).split(";")
    settings["headers"] = _pairs(headers, ":", "--header takes 'Name: value', in quotes.")
    settings["cookies"] = _pairs(cookies, "=", "--cookie takes name=value.")
    result = _run({"urls": urls or (), "workspace": workspace, "analysis": analysis, **settings})
    _print_summary(result, refreshed=bool(settings["refresh"]))


def _pairs(texts: list[str], mark: str, complaint: str) -> dict[str, str]:
    parts = [text.partition(mark) for text in texts if text.strip()]
    # An unquoted `--header Name: token` has no value here, and would have its token taken for a URL.
    if not all(name.strip() and found and (value.strip() or mark == "=") for name, found, value in parts):
        raise UsageError(complaint)  # without the text, which may be a secret
    return {name.strip(): value.strip() for name, _, value in parts}


def _run(arguments: dict[str, Any]) -> "CrawlResult":
    from pagekin._cli.crawl_display import CrawlDisplay

    try:
        with progress_bar() as bar, CrawlDisplay(bar) as display:
            return pagekin.crawl(**arguments, watch=display.watch, progress=display.progress)
    except KeyboardInterrupt:
        tell("Stopped; all that arrived is stored, and the same command resumes.")
        raise


def _print_summary(result: "CrawlResult", *, refreshed: bool) -> None:
    from pagekin._cli.status import print_leftovers

    status = result.status
    speed = f"in {result.seconds:.1f} s ({result.new_pages / result.seconds:,.1f} pages/s)"
    earlier = f"; the workspace holds {status.stored:,}" if status.stored != result.new_pages else ""
    if refreshed:
        changes = (f"{status.changes.get(c, 0):,} {c}" for c in ("new", "changed", "gone", "unchanged"))
        print(f"Refreshed in {result.seconds:.1f} s: {', '.join(changes)}.")
    else:
        print(f"Stored {counted(result.new_pages, 'page')} {speed}{earlier}.")
    print_leftovers(status)
    if result.sample:
        print_sample(result.sample, result.clustering)
    elif result.focus:
        print_focus(result.focus)
    elif result.clustering:
        from pagekin._cli.cluster import print_templates

        print()
        print_templates(result.clustering)
    if result.report:
        tell(f"The report is in {result.report}.")
    if status.queued and (result.sample or result.focus):
        tell_of_the_rest(result)
    elif status.queued:
        tell(
            f"{counted(status.queued, 'URL')} still queued: to go on, raise --max-pages or add --forget max-pages."
        )
    elif status.stored == 1 and "elsewhere" not in status.outcomes:
        tell(
            "Only one page was found: if there are more, they lie outside --scope or are linked only by JavaScript."
        )
    if "elsewhere" in status.outcomes:
        suggest_merging()
    else:
        suggest('search "some words"' if result.clustering else "cluster", status.workspace)
