"""The report's "Since the last run"."""

import shutil

import pytest
from selectolax.lexbor import LexborHTMLParser

import pagekin
from crawler.storage.workspace import Workspace
from pagekin._history.changes import Comparison
from tests.loopback_site import page
from tests.reports import listed, reported, said

CSS = {"Content-Type": "text/css"}


@pytest.fixture
def run(site, tmp_path):
    def crawl(analysis=False, **options):
        return pagekin.crawl(
            site.url, workspace=tmp_path / "w", delay=0, retries=0, analysis=analysis, **options
        )

    crawl.folder = tmp_path / "w"
    return crawl


def add(site, path, *links, head="", body=""):
    """A page with nothing to find but what is put into it."""
    head += f'<meta name="description" content="Of {path}">'
    site.add(
        path, page(*links, title=path, text=path).replace("<body>", f"{head}<body><h1>{path}</h1>{body}")
    )


def news(site, tree):
    def short(rows):
        return sorted(" ".join(row).replace(site.url, "").strip() for row in rows)

    found = {part: short(listed(tree, f"#{part}")) for part in ("new", "mended", "departed")}
    return {part: rows for part, rows in found.items() if rows}


@pytest.fixture
def refreshed(site, run):
    """No report is written after either run."""
    add(site, "/", "/a", "/b", "/c", "/lasting")
    add(site, "/a", "/dead")
    add(site, "/b", "/soon")
    add(site, "/c", "/dead")
    run()
    add(site, "/", "/a", "/b", "/lasting")
    add(site, "/a")
    add(site, "/soon", "/fresh")
    del site.routes["/c"]
    run(refresh=True)
    return run.folder


NEWS = {
    "new": ["broken_link /soon /fresh"],
    "mended": ["broken_link /a /dead", "broken_link /b /soon"],
    "departed": ["broken_link /c /dead"],
}


def test_it_is_told_from_the_history_however_often_it_is_written(site, refreshed):
    tree = reported(refreshed)
    assert news(site, tree) == NEWS
    assert said(tree, ".news") == [
        "Since the last run: 1 new finding, 2 mended. Pages: 1 new, 2 changed, 1 gone."
    ]
    changes = listed(tree, "#changed")
    assert {("gone: HTTP 404", f"{site.url}/c", ""), ("now a page", f"{site.url}/soon", "")} < set(changes)
    assert said(reported(refreshed), "#since") == said(tree, "#since")
    shutil.rmtree(refreshed / "derived")
    assert said(reported(refreshed), "#since") == said(tree, "#since")


def test_after_compacting_it_says_what_cannot_be_told(site, refreshed):
    pagekin.compact(keep=2, workspace=refreshed)
    assert news(site, reported(refreshed)) == NEWS
    changes = said(reported(refreshed), "#changed")
    pagekin.compact(workspace=refreshed)
    tree = reported(refreshed)
    assert "cannot be told: 2 of the earlier run's copies of pages were compacted" in said(tree, "#since")[0]
    assert (news(site, tree), said(tree, "#changed")) == ({}, changes)


def test_a_refresh_compares_once_and_one_that_finds_nothing_says_so(site, run, monkeypatch):
    compared, changes = [], Comparison.changes
    monkeypatch.setattr(Comparison, "changes", lambda *given: compared.append(1) or changes(*given))
    add(site, "/", "/dead")
    assert not LexborHTMLParser(run(analysis=True).report.read_bytes()).css("#since")
    with Workspace.open(run.folder) as workspace:
        assert (workspace.before_latest_run(), compared) == (None, [])
    add(site, "/")
    result = run(analysis=True, refresh=True)
    assert news(site, LexborHTMLParser(result.report.read_bytes())) == {"mended": ["broken_link / /dead"]}
    assert (result.changes.changed, compared) == (1, [1])
    tree = LexborHTMLParser(run(analysis=True, refresh=True).report.read_bytes())
    assert said(tree, ".news") == ["Since the last run: 0 new findings, 0 mended. No page changed."]


def test_assets_and_sitemaps_are_compared_as_they_were(site, run):
    def sitemap(*paths):
        entries = "".join(f"<url><loc>{site.url}{path}</loc></url>" for path in paths)
        site.add("/sitemap.xml", f"<urlset>{entries}</urlset>", headers={"Content-Type": "text/xml"})

    add(site, "/", "/hidden", body='<img alt="" src="/old.png"><img alt="" src="/new.png">')
    add(site, "/hidden", head='<meta name="robots" content="noindex">')
    site.add("/new.png", headers={"Content-Type": "image/png"})
    sitemap("/", "/removed")
    run(check="assets")
    site.routes["/old.png"] = site.routes.pop("/new.png")
    sitemap("/", "/hidden")
    run(refresh=True)
    assert news(site, reported(run.folder)) == {
        "new": ["bad_sitemap_entry /hidden", "broken_asset / /new.png"],
        "mended": ["bad_sitemap_entry /removed", "broken_asset / /old.png", "broken_link /removed /removed"],
    }


def test_what_only_one_run_looked_for_is_neither_new_nor_mended(site, run):
    add(
        site,
        "/",
        "/busy",
        "/plain",
        head='<link rel="stylesheet" href="/s.css">',
        body='<img alt="" src="/i.png">',
    )
    site.add("/s.css", "p { background: url(b.png) }", headers=CSS)
    site.add_page("/plain", title="Plain")
    run()
    site.add("/busy", status=429)
    site.add("/plain", page(title="Plain"), headers={"X-Robots-Tag": "noindex"})
    run(refresh=True, check="assets")
    tree = reported(run.folder)
    assert news(site, tree) == {"new": ["noindex /plain"]}
    # Two assets, the busy link, and the heading and description of /plain.
    assert "and 5 findings that only one of the runs looked for" in said(tree, "#not-compared")[0]


def test_copies_that_change_places_are_no_news(make_workspace):
    def copies(text, order):
        return {f"https://a.test/{name}": page(text=text) for name in order}

    folder = make_workspace(copies("before", "abc"))
    tree = reported(make_workspace(copies("after", "cbad"), folder))
    assert [row[:2] for row in listed(tree, "#new") if row[0] == "duplicate"] == [
        ("duplicate", "https://a.test/d")
    ]
    assert listed(tree, "#mended") == []


def test_an_earlier_run_that_read_only_a_part(site, run):
    add(site, "/", "/a")
    add(site, "/a", "/dead")
    run(max_pages=1)
    run(max_pages=10)
    tree = reported(run.folder)
    assert news(site, tree) == {"new": ["broken_link /a /dead"]}
    assert "orphans. Run 1 read only part of the site" in said(tree, "#not-compared")[0]


def test_an_outage_is_named(site, run):
    add(site, "/", *(f"/{n}" for n in range(6)))
    for n in range(6):
        add(site, f"/{n}")
    run()
    site.routes.clear()
    run(refresh=True)
    tree = reported(run.folder)
    assert f"{site.host} seemed to be down in run 2" in said(tree, "#since .notice")[0]
    assert listed(tree, "#mended") == listed(tree, "#departed") == []
