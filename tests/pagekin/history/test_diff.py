import csv
import io
import json

import pytest

import pagekin
from tests.loopback_site import page, response

PROSE = (
    "The kettle holds two litres and boils them in three minutes, which is faster than most of its rivals."
)


def article(title, text=PROSE, head="", foot="", links=()):
    onward = "".join(f'<a href="{link}">{link}</a>' for link in links)
    return (
        f"<title>{title}</title>{head}<nav><a href=/>Home</a>{onward}</nav>"
        f"<main><h1>{title}</h1><p>{text}</p></main>{foot}"
    )


def rows(workspace, site, *runs, **options):
    found = pagekin.diff(*runs, workspace=workspace, **options)
    return {tuple(str(cell).replace(site.url, "") for cell in vars(row).values()) for row in found}


def test_each_kind_of_change_is_a_row(site, crawl):
    paths = ["/title", "/text", "/head", "/links", "/gone", "/moved", "/failing", "/same"]
    site.add_page("/", *paths)
    site.routes |= {path: article("Kettle", links=["/same"]) for path in paths}
    folder = crawl().folder
    head = '<meta name=description content=Hot><meta name=robots content=noindex><link rel=canonical href="/same">'
    site.routes |= {
        "/title": article("Kettle", links=["/same"]).replace("<title>Kettle", "<title>Urn"),
        "/text": article("Kettle", PROSE.replace("two", "five"), links=["/same"]),
        "/head": article("Kettle", head=head, links=["/same"]),
        "/links": article("Kettle", links=["/new"]),
        "/new": article("New"),
        "/moved": response(status=301, headers={"Location": "/same"}),
        "/failing": response(status=403),
    }
    del site.routes["/gone"]
    crawled = crawl(refresh=True)
    assert rows(folder, site) == {
        ("/title", "title", "Kettle", "Urn"),
        ("/text", "main_text", f"Kettle\n{PROSE}", f"Kettle\n{PROSE.replace('two', 'five')}"),
        ("/head", "description", "", "Hot"),
        ("/head", "canonical", "None", "/same"),
        ("/head", "noindex", "False", "True"),
        ("/links", "links", "/same", "None"),
        ("/links", "links", "None", "/new"),
        ("/new", "outcome", "None", "stored"),
        ("/new", "status", "None", "200"),
        ("/gone", "outcome", "stored", "http_error"),
        ("/gone", "status", "200", "404"),
        ("/moved", "outcome", "stored", "redirect"),
        ("/moved", "status", "200", "301"),
        ("/moved", "redirect", "None", "/same"),
        ("/failing", "outcome", "stored", "http_error"),
        ("/failing", "status", "200", "403"),
    }
    summary = pagekin.diff(workspace=folder).summary()
    assert (summary.new, summary.changed, summary.gone, summary.failed) == (1, 4, 2, 1)
    assert crawled.stored == {"/", "/new", *paths} - {"/gone", "/moved"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<!-- 17 -->", "<!-- 18 -->"),
        ("<input type=hidden name=csrf value=a81f>", "<input type=hidden name=csrf value=77c0>"),
        ("<p>Generated on Tue, 29 Dec 2026 in 0.031 s", "<p>Generated on Wed, 30 Dec 2026 in 0.4 s"),
        ("<p>2026-12-29T10:00:01Z", "<p>2026-12-30T11:17:46Z"),
        ("<p>Build 4411", "<p>Build 4412"),
        ("<p>Stand: 29.12.2026, 10:15", "<p>Stand: 30.12.2026, 08:40"),
        ("<p>Version 3f9a1c2e", "<p>Version 77b0d41a"),
        (
            '<a href="https://o.test/?t=a8f1c03be77d4410">x</a>',
            '<a href="https://o.test/?t=09bc77ed1f4a8823">x</a>',
        ),
    ],
)
def test_stamps_and_tokens_are_no_change(make_workspace, before, after):
    def pages(stamp):
        return {f"https://a.test/{n}": article(f"Page {n}", f"{PROSE} {n}</p>{stamp}") for n in range(5)}

    folder = make_workspace(pages(before))
    make_workspace(pages(after), folder)
    assert pagekin.runs(workspace=folder)[-1].stored == 5
    assert list(pagekin.diff(workspace=folder)) == []


@pytest.mark.parametrize(
    ("before", "after", "pages"),
    [
        ("The fair opens on 3 May 2027.", "The fair opens on 10 May 2027.", 3),
        ("The mill was built in 1823.", "The mill was built in 1832.", 1),
        ("Now only $10.50", "Now only $12.50", 8),
        ("First<p>Second", "Second<p>First", 1),
    ],
)
def test_dates_and_numbers_that_a_page_is_about_are_changes(make_workspace, before, after, pages):
    def site(text, changed):
        texts = [f"{PROSE} {n}<p>{text if n < changed else before}<p>{n} {PROSE}" for n in range(8)]
        return {f"https://a.test/{n}": article(f"Page {n}", text) for n, text in enumerate(texts)}

    folder = make_workspace(site(before, 0))
    make_workspace(site(after, pages), folder)
    assert [row.field for row in pagekin.diff(workspace=folder)] == ["main_text"] * pages


