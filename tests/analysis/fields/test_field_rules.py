import parsel
import pytest

from analysis.errors import UsageError
from analysis.fields.rules import Field, Reader, Rule
from analysis.fields.selectors import compile_selector
from analysis.fields.tables import tables_of
from analysis.fields.typed import typed_fields
from analysis.page import Page

HTML = """<div id=a class="x y"><p id=b>one, <i id=c>two</i></p>
<div id=d><p id=e class=x>Net weight</p><p id=f>3</p></div>
<p id=g data-k="a > b, c">weight</p><span id=h>4</span></div><table id=t><tr id=r><td id=i>5<td id=j>6</table>"""


def page(html):
    return Page.from_html(html, "https://shop.test/a/b")


@pytest.mark.parametrize(
    "css",
    [
        *(
            "p",
            "div p",
            "div > p",
            "div div",
            "#d > .x",
            "div>p:nth-of-type(2)",
            "p + p",
            "#b ~ *",
            "span, #b, p",
        ),
        *(
            'p:contains("weight") + *',
            "p:contains(weight):not(:contains('Net')) + span",
            '[data-k="a > b, c"]',
        ),
        *("table > tr > td:last-child", "div:has(> span) > p:not([data-k])", "DIV > P"),
    ],
)
def test_selectors_find_what_parsel_finds(css):
    theirs = parsel.Selector(HTML).css(css).xpath("@id").getall()
    assert theirs
    assert [node.attrs["id"] for node in Reader(page(HTML)).find(css)] == theirs


@pytest.mark.parametrize(
    "css", ["", "p[", "p >", "> p", "p > > a", "//p", "p::before", "a@href, p::text", "p:nope", "a,"]
)
def test_a_bad_selector_is_refused(css):
    with pytest.raises(UsageError):
        compile_selector(css)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (Rule("h1"), ["Lamp new"]),
        (Rule("h1::text"), ["Lamp"]),
        (Rule("a@href"), ["https://shop.test/c#d"]),
        (Rule("p", after="Size"), ["4 | Tags: a, b"]),
        (Rule("p", after="Size:", before=("Tags:",)), ["4"]),
        (Rule("p", after="Tags:", split=","), ["a", "b"]),
        (Rule("p", after="At:"), ["1 Quay\nEly"]),
        (Rule("p", split="\n", part=-1), ["Ely"]),
        (Rule("p", split="\n", part=9), []),
        (Rule("p", after="Colour:"), []),
        (Rule(json_ld="Product.offers.price"), ["9.90", "12"]),
    ],
)
def test_what_a_rule_reads(rule, expected):
    html = """<h1>Lamp <b>new</b><script>no</script></h1><a href="../c#d"></a>
        <p>Box Size: 9<br>Size: 4 | Tags: a, b<br>At:<br>1 Quay<br>Ely</p>
        <script type="application/ld+json">{"@type": "Product", "offers": [{"price": 9.90}, {"price": 12}]}</script>"""
    assert Reader(page(html)).texts(rule) == expected


def test_one_value_or_a_list():
    reader, rules = Reader(page("<i>a</i><i>b</i><b>c</b>")), (Rule("u"), Rule("i"), Rule("b"))
    assert [reader.value(Field("f", rules, many)) for many in (False, None, True)] == [
        "a",
        ["a", "b"],
        ["a", "b", "c"],
    ]


def test_spans_are_resolved_and_layout_tables_left_out():
    html = """<table><tr><td>Menu<td><table>
        <tr><th colspan=3>Fares<tr><th rowspan=2>Line<th colspan=2>Price<tr><th>Day<th>Night
        <tr><td rowspan=2>Red<td>1<td>2<tr><td colspan=999>3<tr><th rowspan=0>Blue<td><td>5<tr><td>6
        </table><tr><td>Foot<td>Note</table><table><tr><td>a<td>b<tr><td>c<td>d</table>"""
    fares, plain = tables_of(page(html))
    assert list(fares[0]) == ["Line", "Price / Day", "Price / Night"]
    assert [list(row.values()) for row in fares] == [
        ["Red", "1", "2"],
        ["Red", "3", "3"],
        ["Blue", None, "5"],
        ["Blue", "6", None],
    ]
    assert plain[1] == {"column_1": "c", "column_2": "d"}


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        *(("1,234", "en", 1234), ("1,234", "de", 1.234), ("1.234", "de-DE", 1234), ("1,234", "", "1,234")),
        *(("1.234,5", "", 1234.5), ("1\u202f234,5", "fr", 1234.5), ("12.5", "de", 12.5), ("−3", "", -3)),
        *(
            ("0.125", "", 0.125),
            ("1,23,456", "en-IN", 123456),
            ("1.2.3", "en", "1.2.3"),
            ("007", "en", "007"),
        ),
        *(
            ("9780316125581", "en", "9780316125581"),
            ("12 kg", "en", "12 kg"),
            ("1.234", "nonsense!", "1.234"),
        ),
        *(
            ("01/02/2024", "en", "01/02/2024"),
            ("01/02/2024", "en-US", "2024-01-02"),
            ("01.02.2024", "de", "2024-02-01"),
        ),
        *(
            ("13/02/2024", "", "2024-02-13"),
            ("31/02/2024", "de", "31/02/2024"),
            ("3. März 2024", "de", "2024-03-03"),
        ),
        *(("Thu 5th December 2019", "", "2019-12-05"), ("3 de marzo de 2024", "es", "2024-03-03")),
        *(("May 5, 2020 at 1:30 pm", "en", "2020-05-05T13:30:00"), ("May 2020", "en", "May 2020")),
        ("2024年3月5日", "ja", "2024-03-05"),
    ],
)
def test_typed_values(text, language, expected):
    assert typed_fields({"value": text}, language) == {"value": expected}


def test_a_price_keeps_its_currency_and_a_code_its_digits():
    fields = {"price": "1.299,00 €", "old": ["$5", "$6.50"], "zip": "87106", "none": None}
    assert typed_fields(fields, "de") == {
        **{"price": 1299.0, "price_currency": "EUR", "old": [5, 6.5], "old_currency": "$"},
        **{"zip": "87106", "none": None},
    }


@pytest.mark.parametrize("css", ["pre", "pre > code"])
def test_code_keeps_its_lines_and_indentation(css):
    page = Page.from_html("<pre><code><b>if</b> a:\n    b()\n</code></pre>", "https://a.test/")
    assert Reader(page).texts(Rule(css)) == ["if a:\n    b()"]
