import pytest

from analysis.errors import PagekinError
from analysis.fields.discovery import all_readings
from analysis.fields.elements import SamplePage
from analysis.fields.examples import ExampleLearner
from analysis.fields.records import find_records
from analysis.fields.rules import Reader
from analysis.fields.templates import Template
from analysis.page import Page
from tests.book_shop import ORIGIN, book, book_page, shelf_page


def page(html):
    return Page.from_html(html, f"{ORIGIN}/book/0")


def rows_of(html):
    each, fields = find_records([SamplePage(page(html))])
    return list(Template("", tuple(fields), each).rows(Reader(page(html))))


def test_a_grid_on_one_page_is_one_list_with_aligned_columns():
    assert rows_of(shelf_page(0)) == [
        {
            "offer": None if n % 4 else "Signed copy",
            "title": book(n)["title"],
            "cost": book(n)["price"],
            "image": book(n)["cover"],
            "link": f"{ORIGIN}/book/{n}",
        }
        for n in range(6)
    ]


@pytest.mark.parametrize(
    ("around", "item"),
    [
        ("<dl>{}</dl>", "<dt><a href=/{0}>Talk number {0}</a><dd>About matter {0} at length"),
        ("<div>{}</div>", "<h3><a href=/{0}>Talk number {0}</a></h3><p>About matter {0} at length</p>"),
        ("<table>{}</table>", "<tr><td><a href=/{0}>Talk number {0}</a><tr><td>About matter {0} at length"),
    ],
)
def test_an_item_may_be_several_siblings_and_a_longer_menu_is_no_list(around, item):
    menu = "".join(f"<li><a href=/m{n}>Menu {n}</a>" for n in range(15))
    rows = rows_of(f"<ul>{menu}</ul>" + around.format("".join(map(item.format, range(5)))))
    assert [list(row.values()) for row in rows] == [
        [f"Talk number {n}", f"About matter {n} at length", f"{ORIGIN}/{n}"] for n in range(5)
    ]


def learnt(htmls, values, scope=1):
    pages = [SamplePage(page(html)) for html in htmls]
    wanted = [values] if isinstance(values, str) else values
    field = ExampleLearner(pages, all_readings(pages)).field("f", {scope: wanted}, as_list=wanted is values)
    return [own.reader.value(field) for own in pages]


@pytest.mark.parametrize("name", ["title", "author", "price", "isbn", "weight", "published", "sku", "cover"])
def test_one_example_finds_the_field_on_every_page(name):
    assert learnt(map(book_page, range(9)), book(1)[name]) == [book(n)[name] for n in range(9)]


@pytest.mark.parametrize(
    ("html", "value"),
    [
        ("<p>Leaves at 2{0}:30 from platform {0}{0} today</p>", "{0}{0}"),
        ("<p>Leeds {0}, Yorkshire {0}, UK</p>", "Yorkshire {0}"),
        (
            "<ul class=path><li><a href=/>Home</a><li><a href=/a>Tools {0}</a><li><a href=/b>Saw {0}</a></ul>",
            "Tools {0}",
        ),
        ("<div id=map data-lat=5{0}.1></div>", "5{0}.1"),
        ("<select name=size><option>S<option selected>XL{0}</select>", "XL{0}"),
        ("<p class=a>{0} Quay</p><p>Open daily</p><p class=b>Ely {0}</p>", ["{0} Quay", "Ely {0}"]),
    ],
)
def test_an_example_may_be_part_of_a_text_or_list_or_stand_in_several_places(html, value):
    values = [value.format(n) if isinstance(value, str) else [v.format(n) for v in value] for n in range(5)]
    assert learnt([f"<h1>Page</h1>{html.format(n)}" for n in range(5)], values[1]) == values


def test_a_value_that_is_not_there_gets_the_nearest_text():
    price = book(1)["price"]
    with pytest.raises(PagekinError, match=f"the nearest text there is '{price}'"):
        learnt(map(book_page, range(4)), price + "5")
