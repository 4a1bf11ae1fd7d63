"""The pages here name none of their parts, unless a test is about names."""

import pytest

from analysis.content.boilerplate import Sample, learn_boilerplate
from analysis.content.page_text import read_text
from analysis.page import Page

MENU = "<div><a href=/>Home</a> <a href=/shop>Shopfront</a> <a href=/help>Helpdesk</a></div>"
NOTICE = "<div>We keep cookies so that we can count our visitors, and by reading on you agree to all of them.</div>"
FOOTER = "<div>Copyright Acme Holdings</div>"
PROSE = "It folds flat for carrying, and its frame is made of a light alloy that will not rust in the rain."


def parsed(html):
    return Page.from_html(html, "http://example.test/")


def main_texts(pages):
    boilerplate = learn_boilerplate([[Sample.of(parsed(html)) for html in pages]])
    return [read_text(parsed(html), boilerplate).main_text for html in pages]


def article(n):
    return f"<h1>Item {n}</h1><p>Number {n} is special. {PROSE}</p>"


def own(n):
    return f"Item {n}\nNumber {n} is special. {PROSE}"


@pytest.mark.parametrize(
    "frame",
    [
        MENU + NOTICE + "<div>{}</div>" + FOOTER,
        MENU + "{}" + FOOTER + NOTICE,
        f"<table><tr><td>{MENU}<td>{{}}<tr><td>{FOOTER}</table>",
        f"<div><div><div>{{}}</div>{MENU}</div></div>{NOTICE}",
        "Acme Holdings<br><a href=/>Home</a><hr>{}<hr>Copyright",
    ],
    ids=["boxes", "flat", "table", "nested", "loose"],
)
def test_what_a_template_repeats_goes(frame):
    assert main_texts([frame.format(article(n)) for n in range(6)]) == [own(n) for n in range(6)]


def test_pages_with_no_heading_and_one_short_line():
    pages = [f"{MENU}<p>Word {n}</p>{FOOTER}" for n in range(5)]
    assert main_texts(pages) == [f"Word {n}" for n in range(5)]


def test_a_side_bar_that_differs_on_each_page_goes():
    def side(n):
        return f"<div><h3>Related</h3><ul><li><a href=/{n}a>Other {n}</a><li><a href=/{n}b>More {n}</a></ul></div>"

    assert main_texts([f"{side(n)}<div>{article(n)}</div>" for n in range(6)])[2] == own(2)


def test_repeated_labels_stay_with_their_lists_tables_and_code():
    def page(n):
        return f"""{MENU}<div>{article(n)}<h2>Example</h2><pre>import acme</pre><ul><li>Washable<li>Size {n}</ul>
        <table><tr><th>Weight<tr><td>{n} kg</table></div>{FOOTER}"""

    expected = own(3) + "\nExample\nimport acme\nWashable\nSize 3\nWeight\n3 kg"
    assert main_texts([page(n) for n in range(6)])[3] == expected


def test_a_short_fact_that_half_the_pages_share_stays():
    pages = [f"{MENU}<div>{article(n)}<p>{'In stock' if n % 2 else 'Sold out'}</p></div>" for n in range(12)]
    assert main_texts(pages)[1] == own(1) + "\nIn stock"


def test_a_listing_keeps_its_links():
    def page(n):
        items = "".join(f"<li><a href=/{n}/{i}>Entry {n}.{i}</a>" for i in range(3))
        return f"{MENU}<div><h1>List {n}</h1><ul>{items}</ul></div>{FOOTER}"

    assert main_texts([page(n) for n in range(5)])[0] == "List 0\nEntry 0.0\nEntry 0.1\nEntry 0.2"


def test_cards_after_an_introduction_stay():
    def page(n):
        card = "<div><h3><a href=/{0}>A long story, part {0}</a></h3><p><a href=/{0}>Read more</a></div>"
        return f"{MENU}<div>{article(n)}</div><div>{''.join(card.format(f'{n}.{i}') for i in range(8))}</div>"

    assert "A long story, part 2.7" in main_texts([page(n) for n in range(5)])[2]


def test_a_repeated_form_inside_the_content_goes():
    form = "<form><h3>Your answer</h3><p>Name <input><p>Be kind.</form>"
    pages = [f"<div>{article(n)}{form}<p>Closing words on {n}.</p></div>" for n in range(5)]
    assert main_texts(pages)[0] == own(0) + "\nClosing words on 0."


def test_a_form_around_the_whole_page_stays():
    assert main_texts([f"<form>{MENU}{NOTICE * 5}<div>{article(n)}</div></form>" for n in range(5)])[
        0
    ] == own(0)


def test_comments_outside_the_article_stay_and_their_buttons_go():
    def page(n):
        comment = f"<div><p>Reader {n} writes: {PROSE}</p><div><a href=/reply>Reply</a></div></div>"
        return f"{MENU}<div>{article(n)}<p>More on {n}. {PROSE}</p></div>{comment}{FOOTER}"

    assert main_texts([page(n) for n in range(5)])[4].endswith(f"{PROSE}\nReader 4 writes: {PROSE}")


@pytest.mark.parametrize("box", ["<div>{}</div>", "{}", "<main>{}</main>"])
def test_variants_keep_the_description_that_they_share(box):
    pages = [MENU + box.format(f"<h1>Chair {n}</h1><p>{PROSE}</p>") for n in range(6)]
    assert main_texts(pages)[5] == f"Chair 5\n{PROSE}"


@pytest.mark.parametrize("stamp", ["", "<div>Served at 10:0{}</div>"])
def test_copies_of_one_page_keep_its_text(stamp):
    assert own(1) in main_texts([f"{MENU}<div>{article(1)}</div>{stamp.format(n)}" for n in range(6)])[0]


