import csv
import io
import json
from collections import Counter
from random import Random

import pytest

import pagekin
from analysis.progress import no_progress
from crawler.importing import Document
from crawler.model.outcomes import Outcome
from crawler.storage.workspace import Workspace
from pagekin._findings.rows import FINDING_COLUMNS, finding_rows
from tests.crawling import crawl_site
from tests.served import shop

SITE = "https://a.test"


def found(folder, kind, origin=SITE):
    """{(url, target): detail}, with paths for the URLs of `origin`."""
    with Workspace.open(folder) as workspace:
        rows = [row for row in finding_rows(workspace, no_progress) if row["finding"] == kind]
    said = [
        [cell and cell.replace(origin, "") for cell in map(row.get, ("url", "target", "detail"))]
        for row in rows
    ]
    assert len({(url, target) for url, target, _ in said}) == len(rows)
    return {(url, target): detail for url, target, detail in said}


def urls(folder, kind, origin=SITE):
    return {url for url, _ in found(folder, kind, origin)}


def add_sitemap(site, *paths):
    entries = "".join(f"<url><loc>{site.url}{path}</loc></url>" for path in paths)
    site.add("/sitemap.xml", f"<urlset>{entries}</urlset>", headers={"Content-Type": "application/xml"})


def prose(seed, count=150):
    random = Random(seed)
    return " ".join("".join(random.choices("abcdefghij", k=6)) for _ in range(count))


def test_broken_links_name_each_page_that_holds_them(site, tmp_path):
    site.add_page("/", "/a", "/missing", "/moved", "/round", "/busy", "/file.zip", "/private")
    site.add_page("/a", "/missing", "/error")
    site.add("/error", status=500)
    site.add("/busy", status=429, headers={"Retry-After": "0"})
    site.add("/file.zip", b"PK\x03\x04", headers={"Content-Type": "application/zip"})
    site.add("/robots.txt", "User-agent: *\nDisallow: /private", headers={"Content-Type": "text/plain"})
    site.add_redirect("/moved", "/nowhere")
    site.add_redirect("/round", "/about")
    site.add_redirect("/about", "/round")
    add_sitemap(site, "/listed")
    crawl_site(tmp_path / "w", site, retries=0)
    broken = found(tmp_path / "w", "broken_link", site.url)
    assert "circle" in broken.pop(("/", "/round"))
    assert broken == {
        ("/", "/missing"): "HTTP 404",
        ("/a", "/missing"): "HTTP 404",
        ("/a", "/error"): "HTTP 500",
        ("/", "/moved"): "HTTP 404, after a redirect to /nowhere",
        ("/listed", "/listed"): "HTTP 404",
    }


def test_a_chain_is_two_redirects_or_more_and_is_told_once_from_its_start(site, tmp_path):
    site.add_page("/", "/once", "/1")
    site.add_page("/end")
    for source, target in ("/once", "/end"), ("/1", "/2"), ("/2", "/3"), ("/3", "/end"), ("/seed", "/once"):
        site.add_redirect(source, target)
    crawl_site(tmp_path / "w", site, "/", "/seed")
    assert found(tmp_path / "w", "redirect_chain", site.url) == {
        ("/", "/1"): "3 redirects, to /end",
        ("/seed", "/seed"): "2 redirects, to /end",
    }


def test_an_orphan_has_no_link_from_another_page_and_is_told_only_once_the_crawl_is_whole(site, tmp_path):
    site.add_page("/", "/linked", "/old")
    site.add_page("/alone", "/alone", "/deep")
    for path in "/linked", "/new", "/deep":
        site.add_page(path)
    site.add_redirect("/old", "/new")
    add_sitemap(site, "/", "/alone", "/linked", "/new")
    crawl_site(tmp_path / "w", site)
    assert urls(tmp_path / "w", "orphan", site.url) == {"/alone"}
    assert "/alone" in crawl_site(tmp_path / "part", site, max_pages=4).stored
    assert urls(tmp_path / "part", "orphan", site.url) == set()


def test_a_page_that_was_mended_loses_its_findings(site, tmp_path):
    site.add_page("/", "/missing")
    crawl_site(tmp_path / "w", site)
    assert urls(tmp_path / "w", "missing_title", site.url) == {"/"}
    site.add_page("/", "/missing", title="Home")
    site.add_page("/missing", title="Here now")
    crawl_site(tmp_path / "w", site, refresh=True)
    assert not urls(tmp_path / "w", "missing_title") | urls(tmp_path / "w", "broken_link")


