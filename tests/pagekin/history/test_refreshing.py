import json

import pytest

import pagekin
from crawler.storage.workspace import Workspace
from tests.crawling import add_tree
from tests.loopback_site import page, response

QUICK = "--delay", 0, "--retries", 0, "--no-analysis"


def exported(cli, what, folder):
    return [json.loads(line) for line in cli("export", what, "-w", folder)[1].splitlines()]


def test_a_failing_page_shows_its_status_and_keeps_its_copy(site, crawl, cli):
    site.add_page("/", "/a")
    site.add_page("/a", text="still here")
    folder = crawl().folder
    site.add("/a", status=403)
    code, output, _ = cli("crawl", "--refresh", "-w", folder, *QUICK)
    assert (code, "0 new, 0 changed, 0 gone, 1 failed" in output) == (0, True)
    row = exported(cli, "pages", folder)[1]
    assert (row["status"], row["outcome"], row["stale"], "still here" in row["text"]) == (
        403,
        "http_error",
        True,
        True,
    )
    assert [f["target"] for f in exported(cli, "findings", folder) if f["finding"] == "broken_link"] == [
        row["url"]
    ]
    site.add_page("/a", text="still here")
    assert crawl(retry_failed=True).visits["/a"][1:3] == ("stored", 200)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "refused"),
        (lambda request: response(status=403), "HTTP 403"),
        (lambda request: response(status=404), "HTTP 404"),
        (lambda request: response(status=302, headers={"Location": f"/wait?back={request.path}"}), "/wait"),
        (lambda request: page(text="Back soon"), "one and the same page"),
        (lambda request: page(text=f"Back soon. Request {request.started:020f}"), "one and the same page"),
    ],
    ids=["down", "forbidden", "missing", "redirected", "notice", "notice with an id"],
)
def test_an_outage_is_told_and_the_copies_stay(site, crawl, cli, answer, cause):
    for number, path in enumerate(sorted(add_tree(site, 11))):
        site.routes[path] += "." * number
    before, routes = crawl(), dict(site.routes)
    if answer:
        site.routes |= dict.fromkeys(routes, answer)
    else:
        site.close()
    code, _, errors = cli("crawl", "--refresh", "-w", before.folder, *QUICK)
    assert (code, "could not be read" in errors, cause in errors) == (1, True, True)
    with Workspace.open(before.folder) as workspace:
        assert {
            page.url.removeprefix(site.url): workspace.html(page) for page in workspace.pages()
        } == before.html
    assert pagekin.runs(workspace=before.folder)[-1].outages[0].pages == 12
    if answer:
        site.routes |= routes
        assert cli("crawl", "--refresh", "-w", before.folder, *QUICK)[0] == 0
        assert not [row for row in pagekin.diff(1, workspace=before.folder) if "/wait" not in row.url]


def test_a_site_that_moves_page_by_page_is_no_outage(site, crawl):
    paths = add_tree(site, 11)
    crawl()
    for path in paths:
        site.routes[f"/new{path}"] = site.routes[path]
        site.add_redirect(path, f"/new{path}")
    crawled = crawl(refresh=True)
    assert crawled.stored == {f"/new{path}" for path in paths}
    assert pagekin.runs(workspace=crawled.folder)[-1].outages == ()


@pytest.mark.parametrize("status", [304, 200])
def test_new_headers_on_an_old_body_count(site, crawl, status):
    site.routes["/"] = response(page(text="body"), headers={"ETag": '"1"'})
    folder = crawl().folder
    body = page(text="body") if status == 200 else ""
    site.routes["/"] = response(body, status=status, headers={"ETag": '"2"'})
    assert crawl(refresh=True).rows == 1
    with Workspace.open(folder) as workspace:
        assert dict(workspace.headers(next(workspace.pages())))["etag"] == '"2"'
    site.routes["/"] = response(body, status=status, headers={"ETag": '"2"', "X-Robots-Tag": "noindex"})
    crawled = crawl(refresh=True)
    assert [r.headers.get("if-none-match") for r in site.requests if r.path == "/"] == [None, '"1"', '"2"']
    assert (crawled.pages["/"].noindex, crawled.html["/"]) == (True, page(text="body"))
    assert [(row.field, row.new) for row in pagekin.diff(workspace=folder)] == [("noindex", True)]
    assert crawl(refresh=True).rows == 2


def sitemap(site, entries):
    listed = (
        f"<url><lastmod>{day}</lastmod><loc>{site.url}{path}</loc></url>" for path, day in entries.items()
    )
    site.routes["/sitemap.xml"] = response(
        f"<urlset>{''.join(listed)}</urlset>", headers={"Content-Type": "text/xml"}
    )


def test_what_the_sitemap_calls_newest_goes_first(site, crawl):
    add_tree(site, 5)
    sitemap(site, {"/2": "2020-01-01"})
    crawl()
    sitemap(site, {"/2": "2020-01-01", "/5": "2026-03-01T10:00:00+01:00", "/3": "2025-01-01", "/4": "soon"})
    site.requests.clear()
    crawl(refresh=True)
    assert [r.path for r in site.requests] == [
        "/robots.txt",
        "/sitemap.xml",
        "/5",
        "/3",
        "/2",
        "/",
        "/1",
        "/4",
    ]


def test_findings_describe_the_site_as_it_is_now(site, crawl, cli):
    def faults():
        found = exported(cli, "findings", folder)
        kinds = "broken_link", "orphan"
        return {
            (f["finding"], (f["target"] or f["url"]).removeprefix(site.url))
            for f in found
            if f["finding"] in kinds
        }

    site.add_page("/", "/broken", "/a")
    site.add_page("/a")
    sitemap(site, {"/": "", "/listed": ""})
    folder = crawl().folder
    assert faults() == {("broken_link", "/broken"), ("broken_link", "/listed")}
    site.add_page("/")
    sitemap(site, {"/": ""})
    crawl(refresh=True)
    assert faults() == {("orphan", "/a")}


def test_an_interruption_of_the_analysis_leaves_the_run_to_be_finished(site, crawl, cli):
    def interrupt(*_):
        raise KeyboardInterrupt

    add_tree(site, 3)
    folder = crawl().folder
    site.routes["/2"] = "<title>Renamed</title>"
    with pytest.raises(KeyboardInterrupt):
        crawl(refresh=True, analysis=True, progress=interrupt)
    assert pagekin.runs(workspace=folder)[-1].state == "interrupted"
    site.requests.clear()
    assert "1 changed" in cli("crawl", "--refresh", "-w", folder, *QUICK)[1]
    assert not site.requests
    assert [(run.command, run.state) for run in pagekin.runs(workspace=folder)] == [
        ("crawl", "finished"),
        ("refresh", "finished"),
    ]


def test_an_interrupted_crawl_is_one_run_and_a_finished_one_suggests_a_refresh(site, crawl, cli):
    add_tree(site, 20)
    folder = crawl(delay=0.05, stop_at=2).folder
    assert [run.state for run in pagekin.runs(workspace=folder)] == ["interrupted"]
    crawl()
    assert "pagekin crawl --refresh" in cli("crawl", "-w", folder, *QUICK)[2]
    assert [(run.run, run.state, run.stored) for run in pagekin.runs(workspace=folder)] == [
        (1, "finished", 21)
    ]
