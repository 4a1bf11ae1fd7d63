"""What a page says: its title, metadata, visible text, own text and link texts."""

from dataclasses import dataclass

from analysis.content.boilerplate import Boilerplate
from analysis.content.language import detect_language
from analysis.content.main_text import main_lines
from analysis.content.metadata import Metadata, metadata_of
from analysis.content.sections import Section, sections_of
from analysis.page import Page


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
    sections: list[Section]  # of the main text
    kept: bytes  # for each line of the page's layout, 1 if it is main text or a picture in it
    link_share: float  # of the main text's characters
    canonical: str
    metadata: Metadata

    @property
    def detected_language(self) -> str:
        return detect_language(self.main_text)


def main_text_of(page: Page, boilerplate: Boilerplate | None = None) -> str:
    """As `read_text(...).main_text`, in half the time."""
    return "\n".join(filter(None, _without_pictures(page, main_lines(page, boilerplate or Boilerplate()))))


def read_text(page: Page, boilerplate: Boilerplate | None = None) -> Text:
    """Without its site's `boilerplate`, the main text is judged from this page alone."""
    kept = main_lines(page, boilerplate or Boilerplate())
    main = _without_pictures(page, kept)
    linked = sum(links for line, links in zip(main, page.layout.link_lengths, strict=True) if line)
    return Text(
        title=page.title,
        description=page.meta.get("description", ""),
        keywords=page.meta.get("keywords", ""),
        language=page.language,
        headings=[heading.text for heading in page.headings if any(main[heading.start : heading.end])],
        text="\n".join(page.layout.lines),
        main_text="\n".join(filter(None, main)),
        anchors=page.anchors,
        sections=sections_of(page, main),
        kept=bytes(map(bool, kept)),
        link_share=linked / max(1, sum(map(len, main))),
        canonical=page.canonical,
        metadata=metadata_of(page),
    )


def _without_pictures(page: Page, lines: list[str]) -> list[str]:
    """In plain text nothing would set the description of a picture apart from what the author says."""
    words = lines.copy()
    for line in page.layout.pictures:
        words[line] = ""
    return words if any(words) else lines