def test_two_pages_teach_nothing():
    pages = [MENU + article(n) + FOOTER for n in range(2)]
    assert not learn_boilerplate([[Sample.of(parsed(html)) for html in pages]]).repeated


def test_a_small_template_is_learned_beside_a_large_one():
    large = [Sample.of(parsed(MENU + article(n))) for n in range(30)]
    small = [Sample.of(parsed(article(n) + FOOTER)) for n in range(30, 33)]
    assert "Copyright Acme Holdings" in learn_boilerplate([large, small]).repeated


def test_a_single_page_is_judged_by_its_links_and_names():
    html = f"""{MENU}<div class=cookie-bar>We keep cookies.</div><div>{article(1)}
    <section id=cookies><h2>Cookies</h2>Bake them.</section></div><footer>Copyright</footer>"""
    text = read_text(parsed(html))
    assert text.main_text == own(1) + "\nCookies\nBake them."


def test_a_wrapper_with_a_misleading_name_keeps_the_content():
    html = f"{MENU}<div class='with-sidebar'>{article(1)}</div><div>Copyright</div>"
    assert own(1) in read_text(parsed(html)).main_text


def test_headings_are_those_of_the_main_text():
    html = f"<nav><h3>Navigation</h3>{MENU}</nav><main>{article(1)}</main>"
    assert read_text(parsed(html)).headings == ["Item 1"]


def test_a_short_comment_stays_with_the_long_ones():
    def page(n):
        comment = "<li><p>{}</p><div><a href=/reply>Reply to this comment</a></div></li>"
        remarks = (f"Reader {n} writes: {PROSE}", f"Well said, {n}!", f"So true, {n}.")
        comments = "".join(map(comment.format, remarks))
        return f"{MENU}<div>{article(n)}<p>More on {n}. {PROSE}</p></div><ol>{comments}</ol>"

    assert main_texts([page(n) for n in range(5)])[1].endswith("Well said, 1!\nSo true, 1.")


def test_a_heading_is_the_headline_though_the_title_lacks_its_number():
    def page(n):
        links = f"<div>Next: <a href=/n>The chapter after {n}</a></div>"
        return (
            f"<title>Folding {n} (Manual)</title><div>{links}<h3>2.{n} Folding {n}</h3><p>{n}. {PROSE}</div>"
        )

    assert main_texts([page(n) for n in range(5)])[1] == f"2.1 Folding 1\n1. {PROSE}"


def test_a_headline_that_is_also_in_the_menu_stays():
    menu = "<div><a href=/>Home</a></div><div><a href=/about>About us</a></div>"
    samples = [Sample.of(parsed(f"{menu}<div>{article(n)}</div>")) for n in range(5)]
    html = f"<title>About us | Acme</title>{menu}<div><h1>About us</h1><p>{PROSE}</p></div>"
    text = read_text(parsed(html), learn_boilerplate([samples]))
    assert text.main_text == f"About us\n{PROSE}"


def test_a_title_that_is_not_marked_as_one_stays():
    def page(n):
        head = f"<div><div><a href=#p>Parts</a></div><div>The folding chair, model number {n}</div></div>"
        return f"{MENU}{head}<div><p>{n}. {PROSE}<p>{n}: {PROSE}</div>"

    assert "The folding chair, model number 2" in main_texts([page(n) for n in range(5)])[2]


def test_variants_keep_a_shared_description_that_has_a_link():
    pages = [
        f"{MENU}<div><h1>Chair {n}</h1><p>It comes with <a href=/w>a warranty</a>.</div>" for n in range(6)
    ]
    assert main_texts(pages)[5] == "Chair 5\nIt comes with a warranty."


def test_a_table_of_numbers_that_other_pages_have_too_stays():
    days = "<table><tr>" + "".join(f"<td>{day}" for day in range(1, 11)) + "</table>"
    pages = [f"{MENU}<div>{article(n)}{days}</div>" for n in range(6)]
    assert main_texts(pages)[0].endswith("9\n10")


def test_links_to_the_previous_and_next_pages_go():
    def page(n):
        link = "<a href=/{1}><p>{0}</p><p>All about the item numbered {1}</p></a>"
        pager = link.format("previous", n - 1) + link.format("next", n + 1)
        return f"{MENU}<div><div><h1>Item {n}</h1><p>Sold out in {n} days.</div><div>{pager}</div></div>"

    assert main_texts([page(n) for n in range(12)])[4] == "Item 4\nSold out in 4 days."


def test_labelled_facts_after_the_text_are_no_side_column():
    def page(n):
        tags = ", ".join(f"<a href=/t>the subject numbered {n}.{i}</a>" for i in range(8))
        facts = f"<div><h3>Details</h3><ul><li>Language: English<li>Format: video<li>Tags: {tags}</ul></div>"
        return f"{MENU}<div><h1>Talk {n}</h1><div><p>{n}. {PROSE}<p>{n}: {PROSE}</div>{facts}</div>"

    assert "the subject numbered 1.7" in main_texts([page(n) for n in range(5)])[1]


def test_named_menus_go_from_a_page_that_they_outweigh():
    links = "".join(f"<div><a href=/{i}>Another keyword, {i}</a></div>" for i in range(30))
    source = "<div class=printfooter>From <a href=/try>http://example.test/keywords/try</a></div>"
    html = (
        f"<h1>try</h1><div><div class=navbar>{links}</div><h3>Usage</h3><p>Starts a block.</p>{source}</div>"
    )
    assert read_text(parsed(html)).main_text == "try\nUsage\nStarts a block."
