import os
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.content.sections import sections_of
from analysis.page import Page, native
from analysis.page.limits import PageLimits
from analysis.page.page import PagePart
from analysis.page.page_walk import parse_and_walk
from analysis.page.text_walk import Walker

pytestmark = pytest.mark.skipif(native.ROUTINE is None, reason="needs a C compiler when pagekin is installed")

SEED = """<!doctype html><base href="../b/"><meta name=robots content=none><link rel=next href=2.html>
<body class="post-17 deadbeef01"><nav id=top role=navigation>
<a href="/a#b">é</a><a href=../../c><img alt="d e"></a></nav>
<h1 id=one>One<a href=#one>¶</a></h1><p style="display: none" hidden=until-found>a&nbsp;b&shy;c<br>語 10<sup>3</sup>
<del>1</del>.<sub id=s>2+x</sub><script type=math/tex>y</script><i aria-hidden=true>z</i>
<img class=emoji alt=☺><a name=t></a>
<ins>2</ins><ruby>漢<rt>かん</rt></ruby><math><mfrac><mn>3</mn><mi>x</mi></mfrac></math>
<pre> <span class=linenos>1</span>x\n<div>y</div></pre><table><tr><td>f<td><select><option>g</table><img alt="A map">
<svg><a xlink:href=h><text>i</text></a></svg><template><p>j</template><noscript>k</noscript><dialog open>l</dialog>
<section id=u><h2 id=v><img alt=w><br>x <b>y</b></h2></section><h3><img alt=a><br><img alt=b></h3>
<dl><dt id=d>t<br>u<dd>v<dt>w</dl><label> <a href=?a>z</a></label><summary> <a href>é</a></summary>
<div id=page-12 role="a\tb"><h4>\u2003h</h4><svg><linearGradient class="a  b c"/></svg></div>
<script src=data:,a></script>
<iframe srcdoc="<a href=m>n</a>"></iframe><x-y class="">😀</x-y><script>"</p>"</script>"""


def mutated(chance):
    """Pieces of the seed are cut, repeated and moved, and odd characters put in."""
    html = SEED
    for _ in range(chance.randint(1, 12)):
        at, source = chance.randrange(len(html) + 1), chance.randrange(len(SEED))
        piece = SEED[source : source + chance.randint(1, 60)]
        added = chance.choice(
            ["", piece, piece, piece * 40, chance.choice("\0\r<>\"'=/#&\xa0\xad\U0010ffff")]
        )
        html = html[:at] + added + html[at + chance.choice([0, 0, 1, 30]) :]
    return html


def test_the_compiled_code_agrees_with_its_twins_on_damaged_pages():
    chance, limits = random.Random(1), PageLimits(max_nesting=60)
    for _ in range(int(os.environ.get("PAGEKIN_FUZZ_ROUNDS", "200"))):
        page = Page.from_html(mutated(chance), "http://a.test/b/c")
        assert native.walk_pages([page.markup], limits) == [parse_and_walk(page.markup, limits)], page.html
        assert page.reading.count_of("html")
        if body := page.tree.body:
            twin = Walker(noscript=True, pictures=True).walk(body)
            assert native.LAYOUT_WITH_NOSCRIPT.of(page.tree) == twin, page.html


def test_pages_that_are_read_together_read_as_each_does_alone(monkeypatch):
    chance = random.Random(3)
    odd = [
        "<p><table></table>",  # in quirks mode the table is inside the paragraph
        "<!doctype html><p><table></table>",
        "<select><selectedcontent></selectedcontent><option>copied</option></select>",
        "<frameset><frame src=a>",
        "<a href=#a>a</a><a href=c>c</a><a href=/b/c>own</a><a href=d>é</a><a href=./d>é</a><a href='é?a'>d</a>",
        "",
        "<h1><a href=a>"
        + "é" * 3000
        + "</a></h1>"
        + "<label><a href=#a>a</a></label><a href=b>b</a><meta>" * 310,
    ]
    htmls = odd + [mutated(chance) for _ in range(int(os.environ.get("PAGEKIN_FUZZ_ROUNDS", "200")) // 2)]
    together, alone = ([Page.from_html(html, "http://a.test/b/c") for html in htmls] for _ in range(2))

    def parts(page):
        kept, shown = (bytes(len(line) % step > 0 for line in page.layout.lines) for step in (4, 3))
        sections = sections_of(page, kept), sections_of(page, kept, shown)
        walks = page.markup_walk, page.label_walk, page.tokens
        return (
            page.tree.html,
            page.layout.lines,
            page.layout.names,
            page.anchors,
            page.headings,
            sections,
            walks,
        )

    Page.read_together(together, list(PagePart))
    found = list(map(parts, together))
    monkeypatch.setattr(native, "ROUTINE", None)
    assert found == list(map(parts, alone))


def test_a_job_that_fails_ends_its_batch_with_its_own_error():
    tree = Page.from_html("<p>x<sup>2</sup>", "").tree
    document = native._document_of(tree)
    with pytest.raises(ZeroDivisionError):
        native.run_jobs("lay out", [(document, False, True, lambda *_: 1 / 0)] * 3)
    with pytest.raises(TypeError):
        native.run_jobs("walk markup", [(document,), ("no address",)])
    with pytest.raises(ValueError, match="no job is called fly"):
        native.run_jobs("fly", [()])


def test_bytes_that_are_not_utf8_do_no_harm():
    chance = random.Random(2)
    for _ in range(100):
        html = bytes(chance.randrange(256) if chance.random() < 0.03 else byte for byte in SEED.encode())
        [walk] = native.walk_pages([html], PageLimits())
        assert any(walk.tag_counts)


def test_a_routine_that_misreads_the_known_page_is_not_used(monkeypatch):
    assert native._load() is native.ROUTINE
    monkeypatch.setattr(native.ROUTINE, "lay_out", lambda *arguments: ())
    assert native._load() is None


def test_a_missing_function_is_named_and_leaves_the_binding_whole():
    with pytest.raises(KeyError, match="lxb_html_document_create"):
        native.ROUTINE.bind({}.__getitem__)
    assert Page("http://a.test/", b"<p>a").layout.lines == ["a"]


PIECES_OF_UTF8 = [
    *(
        b"a" * 31,
        b"\x80",
        b"\xc0\x80",
        b"\xc2",
        b"\xe0\x9f\xbf",
        b"\xe0\xa0",
        b"\xed\xa0\x80",
        b"\xed\x9f\xbf",
    ),
    *(b"\xf0\x8f\x80\x80", b"\xf0\x90\x80", b"\xf4\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xf5\x80\x80\x80"),
]


@settings(max_examples=500)
@given(
    st.lists(st.text(max_size=3).map(str.encode) | st.sampled_from(PIECES_OF_UTF8), max_size=8).map(b"".join)
)
def test_utf8_is_judged_as_python_judges_it(content):
    assert native.ROUTINE.is_utf8(content) == (content.decode(errors="ignore").encode() == content)
