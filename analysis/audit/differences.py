"""How two copies of a page differ in what they say. Markup, comments and stamps do not count."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from analysis.audit.stamps import Stamps, without_tokens
from analysis.content.boilerplate import Boilerplate
from analysis.content.page_text import main_text_of
from analysis.page import Page
from analysis.page.urls import key_of


class Change(NamedTuple):
    field: str
    old: object
    new: object
    #: False for a link in a menu, which a corpus builder need not hear of.
    is_content: bool = True


@dataclass
class Version:
    page: Page
    boilerplate: Boilerplate
    #: These two make another site's addresses and texts comparable.
    comparable_url: Callable[[str], str] = field(default=key_of)
    comparable_text: Callable[[str], str] = field(default=str)

    @cached_property
    def main_text(self) -> str:
        return main_text_of(self.page, self.boilerplate)

    @cached_property
    def lines(self) -> list[str]:
        return list(map(self.comparable_text, self.page.layout.lines))

    @cached_property
    def main_lines(self) -> list[str]:
        return self.comparable_text(self.main_text).split("\n")

    def links(self) -> dict[str, str]:
        """Each as the page has it, by its comparable form."""
        return {self.comparable_url(link): link for link in self.page.reading.links}

    def links_from_main_text(self, url: str) -> bool:
        return any(target == url and text in self.main_text for target, text in self.page.anchors)


def changes(old: Version, new: Version, stamps: Stamps) -> Iterator[Change]:
    """Each field is named as the column of `export pages`."""
    titles = old.page.title, new.page.title
    descriptions = old.page.meta.get("description", ""), new.page.meta.get("description", "")
    for name, (before, after) in ("title", titles), ("description", descriptions):
        if _differ([old.comparable_text(before)], [new.comparable_text(after)], stamps):
            yield Change(name, before, after)
    was, now = old.page.reading, new.page.reading
    if old.comparable_url(was.canonical or "") != new.comparable_url(now.canonical or ""):
        yield Change("canonical", was.canonical, now.canonical)
    if was.noindex != now.noindex:
        yield Change("noindex", was.noindex, now.noindex)
    if _differ(old.lines, new.lines, stamps) and _main_texts_differ(old, new, stamps):
        yield Change("main_text", old.main_text, new.main_text)
    yield from _link_changes(old, new)


def _differ(old: Sequence[str], new: Sequence[str], stamps: Stamps) -> bool:
    return len(old) != len(new) or any(
        a != b and stamps.blank(a) != stamps.blank(b) for a, b in zip(old, new, strict=True)
    )


def _main_texts_differ(old: Version, new: Version, stamps: Stamps) -> bool:
    """A change elsewhere may move the edge of the main text. Lines that both pages have are no change."""
    before, after = (
        [line for block in version.lines for line in block.split("\n")] for version in (old, new)
    )
    unshared = set(before) ^ set(after)

    def blanked(lines: Sequence[str]) -> list[str]:
        return [stamps.blank(line) if line in unshared else line for line in lines]

    old_lines, new_lines = Counter(blanked(before)), Counter(blanked(after))
    old_main, new_main = blanked(old.main_lines), blanked(new.main_lines)
    old_counts, new_counts = Counter(old_main), Counter(new_main)
    if (old_lines - new_lines).keys() & (old_counts - new_counts).keys():
        return True
    if (new_lines - old_lines).keys() & (new_counts - old_counts).keys():
        return True
    both = {line for line, count in old_counts.items() if new_counts[line] == count}
    return [line for line in old_main if line in both] != [line for line in new_main if line in both]


def _link_changes(old: Version, new: Version) -> Iterator[Change]:
    before, after = old.links(), new.links()
    lost, gained = [url for url in before if url not in after], [url for url in after if url not in before]
    renewed = set(map(without_tokens, lost)) & set(map(without_tokens, gained))
    for link in (before[url] for url in lost if without_tokens(url) not in renewed):
        yield Change("links", link, None, old.links_from_main_text(link))
    for link in (after[url] for url in gained if without_tokens(url) not in renewed):
        yield Change("links", None, link, new.links_from_main_text(link))
