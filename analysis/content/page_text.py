"""What a page says: its title, metadata, visible text, own text and link texts."""

from dataclasses import dataclass

from analysis.content.boilerplate import Boilerplate
from analysis.content.main_text import main_lines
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


def read_text(page: Page, boilerplate: Boilerplate | None = None) -> Text:
    """Without its site's `boilerplate`, the main text is judged from this page alone."""
    main = main_lines(page, boilerplate or Boilerplate())
    return Text(
        title=page.title,
        description=page.meta.get("description", ""),
        keywords=page.meta.get("keywords", ""),
        language=page.language,
        headings=[heading.text for heading in page.headings if any(main[heading.start : heading.end])],
        text="\n".join(page.layout.lines),
        main_text="\n".join(filter(None, main)),
        anchors=page.anchors,
    )
