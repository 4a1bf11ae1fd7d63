"""One generated site: its pages inside the menus and footer that they share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

_PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>{head}</head>
<body class="{template}-page">{body}</body></html>"""


@dataclass(frozen=True)
class DemoPage:
    template: str
    html: str


@dataclass
class DemoSite:
    name: str
    genre: str
    frame: str  # the markup around every page, with a place for {content}
    pages: dict[str, DemoPage] = field(default_factory=dict)  # by path
    redirects: dict[str, str] = field(default_factory=dict)

    def add(
        self, path: str, template: str, title: str, content: str, summary: str = "", head: str = ""
    ) -> None:
        head += f'<meta name="description" content="{summary}">' if summary else ""
        body = self.frame.format(content=content)
        html = _PAGE.format(title=f"{title} | {self.name}", head=head, template=template, body=body)
        self.pages[path] = DemoPage(template, html)


def slug(words: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", words.lower()).strip("-")


def link(path: str, text: object) -> str:
    return f'<a href="{path}">{text}</a>'


def each(tag: str, contents: Iterable[object], kind: str = "") -> str:
    """An element around each of `contents`."""
    opening = f'<{tag} class="{kind}">' if kind else f"<{tag}>"
    return "".join(f"{opening}{content}</{tag}>" for content in contents)


def table(kind: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = each("tr", (each("td", row) for row in rows))
    return f'<table class="{kind}"><thead><tr>{each("th", columns)}</tr></thead><tbody>{body}</tbody></table>'
