import gzip
import json
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.page import Page, native
from analysis.page.limits import PageLimits
from analysis.page.page_walk import parse_and_walk
from analysis.page.vector_layout import BLOCK, LAYOUT, ROOT, TAGS, TEXT, structure_bit

compiled = pytest.mark.skipif(native.ROUTINE is None, reason="needs a C compiler when pagekin is installed")

HTML = b'<body class="post-17"><div id="main2"><p class="lead big">x<my-tag></p></div>'
NAMES = st.sampled_from([*TAGS, "my-tag", "foreignObject", "linearGradient", "É", "x:y", "DIV"])
VALUES = st.text("ab0f19 \t\n#/é&;-\0\u00a0", max_size=14)
ATTRIBUTES = st.lists(
    st.tuples(
        st.sampled_from(
            [
                "class",
                "CLASS",
                "id",
                "href",
                "xlink:href",
                "src",
                "srcdoc",
                "rel",
                "type",
                "name",
                "content",
                "http-equiv",
                "data",
            ]
        ),
        VALUES,
    ).map(lambda pair: f' {pair[0]}="{pair[1]}"' if pair[1] else f" {pair[0]}"),
    max_size=3,
).map("".join)
PIECES = st.one_of(
    st.tuples(st.one_of(NAMES, st.sampled_from(["a", "div", "svg", "link"])), ATTRIBUTES).map(
        lambda t: f"<{t[0]}{t[1]}>"
    ),
    NAMES.map("</{}>".format),
    st.sampled_from(["<!-- c -->", "<", "<?x?>", "<!doctype html>", "\r\n", " " * 2030]),
    VALUES,
)


def test_tokens_worked_by_hand():
    assert Page("", HTML).tokens == {
        (LAYOUT, "html>head"),
        (LAYOUT, "html>body"),
        (ROOT, "body.post-0"),
        (LAYOUT, "body>div"),
        (LAYOUT, "div#main0"),
        (TEXT, "div>p"),
        (TEXT, "div#main0>p"),
        (BLOCK, "p.lead"),
        (TEXT, "p.big"),
        (LAYOUT, "p>my-tag"),
        (BLOCK, "p.lead>my-tag"),
    }


def test_the_vectors_hold_those_tokens_and_count_every_element():
    walk = parse_and_walk(HTML, PageLimits())
    bits = np.flatnonzero(np.unpackbits(np.frombuffer(walk.structure, np.uint8), bitorder="little"))
    counts = np.frombuffer(walk.tag_counts, np.uint32)
    assert set(bits) == {structure_bit(*token) for token in Page("", HTML).tokens}
    assert (counts.sum(), counts[TAGS.index("p")], counts[-1]) == (6, 1, 1)


@compiled
@settings(max_examples=300)
@given(st.lists(PIECES, max_size=40), st.integers(2, 30), st.integers(3, 60))
def test_both_walks_agree_on_tag_soup(pieces, max_nesting, max_elements):
    html, limits = "".join(pieces).encode(), PageLimits(max_nesting=max_nesting, max_elements=max_elements)
    assert native.walk_pages([html], limits) == [parse_and_walk(html, limits)]


@compiled
def test_both_walks_agree_on_many_links():
    html = "".join(f'<a href="/{number % 3000}#{number}">x</a>' for number in range(5000)).encode()
    [walk] = native.walk_pages([html], PageLimits())
    assert walk == parse_and_walk(html, PageLimits())
    assert len(walk.hrefs) == 3000


@compiled
def test_both_walks_agree_on_real_pages(shared_data):
    with gzip.open(shared_data / "pages" / "wcxb.jsonl.gz") as lines:
        pages = [json.loads(line)["html"].encode(errors="replace") for line in islice(lines, 60)]
    assert native.walk_pages(pages, PageLimits()) == [parse_and_walk(html, PageLimits()) for html in pages]


@pytest.mark.parametrize("code", ["for(i=0;i<n;i++);", "a+='<div><b>';"])
def test_a_long_script_is_not_taken_for_deep_nesting(code):
    html = f"<script>{code * 17_000}</script><a href=x>".encode()
    assert parse_and_walk(html, PageLimits()).hrefs == ["x"]
