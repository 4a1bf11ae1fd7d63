"""`crawl --check`. Every other site here is a loopback server of the test's."""

import gzip
import json
from collections import Counter

import pytest

import pagekin
from analysis.audit.kinds import Kind
from analysis.progress import no_progress
from crawler.storage.workspace import Workspace
from pagekin._findings.survey import StoredInventory, survey
from tests.crawling import Enough, gaps, stand_in_for_dns
from tests.loopback_site import response
from tests.pagekin.findings.test_findings import found

CSS = {"Content-Type": "text/css"}


def add_file(site, path, head=200, get=200):
    def answer(request):
        status = head if request.method == "HEAD" else get
        return b"HTTP/1.1 %d X\r\nContent-Type: image/png\r\nContent-Length: 0\r\n\r\n" % status

    site.routes[path] = answer


def methods(site, path):
    return [request.method for request in site.requests if request.path == path]


def not_checked(folder):
    with Workspace.open(folder) as workspace:
        return survey(StoredInventory(workspace), no_progress).not_checked


def test_each_asset_is_asked_for_once_and_only_style_sheets_are_downloaded(crawl, site):
    head = "<link rel=stylesheet href=/moved.css><img alt src=/logo.png srcset='/%6Cogo.png 1x, /big.png 2x'>"
    site.add("/", f"{head}<a href=/a>a</a><a href=/linked.png>b</a><img alt src=/linked.png>")
    site.add("/a", head)
    site.add_redirect("/moved.css", "/css/main.css")
    site.add(
        "/css/main.css", gzip.compress(b"@import 'inner.css';"), headers=CSS | {"Content-Encoding": "gzip"}
    )
    site.add("/css/inner.css", "@import 'main.css'; @font-face { src: url(gone.woff2) }", headers=CSS)
    add_file(site, "/logo.png")
    add_file(site, "/linked.png")
    folder = crawl(check="assets").folder
    in_sheet = "HTTP 404, in /css/inner.css"
    assert found(folder, "broken_asset", site.url) == {
        **{(page, "/big.png"): "HTTP 404" for page in ("/", "/a")},
        **{(page, "/css/gone.woff2"): in_sheet for page in ("/", "/a")},
    }
    assert methods(site, "/logo.png") + methods(site, "/%6Cogo.png") == ["HEAD"]
    assert methods(site, "/linked.png") == methods(site, "/css/inner.css") == ["GET"]


def test_a_server_that_mishandles_head_is_asked_with_get(crawl, site):
    site.add("/", "".join(f"<img alt src=/{n}.png>" for n in range(4)))
    for n in range(4):
        add_file(site, f"/{n}.png", head=405 if n else 404)
    assert not found(crawl(check="assets").folder, "broken_asset")
    assert [methods(site, f"/{n}.png") for n in (0, 3)] == [["HEAD", "GET"], ["GET"]]


def test_outside_links_are_asked_politely_without_secrets_and_never_crawled(crawl, site, make_site):
    other = make_site()
    other.add("/robots.txt", "User-agent: *\nDisallow: /private")
    other.add_page("/fine", "/deeper")
    other.add_redirect("/moved", "/fine")
    other.add_redirect("/lost", "/nowhere")
    other.add_redirect("/round", "/round")
    for status in 401, 403, 429, 999:
        add_file(other, f"/{status}", status, status)
    paths = "/fine", "/moved", "/lost", "/round", "/missing", "/private", "/401", "/403", "/999", "/429"
    html = "".join(f'<a href="{other.url}{path}">a</a>' for path in paths)
    site.add("/", html + "<a href=/out>b</a>", headers={"Set-Cookie": "session=secret"})
    site.add_redirect("/out", f"{other.url}/gone")
    secrets = {"auth": "me:secret", "headers": {"X-Key": "secret"}, "cookies": {"a": "secret"}}
    folder = crawl(check="external", per_host=8, ignore_robots=True, delay=0.01, **secrets).folder
    broken, unchecked = (found(folder, kind, other.url) for kind in ("broken_link", "unchecked_link"))
    assert {target for _, target in broken} == {"/lost", "/round", "/missing", f"{site.url}/out"}
    assert {target for _, target in unchecked} == {"/private", "/401", "/403", "/429", "/999"}
    assert {"/deeper", "/private"}.isdisjoint(other.asked())
    assert Counter(other.asked())["/fine"] == 1
    assert "secret" not in str(other.requests)
    assert not any("authorization" in request.headers for request in other.requests)
    assert min(gaps(other)) >= 0.009
    assert not found(folder, "redirected_link")


def test_all_links_to_a_site_that_is_gone_are_broken(crawl, site, make_site, monkeypatch):
    stand_in_for_dns(monkeypatch, lambda name: None)
    closed = make_site()
    closed.close()
    targets = {f"{origin}/{n}" for origin in ("http://gone.test", closed.url) for n in range(3)}
    site.add_page("/", *targets)
    assert {
        target for _, target in found(crawl(check="external", retries=0).folder, "broken_link")
    } == targets


