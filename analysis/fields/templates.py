"""A template as rules know it: which pages are its own, and what to take from them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from urllib.parse import urlsplit

from analysis.clustering.url_patterns import best_pattern, path_of, path_regex
from analysis.fields.rules import Field, Reader, Value

_MOST_SIGNS = 5
_SURE = 0.98


@dataclass(frozen=True)
class Template:
    name: str
    fields: tuple[Field, ...]
    #: A selector for the items of a list. Each gives a row, and the fields are sought within it.
    each: str = ""
    host: str = ""
    path: str = ""  # a URL pattern, such as `/item/{id}`
    #: Selectors, more than half of which find something on its pages.
    signs: tuple[str, ...] = ()

    @cached_property
    def _path(self) -> re.Pattern[str]:
        return re.compile(path_regex(self.path))

    def fit(self, reader: Reader) -> float:
        """Up to 1 for a page of its own, and 0 for any other."""
        url = reader.page.url
        if (self.host and urlsplit(url).netloc != self.host) or (
            self.path and not self._path.fullmatch(path_of(url))
        ):
            return 0
        found = sum(bool(reader.find(css)) for css in self.signs)
        return 1 if not self.signs else found / len(self.signs) * (2 * found > len(self.signs))

    def rows(self, reader: Reader) -> Iterator[dict[str, Value]]:
        if not self.each:
            yield {field.name: reader.value(field) for field in self.fields}
            return
        for node in reader.find(self.each):
            item = Reader(reader.page, node)
            values = {field.name: item.value(field) for field in self.fields}
            if any(values.values()):  # else it is a heading or a spacer among the items
                yield values


def best_fit(templates: Sequence[Template], reader: Reader) -> Template | None:
    """Of equals, the first."""
    best, highest = None, 0.0
    for template in templates:
        if (fit := template.fit(reader)) == 1:
            return template
        if fit > highest:
            best, highest = template, fit
    return best


def signs_of(fields: Sequence[Field], others: Sequence[Reader]) -> tuple[str, ...]:
    """The selectors of those fields that nearly all its pages have, and the fewest `others`."""
    usual = [field.rules[0].css.partition("::")[0] for field in fields if (field.fill or 0) >= 0.9]
    plain = [css for css in dict.fromkeys(usual) if css and not css.startswith("head")][:30]
    shared = {css: fmean([bool(other.find(css)) for other in others] or [0]) for css in plain}
    rarest = [css for css in plain if shared[css] <= min(shared.values()) + 0.05]
    return tuple(sorted(rarest, key=lambda css: ":nth" in css)[:_MOST_SIGNS])


def path_for(urls: Sequence[str], other_urls: Sequence[str], size: int, other_size: int) -> str:
    """A pattern that tells a template's URLs from the others, if one does so by some fixed word."""
    found = best_pattern([*map(path_of, urls)], [*map(path_of, other_urls)], size, other_size)
    if not found or min(found.precision, found.coverage) < _SURE or len(urls) < 5:
        return ""
    return found.text if re.search(r"[^\W\d]{2}", re.sub(r"\{\w+\}|\.\w+$", "", found.text)) else ""
