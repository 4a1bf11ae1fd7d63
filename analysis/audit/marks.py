"""What an audit needs of one page's markup, read from the tree that some other reader has already parsed."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from analysis.page import Page, urls
from analysis.page.directives import header_links, refresh_of
from analysis.page.markup_walk import END_OF_ELEMENT, Element, for_each_element
from analysis.page.parsing import one_line
from analysis.page.structured_data import json_ld_fault
from analysis.page.styles import css_addresses, srcset_addresses
from analysis.page.text_walk import PERMALINK_SIGNS

#: Raise this when a change to the code makes it read a page differently.
VERSION = "1"
_LOADED_BY = {
    **dict.fromkeys(("audio", "embed", "img", "source", "track"), ("src",)),
    **dict.fromkeys(("image", "use"), ("href", "xlink:href")),
    "object": ("data",),
    "video": ("src", "poster"),
}
_LOADED_RELATIONS = frozenset(
    {"icon", "apple-touch-icon", "mask-icon", "manifest", "preload", "modulepreload"}
)
_RUN_TYPE = re.compile(r"\s*(?:$|module|.*(?:java|ecma)script)", re.IGNORECASE)
_NAMING_ATTRIBUTES = "aria-label", "aria-labelledby", "title"
_UNDISPLAYED = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{\{|\$\{")  # a script fills it in
_UPGRADE = "upgrade-insecure-requests"


class Marks(NamedTuple):
    title: str
    description: str
    h1: str | None  # None without one, and empty if it holds only a picture
    has_content: bool  # it is no PDF or frameset, and forwards nowhere
    has_scripts: bool
    base_url: str
    encoding: str
    assets: list[str]  # all that it loads, each once
    sheets: list[str]  # those of them that are style sheets
    insecure: list[str]  # what it loads or frames over http, if it is https
    undescribed: list[str]  # images without alt text
    translations: list[str]
    json_ld_faults: list[str]
    relations: dict[str, str]  # the `rel` of links, by target
    # A NUL ends each of these, and they are split only when fragments are checked.
    ids: bytes
    fragment_links: bytes

    def pack(self) -> bytes:
        return END_OF_ELEMENT.join([json.dumps(self[:-2]).encode(), self.ids, self.fragment_links])

    @classmethod
    def unpack(cls, packed: bytes) -> "Marks":
        fields, ids, fragment_links = packed.split(END_OF_ELEMENT)
        return cls._make([*json.loads(fields.decode()), ids, fragment_links])


def marks_of(page: Page) -> Marks:
    walk = page.markup_walk
    said: defaultdict[str, list[str]] = defaultdict(list)
    for role, value in chain(*_said_by(walk.elements), _said_by_headers(page)):
        said[role].append(value)

    def targets(role: str) -> list[str]:
        return list(dict.fromkeys(filter(None, page.resolve_all(said[role])))) if role in said else []

    sheets = targets("sheet")
    assets = list(dict.fromkeys(targets("asset") + sheets))
    may_mix = page.url.startswith("https:") and not said["upgrade"]
    related = zip(page.resolve_all(said["related"])[::-1], said["relation"][::-1], strict=True)
    return Marks(
        title=next(iter(said["title"]), ""),
        description=next(iter(said["description"]), ""),
        h1=next(filter(None, said["h1"]), "" if said["h1"] else None),
        has_content=not (page.is_pdf or said["no content"]),
        has_scripts=bool(said["script"]),
        base_url=page.base_url,
        encoding=page.encoding,
        assets=assets,
        sheets=sheets,
        insecure=[url for url in (*assets, *targets("frame")) if url.startswith("http:")] if may_mix else [],
        undescribed=targets("undescribed"),
        translations=targets("translation"),
        json_ld_faults=said["json-ld fault"],
        relations={url: relation for url, relation in related if url},
        ids=walk.ids,
        fragment_links=walk.fragment_links,
    )


def _said_by_headers(page: Page) -> Iterator[tuple[str, str]]:
    for name, value in page.headers:
        if name == "content-security-policy" and _UPGRADE in value.lower():
            yield "upgrade", ""
        elif name == "link":
            for target, given in header_links(urls.from_header(value)):
                if given.get("hreflang") and (url := urls.absolute(target, page.url)):
                    yield "translation", url


@for_each_element
def _said_by(element: Element) -> list[tuple[str, str]]:
    """As pairs of a role and a value."""
    said = list(_stated_by(element))
    for role, written in _loaded_by(element):
        if (href := written.strip()) and href[0] != "#" and not ("{" in href and _PLACEHOLDER.search(href)):
            said.append((role, href))
    return said


def _stated_by(element: Element) -> Iterator[tuple[str, str]]:
    tag, given = element.tag, element.attributes
    if tag == "meta":
        name = (given.get("name") or given.get("http-equiv", "")).strip().lower()
        content = given.get("content", "")
        if "description" in (name, given.get("property", "").strip().lower()) and content.strip():
            yield "description", one_line(content)
        elif name == "refresh" and refresh_of(content)[1]:
            yield "no content", ""
        elif name == "content-security-policy" and _UPGRADE in content.lower():
            yield "upgrade", ""
    elif tag == "title" and not element.is_drawn:
        yield "title", one_line(element.text)
    elif tag == "h1" or (given.get("aria-level") == "1" and given.get("role") == "heading"):
        words = one_line(element.text)
        is_signed = words.endswith(PERMALINK_SIGNS) and not re.search(r"\b[A-G]#$", words)  # as C# is not
        yield "h1", words[:-1].rstrip() if is_signed else words
    elif tag == "script" and "ld+json" in given.get("type", "").lower():
        if fault := json_ld_fault(element.text):
            yield "json-ld fault", fault
    elif tag in ("script", "frameset"):
        yield "script" if tag == "script" else "no content", ""
    elif tag in ("a", "area", "link") and given.get("href") and (relation := given.get("rel", "").lower()):
        if tag == "link" and given.get("hreflang") and "alternate" in relation.split():
            yield "translation", given["href"]
        if "stylesheet" not in relation:
            yield from (("related", given["href"]), ("relation", one_line(relation)))


def _loaded_by(element: Element) -> Iterator[tuple[str, str]]:
    tag, given = element.tag, element.attributes
    for name in _LOADED_BY.get(tag, ()):
        yield "asset", given.get(name, "")
    if tag in ("img", "source", "link") and (srcset := given.get("srcset") or given.get("imagesrcset")):
        yield from (("asset", address) for address in srcset_addresses(srcset))
    if css := element.text if tag == "style" else given.get("style"):
        yield from (("sheet" if is_sheet else "asset", address) for address, is_sheet in css_addresses(css))
    is_button = tag == "input" and given.get("type", "").lower() == "image"
    if is_button or (tag == "script" and _RUN_TYPE.match(given.get("type", ""))):
        yield "asset", given.get("src", "")
    if (is_button or tag == "img") and _lacks_description(element):
        yield "undescribed", given.get("src") or next(iter(srcset_addresses(given.get("srcset", ""))), "")
    elif tag == "iframe":
        yield "frame", given.get("src", "")
    elif tag == "link":
        relations = given.get("rel", "").lower().split()
        if "stylesheet" in relations or ("preload" in relations and given.get("as") == "style"):
            yield "sheet", given.get("href", "")
        elif not _LOADED_RELATIONS.isdisjoint(relations) and given.get("as") != "fetch":
            yield "asset", given.get("href", "")


def _lacks_description(image: Element) -> bool:
    given = image.attributes
    is_named = "alt" in given or any(given.get(name, "").strip() for name in _NAMING_ATTRIBUTES)
    is_pixel = not {given.get("width"), given.get("height")}.isdisjoint(("0", "1"))
    is_unseen = image.is_hidden or is_pixel or _UNDISPLAYED.search(given.get("style", ""))
    return not (is_named or is_unseen or given.get("role") in ("presentation", "none"))
