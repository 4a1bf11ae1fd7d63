import parsel
import pytest

from analysis.fields.cluster_groups import outline, with_same_fields
from analysis.fields.discovery import find_fields
from analysis.fields.elements import SamplePage
from analysis.fields.rules import Reader
from analysis.page import Page
from tests.book_shop import ORIGIN, book, book_page, shelf_page


def page(html, path="/book/0"):
    return Page.from_html(html, ORIGIN + path)


def fields_of(htmls):
    return {field.name: field for field in find_fields([SamplePage(page(html)) for html in htmls])}


def columns_of(htmls):
    readers = [Reader(page(html)) for html in htmls]
    return {name: [reader.value(field) for reader in readers] for name, field in fields_of(htmls).items()}


@pytest.fixture(scope="module")
def fields():
    return fields_of(map(book_page, range(12)))


def test_every_value_is_right_on_pages_outside_the_sample(fields):
    for number in range(12, 24):
        reader = Reader(page(book_page(number)))
        assert {name: reader.value(fields[name]) for name in book(number)} == book(number)


def test_teasers_adverts_counters_and_buttons_are_no_fields(fields):
    assert set(fields) - set(book(0)) == {"story", "author_url"}
    assert next(iter(fields)) == "title"
    assert (fields["translator"].fill, fields["isbn"].fill) == (0.33, 1)


def test_another_sample_gives_the_same_names(fields):
    assert set(fields_of(map(book_page, range(20, 36)))) == set(fields)


def test_selectors_and_xpaths_give_the_same_values_in_parsel(fields):
    compared = set()
    for number in range(12, 20):
        html = book_page(number)
        theirs, reader = parsel.Selector(html), Reader(page(html))
        for field in fields.values():
            rule = field.rules[0]
            if field.xpath:
                found = [theirs.xpath(field.xpath).get()]
            elif rule.css and not rule.cuts:
                nodes = theirs.css(rule.css)
                is_address = "::attr" in rule.css
                found = [
                    reader.page.absolute(n.get()) if is_address else n.xpath("string()").get() for n in nodes
                ]
            else:
                continue
            compared.add(field.name)
            assert ["".join(text.split()) for text in found] == [
                "".join(t.split()) for t in reader.texts(rule)
            ]
    assert set(fields) - compared == {"sku"}  # which is only in JSON-LD


def test_labels_in_lines_lists_and_definitions():
    def html(n):
        phone = f"<b>Phone</b>: 555 01{n}<br>" * (n % 2)
        return f"""<h1>Inn {n}</h1><p>{phone}<b>Town</b>: Ely {n}<br>
            Food: <a href=a>Fish {n}</a>, <a href=b>Pie {n}</a></p>
            <dl>{f"<dt>Stars<dd>{n}" * (n % 3 > 0)}<dt>Rooms<dd>{n + 9}</dl>
            <div>Posted by Al {n} on 3 May 200{n}</div>"""

    found = columns_of([html(n) for n in range(6)])
    assert {name: values[:2] for name, values in found.items()} == {
        "title": ["Inn 0", "Inn 1"],
        "phone": [None, "555 011"],
        "town": ["Ely 0", "Ely 1"],
        "food": [["Fish 0", "Pie 0"], ["Fish 1", "Pie 1"]],
        "stars": [None, "1"],
        "rooms": ["9", "10"],
        "posted_by": ["Al 0", "Al 1"],
        "posted_on": ["3 May 2000", "3 May 2001"],
    }


def test_a_label_keeps_all_its_links_and_drops_a_closing_one():
    def html(n):
        rating = f"<div><h4>Rating (<a href=/r>MPAA</a>)</h4> Rated R{n}</div>"
        return f"""<h1>Film {n}</h1>{rating * (n % 3 > 0)}
            <div><h4>Genres:</h4> <a href=/g/{n}>War {n}</a> <span>|</span> <a href=/g/x{n}>Noir {n}</a></div>
            <div><h4>Opened:</h4> Spring 199{n} <a href=/more/{n}>See more</a></div>"""

    found = columns_of([html(n) for n in range(6)])
    assert [found[name][1] for name in ("rating_mpaa", "genres", "opened")] == [
        "Rated R1",
        ["War 1", "Noir 1"],
        "Spring 1991",
    ]


def test_prose_is_divided_at_the_headings_of_its_template():
    def html(n):
        summary = f"<h3>Summary</h3><p>In short, {n}.</p>" * (n % 3 == 0)
        text = f"<p>{f'Talk {n} goes on. ' * 20}</p>" * (1 + n % 4)
        return f"<h1>Talk {n}</h1><div><ul><li><a href=#v>Video</a></ul>{summary}<h3>Description</h3>{text}</div>"

    found = columns_of([html(n) for n in range(9)])
    assert found["summary"][:2] == ["In short, 0.", None]
    assert all(text.startswith(f"Talk {n} goes") for n, text in enumerate(found["description"]))


def test_an_optional_banner_shifts_no_unnamed_field():
    def html(n):
        banner = "<div>Sale this week</div>" * (n % 2)
        return f"{banner}<div><h1>Inn {n}</h1><p>Ely {n}</p></div><div><i>Pie {n}</i></div>"

    columns = columns_of([html(n) for n in range(6)]).values()
    assert list(columns) == [[f"{word} {n}" for n in range(6)] for word in ("Inn", "Ely", "Pie")]


def test_values_inside_a_word_processors_tags_are_found():
    found = columns_of([f"<o:p><h1>Inn {n}</h1><p class=town>Ely {n}</p></o:p>" for n in range(4)])
    assert found["town"][3] == "Ely 3"


def test_microdata_and_open_graph():
    html = """<meta property="og:image" content="/i/{0}.png"><div itemscope><h1>Lamp {0}</h1>
        <meta itemprop="gtin" content="400{0}"><i itemprop="color">Red {0}</i></div>"""
    found = columns_of([html.format(n) for n in range(4)])
    first = {name: values[1] for name, values in found.items()}
    assert first == {"title": "Lamp 1", "gtin": "4001", "color": "Red 1", "image": f"{ORIGIN}/i/1.png"}


@pytest.mark.parametrize(
    "html",
    ["", "<frameset>", "<div>" * 3000 + "deep {}", "<p>a: {}" * 2000, '<x:y class="a:b 1">"\\{}: \\</x:y>'],
)
def test_awkward_pages_give_rules_that_work(html):
    assert all(any(values) for values in columns_of([html.format(*[n] * 2000) for n in range(3)]).values())


def test_a_split_kind_is_one_group_and_another_kind_is_not():
    def group(make, kind, numbers):
        return [outline(SamplePage(page(make(n), f"/{kind}/{n}"))) for n in numbers]

    groups = [group(book_page, "book", [0, 6, 12]), group(shelf_page, "shelf", range(3))]
    groups += [group(book_page, "book", [1, 5, 7]), group(book_page, "book", [2])]
    assert with_same_fields(groups) == [[0, 2, 3], [1]]
