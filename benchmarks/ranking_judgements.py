"""Find-this-page judgements from the back-of-book indexes of four Debian manuals.

An index entry is a query, and the pages that it points to are the right answers.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

Entries = Iterator[tuple[str, LexborNode]]

#: An entry with more pages than this names a subject, not a page.
_MOST_ANSWERS = 3


def _docbook(tree: LexborHTMLParser) -> Entries:
    for entry in tree.css("div.indexdiv dt"):
        term = entry.text(deep=False).split(",")[0]
        if (group := entry.parent.parent).tag == "dd":
            term = f"{group.prev.text(deep=False).split(',')[0]} {term}"
        yield from ((term, link) for link in entry.css("a.indexterm"))


def _sphinx_label(entry: LexborNode) -> str:
    label = entry.text(deep=False).strip(", \n") or entry.css_first("a").text()
    return re.sub(r"\(.*", "", label, flags=re.DOTALL)


def _sphinx(tree: LexborHTMLParser) -> Entries:
    for entry in tree.css("table.indextable li"):
        term = _sphinx_label(entry)
        if (group := entry.parent.parent).tag == "li":
            term = f"{_sphinx_label(group)} {term}"
        yield from ((term, link) for link in entry.iter() if link.tag == "a")


def _sqlite(tree: LexborHTMLParser) -> Entries:
    return ((link.text(), link) for link in tree.css("ul.lessindent a"))


def _javadoc(tree: LexborHTMLParser) -> Entries:
    return ((link.text().partition("(")[0], link) for link in tree.css("dl.index > dt > a:first-child"))


@dataclass(frozen=True)
class Manual:
    """`left_out` matches the index pages, and other listings made from the same entries."""

    name: str
    root: Path
    index_pages: str
    left_out: str
    entries: Callable[[LexborHTMLParser], Entries]

    def url(self, path: Path) -> str:
        """An address for the file. Nothing requests it."""
        return f"http://{self.name}.test/{path.relative_to(self.root).as_posix()}"

    def pages(self) -> list[Path]:
        """The files to search."""
        files = sorted(self.root.rglob("*.html"))
        return [path for path in files if not re.search(self.left_out, path.as_posix())]

    def judgements(self, count: int, seed: int = 0) -> dict[str, set[str]]:
        """A sample of index terms, each with the URLs of its pages."""
        searched = set(map(self.url, self.pages()))
        answers = defaultdict(set)
        for path in sorted(self.root.glob(self.index_pages)):
            for term, link in self.entries(LexborHTMLParser(path.read_bytes())):
                target = urljoin(self.url(path), (link.attributes.get("href") or "").partition("#")[0])
                if target in searched and re.search(r"[^\W_]", term):
                    answers[" ".join(term.split())].add(target)
        terms = sorted(term for term, pages in answers.items() if len(pages) <= _MOST_ANSWERS)
        return {term: answers[term] for term in random.Random(seed).sample(terms, min(count, len(terms)))}


_DOCS = Path("/usr/share/doc")
MANUALS = [
    Manual("postgresql", _DOCS / "postgresql-doc-15/html", "bookindex.html", "/bookindex", _docbook),
    Manual("python", _DOCS / "python3.11/html", "genindex-all.html", "/genindex|/py-modindex", _sphinx),
    Manual("sqlite", _DOCS / "sqlite3", "keyword_index.html", r"/keyword_index|_crossref\.html", _sqlite),
    Manual("java", _DOCS / "openjdk-17-jre-headless/api", "index-files/*.html", "/index-files/", _javadoc),
]
