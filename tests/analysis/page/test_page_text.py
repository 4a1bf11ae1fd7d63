import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.content.page_text import read_text
from analysis.page import Page, native
from analysis.page.parsing import parse
from analysis.page.text_walk import Walker

URL = "http://example.test/a/page.html"
MATH = (
    "<math><semantics><mi>x</mi><annotation encoding=application/x-tex>x^{2}</annotation></semantics></math>"
)
needs_routine = pytest.mark.skipif(native.ROUTINE is None, reason="needs the compiled text walk")


def text_of(html):
    return read_text(Page.from_html(html, URL))


@pytest.fixture(params=["compiled", "python"])
def _either_walk(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(native, "ROUTINE", None)


@pytest.mark.usefixtures("_either_walk")
@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one</p><p>two</p>three<div>four</div>", "one\ntwo\nthree\nfour"),
        ("un<b>break</b><span>able</span> hy&shy;phen", "unbreakable hyphen"),
        ("  a \n\t b&nbsp;&nbsp;c <i> d </i>", "a b c d"),
        ("a<br>b<table><tr><td>c<td>d</table><ul><li>e<li>f</ul>", "a\nb\nc\nd\ne\nf"),
        ("<title>no</title>a<script>no</script><style>no</style><template>no</template><!-- no -->", "a"),
        ("<p hidden>no</p><p style='color: red; DISPLAY : none'>no</p><p hidden=until-found>a", "a"),
        ("<p style='visibility:hidden'>no</p><p style='--display:none'>a", "a"),
        ("<div hidden id='S:0'>streamed</div><div hidden id=S>no</div>", "streamed"),
        ("<dialog>no</dialog><dialog open>a</dialog><iframe>no</iframe><video>no</video>", "a"),
        ("<svg><title>no</title><desc>no</desc><text>a</text></svg>b", "a\nb"),
        ("<body style='display:none'>shown by a script", "shown by a script"),
        ("a<noscript>Please enable JavaScript.</noscript>", "a"),
        (f"<body><noscript><p>{'word ' * 50}</noscript>", ("word " * 50).strip()),
        ("<pre>\nif x:\n    <b>go</b>()</pre>after", "if x:\n    go()\nafter"),
        ("<pre>a<br><br> b<div>  c</div></pre><pre> \n </pre>", "a\n\n b\n  c\n"),
        ("<a href=/a>Home</a><a href=/b>About</a> <a href=/c>mid</a>word", "Home About midword"),
        ("<frameset><frame src=a.html></frameset>", ""),
        ("", ""),
        ("<del>12</del><ins>9</ins>, (<s>$3</s>) <s>4€</s>5€ <del>no</del>.", "12 9, ($3) 4€ 5€ no."),
        (
            "10<sup>3</sup> m<sup>−2</sup> x<sup>n+1</sup> 2019<sup><a href=#f>1</a></sup>",
            "10^3 m^−2 x^(n+1) 2019^1",
        ),
        ("1<sup>st</sup> Acme<sup>®</sup> so<sup>[1]</sup> <sup>14</sup>C", "1st Acme® so[1] 14C"),
        ("H<sub>2</sub>O 101<sub>2</sub>", "H2O 101_2"),
        ("<math><mn>1</mn><mfrac><mn>3</mn><mn>4</mn></mfrac></math>5", "1 3/4 5"),
        (
            "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn></msqrt></math>",
            "(a+1)/(√(2))",
        ),
        ("<math><msubsup><mi>x</mi> <mi>i</mi> <mn>2</mn></msubsup><mi>y</mi></math>", "x_i^2 y"),
        (
            "<math><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd></mtr></mtable></math>",
            "[1, 2; 3]",
        ),
        (f"So <span><span>{MATH}</span><span aria-hidden=true>x2</span></span>.", "So x^{2}."),
        ("<span class=MathJax_Preview>x2</span><script type='math/tex; mode=display'>x^2</script>", "x^2"),
        ("<math>" + "<mrow>" * 3000 + "<mn>1", "1"),
        ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp>字<rt>じ</rt></ruby>を", "漢字を"),
        (
            "<pre><span class=linenos> 1</span>a = <span class=mi>2</span>\n<b class='x ln'>2</b>b</pre>",
            "a = 2\nb",
        ),
        ("<table><td class=linenos><div><pre>1\n2</pre></div><td><pre>a\nb</pre></table>", "a\nb"),
        ("<h2>Fares<a href=#fares>¶</a></h2><a href=/law>§</a> 3 <a href=#x># 1</a>", "Fares\n§ 3 # 1"),
        ("<p><img alt='A map'>Go <img alt=left>, then<img alt=''> on", "A map\nGo left, then on"),
        ("<p><img class=math alt='x^2'> grows", "x^2 grows"),
        ("<div>" * 4000 + "deep", "deep"),
    ],
    ids=lambda value: value[:24],
)
def test_text_is_what_a_browser_shows(html, text):
    assert text_of(html).text == text


