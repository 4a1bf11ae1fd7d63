"""The most that parsing one page may cost."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True, kw_only=True)
class PageLimits:
    max_nesting: int = 4096  # old pages with unclosed tags nest by the thousand, and browsers show them
    max_elements: int = 500_000
    max_links: int = 50_000  # distinct, fragments aside

    @property
    def follows_routes(self) -> bool:
        """Whether `#/a` is a link to a page, even on a page that no browser has drawn."""
        return False


class Excess(StrEnum):
    """The limit that a page breaks, or why a PDF cannot be read. Each is also the word of an outcome."""

    TOO_DEEPLY_NESTED = "too_deeply_nested"
    TOO_MANY_ELEMENTS = "too_many_elements"
    TOO_MANY_LINKS = "too_many_links"
    TOO_SLOW_TO_PARSE = "too_slow_to_parse"
    BROKEN_DOCUMENT = "broken_document"
    ENCRYPTED_DOCUMENT = "encrypted_document"


class PastLimit(Exception):
    def __init__(self, excess: Excess) -> None:
        super().__init__(excess)
        self.excess = excess
