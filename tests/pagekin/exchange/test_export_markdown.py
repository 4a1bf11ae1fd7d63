import json
import re
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from analysis.content.boilerplate import Boilerplate
from analysis.content.markdown import page_as_markdown
from analysis.page import Page


def markdown(html):
    return page_as_markdown(Page.from_html(html, "http://example.test/a/"), Boilerplate())


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h2>Top<a href=#top>¶</a></h2><p>One<br>two<p>Three", "## Top\n\nOne\\\ntwo\n\nThree"),
        (
            "<p>A <b>bold </b><em>move</em> <code>x`y</code><span hidden>no</span>",
            "A **bold** *move* `` x`y ``",
        ),
        (
            "<p>Go <a href='b (1)#c'>on</a> <a href=javascript:x>no</a>",
            "Go [on](http://example.test/a/b%20%281%29#c) no",
        ),
        ("<ul><li>a<ul><li>b</ul><li>c</ul><ol start=3><li>d<li>e</ol>", "- a\n  - b\n- c\n\n3. d\n4. e"),
        ("<table><tr><th>k<th>v<tr><td>a|b<td><p>c<p>d</table>", "| k | v |\n| --- | --- |\n| a\\|b | c d |"),
        ("<table><tr><td><h1>Layout</h1><td>only</table>", "# Layout\n\nonly"),
        ("<pre><code class=language-py>if a:\n  ```</code></pre>", "````py\nif a:\n  ```\n````"),
        ("<p>2<sup>48</sup>, 10<sup>-3</sup>, 1<sup>st</sup>", "2^48, 10^-3, 1st"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        (
            "<p>snake_case &lt;script&gt; [x](y)<p>1. no list",
            "snake_case \\<script> \\[x\\](y)\n\n1\\. no list",
        ),
        ("<div><span>" * 1500 + "deep", "deep"),
    ],
    ids=lambda value: value[:20],
)
def test_structure_is_kept(html, expected):
    assert markdown(html) == expected


@settings(max_examples=300)
@given(
    st.text("ab1 .*_`[]()<>&#;!\\|-+=~:", min_size=1, max_size=12).filter(str.strip),
    st.sampled_from(
        ["<p>{}", "<h2>{}</h2>", "<ul><li>{}</ul>", "<pre>{}</pre>", "<p>x<br>{}", "<p><code>{}</code>"]
    ),
)
def test_a_markdown_reader_shows_the_same_words(words, frame):
    html = frame.format(escape(words))
    shown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown(html))
    assert LexborHTMLParser(shown).text().split() == LexborHTMLParser(html).text(separator=" ").split()


def test_a_file_a_page_under_safe_names(cli, tmp_path, make_workspace):
    urls = [
        "http://example.test/A",
        "http://example.test/a",
        "http://example.test/..%2F..%2Fx",
        "../../up",
        "con",
    ]
    urls += ["http://example.test/" + "語" * 300]
    frame = '<title>"Q": {0}</title><div><a href=/>Menu</a></div><h1>Page {0}</h1><p>Text {0}<div>Small print</div>'
    folder = make_workspace({url: frame.format(n) for n, url in enumerate(urls)})
    assert cli("export", "pages", "-w", folder, "--format", "markdown", "--output", "out")[0] == 0
    files = list((tmp_path / "out").iterdir())
    assert len(files) == len(urls)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9-]{,120}\.md", file.name) for file in files)
    first = '---\nurl: "http://example.test/A"\ntitle: "\\"Q\\": 0"\n---\n\n# Page 0\n\nText 0\n'
    assert first in [file.read_text() for file in files]


def test_plain_documents_are_paragraphs_and_standard_output_will_do(cli, tmp_path):
    (tmp_path / "corpus.jsonl").write_text(json.dumps({"_id": "7", "title": "T", "text": "# a <b>"}))
    cli("import", "corpus.jsonl")
    assert cli("export", "--format", "markdown")[1].endswith('id: "7"\n---\n\n\\# a \\<b>\n\n')


def test_a_file_in_place_of_the_folder_is_left_alone(cli, tmp_path, make_workspace):
    (tmp_path / "notes.md").write_text("mine")
    code, _, err = cli(
        "export", "-w", make_workspace({"http://example.test/": "<p>x"}), "--output", "notes.md"
    )
    assert (code, "name a folder" in err, (tmp_path / "notes.md").read_text()) == (1, True, "mine")
