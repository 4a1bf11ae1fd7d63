"""Routes: the pages of an application that differ only after `#/` or `#!`."""

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

if TYPE_CHECKING:  # URLs are read without loading the parser
    from analysis.page.parsing import Node, Tree

#: How a page that a browser has drawn begins. The byte-order mark overrules the charset that the server named.
#: Part of the stored format: it stays with the body through exports, imports and repairs.
RENDERED_MARK = "\ufeff<!--rendered by pagekin-->".encode()

_ROUTE = re.compile(r"#(?:!/?+|/)[^#]+")
_MAY_HAVE_ROUTES = re.compile(rb"#[/!]")
_HEADING_PARAMETER = re.compile(r"\?id=([^&#]*)$")


def route_of(href: str) -> str:
    """`#/a` for `/x#/a#top`. An ordinary fragment is no route, and `#/` or `#!` alone is the page itself."""
    found = _ROUTE.match(href, max(0, href.find("#")))
    return found[0] if found else ""


def may_have_routes(markup: bytes) -> bool:
    return _MAY_HAVE_ROUTES.search(markup) is not None


def route_links(tree: "Tree") -> list[tuple[str, "Node"]]:
    """Each link to a route, with its href.

    Where the fragment is taken, some routers name a heading by `?id=`, while in others that names an article.
    It is cut if it names any of this page's headings.
    """
    links = [(node.attrs.get("href") or "", node) for node in tree.css("a[href*='#'], area[href*='#']")]
    links = [(href, node) for href, node in links if route_of(href)]
    named = {unquote(found[1]) for href, _ in links if (found := _HEADING_PARAMETER.search(href))}
    headings = (node.attrs.get("id") or "" for node in tree.css("h1, h2, h3, h4, h5, h6"))
    if any(heading in named and not heading.isdigit() for heading in headings if heading):
        return [(_HEADING_PARAMETER.sub("", href), node) for href, node in links]
    return links
