"""From the arguments of `crawl`, and what the workspace remembers, to a plan."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from logging import getLogger
from pathlib import Path
from typing import Any, TypedDict

from analysis.errors import PagekinError, UsageError
from analysis.page.urls import host_of, parse_seed
from crawler.fetch.credentials import Credentials, login_header, secret_headers
from crawler.fetch.http_client import tls_context
from crawler.frontier.resuming import Revisits
from crawler.frontier.steered.opening import Steering
from crawler.run import Plan
from crawler.storage.folder import Folder, read_json
from crawler.storage.saved_options import load_options
from pagekin._crawling.seed_files import read_seeds
from pagekin._defaults import StrPath

log = getLogger("pagekin")


class CrawlSettings(TypedDict, total=False):
    """The options of `pagekin crawl`. One that is absent or None is as the workspace remembers it."""

    seeds: StrPath | None
    jobs: int | None
    delay: float | None
    per_host: int | None
    max_pages: int | None
    max_depth: int | None
    scope: str | None
    include: str | Iterable[str] | None
    exclude: str | Iterable[str] | None
    sitemaps: bool | None
    follow_traps: bool | None
    ignore_robots: bool | None
    allow_private: bool | None
    user_agent: str | None
    retries: int | None
    max_wait: float | None
    insecure: bool | None
    ca_bundle: StrPath | None
    shadows: StrPath | Iterable[StrPath] | None
    shadow_every: float | None
    timeout: float | None
    max_body_bytes: int | None
    max_nesting: int | None
    max_elements: int | None
    max_links: int | None
    max_url_length: int | None
    max_redirects: int | None
    # These are for one run only.
    sample: bool | None
    like: str | Iterable[str] | None
    refresh: bool | None
    retry_failed: bool | None
    forget: str | Iterable[str] | None
    headers: Mapping[str, str] | None
    cookies: Mapping[str, str] | None
    auth: str | None
    proxy: str | None
    # These are for a crawl that many machines share.
    frontier: str | None
    crawl_name: str | None
    lease: float | None
    alone: bool | None


def make_plan(
    urls: str | Iterable[str], workspace: Path, settings: CrawlSettings, shared_seeds: tuple[str, ...] = ()
) -> Plan:
    """Checks all that can be checked before anything is written.

    Secrets are for the URLs given. A worker that gives none means the seeds of its shared crawl.
    """
    given = _given(settings)
    typed = [parse_seed(url) for url in several(urls)]
    examples = _examples(given)
    if "seeds" in given:
        typed += read_seeds(given.pop("seeds"))
    folder = Folder(workspace)
    if not folder.is_vacant():
        folder.identity()
    earlier = load_options(folder)
    seeds = [url for url, _ in typed] or list(shared_seeds or earlier.seeds)
    if examples and not typed and not _has_pages(folder):
        seeds = [url for url, _ in examples]
    if not seeds:
        raise UsageError(f"{folder} holds no crawl to resume: give a URL, as in `pagekin crawl example.org`.")
    revisits = Revisits(bool(given.pop("refresh", False)), bool(given.pop("retry_failed", False)))
    forget = several(given.pop("forget", ()))
    sample = given.pop("sample", False)
    credentials = _credentials(given, seeds, typed + examples)
    if credentials:
        if not (typed or shared_seeds) and len(set(map(host_of, seeds))) > 1:
            raise UsageError(
                "This workspace has seeds on several hosts: give the URLs that the secrets are for."
            )
        given["had_credentials"] = True
    elif earlier.had_credentials and "credentials" not in forget:
        log.warning(
            "This crawl began with credentials, which are never stored: give them again if the site needs them."
        )
    # Seeds that never gave a page were mistyped, most likely, and the new ones are the correction.
    remembered = earlier.seeds if _has_pages(folder) else ()
    given["seeds"] = tuple(dict.fromkeys([*remembered, *shared_seeds, *seeds]))
    options = earlier.updated(given, forget)
    tls_context(options)
    for shadow in set(options.shadows) - set(earlier.shadows):
        _check_shadow(Folder(Path(shadow)), folder)
    if sample or examples:
        return Plan(options, credentials, revisits, Steering([url for url, _ in examples]))
    return Plan(options, credentials, revisits)


def _has_pages(folder: Folder) -> bool:
    return folder.tag_counts.exists() and folder.tag_counts.stat().st_size > 0


def _examples(given: dict[str, Any]) -> list[tuple[str, str | None]]:
    """Those of --like, which it takes out of `given`."""
    modes = [f"--{name}" for name in ("sample", "like", "refresh") if given.get(name)]
    if len(modes) > 1:
        raise UsageError(
            f"{modes[0]} and {modes[1]} each choose what to fetch: run them one after the other."
        )
    if "like" not in given:
        return []
    if not (examples := several(given.pop("like"))) or not all(isinstance(url, str) for url in examples):
        raise UsageError("--like takes the address of an example page, such as https://example.org/item/1.")
    return list(dict.fromkeys(map(parse_seed, examples)))


def several(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _given(settings: CrawlSettings) -> dict[str, Any]:
    for name in settings.keys() - CrawlSettings.__annotations__.keys():
        close = get_close_matches(name, CrawlSettings.__annotations__, 1)
        raise UsageError(
            f"crawl() has no option {name!r}" + (f": did you mean {close[0]!r}?" if close else ".")
        )
    given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    for name in given.keys() & {"include", "exclude"}:
        given[name] = several(given[name])
    if "shadows" in given:
        given["shadows"] = tuple(dict.fromkeys(map(_absolute, several(given["shadows"]))))
    if "ca_bundle" in given:
        given["ca_bundle"] = _absolute(given["ca_bundle"])
    return given


def _absolute(path: StrPath) -> str:
    return str(Path(path).expanduser().resolve())


def _credentials(given: dict[str, Any], seeds: list[str], typed: list[tuple[str, str | None]]) -> Credentials:
    credentials = Credentials(given.pop("proxy", None))
    credentials.grant(
        seeds, secret_headers(given.pop("headers", {}), given.pop("cookies", {}), given.pop("auth", None))
    )
    for url, login in typed:
        if login:
            credentials.grant([url], login_header(login))
    return credentials


def _check_shadow(shadow: Folder, folder: Folder) -> None:
    home = folder.path.resolve()
    if shadow.path == home and not folder.is_vacant():  # the same command, run again on the shadow itself
        return
    if shadow.path.is_relative_to(home) or home.is_relative_to(shadow.path):
        raise UsageError(f"--shadow {shadow} overlaps the workspace: name a folder on another disk or share.")
    try:
        if shadow.is_vacant():
            return
        theirs = read_json(shadow.marker).get("id")
    except OSError:  # a share that is away just now only warns
        return
    if theirs is None:
        raise PagekinError(f"--shadow {shadow} holds something else: name a new or empty folder.")
    if theirs != read_json(folder.marker).get("id"):
        raise PagekinError(
            f"--shadow {shadow} holds another crawl: go on with that one with `pagekin crawl -w {shadow}`, "
            "or name a new folder."
        )
