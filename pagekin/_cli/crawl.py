"""`pagekin crawl`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import pagekin
from analysis.errors import PagekinError, UsageError
from analysis.phrases import counted
from crawler.model.options import OPTIONS
from pagekin._cli.crawl_options import with_options
from pagekin._cli.history import print_causes, totals
from pagekin._cli.steered import print_focus, print_sample, tell_of_the_rest
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, progress_bar, suggest, tell
from pagekin._cli.workers import suggest_merging

if TYPE_CHECKING:
    from pagekin import CrawlResult, Outage

_CAUSES_SHOWN = 15
_OUTAGES_NAMED = 3


@with_options(OPTIONS)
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
    result = _run(
        {"urls": urls or (), "workspace": workspace, "analysis": analysis, **with_secrets_read(settings)}
    )
    _print_summary(result)
    if result.run and result.run.outages:
        raise PagekinError(_of_outages(result.run.outages))


def with_secrets_read(settings: dict[str, Any]) -> dict[str, Any]:
    """Typed as lists, they are mappings in Python."""
    headers, cookies = settings["headers"] or [], ";".join(settings["cookies"] or []).split(";")
    settings["headers"] = _pairs(headers, ":", "--header takes 'Name: value', in quotes.")
    settings["cookies"] = _pairs(cookies, "=", "--cookie takes name=value, and --cookies a file.")
    settings["login_fields"] = _pairs(settings["login_fields"] or [], "=", "--login-field takes name=value.")
    return settings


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


def _print_summary(result: "CrawlResult") -> None:
    from pagekin._cli.status import print_leftovers

    status = result.status
    speed = f"in {result.seconds:.1f} s ({result.new_pages / result.seconds:,.1f} pages/s)"
    earlier = f"; the workspace holds {status.stored:,}" if status.stored != result.new_pages else ""
    if result.changes and result.run:
        unchanged = f", {status.changes.get('unchanged', 0):,} unchanged"
        print(
            f"Refreshed in {result.seconds:.1f} s, as run {result.run.run}: {totals(result.changes)}{unchanged}."
        )
    else:
        print(f"Stored {counted(result.new_pages, 'page')} {speed}{earlier}.")
    print_leftovers(status)
    if result.checked is not None:
        print(
            f"Asked about {counted(result.checked, 'more URL')}; `pagekin export findings` lists what is broken."
        )
    if result.sample:
        print_sample(result.sample, result.clustering)
    elif result.focus:
        print_focus(result.focus)
    elif result.changes:
        print_causes(result.changes, _CAUSES_SHOWN)
    elif result.clustering:
        from pagekin._cli.cluster_tables import print_templates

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
    elif status.stored == 1 and not (
        status.failing or "elsewhere" in status.outcomes or "nofollow" in status.flags
    ):
        tell(
            "Only one page was found: if there are more, they lie outside --scope, behind nofollow or JavaScript."
        )
    if "elsewhere" in status.outcomes:
        suggest_merging()
    elif result.run is None and not (status.queued or result.sample or result.focus or result.checked):
        tell("This crawl was already finished. To see what has changed on the site since, visit it again.")
        suggest("crawl --refresh", status.workspace)
    elif result.changes:
        if result.changes.causes and not (result.run and result.run.outages):
            suggest("diff --format csv", status.workspace)
    else:
        suggest('search "some words"' if result.clustering else "cluster", status.workspace)


def _of_outages(outages: "tuple[Outage, ...]") -> str:
    named = [f"{o.host} ({o.cause}, on {counted(o.pages, 'page')})" for o in outages[:_OUTAGES_NAMED]]
    more = f" and {counted(len(outages) - len(named), 'more host')}" if len(outages) > len(named) else ""
    return (
        f"{', '.join(named)}{more} could not be read. That looks like an outage, so the earlier copies stay: "
        "run `pagekin crawl --refresh` again when it is over."
    )
