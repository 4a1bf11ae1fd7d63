"""`pagekin crawl`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import pagekin
from analysis.errors import UsageError
from pagekin._cli.steered import print_focus, print_sample, tell_of_the_rest
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, counted, progress_bar, suggest, tell
from pagekin._cli.workers import CrawlNameOption, FrontierOption, suggest_merging

if TYPE_CHECKING:
    from pagekin import CrawlResult


def _option(value: str, text: str, *names: str, **details: Any) -> Any:
    return typer.Option(*names, metavar=value, help=text, show_default=False, **details)


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text, show_default=False)


# None means "as the workspace remembers it", so the defaults stand in the help texts.
def crawl(
    urls: Annotated[
        list[str] | None, typer.Argument(metavar="URL", help="Where to start.", show_default=False)
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    seeds: Annotated[Path | None, _option("FILE", "More URLs: one a line, or a CSV column.")] = None,
    jobs: Annotated[int | None, _option("M", "Requests at a time, over all hosts (64).")] = None,
    delay: Annotated[
        float | None, _option("S", "Seconds between a host's answer and its next request (1).")
    ] = None,
    per_host: Annotated[int | None, _option("N", "Requests at a time to one host (1).")] = None,
    max_pages: Annotated[int | None, _option("N", "Stop once the workspace holds this many pages.")] = None,
    max_depth: Annotated[int | None, _option("N", "Follow at most this many links from a seed.")] = None,
    scope: Annotated[
        str | None, _option("host|path|domain|any", "How far from the seeds to go (host).")
    ] = None,
    include: Annotated[list[str] | None, _option("REGEX", "Fetch only URLs that match; repeatable.")] = None,
    exclude: Annotated[list[str] | None, _option("REGEX", "Leave out URLs that match; repeatable.")] = None,
    sitemaps: Annotated[
        bool | None, _flag("--sitemaps/--no-sitemaps", "Read sitemaps and feeds (yes).")
    ] = None,
    sample: Annotated[bool, _flag("--sample", "Find the templates with few requests, and stop.")] = False,
    like: Annotated[
        list[str] | None, _option("URL", "Collect the pages with this page's template; repeatable.")
    ] = None,
    refresh: Annotated[bool, _flag("--refresh", "Visit every URL again, and report what changed.")] = False,
    retry_failed: Annotated[bool, _flag("--retry-failed", "Try the URLs that failed again.")] = False,
    analysis: Annotated[
        bool, _flag("--analysis/--no-analysis", "End by clustering, indexing and reporting (yes).")
    ] = True,
    shadows: Annotated[
        list[Path] | None, _option("DIR", "Keep a whole copy here; repeatable.", "--shadow")
    ] = None,
    shadow_every: Annotated[float | None, _option("S", "Seconds between syncs of the shadows (30).")] = None,
    user_agent: Annotated[str | None, _option("TEXT", "How to introduce the crawler.")] = None,
    headers: Annotated[
        list[str] | None, _option("'NAME: VALUE'", "Send to the seeds' hosts; repeatable.", "--header")
    ] = None,
    cookies: Annotated[
        list[str] | None, _option("NAME=VALUE", "Send to the seeds' hosts; repeatable.", "--cookie")
    ] = None,
    auth: Annotated[
        str | None, _option("USER:PASSWORD", "Basic login for the seeds' hosts.", envvar="PAGEKIN_AUTH")
    ] = None,
    proxy: Annotated[str | None, _option("URL", "An HTTP proxy (http_proxy and https_proxy).")] = None,
    ca_bundle: Annotated[Path | None, _option("FILE", "Also trust these PEM certificates.")] = None,
    insecure: Annotated[bool | None, _flag("--insecure", "Accept any certificate.")] = None,
    allow_private: Annotated[
        bool | None, _flag("--allow-private", "Let public sites lead to private addresses.")
    ] = None,
    ignore_robots: Annotated[
        bool | None, _flag("--ignore-robots", "For your own site: ignore robots.txt and nofollow.")
    ] = None,
    follow_traps: Annotated[bool | None, _flag("--follow-traps", "Do not cut endless runs of URLs.")] = None,
    retries: Annotated[int | None, _option("N", "Further tries after a passing failure (2).")] = None,
    timeout: Annotated[float | None, _option("S", "Seconds for a whole request (30).")] = None,
    max_wait: Annotated[
        float | None, _option("S", "The longest Retry-After or Crawl-delay to sit out (300).")
    ] = None,
    max_redirects: Annotated[int | None, _option("N", "Hops in a row (20).")] = None,
    max_body_bytes: Annotated[
        int | None, _option("N", "A page's size after decompression (16777216).")
    ] = None,
    max_nesting: Annotated[int | None, _option("N", "The depth of a page's tree (4096).")] = None,
    max_elements: Annotated[int | None, _option("N", "Elements in a page (500000).")] = None,
    max_links: Annotated[int | None, _option("N", "Distinct links in a page (50000).")] = None,
    max_url_length: Annotated[int | None, _option("N", "Characters in a URL (2048).")] = None,
    frontier: FrontierOption = None,
    crawl_name: CrawlNameOption = None,
    lease: Annotated[
        float | None, _option("S", "Seconds until a silent worker loses its hosts (30).")
    ] = None,
    alone: Annotated[bool, _flag("--alone", "Finish a shared crawl here, without PostgreSQL.")] = False,
    forget: Annotated[
        list[str] | None, _option("OPTION", "Put a remembered option back to its default; repeatable.")
    ] = None,
) -> None:
    """Crawl a site, or resume a crawl. The workspace remembers the options, but never the secrets."""
    arguments: dict[str, Any] = dict(locals())
    arguments["urls"], arguments["like"] = urls or (), like or None
    arguments["headers"] = _pairs(headers or [], ":", "--header takes 'Name: value', in quotes.")
    arguments["cookies"] = _pairs(";".join(cookies or []).split(";"), "=", "--cookie takes name=value.")
    result = _run(arguments)
    _print_summary(result, refreshed=refresh)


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
