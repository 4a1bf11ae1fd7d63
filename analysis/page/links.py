"""Where a page's links lead: the one way from an href to the URL under which its target is stored."""

from functools import lru_cache

from analysis.page import native, urls
from analysis.page.routes import route_of

_MOST_KNOWN = 400


class LinkResolver:
    """For one page. It counts the links that it could not use, and those that carried a session id."""

    def __init__(self, url: str, base_href: str | None, encoding: str) -> None:
        self.base_url = (urls.absolute(base_href, url) if base_href else None) or url
        self.unusable = 0
        self.with_session = 0
        self._base = urls.parse(self.base_url)
        self._encoding = encoding
        self._own_path = self.base_url.partition("?")[0]
        self._known = _known_in(self._own_path.rpartition("/")[0])

    def absolute(self, href: str) -> str | None:
        """What a browser makes of an href, of any scheme and with its fragment."""
        parsed = urls.parse(self._as_sent(href), self._base)
        return parsed.href if parsed else None

    def resolve(self, href: str) -> str | None:
        """An http or https URL, less its fragment, password, session id and tracking parameters."""
        parsed = urls.parse(self._as_sent(href), self._base)
        if parsed is None:
            self.unusable += 1
            return None
        url = urls.web_address(parsed)
        # Looking for session and tracking parameters costs more than all the rest, and few URLs can have any.
        if url and ("?" in url or ";" in url or "(" in url):
            sessionless = urls.without_session(url)
            self.with_session += sessionless != url.removesuffix("?")
            return urls.without_tracking(sessionless)
        # A link that names no path at all, such as "http:", depends on the page and not only on its folder.
        if url and url != self._own_path and len(self._known) < _MOST_KNOWN and len(href) < 200:
            self._known[href] = url
        return url

    def resolve_route(self, href: str) -> str | None:
        """As `resolve`, but a fragment stays if it is a route."""
        url = self.resolve(href)
        return url and url + route_of(self.absolute(href) or "")

    def resolve_all(self, hrefs: list[str]) -> list[str | None]:
        """As `resolve` for each, and several times faster."""
        pairs = zip(hrefs, self._plain_targets(hrefs), strict=True)
        return [url or self._known.get(href) or self.resolve(href) for href, url in pairs]

    def _plain_targets(self, hrefs: list[str]) -> list[str | None]:
        """The compiled shortcut answers for plain paths, as most links are."""
        address = urls.web_address(self._base) if native.ROUTINE and self._base else None
        path = (address or "").partition("?")[0]
        if not native.ROUTINE or not path or ";" in path or "(" in path:  # the folder may hold a session id
            return [None] * len(hrefs)
        targets: list[str | None] = native.ROUTINE.resolve_plain(path[: path.rindex("/") + 1], hrefs)
        return targets

    def _as_sent(self, href: str) -> str:
        if href.isascii() or self._encoding.startswith("utf"):
            return href
        address, mark, fragment = href.partition("#")
        return urls.with_query_in(self._encoding, address) + mark + fragment


@lru_cache(maxsize=256)
def _known_in(folder: str) -> dict[str, str]:
    """Where links have led from a folder's other pages, whose menus repeat."""
    return {}
