"""Pairing the URLs of two workspaces: staging with live, or a site before and after it moved."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from analysis.errors import UsageError
from analysis.page.urls import host_of, key_of, origin_of, parse_seed
from crawler.model.outcomes import PASSED_OVER, Outcome
from crawler.storage.history import Move, Standing
from crawler.storage.workspace import Workspace
from pagekin._history.changes import Comparison, Side

log = logging.getLogger("pagekin")

_UNASKED = PASSED_OVER | {Outcome.QUEUED, Outcome.ELSEWHERE}


def compare_sites(old: Workspace, new: Workspace, prefixes: Mapping[str, str] | None) -> Comparison:
    """`prefixes` says what the old site's URLs begin with here. By default the main hosts are taken for one."""
    renaming = _Renaming(_typed(prefixes) if prefixes else _main_origins(old, new))
    before, after = _Site(old, renaming), _Site(new, renaming)
    if unasked := len(before.unasked & after.standings.keys()) + len(after.unasked & before.standings.keys()):
        log.warning(f"{unasked:,} URLs are left out, since only one of the two crawls asked for them.")

    def comparable_url(url: str) -> str:
        url = renaming.url(url)
        return key_of(after.landings.get(url := before.landings.get(url, url), url))

    sides = [Side(workspace, comparable_url, renaming.text) for workspace in (old, new)]
    return Comparison(sides[0], sides[1], lambda: _moves(before, after))


class _Renaming:
    """Applied to both sites, since staging often links to live, or names it as canonical."""

    def __init__(self, prefixes: Mapping[str, str]) -> None:
        # A new prefix that lies inside an old one must stay as it is.
        self._prefixes = {new: new for new in prefixes.values()} | dict(prefixes)
        longest_first = sorted(self._prefixes, key=len, reverse=True)
        self._pattern = re.compile(
            f"(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})(?![\\w:-]|\\.\\w)"
        )

    def url(self, url: str) -> str:
        found = self._pattern.match(url)
        return self._prefixes[found[0]] + url[found.end() :] if found else url

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._prefixes[found[0]], text) if "://" in text else text


class _Site:
    """By renamed URL. One that redirects stands as the page where it lands."""

    def __init__(self, workspace: Workspace, renaming: _Renaming) -> None:
        known = {entry.url: entry for entry in workspace.urls}
        redirects = workspace.urls.redirects()
        self.standings: dict[str, Standing] = {}
        self.landings: dict[str, str] = {}
        self.unasked = {renaming.url(url) for url, entry in known.items() if entry.outcome in _UNASKED}
        for url, entry in known.items():
            name, landing = renaming.url(url), redirects.end(url)
            # The old host may itself be crawled, and redirect to the new one.
            if entry.outcome in _UNASKED or (name != url and name in known):
                continue
            end = known[landing] if landing in known and known[landing].outcome not in _UNASKED else entry
            has_moved = renaming.url(landing) != name
            self.standings[name] = Standing(
                end.outcome, end.status, end.detail, landing if has_moved else None, end.row
            )
            if has_moved:
                self.landings[name] = renaming.url(landing)


def _moves(old: _Site, new: _Site) -> Iterator[Move]:
    shared = old.standings.keys() & new.standings.keys()
    compared_elsewhere = {site.landings[url] for site in (old, new) for url in shared & site.landings.keys()}
    for url in {**old.standings, **new.standings}:
        before, after = old.standings.get(url, Standing()), new.standings.get(url, Standing())
        if url not in shared and (url in compared_elsewhere or url in old.unasked or url in new.unasked):
            continue
        if (before.redirect and after.redirect) or (
            url not in shared and (before.redirect or after.redirect)
        ):
            # The page has an entry of its own.
            before, after = (before._replace(row=None), after._replace(row=None))
        yield Move(url, before, after)


def _typed(prefixes: Mapping[str, str]) -> dict[str, str]:
    if not all(prefix.strip() for pair in prefixes.items() for prefix in pair):
        raise UsageError("--map takes OLD=NEW, such as https://staging.example.org=https://example.org.")
    return {parse_seed(old)[0].rstrip("/"): parse_seed(new)[0].rstrip("/") for old, new in prefixes.items()}


def _main_origins(old: Workspace, new: Workspace) -> dict[str, str]:
    before, after = (Counter(origin_of(p.url) for p in site.pages() if host_of(p.url)) for site in (old, new))
    if not before or not after:
        return {}
    [(old_origin, _)], [(new_origin, _)] = before.most_common(1), after.most_common(1)
    return {} if old_origin in after and new_origin in before else {old_origin: new_origin}
