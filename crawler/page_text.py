"""What a page says: its title, metadata, visible text, own text and link texts."""

from dataclasses import dataclass

from crawler.boilerplate import Boilerplate
from crawler.main_text import main_lines
from crawler.page_layout import Layout, lay_out, one_line
from crawler.urls import resolve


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
        headings=[h.text for h in layout.headings if any(main[h.lines.start : h.lines.stop])],
        text="\n".join(filter(None, layout.lines)),
        main_text="\n".join(filter(None, main)),
        anchors=_anchors(layout, url),
    )


def base_url(layout: Layout, url: str) -> str:
    """The address that the page's relative links start from."""
    for base in layout.tree.tags("base"):
        if (href := base.attrs.get("href")) is not None:
            return resolve(href, url) or url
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
    base = base_url(layout, url)
    pairs = dict.fromkeys([(href.partition("#")[0], text) for href, text in layout.links if text])
    targets = {href: resolve(href, base) for href in {href for href, _ in pairs}}
    resolved = [(target, text) for href, text in pairs if (target := targets[href]) and target != url]
    return list(dict.fromkeys(resolved))
