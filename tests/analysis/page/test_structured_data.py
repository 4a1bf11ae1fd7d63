import pytest

from analysis.page import Page


def page(html):
    return Page.from_html(html, "http://a.test/b/")


@pytest.mark.parametrize(
    ("script", "items"),
    [
        ('{"@context": "c", "@type": "Offer", "price": 9.90}', [{"@type": "Offer", "price": "9.90"}]),
        ('[{"@graph": [{"a": true}, {"b": {"c": null}}]}, 3]', [{"a": True}, {"b": {"c": None}}]),
        ('/* <![CDATA[ */ {"a": "two\nlines"}; /* ]]> */', [{"a": "two\nlines"}]),
        ('{"a": "\\ud800"}', [{"a": "\ufffd"}]),
        ("{a: 1}", []),
        ("[" * 100_000, []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_json_ld(script, items):
    assert page(f"<script type='Application/LD+JSON'>{script}</script>").json_ld == items


def test_microdata():
    html = """<p itemprop=stray>x</p><div itemscope itemtype="https://schema.org/Product">
    <h1 itemprop=name>Red <b>bike</b><script>x</script></h1>
    <img itemprop=image src=1.png><img itemprop=image src=/2.png>
    <div><p itemprop=offers itemscope><span itemprop=price content=9.90>9,90 €</span></p></div>
    <time itemprop="made sold" datetime=2020-01-02>then</time><i itemscope><b itemprop=name>Other</b></i></div>"""
    product = {
        "@type": "Product",
        "name": "Red bike",
        "image": ["http://a.test/b/1.png", "http://a.test/2.png"],
        "offers": {"price": "9.90"},
        "made": "2020-01-02",
        "sold": "2020-01-02",
    }
    assert page(html).microdata == [product, {"name": "Other"}]


def test_endlessly_nested_microdata_is_cut_into_shallow_items():
    assert len(str(page("<div itemscope itemprop=a>" * 3000).microdata[0])) < 200
