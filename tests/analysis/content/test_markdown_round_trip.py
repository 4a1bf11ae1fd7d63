import gzip
import json
import os
import random
from itertools import islice

import pytest

from analysis.content.block_reading import IMAGE_RULES
from analysis.content.markdown import Document
from analysis.page import Page, native
from analysis.page.marking import Marker
from benchmarks.round_trip import difference
from tests.analysis.content.generated_pages import blocks, inline

ROUNDS = int(os.environ.get("PAGEKIN_FUZZ_ROUNDS", "500"))


def generated_pages():
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        yield Page.from_html((inline if seed % 2 else blocks)(chance), "http://example.test/a/"), chance


def test_generated_pages_come_back_the_same():
    for page, _ in generated_pages():
        assert difference(page) is None, page.html


def test_the_compiled_marks_are_those_of_the_twin():
    for page, chance in generated_pages():
        kept = bytes(chance.random() < 0.8 for _ in page.layout.lines)
        twin = Marker(IMAGE_RULES, kept, noscript=False).mark(page.tree.body)
        assert native.mark(page.tree.body, IMAGE_RULES, kept, noscript=False) == twin, page.html


@pytest.mark.parametrize("name", ["pages/wcxb", "pages/generators", "extraction/details", "extraction/lists"])
def test_a_sample_of_real_pages_comes_back_the_same(shared_data, name):
    with gzip.open(shared_data / f"{name}.jsonl.gz") as lines:
        for record in map(json.loads, islice(lines, 0, 60, 12)):
            assert difference(Page.from_html(record["html"], record["url"])) is None, record["url"]


@pytest.mark.parametrize(
    ("markdown", "fault"),
    [
        ("- **a**b\n\n| k | v |\n|-|-|\n| | 1 |", "spacing"),
        ("- a b\n\n| k | v |\n|-|-|\n| | 1 |", "styles"),
        ("**a** b\n\n| k | v |\n|-|-|\n| | 1 |", "lists"),
        ("- **a** b\n\n| k | v |\n|-|-|\n| 1 | |", "cell"),
        ("- **a** b\n\nk\n\nv\n\n1", "table"),
        ("- **a** b\n\n| k | v |\n|-|-|", "words"),
    ],
)
def test_the_comparison_notices_faults(monkeypatch, markdown, fault):
    page = Page.from_html(
        "<ul><li><b>a</b> b</ul><table><tr><th>k<th>v<tr><td><td>1</table>", "http://a.test/"
    )
    monkeypatch.setattr(Document, "markdown", lambda self: markdown)
    assert difference(page).startswith(fault)
