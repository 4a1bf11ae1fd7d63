"""What a page says: its title, metadata, visible text, own text and link texts."""

from dataclasses import dataclass
from itertools import compress

from analysis.content.boilerplate import Boilerplate
from analysis.content.language import detect_language
from analysis.content.main_text import Selection, select, select_each
from analysis.content.metadata import Metadata, metadata_of
from analysis.content.posts import Post, Remarks, remarks_on
from analysis.content.sections import Section, sections_of
from analysis.page import Page
from analysis.page.layout import unpack_pairs
from analysis.page.urls import key_of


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
    packed_anchors: bytes
    sections: list[Section]  # of the main text
    kept: bytes  # for each line of the page's layout, 1 if it is main text or a picture in it
    link_share: float  # of the main text's characters
    canonical: str
    metadata: Metadata
    posts: list[Post]  # of a thread, which are main text too
    comments: str  # readers' remarks under the main text

    @property
    def anchors(self) -> list[tuple[str, str]]:
        """Distinct pairs of another page's URL and a link's text."""
        return unpack_pairs(self.packed_anchors)

    def link_texts(self) -> dict[str, str]:
        """By the key of each target, the first text that links to it."""
        return {key_of(url): said for url, said in reversed(self.anchors)}

    @property
    def detected_language(self) -> str:
        return detect_language(self.main_text)

    def post_fields(self) -> list[dict[str, str | None]]:
        """With None where the page does not say."""
        return [{name: value or None for name, value in post._asdict().items()} for post in self.posts]


def main_text_of(page: Page, boilerplate: Boilerplate | None = None) -> str:
    """As `read_text(...).main_text`, in half the time."""
    return "\n".join(
        compress(page.layout.lines, shown_lines(page, select(page, boilerplate or Boilerplate())))
    )


def read_text(page: Page, boilerplate: Boilerplate | None = None) -> Text:
    """Without its site's `boilerplate`, the main text is judged from this page alone."""
    return read_texts([(page, boilerplate or Boilerplate())])[0]


def read_texts(pages: list[tuple[Page, Boilerplate]]) -> list[Text]:
    """Each step is taken for all the pages in turn, which keeps its code in the processor's cache."""
    selections, bare = select_each(pages), [page for page, _ in pages]
    remarks, metadata = list(map(remarks_on, bare, selections)), list(map(metadata_of, bare))
    return list(map(_text_of, bare, selections, remarks, metadata))


def _text_of(page: Page, selection: Selection, remarks: Remarks, metadata: Metadata) -> Text:
    shown, kept = shown_lines(page, selection), selection.kept.tobytes()
    main_text = "\n".join(compress(page.layout.lines, shown))
    linked = sum(compress(page.layout.link_lengths, shown))
    return Text(
        title=page.title,
        description=page.meta.get("description", ""),
        keywords=page.meta.get("keywords", ""),
        language=page.language,
        headings=[heading.text for heading in page.headings if 1 in kept[heading.start : heading.end]],
        text="\n".join(page.layout.lines),
        main_text=main_text,
        packed_anchors=page.packed_anchors,
        sections=sections_of(page, kept, shown),
        kept=kept,
        link_share=linked / max(1, len(main_text) + 1 - shown.count(1)),
        canonical=page.canonical,
        metadata=metadata,
        posts=remarks.posts,
        comments=remarks.comments,
    )


def shown_lines(page: Page, selection: Selection) -> bytes:
    """1 for each kept line, less two things that plain text could not set apart.

    These are the descriptions of pictures, and an article's headline where the title has it.
    """
    lines, headline, shown = page.layout.lines, selection.headline, bytearray(selection.kept)
    for line in page.layout.pictures:
        shown[line] = 0
    if headline is not None and page.is_article and lines[headline].casefold() in page.title.casefold():
        shown[headline] = 0
    return bytes(shown) if 1 in shown else selection.kept.tobytes()
