import asyncio
import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import pagekin
from benchmarks.reference_web import MANUALS, nginx
from pagekin._cli.main import app
from tests.crawling import add_tree

QUICK = ["--delay", "0", "--no-analysis"]


def test_the_postgresql_manual_is_crawled_clustered_and_searched(cli):
    manual = Path(MANUALS["postgresql"][1])
    if not (manual.exists() and Path("/usr/sbin/nginx").exists()):
        pytest.skip("needs Debian's nginx and postgresql-doc-15")
    with nginx(manual) as origin:
        code, out, errors = cli("crawl", f"{origin}/index.html", "--delay", "0", "--per-host", "64")
    assert code == 0
    assert f"Stored {len(list(manual.glob('*.html'))):,} pages" in out
    assert "templates" in out
    assert "Next: pagekin search" in errors
    hits = json.loads(cli("search", "routine vacuuming", "--format", "json", "-n", "3")[1])
    assert (
        "vacuum"
        in next(hit for hit in hits if hit["url"].endswith("/routine-vacuuming.html"))["snippet"].lower()
    )


def test_a_one_page_site_without_a_scheme(cli, site):
    site.add_page("/", text="All alone")
    code, out, errors = cli("crawl", site.host, "--delay", "0")
    assert (code, "Stored 1 page " in out, "Only one page" in errors) == (0, True, True)


def test_options_are_remembered_until_given_again_or_forgotten(cli, site):
    add_tree(site, 9)
    code, _, errors = cli("crawl", site.url, *QUICK, "--max-pages", "3", "--user-agent", "mine/1")
    assert (code, "--forget max-pages" in errors) == (0, True)
    assert "the workspace holds 5" in cli("crawl", "--no-analysis", "--max-pages", "5")[1]
    assert "the workspace holds 10" in cli("crawl", "--no-analysis", "--forget", "max-pages")[1]
    assert {request.headers["user-agent"] for request in site.requests} == {"mine/1"}


def test_without_a_terminal_progress_is_plain_lines_that_blame_the_delay(cli, site):
    add_tree(site, 4)
    _, _, errors = cli("crawl", site.url, "--delay", "0.3", "--no-analysis")
    assert all(
        word in errors for word in ("pages/s", "visited", "queued", "errors", "1 host", "lower --delay")
    )
    assert "\x1b" not in errors


def test_status_names_every_outcome(cli, site):
    site.add_page("/", "/missing", "/file", "http://[bad")
    site.add("/file", headers={"Content-Type": "application/pdf"})
    cli("crawl", site.url, *QUICK, "--shadow", "copy")
    _, out, _ = cli("status")
    assert all(word in out for word in ("http_error", "not_html", site.host, "unusable links", "copy"))
    found = json.loads(cli("status", "--format", "json")[1])
    assert found["outcomes"] == {"stored": 1, "http_error": 1, "not_html": 1}


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["crawl"], 2, "give a URL"),
        (["crawl", "htp:/x"], 2, "not a web address"),
        (["crawl", "{site}", "--dely", "1"], 2, "--delay"),
        (["crawl", "{site}", "--delay", "soon"], 2, "--delay"),
        (["crawl", "{site}", "--delay", "-1"], 2, "0 or more"),
        (["crawl", "{site}", "--delay", "nan"], 2, "0 or more"),
        (["crawl", "{site}", "--jobs", "0"], 2, "above 0"),
        (["crawl", "{site}", "--scope", "world"], 2, "host, path"),
        (["crawl", "{site}", "--exclude", "*.pdf"], 2, "regular expression"),
        (["crawl", "{site}", "--header", "secret"], 2, "Name: value"),
        (["crawl", "{site}", "--header", "Authorization:", "secret"], 2, "in quotes"),
        (["crawl", "{site}", "--proxy", "gopher://me:secret@127.0.0.1:1"], 2, "--proxy is not"),
        (["crawl", "{site}", "--ca-bundle", "mine.txt"], 2, "PEM"),
        (["crawl", "{site}", "--forget", "it"], 2, "no remembered option"),
        (["crawl", "{site}", "--shadow", "pagekin-data/copy"], 2, "overlaps"),
        (["crawl", "--seeds", "absent.txt"], 1, "check the path"),
        (["crawl", "{site}", "-w", "."], 1, "not a pagekin workspace"),
        (["crawl", "{site}", "-w", "mine.txt"], 1, "not a pagekin workspace"),
        (["crawl", "{site}", "-w", "mine.txt/below"], 1, "cannot be created"),
        (["status"], 1, "pagekin crawl URL"),
        (["crawl", "{dead}", "--retries", "0"], 1, "connection refused"),
        (["crawl", "{site}/private", *QUICK], 1, "--ignore-robots"),
        (["crawl", "{site}/missing", *QUICK], 1, "HTTP 404"),
        (["crawl", "https://{host}", *QUICK, "--timeout", "1"], 1, "gave no page"),
    ],
)
def test_bad_input_gets_one_line_with_the_remedy(cli, site, arguments, code, words):
    Path("mine.txt").write_text("mine")
    site.add("/robots.txt", "User-agent: *\nDisallow: /private")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        names = {"site": site.url, "host": site.host, "dead": f"127.0.0.1:{unused.getsockname()[1]}"}
        result = cli(*(argument.format(**names) for argument in arguments))
    [line] = [
        line for line in result[2].splitlines() if "pages/s" not in line and "limits the speed" not in line
    ]
    assert (result[0], words in line, "secret" in line) == (code, True, False)


