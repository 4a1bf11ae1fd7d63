import pytest

from analysis.content.markdown import Document, Style
from analysis.page import Page

HERE = "http://example.test/a/"
TEX = '<math><semantics><mi>x</mi><annotation encoding="application/x-tex">{}</annotation></semantics></math>'


def markdown(html, without=(), **style):
    page = Page.from_html(html, HERE)
    return Document(page, bytes(line not in without for line in page.layout.lines), Style(**style)).markdown()


def cases(*pairs):
    return pytest.mark.parametrize(("html", "expected"), pairs, ids=[html[:30] for html, _ in pairs])


@cases(
    ("A <b>bold </b><em>move</em> <code>x`y</code><span hidden>no</span>", "A **bold** *move* `` x`y ``"),
    ("<b>Note:</b>text <b><i>both</i></b> <b>a</b><b>b</b>", "<strong>Note:</strong>text **_both_** **ab**"),
    ("<del>12</del><ins>9</ins>", "~~12~~ 9"),
    ("<span style='text-decoration: line-through'>12</span>9", "~~12~~ 9"),
    ("2<sup>48</sup>, 10<sup>-3</sup>, 1<sup>st</sup>", "2^48, 10^-3, 1st"),
    ("<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math> cup", "3/4 cup"),
    (TEX.format(r"\frac{3}{4}") + "<span aria-hidden=true>34</span>", r"$\frac{3}{4}$"),
    (TEX.format(r"\{a*b\}"), r"$`\{a*b\}`$"),
    ("<ruby>漢<rt>かん</rt></ruby><ruby>字<rp>(</rp><rt>じ</rt></ruby>を", "漢字(かんじ)を"),
    (
        "snake_case 2 * 3 a < b C:\\dir &lt;script&gt; [x](y)",
        "snake_case 2 * 3 a < b C:\\dir \\<script> \\[x\\](y)",
    ),
    ("Go <a href='b (1)#c'>on</a> <a href=javascript:x>no</a>", f"Go [on]({HERE}b%20%281%29#c) no"),
    (
        "Hi!<a href=#fares>Fares</a> <a href=mailto:a@b.test>c</a>",
        f"Hi\\![Fares]({HERE}#fares) [c](mailto:a@b.test)",
    ),
    ("<a href=//me:secret@b.test/>b</a>", "[b](http://b.test/)"),
    ("<code><a href=s>String</a> <i>name</i>()</code>", f"[`String`]({HERE}s) `name()`"),
)
def test_spans(html, expected):
    assert markdown(html) == expected


@cases(
    ("<h2>Top<a href=#top>¶</a></h2><p>One<br>two<br><br>1. Three", "## Top\n\nOne\\\ntwo\n\n1\\. Three"),
    ("<a href=w><h2>Winter</h2><p>Cold</a>", f"## [Winter]({HERE}w)\n\n[Cold]({HERE}w)"),
    ("<ul><li>a<ul><li>b</ul><li>c</ul><ol start=3><li>d<li>e</ol>", "- a\n  - b\n- c\n\n3. d\n4. e"),
    ("<ul><li>a</li><ul><li>b</ul></ul><ul><li>c</ul>", "- a\n  - b\n\n* c"),
    ("<ol reversed><li>a<li>b</ol>", "2. a\n\n1) b"),
    ("<ol><li>a<li><li>c<li value=4>d</ol>", "1. a\n\n3) c\n4) d"),
    ("<ul><li><section><h3>Method</h3>Text</section></ul>", "### Method\n\nText"),
    ("<dl><dt>Term<dd>Meaning</dl>", "**Term**\n\nMeaning"),
    ("<blockquote><p>a<p>b</blockquote><hr>c<hr>", "> a\n>\n> b\n\n---\n\nc"),
    ("<pre><code class=language-py>if a:\n  ```</code></pre>", "````py\nif a:\n  ```\n````"),
    (
        "<div class=highlight-sql><div><pre><span class=linenos>1</span>fare = base",
        "```sql\nfare = base\n```",
    ),
    ("<table><tr><td class=linenos><pre>1</pre><td><pre data-lang=c>x;</pre></table>", "```c\nx;\n```"),
    ("<pre lang=en><code class='block ruby'>x</code></pre>", "```ruby\nx\n```"),
    ("<div><span>" * 1500 + "deep", "deep"),
    ("<blockquote>" * 1500 + "deep", "> " * 9 + "deep"),
    ("<table><tr><td>" * 800 + "deep", "deep"),
    ("<svg><td>a</td><tr>b</tr><tbody>c</tbody></svg>", "a\n\nb\n\nc"),
)
def test_blocks(html, expected):
    assert markdown(html) == expected


@cases(
    ("<caption>C<tr><th>k<th>v<tr><td>a|b<td><p>c<p>d", "C\n\n| k | v |\n| --- | --- |\n| a\\|b | c<br>d |"),
    ("<tr><th>k<th>v<tr><td rowspan=2>a<td>1<tr><td>2", "| k | v |\n| --- | --- |\n| a | 1 |\n| a | 2 |"),
    ("<tr><th>k<th colspan=2>v<tr><td>a<td>1<td>2", "| k | v | v |\n| --- | --- | --- |\n| a | 1 | 2 |"),
    ("<tr><th>k<td>1<tr><th>l<td>2", "|  |  |\n| --- | --- |\n| k | 1 |\n| l | 2 |"),
    ("<tr><td><b>k</b><td><b>v</b><tr><td><td>1", "| **k** | **v** |\n| --- | --- |\n|  | 1 |"),
    (
        "<tr><th>k<th>v<tr><td rowspan=0 colspan=9999>a<tr><td>b",
        "| k | v |\n| --- | --- |\n| a |  |\n| b |  |",
    ),
    ("<tr><td><h1>Layout</h1><td>only", "# Layout\n\nonly"),
    (
        "<tr><th>a &lt; b<td><pre>x\n\ny</pre>",
        "<table>\n<tr>\n<th>a &lt; b</th>\n<td>\n\n```\nx\n\ny\n```\n\n</td>\n</tr>\n</table>",
    ),
)
def test_tables(html, expected):
    assert markdown(f"<table>{html}</table>") == expected


def test_links_and_images_are_kept_as_asked():
    html = "<a href=b><img alt='A map' src='data:,' data-src=m.png></a> <a href=c>of</a> it <img src=n.png>"
    assert markdown(html) == f"[A map]({HERE}b) [of]({HERE}c) it"
    assert markdown(html, links=False) == "A map of it"
    assert markdown(html, links=False, images=True) == f"![A map]({HERE}m.png) of it ![]({HERE}n.png)"


def test_lines_that_are_left_out_shift_no_number_and_no_cell():
    html = "<p>Menu<img src=i><ol><li>Menu<li>b</ol><table><tr><th>k<th>v<tr><td>Menu<td>1</table>"
    assert markdown(html, ["Menu"], images=True) == "2. b\n\n| k | v |\n| --- | --- |\n|  | 1 |"
