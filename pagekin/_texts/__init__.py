"""Each stored page's text, read once and kept in the workspace's derived folder."""

from pagekin._texts.page_texts import PageTexts
from pagekin._texts.records import PageText, SearchedText

__all__ = ["PageText", "PageTexts", "SearchedText"]