def test_metadata():
    text = text_of(
        """<html lang=en-GB><title> Two\n words </title><meta name=Description content="A  page.">
        <meta name=keywords content="x, y"><meta name=description content=later><h1>Top<br>line</h1><h2>Next</h2>""",
    )
    assert (text.title, text.description, text.keywords) == ("Two words", "A page.", "x, y")
    assert (text.language, text.headings) == ("en-GB", ["Top line", "Next"])


def test_an_icon_does_not_name_the_page():
    assert text_of("<svg><title>icon</title></svg>").title == ""


@pytest.mark.usefixtures("_either_walk")
def test_anchors_are_distinct_absolute_and_lead_elsewhere():
    html = """<a href="b.html#x">B</a> <a href="b.html?utm_source=z">B</a> <a href="#top">Top</a>
    <a href="mailto:a@b.test">Mail</a> <a href="/c"><img alt=" The  C "></a> <a href=/d hidden>D</a>
    <a href=/e><h3>E</h3>more</a> <a href="http://[bad">Bad</a>"""
    assert text_of(html).anchors == [
        ("http://example.test/a/b.html", "B"),
        ("http://example.test/c", "The C"),
        ("http://example.test/e", "E more"),
    ]


def test_anchors_follow_the_base():
    assert text_of("<base href=/z/><a href=y>Y</a>").anchors == [("http://example.test/z/y", "Y")]


def assert_walks_agree(html):
    tree = parse(html)
    for noscript in (False, True) if tree.body else ():
        assert native.lay_out(tree.body, noscript=noscript) == Walker(noscript=noscript).walk(tree.body)


TAGS = [
    "p",
    "div",
    "span",
    "a",
    "br",
    "pre",
    "img",
    "table",
    "td",
    "li",
    "h1",
    "noscript",
    "dialog",
    "x-y",
    "svg",
]
ATTRIBUTES = [
    "",
    "",
    " href=x",
    " href",
    " alt=' é &nbsp;b'",
    " hidden",
    " open",
    " role=main class='a b' id=c",
]
MARKUP = st.lists(
    st.one_of(
        st.builds(
            "<{}{}>".format, st.sampled_from(TAGS), st.sampled_from([*ATTRIBUTES, " style='display: None'"])
        ),
        st.builds("</{}>".format, st.sampled_from(TAGS)),
        st.text("ab \n\t\xa0\xad\0é語😀<&", max_size=5),
    ),
    max_size=40,
).map("".join)


@needs_routine
@settings(max_examples=400)
@given(MARKUP)
def test_both_walks_agree(html):
    assert_walks_agree(html)


@needs_routine
def test_both_walks_agree_on_real_pages(shared_data):
    with gzip.open(shared_data / "pages" / "wcxb.jsonl.gz") as file:
        for _, line in zip(range(25), file, strict=False):
            assert_walks_agree(json.loads(line)["html"])


@given(MARKUP)
def test_the_main_text_is_part_of_the_text_and_never_all_lost(html):
    text = text_of(html)
    lines = iter(text.text.split("\n"))
    assert all(line in lines for line in text.main_text.split("\n"))
    assert bool(text.main_text) == bool(text.text)