def shop(products, head=""):
    product = "<div class=product><h1>Product {0}</h1><span class=price>{0}</span><ul class=specs><li>{1}</ul></div>"
    story = "<article class=story><header><h2>Story {0}</h2></header><section class=body><p>{1}</section></article>"
    return {
        f"https://a.test/{kind}/{n}": f"<title>{kind} {n}</title>{head * (kind == 'item')}"
        + (product if kind == "item" and n < products else story).format(n, PROSE)
        for kind in ("item", "story")
        for n in range(12)
    }


def test_one_change_to_a_template_is_one_line(make_workspace, cli):
    folder = make_workspace(shop(12))
    make_workspace(shop(12, "<meta name=robots content=noindex>"), folder)
    pagekin.cluster(workspace=folder)
    [cause] = pagekin.diff(workspace=folder).summary().causes
    assert (cause.pages, cause.what) == (12, "became noindex")
    assert cause.cluster == pagekin.classify("https://a.test/item/0", workspace=folder)[0].cluster.id
    code, table, _ = cli("diff", "-w", folder)
    assert (code, table.count("became noindex")) == (0, 1)


def test_a_change_of_template(make_workspace):
    folder = make_workspace(shop(12))
    make_workspace(shop(11), folder)
    [row] = [row for row in pagekin.diff(workspace=folder) if row.field == "cluster"]
    item, story = (
        pagekin.classify(f"https://a.test/{kind}/0", workspace=folder)[0] for kind in ("item", "story")
    )
    assert (row.url, row.old, row.new) == ("https://a.test/item/11", item.cluster.id, story.cluster.id)


def test_any_two_runs_in_each_format(make_workspace, cli):
    folder = make_workspace({"https://a.test/": article("One")})
    assert cli("diff", "-w", folder)[0] == 1
    for title in "=Two", "One":
        make_workspace({"https://a.test/": article(title)}, folder)
    listed = [json.loads(line) for line in cli("runs", "-w", folder, "--format", "jsonl")[1].splitlines()]
    assert [(run["run"], run["command"], run["state"]) for run in listed] == [
        (n, "import", "finished") for n in (1, 2, 3)
    ]
    assert cli("diff", 1, "-w", folder, "--format", "jsonl")[:2] == (0, "")
    first = json.loads(cli("diff", 1, 2, "-w", folder, "--format", "jsonl")[1].splitlines()[0])
    assert first == {"url": "https://a.test/", "field": "title", "old": "One", "new": "=Two"}
    assert (
        next(csv.DictReader(io.StringIO(cli("diff", "-w", folder, "--format", "csv")[1])))["old"] == "'=Two"
    )
    assert "\n-=Two\n+One\n" in cli("diff", "https://a.test/", "-w", folder)[1]
    code, _, error = cli("diff", 7, "-w", folder)
    assert (code, "no run 7" in error) == (2, True)


def test_against_another_workspace_hosts_are_mapped_and_redirects_followed(make_site, tmp_path):
    live, staging = make_site(), make_site()
    for site in live, staging:
        site.add_page("/", "/kept", "/old", "/dropped")
        site.routes["/kept"] = article("Kept", head=f'<link rel=canonical href="{live.url}/kept">')
    live.routes |= {"/old": article("Moved"), "/dropped": page()}
    staging.routes["/old"] = response(status=301, headers={"Location": "/new"})
    staging.routes["/new"] = article("Moved").replace("<title>Moved", "<title>Renamed")
    for site, name in (live, "live"), (staging, "staging"):
        pagekin.crawl(site.url, workspace=tmp_path / name, delay=0, analysis=False)
    expected = {
        ("/old", "redirect", "None", "/new"),
        ("/old", "title", "Moved", "Renamed"),
        ("/dropped", "outcome", "stored", "http_error"),
        ("/dropped", "status", "200", "404"),
    }
    assert rows(tmp_path / "staging", staging, against=tmp_path / "live") == expected
    assert (
        rows(tmp_path / "staging", staging, against=tmp_path / "live", prefixes={live.url: staging.url})
        == expected
    )


def test_a_site_that_moved_into_a_folder(make_workspace):
    old = make_workspace({"https://a.test/x": article("X", links=["/y"]), "https://a.test/y": article("Y")})
    moved = article("X", links=["/docs/y"]).replace("href=/>", "href=/docs/>").replace(">/docs/y<", ">/y<")
    new = make_workspace({"https://a.test/docs/x": moved})
    found = pagekin.diff(workspace=new, against=old, prefixes={"https://a.test/": "https://a.test/docs/"})
    assert {(row.url, row.field) for row in found} == {
        ("https://a.test/docs/y", f) for f in ("outcome", "status")
    }