def test_titles_and_descriptions(make_workspace):
    def page(number, title, description, head=""):
        return f'<title>{title}</title><meta name="description" content="{description}">{head}<p>{number}'

    folder = make_workspace(
        {
            f"{SITE}/1": page(1, "Same", "One"),
            f"{SITE}/2": page(2, "SAME", "Alike"),
            f"{SITE}/3": page(3, " ", "Alike"),
            f"{SITE}/4": page(4, "", ""),
            f"{SITE}/hidden": page(5, "Same", "", '<meta name="robots" content="noindex">'),
            f"{SITE}/print": page(6, "Same", "One", '<link rel="canonical" href="/1">'),
            f"{SITE}/mirrored": page(7, "Same", "Seven", '<link rel="canonical" href="https://live.test/">'),
            "https://b.test/": page(8, "Same", "One"),
        }
    )
    assert urls(folder, "missing_title") == {"/3", "/4"}
    assert urls(folder, "missing_description") == {"/4"}
    assert urls(folder, "repeated_title") == {"/1", "/2", "/mirrored"}
    assert found(folder, "repeated_description") == {("/2", None): "Alike", ("/3", None): "Alike"}
    assert urls(folder, "noindex") == {"/hidden"}


def test_copies_are_judged_by_their_own_text_and_not_by_a_long_menu(make_workspace):
    menu = "<nav>" + "".join(f'<a href="/{n}">{prose(-n, 4)}</a> ' for n in range(1, 500)) + "</nav>"
    pages = {f"{SITE}/{n}": f"<title>{n}</title>{menu}<main><p>{prose(n)}</main>" for n in range(8)}
    pages[f"{SITE}/copy"] = pages[f"{SITE}/1"]
    pages[f"{SITE}/print"] = f"<title>Print</title><p>{prose(2)} Printed today."
    folder = make_workspace(pages)
    assert found(folder, "duplicate") == {("/copy", "/1"): None}
    assert list(found(folder, "near_duplicate")) == [("/print", "/2")]
    assert urls(folder, "repeated_title") == set()


def test_slow_heavy_cut_and_empty_pages_and_traps(make_workspace):
    folder = make_workspace(
        [
            Document(f"{SITE}/slow", b"<p>1", seconds=2.5),
            Document(f"{SITE}/quick", b"<a href='/day/99'>next</a>", seconds=0.9),
            Document(f"{SITE}/heavy", b"<p>" + b"x" * 1_200_000),
            Document(f"{SITE}/vast", outcome=Outcome.TOO_LARGE, detail="more than 9 bytes"),
            Document(f"{SITE}/cut", b"<p>2", truncated=True),
            Document(f"{SITE}/app", b"<div id=root></div><script src=a.js></script>"),
            Document(f"{SITE}/day/99", outcome=Outcome.TRAP, status=None, detail="an endless calendar"),
        ]
    )
    assert found(folder, "slow") == {("/slow", None): "2.5 s"}
    assert found(folder, "heavy") == {
        ("/heavy", None): "1.2 MB",
        ("/vast", None): "not stored: more than 9 bytes",
    }
    assert urls(folder, "truncated") == {"/cut"}
    assert urls(folder, "shell") == {"/app"}
    assert found(folder, "trap") == {("/quick", "/day/99"): "an endless calendar"}


def test_a_test_collection_is_not_blamed_for_what_only_web_pages_have(make_workspace):
    folder = make_workspace(
        [Document(f"doc:{n}", f"<p>{prose(n)}".encode(), doc_id=str(n)) for n in range(3)]
    )
    with Workspace.open(folder) as workspace:
        assert list(finding_rows(workspace, no_progress)) == []


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_export_gives_every_row_with_its_template_and_no_formula(make_workspace, cli, form):
    odd = [(f"{SITE}/{n}", f"<title>=1+1</title><p>{n}") for n in range(2)]
    folder = make_workspace([*shop(), *odd, ("https://shop.test/old", "<frameset><frame><frame></frameset>")])
    products = pagekin.cluster(workspace=folder).clusters[0]
    code, out, _ = cli("export", "findings", "--format", form, "-w", folder)
    rows = list(csv.DictReader(io.StringIO(out)) if form == "csv" else map(json.loads, out.splitlines()))
    assert code == 0
    assert list(rows[0]) == list(FINDING_COLUMNS)
    own = [row for row in rows if "/product/" in row["url"] and row["finding"] == "missing_description"]
    assert [(str(row["cluster"]), row["cluster_name"]) for row in own] == [
        (str(products.id), products.name)
    ] * 12
    assert [row["url"] for row in rows if row["finding"] == "outlier"] == ["https://shop.test/old"]
    titles = {row["detail"] for row in rows if row["finding"] == "repeated_title"}
    assert titles == {"'=1+1" if form == "csv" else "=1+1"}


