import random
import re
from collections import Counter
from datetime import date, timedelta
from urllib.parse import parse_qsl, quote, urlencode

import pytest

from tests.loopback_site import page, response

REAL = ["/about", "/contact", "/news"]


def numbers(request):
    return [int(number) for number in re.findall(r"\d+", request.path)]


def years(request):
    [year] = numbers(request)
    return page(f"/cal?y={year + 1}", f"/cal?y={max(0, year - 1)}", text=f"No events in {year}")


def months_and_days(request):
    year, month, *day = numbers(request)
    first = date(year, month, 1)
    if day:
        return page(
            f"/events/{first + timedelta(day[0]):%Y/%m/%d}", text=f"Nothing on {first:%A %B} {day[0]}"
        )
    days = [f"/events/{first:%Y/%m}/{number:02}" for number in range(1, 29, 9)]
    steps = [f"/events/{first + timedelta(step):%Y/%m}" for step in (-1, 31)]
    return page(*days, *steps, text=f"{first:%B %Y}")


def filters(request):
    chosen = dict(parse_qsl(request.path.partition("?")[2]))
    choices = [{**chosen, key: value} for key in "abcdefgh" for value in ("red", "blue", "green")]
    return page(*(f"/shop?{urlencode(choice)}" for choice in choices), text=f"You chose {chosen}")


def tokens(request):
    token = f"{random.getrandbits(128):032x}"
    return page(*(f"/forum/{name}?s={token}" for name in "abcd"), text=f"The page of {request.path[:8]}")


def with_link(answer, request, mark, link):
    return response(status=404) if mark in request.path else answer(request) + page(link)


TRAPS = {
    "years": ("/cal?y=2020", years, 300),
    "months and days": ("/events/2020/01", months_and_days, 900),
    "years with exports": ("/cal?y=2020", lambda r: with_link(years, r, "ical=1", f"{r.path}&ical=1"), 400),
    "filters with logins": (
        "/shop?",
        lambda r: with_link(filters, r, "/login", f"/login?next={quote(r.path)}"),
        900,
    ),
    "wrapped logins": (
        "/in",
        lambda r: page(*(f"/{to}?next={quote(r.path, '')}" for to in ("in", "up"))),
        100,
    ),
    "stamps": ("/a", lambda r: page(*(f"/{to}?t={random.randrange(10**12, 10**13)}" for to in "ab")), 300),
    "a growing path": ("/loop/", lambda request: page("more/"), 20),
    "a branching path": ("/loop/", lambda request: page("a/", "b/", "c/", "d/", "e/"), 1000),
    "a growing query": ("/q?x=1", lambda request: page(f"{request.path}&x=1"), 20),
    "filters": ("/shop?", filters, 500),
    "unknown session ids": ("/forum/a", tokens, 200),
    "empty pages for ever": (
        "/list?page=1",
        lambda r: page(f"/list?page={numbers(r)[0] + 1}", text="None"),
        1200,
    ),
}


@pytest.mark.parametrize("kind", TRAPS)
def test_a_trap_ends_and_is_reported(site, crawl, kind):
    entrance, answer, most = TRAPS[kind]
    site.add_page("/", entrance, *REAL)
    site.routes |= {"/robots.txt": None, "/sitemap.xml": None, **{path: page(text=path) for path in REAL}}
    site.fallback = answer
    crawled = crawl(per_host=4, max_pages=most)
    outcomes = Counter(crawled.outcomes.values())
    assert crawled.stored >= set(REAL)
    assert outcomes["trap"]
    assert not outcomes["queued"]


def test_known_session_ids_are_cut_from_links_and_counted(site, crawl):
    site.fallback = lambda request: page(*(f"{path};jsessionid={random.getrandbits(64):X}" for path in REAL))
    crawled = crawl()
    assert crawled.stored == {"/", *REAL}
    assert crawled.pages["/"].session_links == 3


def listing(request):
    [number] = numbers(request)
    onward = [f"/list?sort=new&cat=all&page={number + 1}"] * (number < 300)
    return page(f"/item/{number}", *onward) if "list" in request.path else page()


def diary(request):
    day = date(*numbers(request))
    words = " ".join("".join(random.Random(f"{day}{n}").choices("abcdefgh", k=6)) for n in range(9))
    return page(*[f"/diary/{day + timedelta(1)}"] * (day.year < 2021), text=words)


def weather(request):
    day = date(*numbers(request))
    readings = random.Random(str(day)).choices(range(40), k=6)
    return page(*[f"/weather/{day + timedelta(1)}"] * (day.year < 2021), text=f"Degrees: {readings}")


def gallery(request):
    number = int(request.path.split("/")[2], 16)
    return f'<img src="/img/{number}.jpg?w=1200">' + page(
        *[f"/photo/{number + 1:x}/"] * (number < 0xA1B2C3D464)
    )


def catalogue(request):
    _, number = numbers(request)
    return page(*(f"/p?cat={child % 3}&id={child}" for child in (2 * number, 2 * number + 1) if child < 500))


@pytest.mark.parametrize(
    ("start", "answer", "pages"),
    [
        ("/list?sort=new&cat=all&page=1", listing, 600),
        ("/page/1", lambda r: page(*[f"/page/{numbers(r)[0] + 1}"] * (numbers(r)[0] < 400)), 400),
        ("/diary/2020-01-01", diary, 367),
        ("/weather/2020-01-01", weather, 367),
        ("/photo/a1b2c3d401/", gallery, 100),
        ("/p?cat=1&id=1", catalogue, 499),
    ],
)
def test_an_honest_site_is_crawled_whole(site, crawl, start, answer, pages):
    site.routes |= {"/robots.txt": None, "/sitemap.xml": None}
    site.fallback = answer
    assert Counter(crawl(start, per_host=4).outcomes.values()) == {"stored": pages}


def test_a_cut_can_be_undone(site, crawl):
    site.routes |= {"/robots.txt": None, "/sitemap.xml": None}
    site.fallback = lambda request: page("more/")
    assert len(crawl().stored) < 10
    assert len(crawl(follow_traps=True, max_pages=30).stored) == 30
