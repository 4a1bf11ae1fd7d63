import os
import random

import pytest

from analysis.audit.marks import Marks, marks_of
from analysis.page import Page, native
from analysis.page.markup_walk import walk_markup
from analysis.page.styles import css_addresses, srcset_addresses

SEED = """<!doctype html><title>A &amp; b</title><base href="../b/"><meta name=description content="c  d">
<link rel=stylesheet href=a.css><style>p{background:URL(e.png)}</style><script type=application/LD+json>{"a":}</script>
<body id=top><h1 id=one>One<br>two<svg><title>t</title><use xlink:href=s.svg#a /></svg>
<b><h1>x</h1></b><a href=#one>¶</a></h1>
<div hidden><p aria-hidden=true><img src=DATA:image/png,é></div><img srcset="f.png 1x, g.png 2x" alt>
<noscript><img src=h.png></noscript><a name=n href="i#j" rel=nofollow>語</a><p style="background:url(k)" id="">
<div role=heading aria-level=1>l</div><template><a id=m></template><map><area href="#o"></map><video poster=p.jpg>
<input type=image src=q><meta http-equiv=refresh content=1><meta name=keywords content=description>"""


def marks(html, url="https://a.test/d/p", headers=()):
    return marks_of(Page(url, html.encode(), [("content-type", "text/html; charset=utf-8"), *headers]))


def names(urls):
    return [url.removeprefix("https://a.test/d/") for url in urls]


@pytest.mark.skipif(native.ROUTINE is None, reason="needs a C compiler when pagekin is installed")
def test_the_compiled_walk_agrees_with_its_twin_on_damaged_pages():
    chance = random.Random(1)
    for _ in range(int(os.environ.get("PAGEKIN_FUZZ_ROUNDS", "300"))):
        html = SEED
        for _ in range(chance.randint(0, 10)):
            at, source = chance.randrange(len(html) + 1), chance.randrange(len(SEED))
            piece = SEED[source : source + chance.randint(1, 60)]
            added = chance.choice(["", piece, piece * 20, chance.choice("\0\r<>\"'=/#\xff")])
            html = html[:at] + added + html[at + chance.choice([0, 1, 30]) :]
        page = Page.from_html(html, "http://a.test/b/c")
        assert page.markup_walk == walk_markup(page.tree), html
        found = marks_of(page)
        assert Marks.unpack(found.pack()) == found
        assert found.description == page.meta.get("description", "")


def test_assets_are_what_a_browser_would_load():
    found = marks(
        """<link rel="Stylesheet" href=a.css><link rel="shortcut icon" href=i.ico><link rel=preconnect href=/no>
        <link rel=preload as=font href=f.woff2><style>@import "b.css"; /* url(no) */</style>
        <script src=s.js></script><script type=text/plain src=no.js></script>
        <picture><source srcset="w,1.webp 1x,w2.webp 2x"><img src=" i.png " alt=""></picture><img src="" alt>
        <img src="data:image/png,x" alt><img src="{{ photo }}" alt>
        <video src=v.mp4 poster=p.jpg><track src=t.vtt></video>
        <p style="background: url('bg.png')"><svg><use href="#a"/><use href="sprite.svg#a"/></svg>
        <template><img src=no.png></template><input type=text src=no.png>"""
    )
    assert names(found.sheets) == ["a.css", "b.css"]
    assert set(names(found.assets)) == {
        *("a.css", "b.css", "i.ico", "f.woff2", "s.js", "w,1.webp", "w2.webp", "i.png"),
        *("v.mp4", "p.jpg", "t.vtt", "bg.png", "sprite.svg"),
    }


def test_css_and_srcset_are_read_by_their_tokens():
    css = r"""@namespace svg url(http://www.w3.org/2000/svg); @import url( "a.css" ) screen; @import'b.css';
    a{content:"url(no)";background:url(c\ d.png),url("data:image/svg+xml,<a fill='url(%23no)'/>");fill:url(#no)}
    @font-face{src:URL(\65.eot?#iefix)} /* url(no)"""
    assert list(css_addresses(css)) == [
        ("a.css", True),
        ("b.css", True),
        ("c d.png", False),
        ("e.eot?#iefix", False),
    ]
    assert srcset_addresses(" a.png, b,c.png 2x ,d.png") == ["a.png", "b,c.png", "d.png"]


def test_only_an_image_that_is_met_without_words_lacks_alt_text():
    found = marks(
        """<img src=bare><img src=a alt=""><img src=b aria-label=B><img src=c role=presentation><img src=d width=1>
        <p aria-hidden=true><b><img src=e></b></p><img src=after><noscript><img src=f></noscript>"""
    )
    assert names(found.undescribed) == ["bare", "after"]


@pytest.mark.parametrize(
    ("html", "h1"),
    [("<h1>A<br>b<a href=#>¶</a>", "A b"), ("<h1>C#", "C#"), ("<h1><img alt=x>", ""), ("<h2>A", None)],
)
def test_the_main_heading(html, h1):
    assert marks(html).h1 == h1


def test_mixed_content_is_what_loads_and_is_not_upgraded():
    html = "<img alt src=http://b.test/i><iframe src=http://b.test/f></iframe><a href=http://b.test/>b</a>"
    assert marks(html).insecure == ["http://b.test/i", "http://b.test/f"]
    assert not marks(html, "http://a.test/").insecure
    assert not marks(html, headers=[("content-security-policy", "upgrade-insecure-requests")]).insecure


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ('{"a": 1}', True),
        ("", True),
        ('//<![CDATA[\n{"a": "b\nc"}\n//]]>', True),
        ('{"a": 1,}', False),
        ("{}{}", False),
    ],
)
def test_json_ld(text, is_valid):
    assert bool(marks(f"<script type=application/ld+json>{text}</script>").json_ld_faults) != is_valid


def test_a_description_that_begins_like_a_data_url_stays_whole():
    assert marks('<meta name=description content="Data: what we keep">').description == "Data: what we keep"
