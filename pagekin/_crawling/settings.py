"""From the arguments of `crawl`, and what the workspace remembers, to a plan."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from logging import getLogger
from pathlib import Path
from typing import Any

from analysis.errors import PagekinError, UsageError
from analysis.page.parsing import is_selector
from analysis.page.pdf import require_pdfium
from analysis.page.urls import host_of, parse_seed
from crawler.fetch.browser.finding import find_browser
from crawler.fetch.tls import tls_context
from crawler.frontier.resuming import Revisits
from crawler.frontier.steered.opening import Steering
from crawler.model.declaration import Option
from crawler.model.options import OPTIONS, REMEMBERED, CrawlOptions, RunOptions
from crawler.run import Plan
from crawler.storage.folder import Folder, read_json
from crawler.storage.saved_options import load_options
from crawler.storage.shadows import ask
from pagekin._crawling.secrets import credentials_for
from pagekin._crawling.seed_files import read_seeds
from pagekin._defaults import StrPath
from pagekin._demo.marker import holds_only_the_demo
from pagekin._input_limits import MOST_JOBS

log = getLogger("pagekin")


def read_settings(settings: Mapping[str, Any]) -> tuple[dict[str, Any], RunOptions]:
    """The remembered options that were given, and those for this run."""
    given: dict[str, Any] = {}
    for name, value in settings.items():
        if name not in OPTIONS:
            close = get_close_matches(name, OPTIONS, 1)
            raise UsageError(
                f"crawl() has no option {name!r}" + (f": did you mean {close[0]!r}?" if close else ".")
            )
        if value is not None:
            given[name] = _as_held(OPTIONS[name], value)
    if given.get("jobs", 0) > MOST_JOBS:
        raise UsageError(f"--jobs {given['jobs']} cannot work: give at most {MOST_JOBS:,}.")
    remembered = {name: given.pop(name) for name in REMEMBERED if name in given}
    return remembered, RunOptions(**given)


def _as_held(option: Option, value: Any) -> Any:
    if option.kind is tuple:
        return tuple(dict.fromkeys(map(_absolute, several(value)))) if option.is_path else several(value)
    return _absolute(value) if option.is_path and option.name in REMEMBERED else value


def make_plan(
    urls: str | Iterable[str],
    workspace: Path,
    given: Mapping[str, Any],
    run: RunOptions,
    shared_seeds: tuple[str, ...] = (),
) -> Plan:
    """Checks all that can be checked before anything is written.

    Secrets are for the URLs given. A worker that gives none means the seeds of its shared crawl.
    """
    given = dict(given)
    folder = Folder(workspace)
    if not folder.is_vacant():
        folder.identity()
    is_demo = holds_only_the_demo(folder)  # it will make way, and leaves nothing to inherit
    earlier = CrawlOptions() if is_demo else load_options(folder)
    routes = earlier.updated(given, run.forget).follows_routes
    typed = [parse_seed(url, with_route=routes) for url in several(urls)]
    examples = _examples(run, with_routes=routes)
    if run.seeds is not None:
        typed += read_seeds(run.seeds, with_routes=routes)
    seeds = [url for url, _ in typed] or list(shared_seeds or earlier.seeds)
    if examples and not typed and (is_demo or not _has_pages(folder)):
        seeds = [url for url, _ in examples]
    if not seeds:
        raise UsageError(f"{folder} holds no crawl to resume: give a URL, as in `pagekin crawl example.org`.")
    revisits = Revisits(run.refresh, run.retry_failed)
    credentials = credentials_for(run, seeds, typed + examples)
    if credentials:
        if not (typed or shared_seeds) and len(set(map(host_of, seeds))) > 1:
            raise UsageError(
                "This workspace has seeds on several hosts: give the URLs that the secrets are for."
            )
        given["had_credentials"] = True
    elif earlier.had_credentials and "credentials" not in run.forget:
        log.warning(
            "This crawl began with credentials, which are never stored: give them again if the site needs them."
        )
    # Seeds that never gave a page were mistyped, most likely, and the new ones are the correction.
    remembered = earlier.seeds if _has_pages(folder) else ()
    given["seeds"] = tuple(dict.fromkeys([*remembered, *shared_seeds, *seeds]))
    options = earlier.updated(given, run.forget)
    if options.documents:
        require_pdfium()
    _check_rendering(options, given, run)
    if options.ca_bundle:
        tls_context(options)
    for shadow in set(options.shadows) - set(earlier.shadows):
        _check_shadow(Folder(Path(shadow)), folder)
    if run.sample or examples:
        return Plan(
            options, credentials, revisits, Steering([url for url, _ in examples]), browser=run.browser
        )
    return Plan(options, credentials, revisits, browser=run.browser)


def _check_rendering(options: CrawlOptions, given: Mapping[str, Any], run: RunOptions) -> None:
    if options.render != "off":
        find_browser(run.browser)
    elif name := next((name for name in ("wait_for", "scroll") if given.get(name)), None):
        raise UsageError(f"{OPTIONS[name].flag} needs a browser: add --render auto or --render always.")
    if options.wait_for is not None and not is_selector(options.wait_for):
        raise UsageError(f"--wait-for {options.wait_for!r} is not a CSS selector: write, say, '.price'.")


def _has_pages(folder: Folder) -> bool:
    return folder.tag_counts.exists() and folder.tag_counts.stat().st_size > 0


def _examples(run: RunOptions, *, with_routes: bool) -> list[tuple[str, str | None]]:
    modes = [f"--{name}" for name in ("sample", "like", "refresh") if getattr(run, name)]
    if len(modes) > 1:
        raise UsageError(
            f"{modes[0]} and {modes[1]} each choose what to fetch: run them one after the other."
        )
    if run.like is None:
        return []
    if not run.like:
        raise UsageError("--like takes the address of an example page, such as https://example.org/item/1.")
    return list(dict.fromkeys(parse_seed(url, with_route=with_routes) for url in run.like))


def several(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _absolute(path: StrPath) -> str:
    """Following links takes the disk, which may be a share that hangs."""
    given = Folder(Path(path).expanduser().absolute())
    return str(next((path for _, path in ask([given], lambda shadow: shadow.path.resolve())), given))


def _check_shadow(shadow: Folder, folder: Folder) -> None:
    home = folder.path.resolve()
    if shadow.path == home and not folder.is_vacant():  # the same command, run again on the shadow itself
        return
    if shadow.path.is_relative_to(home) or home.is_relative_to(shadow.path):
        raise UsageError(f"--shadow {shadow} overlaps the workspace: name a folder on another disk or share.")
    markers = [marker for _, marker in ask([shadow], lambda it: it.is_vacant() or read_json(it.marker))]
    if not markers or isinstance(markers[0], bool):  # a share that is away just now only warns
        return
    theirs = markers[0].get("id")
    if theirs is None:
        raise PagekinError(f"--shadow {shadow} holds something else: name a new or empty folder.")
    if theirs != read_json(folder.marker).get("id"):
        raise PagekinError(
            f"--shadow {shadow} holds another crawl: go on with that one with `pagekin crawl -w {shadow}`, "
            "or name a new folder."
        )
