"""How often each field had a value, which is how the owner of some rules learns of a redesign."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from analysis.fields.templates import Template
from pagekin._fields.samples import SAMPLE_PAGES

_TOLERATED = 0.9  # of the rate that a field had


class FillRates:
    def __init__(self, templates: Sequence[Template]) -> None:
        self._templates = templates
        # By the identity of a template, since two may be equal.
        self._pages: Counter[int] = Counter()
        self._rows: Counter[int] = Counter()
        self._filled: dict[int, Counter[str]] = {id(template): Counter() for template in templates}

    def count(self, template: Template, rows: Sequence[Mapping[str, object]]) -> None:
        self._pages[id(template)] += 1
        self._rows[id(template)] += len(rows)
        for row in rows:
            self._filled[id(template)].update([name for name, value in row.items() if value is not None])

    def warnings(self, *, every_template: bool) -> Iterator[str]:
        """Without `every_template`, only some pages were read, so a template may well have had none."""
        for template in self._templates:
            rows, title = self._rows[id(template)], f" of {template.name}" if template.name else ""
            if not self._pages[id(template)]:
                if every_template or not self._pages:
                    names = ", ".join(field.name for field in template.fields[:8])
                    yield (
                        f"No page fits the rules{title} ({names}), so the site may have changed: "
                        "run `pagekin fields` to see it as it is."
                    )
            elif not rows:
                yield f"No page{title} has items at {template.each!r}: check that selector."
            else:
                for field in template.fields:
                    rate = self._filled[id(template)][field.name] / rows
                    if field.fill is None and not rate:
                        yield f"The field {field.name}{title} is empty in every row: check its selector."
                    elif field.fill and rate < _least_expected(field.fill, rows):
                        yield (
                            f"The field {field.name}{title} is filled in {rate:.0%} of {rows:,} rows, down from "
                            f"{field.fill:.0%}, so the site may have changed: check its rule."
                        )


def _least_expected(fill: float, rows: int) -> float:
    """Both rates are of samples, and chance alone moves them by up to two standard errors."""
    chance = 2 * math.sqrt(fill * (1 - fill) * (1 / rows + 1 / SAMPLE_PAGES))
    # A field that has gone altogether is told once three values were to be expected.
    return max(_TOLERATED * fill - chance, 1e-9 if fill * rows >= 3 else 0)