def test_a_corrected_seed_replaces_one_that_gave_nothing(cli, site):
    site.add_page("/right")
    assert cli("crawl", f"{site.url}/wrong", *QUICK)[0] == 1
    code, _, errors = cli("crawl", f"{site.url}/right", *QUICK)
    assert (code, "/wrong" in errors) == (0, False)


def test_pagekin_toml_gives_defaults_and_the_command_line_wins(cli, site):
    add_tree(site, 9)
    toml = 'workspace = "mine"\r\n[crawl]\r\ndelay = 0\r\nmax_pages = 2\r\nno-analysis = true\r\nexclude = "/2"\r\n'
    Path("pagekin.toml").write_text(toml, encoding="utf-16", newline="")
    assert "Stored 4 pages" in cli("crawl", site.url, "--max-pages", "4")[1]
    assert pagekin.status(workspace="mine").outcomes["excluded"] == 1
    assert not Path("mine/derived").exists()


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("dely = 0", "did you mean delay"),
        ("[crawl]\ndelay = ", "line 2"),
        ("insecure = 'no'", "true or false"),
    ],
)
def test_a_bad_pagekin_toml_is_explained(cli, toml, words):
    Path("pagekin.toml").write_text(toml + "\n")
    code, _, errors = cli("status")
    assert (code, words in errors) == (2, True)


def test_the_api_works_on_a_running_loop_in_both_forms(site, tmp_path):
    add_tree(site, 5)

    async def notebook():
        first = await pagekin.crawl_async(site.url, workspace=tmp_path / "w", delay=0, max_pages=2)
        return first, pagekin.crawl(workspace=tmp_path / "w", max_pages=99, analysis=False)

    first, second = asyncio.run(notebook())
    assert (first.new_pages, first.clustering.pages, second.new_pages, second.status.stored) == (2, 2, 4, 6)
    with pytest.raises(pagekin.UsageError, match="did you mean 'max_pages'"):
        pagekin.crawl(site.url, max_page=1)


def test_a_users_own_module_that_hides_ours_is_named(tmp_path):
    (tmp_path / "analysis.py").write_text("raise SystemExit('ran')")
    result = subprocess.run(
        [sys.executable, "-c", "import pagekin"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "analysis.py hides pagekin's own 'analysis'" in result.stderr


def test_help_names_every_command_and_fits_on_a_screen(cli):
    lines = cli("--help")[1].splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert set(typer.main.get_command(app).commands) <= set(" ".join(lines).replace(",", "").split())


def test_help_imports_nothing_heavy():
    script = "import sys; from pagekin._cli.main import run; run(['--help']); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"numpy", "aiohttp", "sklearn", "selectolax"} & set(modules.split())
