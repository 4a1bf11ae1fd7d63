"""Bytes in, one parsed Page out: links, metadata, structure and text blocks."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from analysis.page.page import Page
else:

    def __getattr__(name: str) -> type:
        """Lazily, so that `pagekin --help` can use this package's URLs without loading the parser."""
        if name != "Page":
            raise AttributeError(name)
        from analysis.page.page import Page

        return Page


__all__ = ["Page"]
