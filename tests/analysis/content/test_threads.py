"""What goes from around a thread's posts, and the look-alikes that stay."""

import pytest

from tests.analysis.content.test_main_text import FOOTER, MENU, PROSE, main_texts

SIGNATURE = "Riding since the spring of the great flood, and never once on time"


def stamp(n, i):
    return f"Posted on {n + 1} May 2020, 1{i}:{n}{1 + i % 4}"


def said(n, i):
    return f"Remark {n}.{i}: {PROSE}"


def post(n, i, body=None, more=""):
    return f"""<div class=post><div class=votes>Score {n * 7 + i}</div>
    <div class=who><a href=/u>Rider{"ABCDEF"[n]}{"abcdef"[i]}</a><br>{n + 1},{i}07 points</div>
    <div class=when>{stamp(n, i)}</div><div class=says>{body or f"<p>{said(n, i)}</p>"}</div>
    {more}<ul class=tools><li><a href=/q>Quote</a></ul></div>"""


def page(n, content):
    return f"{MENU}<div><h1>Topic {n}</h1>{content}</div>{FOOTER}"


def threads(make=post):
    return [page(n, "".join(make(n, i) for i in range(5))) for n in range(6)]


def clean(n):
    posts = (f"Rider{'ABCDEF'[n]}{'abcdef'[i]}\n{said(n, i)}" for i in range(5))
    return "\n".join([f"Topic {n}", *posts])


def read_beside_threads(html):
    return main_texts([*threads(), html])[-1]


def test_a_thread_is_its_title_authors_and_posts():
    assert main_texts(threads()) == [clean(n) for n in range(6)]


def test_stamps_are_known_without_classes_and_inside_custom_elements():
    def bare(n, i):
        return f"<x-post><div><a href=/u>Rider</a> {n + i + 2} days ago</div><p>{said(n, i)}</p></x-post>"

    assert main_texts(threads(bare))[2] == "\n".join(["Topic 2", *(said(2, i) for i in range(5))])


def test_a_signature_that_recurs_goes():
    pages = threads(lambda n, i: post(n, i, more=f"<div class=sig>{SIGNATURE}</div>" * (i == 1 and n < 3)))
    assert main_texts(pages)[0] == clean(0)


def test_a_notice_that_ends_a_few_threads_goes():
    notice = "<h2>Nobody has solved this one so far, so please <a href=/s>tell a friend</a> who might know how</h2>"
    closed = [page(n, "".join(post(n, i) for i in range(5)) + notice + "<p>Own words.") for n in range(3)]
    assert main_texts(closed + threads()[3:])[0] == clean(0) + "\nOwn words."


def test_an_opening_post_that_is_laid_out_apart_loses_its_stamp():
    html = page(9, f"<div class=opening><b>{stamp(5, 5)}</b><p>{said(9, 0)}</p></div>")
    assert read_beside_threads(html) == f"Topic 9\n{said(9, 0)}"


def test_a_short_reply_outside_the_opening_post_stays():
    opening = f"<div><h1>Topic 9</h1><p>{said(9, 0)}</p></div>"
    html = f"{MENU}<div>{opening}{post(5, 5, '<p>See <a href=/faq>the list of common questions</a>')}</div>"
    assert read_beside_threads(html).endswith("RiderFf\nSee the list of common questions")


@pytest.mark.parametrize(
    "inset",
    ["<table><tr><td>{}</table>", "<ul><li>{}</ul>", "<pre>{}</pre>", "<p>{}</p>", "{}"],
    ids=["table", "list", "code", "paragraph", "loose"],
)
@pytest.mark.parametrize("line", ["{n}{i} volts", "2020-05-0{n} 10:0{i} started", "Thanks"])
@pytest.mark.parametrize("prose", ["<p>{}</p>", "{}<br>"])
def test_numbers_logs_and_greetings_inside_posts_stay(inset, line, prose):
    def make(n, i):
        return post(n, i, prose.format(said(n, i)) + inset.format(line.format(n=n, i=i)))

    assert f"{said(3, 2)}\n{line.format(n=3, i=2)}\n" in main_texts(threads(make))[3]


def test_a_thread_with_several_addresses_keeps_its_posts():
    def thread(n, words):
        return page(n, "".join(post(n, i, f"<p>{said(n, i) * words}</p>") for i in range(5)))

    copies = [thread(0, 9) + f"<div>Copy {copy}</div>" for copy in range(3)]
    assert said(0, 2) in main_texts(copies + [thread(n, 1) for n in range(1, 4)])[0]


def test_a_product_keeps_its_price_above_its_reviews():
    pages = [
        page(n, f"<div class=votes>${n}9</div>" + "".join(post(n, i) for i in range(5))) for n in range(6)
    ]
    assert main_texts(pages)[4].startswith("Topic 4\n$49\nRiderEa")


@pytest.mark.parametrize(
    ("entry", "when"),
    [
        ("<h2><a href=/e>Story {n}.{i}</a></h2>", "{n} May 2020, 1{i}:17"),
        ("<div><a href=/e>Gig {n}.{i}</a></div>", "{n} May 2020, 1{i}:30"),
        ("", "{n} May 2020, 1{i}:17"),
    ],
    ids=["news", "events", "log"],
)
def test_dated_entries_that_are_not_posts_keep_their_dates(entry, when):
    def make(n, i):
        return f"<div>{entry}<div class=when>{when}</div><p>{said(n, i)}</p></div>".format(n=n, i=i)

    assert when.format(n=3, i=2) in main_texts(threads(make))[3]


def test_a_list_of_threads_keeps_its_dates():
    rows = (f"<div><h3>Question {i}</h3><div class=when>{stamp(5, i)}</div></div>" for i in range(6))
    assert stamp(5, 3) in read_beside_threads(page(9, "".join(rows)))
