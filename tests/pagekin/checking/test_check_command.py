import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import pagekin

BASE = "http://site.invalid"


def build(files, folder="site"):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text, encoding="utf-8")


def links(*hrefs):
    return "".join(f'<a href="{href}">a</a>' for href in hrefs)


def faults(cli, *arguments, base=BASE, severities=("error",)):
    code, out, err = cli("check", *arguments, "--format", "json")
    assert code in (0, 3), err
    rows = [row for row in json.loads(out) if row["severity"] in severities]
    return {
        (row["finding"], row["url"].removeprefix(base), (row["target"] or "").removeprefix(base))
        for row in rows
    }


def test_a_folder_answers_as_a_static_host(cli):
    sound = (
        "/",
        "guide",
        "guide/#top",
        "/guide/?a=1#part",
        "about",
        "a b/é.html",
        "a%20b/%c3%a9.html#x",
        "/f.pdf#page=2",
    )
    dead = "/empty/", "/About.html", "/about/", "/dangling.html", "/..%2Fsecret.txt"
    build(
        {
            "index.html": links(
                *sound, "/.well-known/a.txt", "/linked/", *dead, "guide#none", "https://other.test/"
            ),
            "guide/index.html": "<link rel=stylesheet href=../s.css?v=1><link rel=canonical href=/guide/><p id=part>",
            "a b/é.html": "<p id=x><img alt src=none.png>",
            "s.css": "a { background: url(img/none.png) }",
            **dict.fromkeys(
                ("about.html", "f.pdf", "empty/a.txt", ".well-known/a.txt", "../secret.txt"), "text"
            ),
            "../elsewhere/index.html": "elsewhere",
        }
    )
    Path("site/dangling.html").symlink_to("nothing")
    Path("site/linked").symlink_to("../elsewhere")
    Path("site/guide/circle").symlink_to("..")
    assert faults(cli, "site") == {
        *(("broken_link", "/index.html", href) for href in dead),
        ("broken_fragment", "/index.html", "/guide#none"),
        ("broken_asset", "/a%20b/%C3%A9.html", "/a%20b/none.png"),
        ("broken_asset", "/guide/index.html", "/img/none.png"),
    }
    others = {kind for kind, *_ in faults(cli, "site", severities=("warning", "note"))}
    assert others.isdisjoint({"redirected_link", "bad_canonical"})
    assert sorted(path.name for path in Path().iterdir()) == ["elsewhere", "secret.txt", "site"]


def test_base_url_makes_absolute_links_and_the_sitemap_the_folders_own(cli):
    base = "https://a.test/docs"
    entries = "".join(f"<url><loc>{base}/{path}</loc></url>" for path in ("", "alone", "gone"))
    index = links(f"{base}/b", "/docs/none", "/blog/", base)
    build(
        {"index.html": index, "b.html": "b", "alone.html": "c", "sitemap.xml": f"<urlset>{entries}</urlset>"}
    )
    found = faults(cli, "site", "--base-url", base, base=base, severities=("error", "warning"))
    assert {fault for fault in found if fault[0] != "missing_title"} == {
        ("broken_link", "/index.html", "/none"),
        ("broken_link", "/gone", "/gone"),
        ("bad_sitemap_entry", "/gone", ""),
        ("orphan", "/alone.html", ""),
    }


def test_a_kept_workspace_follows_the_folder_and_exports_the_same_rows(cli):
    build({"index.html": links("a.html", "b.html"), "a.html": links("none")})
    assert len(faults(cli, "site", "-w", "kept")) == 2
    Path("site/a.html").unlink()
    build({"b.html": "<img src=i.png>"})
    assert faults(cli, "site", "-w", "kept") == {
        ("broken_link", "/index.html", "/a.html"),
        ("broken_asset", "/b.html", "/i.png"),
    }
    exported = cli("export", "findings", "-w", "kept")[1]
    assert json.loads(cli("check", "site", "--format", "json", "-w", "kept")[1]) == [
        *map(json.loads, exported.splitlines())
    ]
    assert cli("report", "-w", "kept")[0] == cli("verify", "-w", "kept")[0] == 0


def test_the_gate(cli):
    build({"index.html": "<title>Home</title>" + links("a.html"), "a.html": "<p>no title"})
    gates = {"error": 0, "warning": 3, "note": 3, "missing_title": 3, "orphan,slow": 0, "never": 0}
    assert {gate: cli("check", "site", "--fail-on", gate)[0] for gate in gates} == gates
    build({"a.html": links("drafts/x")})
    assert cli("check", "site")[0] == 3
    for rules, code in ('["broken_link"]', 0), ('["/drafts/"]', 0), ('["broken_asset:/drafts/"]', 3):
        Path("pagekin.toml").write_text(f"[check]\nignore = {rules}")
        assert cli("check", "site")[0] == code


def test_a_baseline_holds_across_addresses_and_new_pages_of_a_known_frame(cli, make_site):
    def serve(pages, extra=""):
        site = make_site()
        site.add("/", "<div><ul>" + links(*(f"/{n}" for n in range(pages))))
        for n in range(pages):
            site.add(
                f"/{n}",
                f"<title>{n}</title><main><p>{n}{extra * (n == 1)}</main><footer>{links('/gone')}</footer>",
            )
        return site.url

    assert cli("check", serve(6), "-o", "known.json")[0] == 3
    Path("known.json").write_text(Path("known.json").read_text(), encoding="utf-16")  # as PowerShell saves it
    assert cli("check", serve(7), "--baseline", "known.json")[0] == 0
    code, out, _ = cli("check", serve(6, links("/new")), "--baseline", "known.json")
    assert (code, "/new" in out, "/gone" in out) == (3, True, False)


def test_junit_has_a_failure_for_each_cause_and_stays_xml(cli):
    build({f"{n}.html": "<title>a\x01<]]></title>" + links("none") + str(n) for n in range(4)})
    code, out, _ = cli("check", "site", "--format", "junit")
    [failure] = ElementTree.fromstring(out).findall("testsuite/testcase/failure")
    assert (code, "on 4 pages" in failure.get("message"), failure.text.count(".html")) == (3, True, 4)


def test_a_folders_outside_links_are_asked_on_request_and_behind_the_guard(cli, site):
    build({"index.html": f"{links(f'{site.url}/gone')}<img alt src={site.url}/i.png>"})
    assert not faults(cli, "site") | faults(cli, "site", "--external")
    assert site.requests == []
    found = faults(cli, "site", "--external", "--allow-private", "--delay", "0")
    assert {kind for kind, *_ in found} == {"broken_link", "broken_asset"}


def test_a_live_site_is_checked_anew_in_a_kept_workspace(site, tmp_path):
    site.add_page("/", "/a")
    assert not pagekin.check(site.url, workspace=tmp_path / "w").passed
    site.add_page("/a")
    assert pagekin.check(site.url, workspace=tmp_path / "w").passed


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["dist"], 2, "no folder"),
        (["site/empty"], 1, "no HTML page"),
        (["site", "--fail-on", "broken_links"], 2, "did you mean broken_link"),
        (["site", "--ignore", "*/drafts/*"], 2, "regular expression"),
        (["site", "--baseline", "site/index.html"], 2, "no list of findings"),
        (["site", "--format", "csv"], 2, "junit"),
        (["site", "-w", "imported"], 2, "new workspace"),
    ],
)
def test_mistakes_are_named(cli, make_workspace, arguments, code, words):
    build({"index.html": "a", "empty/a.txt": ""})
    make_workspace({"https://a.test/": "a"}, Path("imported"))
    given, _, err = cli("check", *arguments)
    assert (given, words in err) == (code, True)