def test_one_cause_is_one_finding_and_the_frame_is_apart_from_an_article(make_workspace):
    footer, gone = (
        "<footer><a href=/gone>a</a></footer>",
        {"outcome": Outcome.HTTP_ERROR, "status": 404, "depth": 1},
    )
    pages = [
        (f"{SITE}/p/{n}", f"<main class=product><h1>{n}</h1><table><td>1</table></main>{footer}")
        for n in range(9)
    ]
    for n in range(8):
        link = {0: "<a href=/gone>a</a>", 1: "<a href=/rare>a</a>"}.get(n, "<a href=/p/1>a</a>")
        pages.append(
            (f"{SITE}/a/{n}", f"<div id=page><article class=post><h2>{n}</h2><p>{link}</article></div>")
        )
    folder = make_workspace([*pages, Document(f"{SITE}/rare", **gone), Document(f"{SITE}/gone", **gone)])
    pagekin.cluster(workspace=folder)
    with Workspace.open(folder) as workspace:
        rows = [row for row in finding_rows(workspace, no_progress) if row["finding"] == "broken_link"]
    assert Counter((row["cause"], row["target"], row["in_frame"]) for row in rows) == {
        (1, f"{SITE}/gone", True): 9,
        (2, f"{SITE}/gone", False): 1,
        (3, f"{SITE}/rare", False): 1,
    }
    assert "in the frame of 1 template" in rows[0]["summary"]


def test_canonicals_sitemap_entries_and_links_that_miss_the_final_page(site, tmp_path):
    site.add_page("/", "/old", "/latest", "/1", "/2", "/3", "/4", "/cdn-cgi/l/email-protection#1a2b")
    site.add_page("/new")
    site.add("/hidden", "<meta name=robots content=noindex>")
    site.add_redirect("/old", "/new")
    site.add_redirect("/latest", "/new", 302)
    for number, canonical in enumerate(("/old", "/hidden", "/gone", "/new"), 1):
        site.add(f"/{number}", f"<link rel=canonical href={canonical}>")
    add_sitemap(site, "/new", "/old", "/hidden", "/gone")
    folder = crawl_site(tmp_path / "w", site).folder
    details = {"/old": "redirects to /new", "/hidden": "noindex", "/gone": "HTTP 404"}
    assert {url: detail for (_, url), detail in found(folder, "bad_canonical", site.url).items()} == details
    assert {
        url: detail for (url, _), detail in found(folder, "bad_sitemap_entry", site.url).items()
    } == details
    assert found(folder, "redirected_link", site.url) == {("/", "/old"): "moved to /new"}
    assert list(found(folder, "broken_link", site.url)) == [("/3", "/gone")]


def test_no_orphan_is_claimed_while_a_page_that_may_link_to_it_is_unread(site, tmp_path):
    site.add_page("/", "/busy")
    site.add("/busy", status=503)
    site.add_page("/child")
    add_sitemap(site, "/child")
    assert not urls(crawl_site(tmp_path / "w", site, retries=0).folder, "orphan")


def test_what_hides_a_whole_site_is_said_first(site, tmp_path, cli):
    site.add("/", "<meta name=robots content=none><a href=/a>a</a>")
    told = cli("crawl", site.url, "--delay", "0", "--no-analysis", "-w", "w")[2]
    assert ("Every page says noindex" in told, "nofollow" in told, "JavaScript" in told) == (
        True,
        True,
        False,
    )
    with Workspace.open(tmp_path / "w") as workspace:
        assert [row["finding"] for row in finding_rows(workspace, no_progress)][:2] == [
            "site_noindex",
            "home_nofollow",
        ]


def test_headings_lengths_translations_and_soft_404s(make_workspace):
    def naming(*paths):
        return (
            "".join(f"<link rel=alternate hreflang={path[1:]} href={path}>" for path in paths) + "<h1>a</h1>"
        )

    pages = {
        "/en": naming("/en", "/de", "/fr", "/unread"),
        "/de": naming("/en", "/de"),
        "/fr": naming("/fr"),
        "/long": f"<title>{'語' * 31}</title><meta name=description content={'a' * 161}><h1>a",
        "/fits": f"<title>{'a' * 60}</title><meta name=description content={'a' * 160}><h2>a",
        "/stub": "<script></script><meta http-equiv=refresh content='0; url=/en'>",
        "/item/7": "<title>Page not found | Shop</title><h1>Oops</h1><p>Try the search.",
        "/404.html": "<h1>404 Not Found</h1>",
        "/help/3": f"<h1>Page not found</h1><p>{prose(1)}",
        "/help/4": "<h1>Lost and not found</h1>",
    }
    folder = make_workspace({SITE + path: f"<meta charset=utf-8>{html}" for path, html in pages.items()})
    assert list(found(folder, "one_way_hreflang")) == [("/en", "/fr")]
    assert urls(folder, "long_title") == urls(folder, "long_description") == {"/long"}
    assert urls(folder, "missing_h1") == {"/fits"}
    assert found(folder, "soft_404") == {("/item/7", None): "Page not found"}
    assert "/stub" not in urls(folder, "shell") | urls(folder, "missing_title")
