"""What a page says: its title, metadata, visible text, own text and link texts."""

from dataclasses import dataclass

from can_ada import URL

from analysis.content.boilerplate import Boilerplate
from analysis.content.main_text import main_lines
from analysis.page.layout import Layout, lay_out, one_line
from analysis.page.plain_links import plain_targets
from analysis.page.urls import absolute, parse, resolve, web_address


@dataclass(frozen=True, slots=True)
class Text:
    """In `text` and `main_text` each block is a line, and preformatted text keeps its spacing."""

    title: str
    description: str
    keywords: str
    language: str
    headings: list[str]  # those of the main text
    text: str
    main_text: str
    anchors: list[tuple[str, str]]  # distinct pairs of another page's URL and a link's text


def read_text(html: str, url: str, boilerplate: Boilerplate | None = None) -> Text:
    """Read one page. Without its site's `boilerplate`, the main text is judged from this page alone."""
    layout = lay_out(html)
    meta = _metadata(layout)
    main = main_lines(layout, boilerplate or Boilerplate())
    return Text(
        title=layout.title,
        description=meta.get("description", ""),
        keywords=meta.get("keywords", ""),
        language=meta.get("lang") or meta.get("content-language", ""),
        headings=[heading.text for heading in layout.headings if any(main[heading.start : heading.end])],
        text="\n".join(layout.walk.lines),
        main_text="\n".join(filter(None, main)),
        anchors=_anchors(layout, url),
    )


def base_url(layout: Layout, url: str) -> str:
    """The address that the page's relative links start from."""
    for base in layout.tree.tags("base"):
        if href := base.attrs.get("href"):
            return absolute(href, url) or url
    return url


def _metadata(layout: Layout) -> dict[str, str]:
    found: dict[str, str] = {}
    for node in layout.tree.tags("meta"):
        attributes = node.attributes
        name = (attributes.get("name") or attributes.get("http-equiv") or "").strip().lower()
        if name in ("description", "keywords", "content-language") and not found.get(name):
            found[name] = one_line(attributes.get("content") or "")
    if root := layout.tree.root:
        attributes = root.attributes
        found["lang"] = one_line(attributes.get("lang") or attributes.get("xml:lang") or "")
    return found


def _anchors(layout: Layout, url: str) -> list[tuple[str, str]]:
    base = parse(base_url(layout, url))
    pairs = dict.fromkeys(layout.walk.links)
    hrefs = list({href for href, _ in pairs})
    plain = zip(hrefs, plain_targets(hrefs, base), strict=True)
    targets = {href: target or _target(href, base) for href, target in plain}
    resolved = [(target, text) for href, text in pairs if (target := targets[href]) and target != url]
    return list(dict.fromkeys(resolved))


def _target(href: str, base: URL | None) -> str | None:
    parsed = parse(href, base)
    url = web_address(parsed) if parsed else None
    # Looking for session and tracking parameters costs more than all the rest, and few URLs can have any.
    return resolve(url) if url and ("?" in url or ";" in url or "(" in url) else url
