"""Where a page's links lead: the one way from an href to the URL under which its target is stored."""

from functools import lru_cache

from analysis.once import once
from analysis.page import native, urls
from analysis.page.layout import pack_pairs, unpack_pairs
from analysis.page.routes import route_of

_MOST_KNOWN, _LONGEST_KNOWN = 400, 200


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
            if sessionless != url.removesuffix("?"):
                self.with_session += 1
                return urls.without_tracking(sessionless)
            url = urls.without_tracking(sessionless)
        # A link that names no path at all, such as "http:", depends on the page and not only on its folder.
        # A query that is not ASCII depends on the page's encoding.
        is_shared = url and url.partition("?")[0] != self._own_path and (href.isascii() or "?" not in url)
        if url and is_shared and len(self._known) < _MOST_KNOWN and len(href) < _LONGEST_KNOWN:
            self._known[href] = url
        return url

    def resolve_route(self, href: str) -> str | None:
        """As `resolve`, but a fragment stays if it is a route."""
        url = self.resolve(href)
        return url and url + route_of(self.absolute(href) or "")

    def resolve_all(self, hrefs: list[str]) -> list[str | None]:
        """As `resolve` for each, and several times faster."""
        if native.ROUTINE is None:
            return list(map(self._recalled, hrefs))
        plain = native.ROUTINE.resolve_plain(self._plain_folder, hrefs)
        return [url or self._recalled(href) for href, url in zip(hrefs, plain, strict=True)]

    def anchors(self, links: bytes, own_url: str) -> bytes:
        """From packed pairs of an href and a text, the distinct ones of another page's URL and a text."""
        if native.ROUTINE is None:
            pairs = ((self._recalled(href), text) for href, text in unpack_pairs(links))
            return pack_pairs(dict.fromkeys((url, text) for url, text in pairs if url and url != own_url))
        own = own_url.encode(errors="replace")
        anchors: bytes = native.ROUTINE.plain_anchors(self._plain_folder, own, links, self._recalled)
        return anchors

    def _recalled(self, href: str) -> str | None:
        return (self._known.get(href) or self.resolve(href)) if href else self._itself

    @once
    def _itself(self) -> str | None:
        """A page may link to hundreds of its own fragments, which all have the href ""."""
        return self.resolve("")

    @once
    def _plain_folder(self) -> str:
        """From which the compiled shortcut resolves plain paths, as most links are. Not if it may hold a session id."""
        path = ((self._base and urls.web_address(self._base)) or "").partition("?")[0]
        return "" if ";" in path or "(" in path else path[: path.rfind("/") + 1]

    def _as_sent(self, href: str) -> str:
        if href.isascii() or self._encoding.startswith("utf"):
            return href
        address, mark, fragment = href.partition("#")
        return urls.with_query_in(self._encoding, address) + mark + fragment


@lru_cache(maxsize=256)
def _known_in(folder: str) -> dict[str, str]:
    """Where links have led from a folder's other pages, whose menus repeat."""
    return {}