def test_without_the_option_nothing_more_is_asked_and_that_is_said(crawl, site, make_site):
    other = make_site()
    site.add("/", f"<img alt src=/gone.png><a href={other.url}/gone>a</a><a href=#gone>b</a>")
    folder = crawl().folder
    assert (site.asked(), other.requests) == (["/"], [])
    assert {Kind.BROKEN_ASSET, Kind.BROKEN_LINK, Kind.BROKEN_FRAGMENT} <= not_checked(folder).keys()
    crawl(check="assets,fragments")
    assert other.requests == []
    assert list(found(folder, "broken_fragment", site.url)) == [("/", "/#gone")]
    assert Kind.BROKEN_ASSET not in not_checked(folder)


def test_checks_resume_are_remembered_and_are_made_anew_by_a_refresh(crawl, site, tmp_path, monkeypatch):
    monkeypatch.setattr("crawler.checking.asking.COMMIT_SECONDS", 0.02)
    site.add("/", "".join(f"<img alt src=/{n}.png>" for n in range(30)))
    for n in range(1, 30):
        add_file(site, f"/{n}.png")

    def stop(stage, done, total):
        if stage.startswith("Checking") and done >= 5:
            raise Enough

    folder = crawl(check="assets", delay=0.01, progress=stop).folder
    assert Kind.BROKEN_ASSET in not_checked(folder)
    crawl()
    assert sum(len(methods(site, f"/{n}.png")) for n in range(1, 30)) in (29, 30)
    assert list(found(folder, "broken_asset", site.url)) == [("/", "/0.png")]
    add_file(site, "/0.png")
    add_file(site, "/1.png", 410, 410)
    crawl(refresh=True)
    assert list(found(folder, "broken_asset", site.url)) == [("/", "/1.png")]
    assert [run.command for run in pagekin.runs(workspace=folder)] == ["crawl", "refresh"]


def test_fragments_resolve_as_in_a_browser(crawl, site):
    sound = "#", "#TOP", "#here", "/b#old", "/b#caf%C3%A9", "/b#café", "/b#a b", "/b#100%25", "/moved#old"
    unknowable = (
        "/b#:~:text=word",
        "/b#old:~:text=word",
        "/app#/route",
        "/app#tab=2",
        "/file.txt#L1",
        "/gone#a",
    )
    broken = "#there", "/b#OLD", "/b#field", "/b#inert", "/moved#none", "/b#tab=2"
    links = "".join(f'<a href="{href}">a</a>' for href in (*sound, *unknowable, *broken))
    site.add("/", f"<meta charset=utf-8><p id=here>{links}<a href=/based>b</a>")
    ids = '<a name=old></a><p id=café><p id="a b"><p id=100%><input name=field><template><p id=inert></template>'
    site.add("/b", f"<meta charset=utf-8>{ids}")
    site.add("/based", "<base href=/b><p id=own><a href=#old>a</a><a href=#own>b</a>")
    site.add("/app", f"<script></script><p>{'word ' * 50}")
    site.add("/file.txt", "text", headers={"Content-Type": "text/plain"})
    site.add_redirect("/moved", "/b")
    assert set(found(crawl(check="fragments").folder, "broken_fragment", site.url)) == {
        *(("/", href.replace("#there", "/#there")) for href in broken),
        ("/based", "/b#own"),
    }


def test_the_audit_columns_of_pages_and_links(crawl, site, make_site, cli):
    other = make_site()
    links = f"<a href=/old>a</a><a href=/hidden></a><a href=/copy></a><a rel='NoFollow ugc' href={other.url}/x></a>"
    site.add("/", f"<h1>Home page</h1>{links}<a href=/></a>")
    site.routes["/old"] = response("", 301, {"Location": "/new"})
    site.add("/new", "<p>one two three")
    site.add("/hidden", "<meta name=robots content=noindex><a href=/new>a</a><a href=/old>b</a>")
    site.add("/copy", "<link rel=canonical href=/>")
    folder = crawl(check="external").folder
    pages, links = (
        list(map(json.loads, cli("export", it, "-w", folder)[1].splitlines())) for it in ("pages", "links")
    )
    by_path = {row["url"].removeprefix(site.url): row for row in pages}
    assert {
        path: (row["inlinks"], row["indexable"], row["indexable_reason"]) for path, row in by_path.items()
    } == {
        "/": (1, True, None),
        "/old": (2, False, "redirect"),
        "/new": (2, True, None),
        "/hidden": (1, False, "noindex"),
        "/copy": (1, False, "canonical"),
    }
    assert (by_path["/"]["h1"], by_path["/new"]["h1"], by_path["/new"]["words"]) == ("Home page", None, 3)
    told = {row["target"]: (row["status"], row["rel"]) for row in links if row["source"] == f"{site.url}/"}
    assert (told[f"{site.url}/old"], told[f"{other.url}/x"]) == ((301, None), (404, "nofollow ugc"))


def test_an_unknown_check_is_refused(crawl):
    with pytest.raises(pagekin.UsageError, match="assets,external,fragments"):
        crawl(check="images")
