import json

import pytest

from analysis.content.dates import date_in
from analysis.content.language import detect_language
from analysis.content.metadata import Metadata, metadata_of
from analysis.page import Page


def metadata(html, url="http://a.test/"):
    return metadata_of(Page.from_html(html, url))


def json_ld(value):
    return f"<script type=application/ld+json>{json.dumps(value)}</script>"


def test_json_ld_comes_before_all_else():
    article = {
        "@type": ["NewsArticle"],
        "headline": "Tom &amp; Jerry",
        "author": [{"@id": "#ann"}, "By Bo Ek"],
        "datePublished": "2020-05-03T23:00:00-08:00",
        "dateModified": "2021-01-02",
    }
    graph = [{"@type": "WebPage", "datePublished": "1999-01-01"}, {"@id": "#ann", "name": "Ann Lee"}, article]
    html = json_ld({"@graph": graph}) + "<meta name=author content=Other>"
    assert metadata(html) == Metadata(
        "Tom & Jerry", "Ann Lee; Bo Ek", "2020-05-03", "2021-01-02", "NewsArticle"
    )


def test_microdata():
    html = """<div itemscope itemtype=https://schema.org/Recipe><h1>Soup</h1><meta itemprop=datePublished
    content=2020-05-03><p itemprop=author itemscope><b itemprop=name>Ann Lee</b></div>"""
    assert metadata(html) == Metadata("Soup", "Ann Lee", "2020-05-03", "", "Recipe")


def test_open_graph():
    html = """<title>Soup | The Daily Kitchen</title><meta property=og:site_name content="The Daily Kitchen">
    <meta property=og:type content=article><meta property=article:author content=https://a.test/ann>
    <meta property=article:published_time content=2020-05-03T10:00Z>"""
    assert metadata(html) == Metadata("Soup", "", "2020-05-03", "", "article")


@pytest.mark.parametrize(
    "byline",
    [
        "<p>By Ann Lee on May 3rd, 2020</p>",
        "<a rel=author href=/author/ann>Ann Lee</a> <time datetime=2020-05-03>last week</time>",
        "<div class=post-author><b class=name>Ann Lee</b> writes on food</div><p>3 May 2020",
    ],
)
def test_a_byline_by_the_headline(byline):
    found = metadata(f"<h1>Soup</h1>{byline}<p>Updated 2 June 2021")
    assert found == Metadata("Soup", "Ann Lee", "2020-05-03", "2021-06-02", "")


def test_the_address_gives_the_date_as_a_last_resort():
    assert metadata("<h1>Soup</h1>", "http://a.test/2020/05/03/soup").published == "2020-05-03"


@pytest.mark.parametrize("odd", [None, True, [[]], {"@id": [], "name": {}}, {"name": [None]}, "\0"])
def test_values_of_any_shape_are_passed_over(odd):
    item = dict.fromkeys(["author", "datePublished", "headline", "mainEntity", "@id"], odd)
    assert metadata(json_ld([item | {"@type": "Article"}, {"@type": odd}])) == Metadata(
        "", "", "", "", "Article"
    )


@pytest.mark.parametrize(
    ("text", "month_first", "date"),
    [
        ("Sept. 7, 2019", None, "2019-09-07"),
        ("asked Apr 13 '13 at 8:01", None, "2013-04-13"),
        ("am 3. März 2020", None, "2020-03-03"),
        ("22 de outubro de 2010", None, "2010-10-22"),
        ("2020年5月3日", None, "2020-05-03"),
        ("03.04.2020", None, "2020-04-03"),
        ("03/04/2020", None, ""),
        ("03/04/2020", True, "2020-03-04"),
        ("03/04/2020", False, "2020-04-03"),
        ("13/04/2020", True, "2020-04-13"),
        ("04/13/2020", None, "2020-04-13"),
        ("2020-02-30", None, ""),
        ("© 2020", None, ""),
    ],
)
def test_dates(text, month_first, date):
    assert date_in(text, month_first=month_first) == date


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Home\nDas Fahrrad lässt sich zusammenklappen und rostet auch im Regen nicht.", "de"),
        ("The bicycle folds flat and will not rust in the rain.", "en"),
        ("これは日本語の文章です。", "ja"),
        ("OK 1234", ""),
    ],
)
def test_the_language_is_that_of_the_words(text, language):
    assert detect_language(text) == language
