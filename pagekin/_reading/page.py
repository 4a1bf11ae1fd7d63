"""The page that the Python API hands out."""

from dataclasses import asdict
from typing import Any

from analysis import page as analysed
from analysis.content.boilerplate import Boilerplate
from analysis.content.chunks import Chunk, Sizes, chunks_of
from analysis.content.markdown import Document, Style
from analysis.content.page_text import Text, main_text_of, read_text
from analysis.errors import PagekinError, UsageError
from analysis.page import pdf
from analysis.page.limits import PastLimit
from analysis.page.parsing import Node, SelectorError, Tree
from crawler.model.outcomes import Outcome
from crawler.storage.workspace import StoredPage
from pagekin._exchange.json_lines_source import PLAIN_TEXT_SCHEME


class Page:
    """One page. Each part is worked out when first asked for, and none needs the workspace to be open."""

    _parsed: analysed.Page
    _text: Text | None
    _boilerplate: Boilerplate | None
    _stored: StoredPage | None
    _cluster: int | None
    _own_tree: Tree | None = None

    @classmethod
    def _of(
        cls,
        parsed: analysed.Page,
        stored: StoredPage | None = None,
        *,
        text: Text | None = None,
        boilerplate: Boilerplate | None = None,
        cluster: int | None = None,
    ) -> "Page":
        page = cls()
        page._parsed, page._stored, page._cluster = parsed, stored, cluster
        page._text, page._boilerplate = text, boilerplate
        return page

    def __repr__(self) -> str:
        return f"<pagekin.Page {self.url}>"

    @property
    def url(self) -> str:
        return self._parsed.url

    @property
    def status(self) -> int | None:
        """That of the stored copy. None from `read`."""
        return self._stored.status if self._stored else None

    @property
    def cluster(self) -> int | None:
        """None if it has not been clustered, and -1 for an outlier."""
        return self._cluster

    @property
    def html(self) -> str:
        """For a PDF, the simple HTML that it is read as."""
        return self._parsed.html

    @property
    def title(self) -> str:
        return self._text.title if self._text else self._parsed.title

    @property
    def text(self) -> str:
        """All that is visible, a block a line."""
        return self._read().text

    @property
    def main_text(self) -> str:
        return self._text.main_text if self._text else main_text_of(self._parsed, self._boilerplate)

    @property
    def comments(self) -> str:
        """What readers wrote under the main text, which leaves it out."""
        return self._read().comments

    @property
    def posts(self) -> list[dict[str, str | None]]:
        """Of a thread, each with its `author`, `date` and `text`. They are main text too."""
        return self._read().post_fields()

    @property
    def markdown(self) -> str:
        """The main text, with links and without images."""
        return self.to_markdown()

    @property
    def links(self) -> list[str]:
        """The distinct http and https URLs that it links to, spelled as a crawl stores them."""
        return list(self._parsed.reading.links)

    @property
    def metadata(self) -> dict[str, Any]:
        """Under the names of the columns of `export pages`. None where the page does not say."""
        text = self._read()
        names = ("title", "description", "language", "detected_language", "canonical")
        found = {name: getattr(text, name) for name in names} | asdict(text.metadata)
        return {name: value or None for name, value in found.items()}

    def css(self, selector: str) -> list[Node]:
        """The matching elements, as selectolax's nodes: each has `.text()`, `.attributes`, `.html` and `.css()`."""
        # Callers may change what they get, so it comes from a copy.
        self._own_tree = self._own_tree or self._parsed.tree.clone()
        try:
            return self._own_tree.css(selector)
        except (SelectorError, UnicodeError):
            raise UsageError(f"{selector!r} is not a CSS selector: write, say, 'main h2 > a'.") from None

    def to_markdown(self, *, links: bool = True, images: bool = False) -> str:
        return self._document(Style(links, images)).markdown()

    def chunks(
        self, *, max_words: int = Sizes.max_words, overlap: int = 0, links: bool = True, images: bool = False
    ) -> list[Chunk]:
        """As `export chunks` cuts them."""
        return chunks_of(self._document(Style(links, images)), Sizes(max_words, overlap))

    def _read(self) -> Text:
        self._text = self._text or read_text(self._parsed, self._boilerplate)
        return self._text

    def _document(self, style: Style) -> Document:
        return Document(
            self._parsed, self._read().kept, style, is_plain=self.url.startswith(PLAIN_TEXT_SCHEME)
        )


# The quotes exempt `html` from the limit on the length of arguments.
def read(html: "str | bytes", url: str = "") -> Page:
    """A page from anywhere, with no workspace. Bytes are decoded as a browser would, and may be a PDF.

    Relative links are resolved against `url`, and without it are dropped.
    """
    if isinstance(html, str):
        return Page._of(analysed.Page.from_html(html, url))
    if not isinstance(html, bytes | bytearray | memoryview):
        raise UsageError(f"In read(), html takes text or bytes, not {type(html).__name__}.")
    parsed = analysed.Page(url, bytes(html))
    try:
        if parsed.is_pdf:
            pdf.html_of(parsed.body)
    except PastLimit as refusal:
        raise PagekinError(f"This is {Outcome(refusal.excess).meaning}: give another copy of it.") from None
    return Page._of(parsed)
