"""A long page is ranked by its best section, and copies are one hit."""

import json
import random

import pagekin
from tests.pagekin.search.search_pages import urls
from tests.served import served


def prose(seed, count):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("bcdfghjklm", k=5)) for _ in range(count)) + "."


def manual(*sections, head=""):
    body = "".join(f'<h2 id="{name.lower()}">{name}</h2><p>{text}</p>' for name, text in sections)
    return f'<html lang="en"><title>Manual</title>{head}<main><h1 id="top">Manual</h1>{body}</main>'


def test_words_that_share_a_section_win_and_the_hit_leads_there(cli, make_workspace):
    far = prose(0, 30)
    workspace = make_workspace(
        {
            "http://a.test/apart": manual(
                ("One", f"refund {far}"), ("Two", prose(1, 300)), ("Três", f"{far} ticket")
            ),
            "http://a.test/together": manual(
                ("One", far), ("Two", prose(2, 300)), ("Três", f"refund {far} ticket")
            ),
        }
    )
    hit = pagekin.search("ticket refund", workspace=workspace)[0]
    assert (hit.url, hit.heading, hit.anchor) == ("http://a.test/together", "Três", "três")
    assert hit.link == "http://a.test/together#tr%C3%AAs"
    assert hit.snippet.startswith("refund")
    out = cli("search", "ticket refund", "-w", workspace)[1]
    assert "Manual › Três" in out
    assert hit.link in out
    assert (
        json.loads(cli("search", "ticket refund", "-w", workspace, "--format", "json")[1])[0]["link"]
        == hit.link
    )
    top = pagekin.search("manual", workspace=workspace)[0]
    assert (top.heading, top.link) == ("", top.url)


def test_the_snippet_comes_from_the_best_stretch_of_a_long_section(make_workspace):
    lines = [f"{word} {prose(number, 220)}" for number, word in enumerate(["ticket", "refund"] * 15)]
    text = "</p><p>".join([*lines, "Your ticket refund is here.", prose(99, 900)])
    [hit] = pagekin.search(
        "ticket refund", workspace=make_workspace({"http://a.test/": manual(("Long", text))})
    )
    assert hit.snippet.startswith("Your ticket refund is here.")


def test_a_table_of_contents_does_not_beat_the_page_it_points_to(make_workspace):
    entries = "".join(f'<li><a href="/p{number}">Refund rules {number}</a>' for number in range(1, 6))
    workspace = make_workspace(
        {
            "http://a.test/contents": f"<title>Contents</title><main><h1>Contents</h1><ul>{entries}</ul></main>",
            "http://a.test/p1": manual(("Money", f"{prose(1, 400)} The refund follows these rules.")),
        }
    )
    assert urls(pagekin.search("refund rules", workspace=workspace))[0] == "a.test/p1"


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def test_a_page_that_names_a_canonical_is_folded_into_it(make_workspace):
    workspace = make_workspace(
        {
            "http://a.test/print": manual(
                ("Fares", "Fares, fares and fares. Printed."), head=canonical("/fares")
            ),
            "http://a.test/fares": manual(("Prices", f"Our fares. {prose(1, 80)}"), head=canonical("/fares")),
            "http://a.test/lost": manual(("Lost", "Fares of old."), head=canonical("/gone")),
            "http://a.test/mistaken": manual(("Mistaken", "Child fares."), head=canonical("/")),
            "http://a.test/": manual(("Home", "See the fares.")),
        }
    )
    hits = {hit.url: hit.duplicates for hit in pagekin.search("fares", workspace=workspace)}
    assert hits.pop("http://a.test/fares") == ("http://a.test/print",)
    assert hits == dict.fromkeys(["http://a.test/lost", "http://a.test/mistaken", "http://a.test/"], ())
    assert urls(pagekin.search("printed", workspace=workspace)) == ["a.test/print"]


def test_canonicals_that_form_a_ring_are_one_hit(make_workspace):
    pages = {
        f"http://a.test/{n}": manual(("A", f"fares {n}"), head=canonical(f"/{(n + 1) % 3}")) for n in range(3)
    }
    assert pagekin.search("fares", workspace=make_workspace(pages)).total == 1


def test_near_copies_are_one_hit_and_are_all_counted(make_workspace):
    shared = prose(1, 300)
    pages = {f"http://a.test/{n}": manual(("Fares", f"{shared} Fares seen on day{n}.")) for n in range(31)}
    pages["http://a.test/half"] = manual(("Fares", shared[:1000] + prose(2, 130) + " Fares."))
    workspace = make_workspace(pages)
    results = pagekin.search("fares", workspace=workspace)
    assert sorted((hit.duplicate_count, len(hit.duplicates)) for hit in results) == [(0, 0), (30, 20)]
    assert urls(pagekin.search("day17", workspace=workspace)) == ["a.test/17"]


def test_the_chunks_that_are_found_are_those_that_are_exported(cli, make_workspace):
    sections = (
        ("Pets", "Dogs ride free."),
        ("Fares", "A ticket costs <b>two</b> pounds."),
        ("Lost", "Ask, ticket."),
    )
    workspace = make_workspace({"http://a.test/trains": manual(*sections)})
    exported = {
        row["id"]: row for row in map(json.loads, cli("export", "chunks", "-w", workspace)[1].splitlines())
    }
    found = json.loads(cli("search", "tickte costs", "--chunks", "--format", "json", "-w", workspace)[1])
    assert [chunk["url"] for chunk in found] == ["http://a.test/trains#fares", "http://a.test/trains#lost"]
    for chunk in found:
        assert {
            name: value for name, value in chunk.items() if name not in ("rank", "score")
        }.items() <= exported[chunk["id"]].items()
    assert "costs **two** pounds" in cli("search", "ticket", "--chunks", "-w", workspace)[1]
    assert "No chunk matches" in cli("search", "zzqq", "--chunks", "-w", workspace)[2]
    with served(workspace) as server:
        assert server.get("/api/chunks", q="tickte costs").json["chunks"] == found
