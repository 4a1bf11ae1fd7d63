"""Which links enter the frontier, and which of its URLs may be requested."""

import logging
from collections.abc import Callable, Iterable, Iterator

from analysis.page.urls import host_of
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome, Refusal
from crawler.model.targets import Discovery, Kind, Target
from crawler.model.visits import Visit
from crawler.policy.robots import Robots
from crawler.policy.scope import Scope, domain_of
from crawler.policy.traps import Traps

log = logging.getLogger("pagekin")

# Most links are to pages linked a moment ago. Remembering those spares the frontier, which has the last word.
_RECENT_URLS = 100_000


class Admission:
    def __init__(
        self, options: CrawlOptions, scope: Scope, keep: Callable[[str], bool] | None = None
    ) -> None:
        self._keep = keep
        self._options = options
        self._scope = scope
        self._traps = None if options.follow_traps else Traps()
        self._recent: dict[str, int] = {}  # the least depth at which each was found
        # A sitemap reaches every page in one step, which is not what a limit on depth means.
        self._finds_sitemaps = options.sitemaps and options.max_depth is None

    def refusal(self, target: Target) -> Refusal | None:
        """Asked just before each request, so that URLs queued under other options meet today's."""
        options, url = self._options, target.url
        if target.is_spare:
            return Refusal(Outcome.RESPELLED)
        if len(url) > options.max_url_length:
            return Refusal(Outcome.URL_TOO_LONG)
        if target.hops > options.max_redirects:
            return Refusal(Outcome.TOO_MANY_REDIRECTS)
        if target.depth == 0:
            return None
        if options.max_depth is not None and target.depth > options.max_depth:
            return Refusal(Outcome.BEYOND_MAX_DEPTH)
        if target.kind == Kind.PAGE and not (self._scope.contains(url) and self._scope.passes_filters(url)):
            return Refusal(Outcome.EXCLUDED)
        if self._keep and target.kind == Kind.PAGE and not self._keep(url):
            return Refusal(Outcome.EXCLUDED, "left out by the function given as keep")
        if target.kind != Kind.PAGE and self._scope.excludes(url):
            return Refusal(Outcome.EXCLUDED)
        reason = self._traps.reason_to_cut(target) if self._traps else None
        return Refusal(Outcome.TRAP, reason) if reason else None

    def sitemaps_of(self, robots: Robots) -> list[Discovery]:
        """Those that robots.txt names, or on a seed's host the usual one."""
        host = host_of(robots.origin)
        if not self._finds_sitemaps or robots.rules is None:
            return []
        if not robots.rules.sitemaps and self._scope.has_seed_on(host):
            return [Discovery(f"{robots.origin}/sitemap.xml", 1, Kind.GUESSED_SITEMAP)]
        # A site may keep its sitemaps on another host, whose own robots.txt then leads no further.
        is_ours = self._is_on_site(f"{robots.origin}/")
        return [Discovery(url, 1, Kind.SITEMAP) for url in robots.rules.sitemaps if is_ours]

    def holds(self, target: Target) -> bool:
        """Whether a page that turns up in a sitemap's place may be stored."""
        return self._is_on_site(target.url)

    def discoveries(self, visit: Visit) -> list[Discovery]:
        if len(self._recent) > _RECENT_URLS:
            self._recent.clear()
        return list(self._found_by(visit))

    def unseen(self, links: Iterable[str], depth: int) -> list[str]:
        """Those of `links` that are in scope and were not just found as near to a seed."""
        recent = self._recent
        new = [link for link in links if recent.get(link, depth + 1) > depth]
        recent.update(dict.fromkeys(new, depth))
        return list(filter(self._scope.contains, new))

    def _found_by(self, visit: Visit) -> Iterator[Discovery]:
        target, reading = visit.target, visit.copy and visit.copy.reading
        if visit.response.redirect:
            yield from self._redirect_target(target, visit.response.redirect)
        elif reading and not (reading.nofollow and not self._options.ignore_robots):
            if target.depth == 0 and reading.forwards_to and not self._scope.contains(reading.forwards_to):
                yield from self._redirect_target(target, reading.forwards_to)
            links = self.unseen(reading.links, target.depth + 1)
            suspects = self._traps.suspects(visit, links) if self._traps else [False] * len(links)
            for link, suspect in zip(links, suspects, strict=True):
                yield Discovery(link, target.depth + 1, suspect=suspect)
            if reading.feeds and self._finds_sitemaps:
                feeds = self.unseen(reading.feeds, target.depth + 1)
                yield from (
                    Discovery(feed, target.depth + 1, Kind.SITEMAP, suspect=target.suspect) for feed in feeds
                )
        for listed in visit.listed:
            if (
                self._scope.contains(listed.url)
                if listed.kind == Kind.PAGE
                else self._leads_on(target, listed.url)
            ):
                yield listed

    def follow_seed(self, source: str, url: str) -> None:
        """If `source` is a seed or where one led, the scope follows its redirect to `url`."""
        was_in_scope = self._scope.contains(url)
        if self._scope.follow_seed(source, url) and not was_in_scope:
            self._recent.clear()  # it holds links that were out of scope until now
            if domain_of(host_of(url)) != domain_of(host_of(source)):
                log.warning(f"{source} redirects to another site, {url}; the crawl goes on there.")

    def widen(self, landings: Iterable[str]) -> None:
        """To where seeds were found to forward, in an earlier run or by another worker."""
        for url in landings:
            if not self._scope.contains(url):
                self._scope.add(url)
                self._recent.clear()

    def _redirect_target(self, source: Target, url: str) -> Iterator[Discovery]:
        if source.depth == 0:
            self.follow_seed(source.url, url)
        if source.kind == Kind.GUESSED_SITEMAP and "sitemap" not in url.partition("?")[0]:
            return  # many sites send every unknown path to a real page, which must not be taken for a guess
        if self._scope.contains(url) if source.kind == Kind.PAGE else self._leads_on(source, url):
            yield Discovery(url, source.depth, source.kind, source.hops + 1, source.suspect)

    def _leads_on(self, sitemap: Target, url: str) -> bool:
        """To another sitemap. One of the site's own may hand over to another host, which a feed may not."""
        is_handing_over = self._is_on_site(sitemap.url) and "sitemap" in url[url.index("/", 8) :].lower()
        return is_handing_over or self._is_on_site(url) or host_of(url) == host_of(sitemap.url)

    def _is_on_site(self, url: str) -> bool:
        return self._scope.has_seed_on(host_of(url)) or self._scope.contains(url)
