"""Which URLs belong to the crawl."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

from analysis.page.urls import host_of, key_of, name_of
from crawler.model.options import CrawlOptions
from crawler.policy.addresses import is_address


@cache
def public_suffixes() -> PublicSuffixList:
    return PublicSuffixList()


@lru_cache(maxsize=4096)
def domain_of(host: str) -> str:
    """The part of a name that someone registered: `example.co.uk` in `shop.example.co.uk`."""
    name = name_of(host)
    return name if is_address(name) else public_suffixes().privatesuffix(name) or name


def _path_of(url: str) -> str:
    return key_of(url[url.index("/", 8) :].partition("#")[0])


def _folder_of(url: str) -> str:
    path = _path_of(url).partition("?")[0]
    folder, _, last = path.rpartition("/")
    return f"{path}/" if last and not folder and "." not in last else f"{folder}/"


def _is_matched(url: str, patterns: list[re.Pattern[str]]) -> bool:
    return any(pattern.search(spelling) for spelling in {url, key_of(url)} for pattern in patterns)


class Scope:
    """Grows from the seeds, and from wherever a seed's redirects land."""

    def __init__(self, options: CrawlOptions, seed_redirects: Iterable[tuple[str, str]] = ()) -> None:
        self._kind = options.scope
        self._include = [re.compile(pattern) for pattern in options.include]
        self._exclude = [re.compile(pattern) for pattern in options.exclude]
        self._folders: dict[str, dict[str, str]] = {}  # by host, then by the URL that brought each in
        self._domains: set[str] = set()
        for seed in options.seeds:
            self.add(seed)
        for source, landing in seed_redirects:
            self.follow_seed(source, landing)

    def follow_seed(self, source: str, landing: str) -> bool:
        """If `source` is a seed or where one led, move the scope to `landing`."""
        source, landing = key_of(source), key_of(landing)
        folders = self._folders.get(host_of(source), {})
        if source not in folders:
            return False
        if landing.startswith(source):  # `/a/docs` turned out to be a folder, so `/a/` was not meant
            folders[source] = _folder_of(landing)
        self.add(landing)
        return True

    def has_seed_on(self, host: str) -> bool:
        return host in self._folders

    def contains(self, url: str) -> bool:
        if self._kind == "any":
            return True
        host = host_of(url)
        if self._kind == "domain":
            return domain_of(host) in self._domains
        if self._kind == "host" or host not in self._folders:
            return host in self._folders
        path = _path_of(url).partition("?")[0] + "/"
        return path.startswith(tuple(self._folders[host].values()))

    def excludes(self, url: str) -> bool:
        return bool(self._exclude) and _is_matched(url, self._exclude)

    def passes_filters(self, url: str) -> bool:
        if self.excludes(url):
            return False
        return not self._include or _is_matched(url, self._include)

    def add(self, url: str) -> None:
        self._folders.setdefault(host_of(url), {})[key_of(url)] = _folder_of(url)
        if self._kind == "domain":
            self._domains.add(domain_of(host_of(url)))
