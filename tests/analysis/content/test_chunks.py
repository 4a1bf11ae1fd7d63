import random
import re
from collections import Counter

import pytest

from analysis.content.chunks import Sizes, chunks_of
from analysis.content.markdown import Document, Style
from analysis.page import Page
from benchmarks.round_trip import PARSER
from tests.analysis.content.generated_pages import blocks


def document(html):
    page = Page.from_html(html, "http://example.test/a")
    return Document(page, b"\1" * len(page.layout.lines), Style())


def chunks(html, *sizes):
    return chunks_of(document(html), Sizes(*sizes))


def words(name, count):
    return " ".join(f"{name}w{number}" for number in range(count))


def test_each_section_has_its_headings_and_its_nearest_anchor():
    found = chunks(
        "<p>Intro<h1 id=t>Top</h1><section id=s><h2>Sub</h2>a<h3>Deep</h3>b</section><h2 id=e>End</h2>"
    )
    assert [(chunk.headings, chunk.anchor, chunk.markdown) for chunk in found] == [
        ((), "", "Intro"),
        (("Top", "Sub"), "s", "# Top\n\n## Sub\n\na"),
        (("Top", "Sub", "Deep"), "s", "### Deep\n\nb"),
        (("Top", "End"), "e", "## End"),
    ]


def test_a_long_table_repeats_its_header_and_long_code_its_fence():
    rows = "".join(f"<tr><td>r{number}<td>{words('c', 5)}" for number in range(30))
    lines = [f"    x{number} = {number}" for number in range(40)]
    table = chunks(f"<table><tr><th>Key<th>Value{rows}</table>", 50)
    code = chunks("<pre class=language-py>" + "\n".join(lines), 50)
    assert min(len(table), len(code)) > 2
    assert all(chunk.markdown.startswith("| Key | Value |\n| --- | --- |\n| r") for chunk in table)
    assert re.findall(r"r\d+", " ".join(chunk.markdown for chunk in table)) == [f"r{n}" for n in range(30)]
    assert [chunk.markdown for chunk in code] == [f"```py\n{chunk.text}\n```" for chunk in code]
    assert "\n".join(chunk.text for chunk in code) == "\n".join(lines)


def test_a_row_that_is_too_long_goes_on_under_the_same_header():
    found = chunks(f"<table><tr><th>Key<th>Value<tr><td>only<td>{words('c', 100)}</table>", 50)
    assert len(found) == 3
    assert all(chunk.markdown.startswith("| Key | Value |\n| --- | --- |\n| only | cw") for chunk in found)


def test_a_long_paragraph_is_cut_after_a_sentence_and_its_spans_stay_closed():
    first, second = chunks(f"<p><a href=b><b>{words('a', 7)}. {words('b', 7)}</b></a>", 10)
    assert first.markdown == f"[**{words('a', 7)}.**](http://example.test/b)"
    assert second.markdown == f"[**{words('b', 7)}**](http://example.test/b)"


def test_a_long_list_is_cut_between_its_outer_items_and_goes_on_without_empty_bullets():
    inner = "".join(f"<li>{name}<ul><li>{name}1<li>{name}2</ul>" for name in "ab")
    first, second = chunks(f"<ul><li>top<ul>{inner}</ul></ul>", 14)
    assert (first.text.split()[-1], second.markdown) == ("a2", "- b\n  - b1\n  - b2")


def test_terms_that_share_a_definition_share_a_chunk():
    found = chunks("<dl><dt id=a>A<dt id=b>B<dd>Both<dt id=c>C<dd>Alone</dl>")
    assert [chunk.text.split() for chunk in found] == [["A", "B", "Both"], ["C", "Alone"]]


def test_text_without_spaces_is_cut_too():
    assert [chunk.markdown for chunk in chunks("<p>" + "これは日本語です。" * 3, 10)] == [
        "これは日本語です。"
    ] * 3


def test_overlap_repeats_the_end_of_the_chunk_before_within_a_section():
    found = chunks(f"<h2>A</h2><p>{words('a', 20)}<p>{words('b', 20)}<h2>B</h2><p>c", 30, 3)
    assert [chunk.text.split()[:4] for chunk in found[1:]] == [["aw17", "aw18", "aw19", "bw0"], ["B", "c"]]


def test_an_edit_leaves_most_ids_of_its_own_section_and_all_of_the_others():
    chance = random.Random(1)
    paragraphs = [f"<p>{words(f'p{number}', chance.randint(10, 50))}" for number in range(100)]
    ending = "<h2>Same</h2><p>Text<h2>Same</h2><p>Text"
    before = [chunk.id for chunk in chunks("".join(paragraphs) + ending, 100)]
    assert len(set(before)) == len(before) > 30
    for at in range(0, 100, 10):
        edited = [*paragraphs[:at], f"<p>{words('new', 45)}", *paragraphs[at:]]
        after = {chunk.id for chunk in chunks("".join(edited) + ending, 100)}
        assert len(set(before) - after) <= 4
        assert after.issuperset(before[-2:])


@pytest.mark.parametrize("sizes", [Sizes(25), Sizes(40, 10)])
def test_chunks_of_generated_pages_fit_and_lose_nothing(sizes):
    def letters(markdown):
        return Counter(re.findall(r"\w", Page.from_html(PARSER.render(markdown), "").tree.text()))

    for seed in range(100):
        whole = document(blocks(random.Random(seed)))
        found = chunks_of(whole, sizes)
        for chunk in found:
            assert chunk.words <= sizes.max_words or re.search("<table>|---", chunk.markdown), whole.page.html
        kept = sum((letters(chunk.markdown) for chunk in found), Counter())
        assert kept >= Counter(re.findall(r"\w", " ".join(whole.page.layout.lines))), whole.page.html
