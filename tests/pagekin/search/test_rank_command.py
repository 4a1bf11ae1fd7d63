"""`pagekin rank`, against loopback sites and Debian's searx."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

import pagekin
from pagekin._search import reranking
from tests.loopback_site import response


def parameter(request, name):
    return parse_qs(urlsplit(request.path).query)[name][0]


def reply(urls, **more):
    results = [{"url": url, "title": f"Result {url}", "content": ""} for url in urls]
    return response(json.dumps({"results": results, **more}), headers={"Content-Type": "application/json"})


@pytest.fixture
def urls(site):
    """Twenty pages; the later, the more about tea."""
    for number in range(20):
        site.add_page(f"/{number}", title=f"Note {number}", text="tea " * number + "cake " * 20)
    return [f"{site.url}/{number}" for number in range(20)]


@pytest.fixture
def engine(make_site):
    def make(answer):
        server = make_site()
        server.fallback = answer
        return server

    return make


def paged(urls, size):
    return lambda request: reply(urls[(int(parameter(request, "pageno")) - 1) * size :][:size])


def ranked(cli, *arguments):
    code, out, err = cli("rank", "tea", "--delay", 0, "--format", "json", *arguments)
    assert code == 0, err
    return [record["url"] for record in json.loads(out)]


@pytest.mark.parametrize("ranker", ["strength", "clustered", "default", "bm25"])
def test_given_pages_are_ranked_even_those_that_do_not_match(cli, urls, ranker):
    assert ranked(cli, urls[0], urls[9], urls[2], "--ranker", ranker) == [urls[9], urls[2], urls[0]]


def test_urls_may_stand_in_a_file(cli, urls, tmp_path):
    (tmp_path / "urls.txt").write_text(f"\ufeff# mine\r\n{urls[1]}\r\n\r\n{urls[2]}\r\n", "utf-8")
    assert ranked(cli, "--urls", "urls.txt") == ranked(cli, "urls.txt") == [urls[2], urls[1]]


def test_fetching_is_polite_and_failures_are_shown(cli, site, urls):
    site.add("/robots.txt", "User-agent: *\nDisallow: /3", headers={"Content-Type": "text/plain"})
    code, out, _ = cli("rank", "tea", urls[1], urls[3], f"{site.url}/gone", "--delay", 0.1, "--explain")
    assert code == 0
    assert f"failed: {urls[3]} (robots_forbidden" in out
    assert f"failed: {site.url}/gone (http_error" in out
    assert "Relevancy" in out
    assert sorted(site.asked()) == ["/1", "/gone"]
    assert all(later.started - earlier.ended >= 0.09 for earlier, later in pairwise(site.requests))


def test_it_is_a_failure_when_no_page_arrives(cli, site):
    code, out, err = cli("rank", "tea", f"{site.url}/gone", "--delay", 0, "--format", "json")
    assert (code, json.loads(out)[0]["score"]) == (1, None)
    assert "No page could be fetched" in err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["tea"], "nothing to rank"),
        (["🙂", "http://127.0.0.1/"], "no words"),
        (["tea", "ftp://127.0.0.1/"], "not a web address"),
        (["tea", "--engine", "http://"], "not a web address"),
        (["tea", "http://127.0.0.1/", "--ranker", "pagerank"], "needs a whole site"),
    ],
)
def test_wrong_usage(cli, arguments, words):
    code, _, err = cli("rank", *arguments)
    assert code == 2
    assert words in err


def test_engines_are_merged_by_reciprocal_rank(cli, engine, urls):
    first, second = (
        engine(paged([urls[1], urls[2], urls[3]], 9)),
        engine(paged([urls[4], urls[3], urls[2]], 9)),
    )
    assert ranked(cli, "--engine", first.url, "--engine", f"{second.url}/search", "-n", 3) == [
        urls[3],
        urls[2],
        urls[1],
    ]


def test_an_engine_that_cannot_page_is_not_asked_for_ever(cli, engine, urls):
    server = engine(lambda _: reply([*urls[:2], "magnet:?xt=1", None]))
    assert ranked(cli, "--engine", server.url) == [urls[1], urls[0]]
    assert len(server.requests) == 2


def test_a_429_is_waited_out(cli, engine, urls):
    answers = iter([response("", 429, {"Retry-After": "1"}), reply(urls[:1])])
    server = engine(lambda _: next(answers))
    assert ranked(cli, "--engine", server.url, "-n", 1) == urls[:1]
    assert server.requests[1].started - server.requests[0].ended >= 0.99


@pytest.mark.parametrize(
    ("answer", "words", "requests"),
    [
        (response("", 403), "JSON switched off", 1),
        (response("", 429, {"Retry-After": "0"}), "limits requests", 3),
        (response("", 429, {"Retry-After": "3600"}), "limits requests", 1),
        (response("", 500), "status 500", 1),
        (response("<html>"), "no results in JSON", 1),
        (response("[1]"), "no results in JSON", 1),
        (reply([], unresponsive_engines=[["a", "timeout"]]), "no answer from its own sources", 1),
        ([b"nonsense\r\n\r\n"], "cannot be reached", 1),
    ],
)
def test_a_refusing_engine_gets_a_sentence(cli, engine, answer, words, requests):
    server = engine(lambda _: answer)
    code, _, err = cli("rank", "tea", "--engine", server.url, "--delay", 0)
    assert (code, len(server.requests), err.count("\n")) == (1, requests, 1)
    assert words in err


def test_what_was_found_is_used_when_a_page_or_another_engine_fails(cli, engine, urls):
    limited = engine(
        lambda request: reply(urls[:2]) if parameter(request, "pageno") == "1" else response("", 500)
    )
    closed = engine(lambda _: response("", 403))
    code, out, err = cli("rank", "tea", "--engine", closed.url, "--engine", limited.url, "--delay", 0)
    assert (code, out.count("Note")) == (0, 2)
    assert "JSON switched off" in err
    assert "first 2 results are used" in err


def test_a_public_engine_cannot_point_at_private_addresses(engine, site, urls, monkeypatch):
    monkeypatch.setattr(reranking, "is_local", lambda _: False)
    server = engine(paged(urls[:1], 9))
    refused = pagekin.rank("tea", engines=[server.url], delay=0)
    assert ([page.outcome for page in refused.failed], site.requests) == (["private_address"], [])
    assert len(pagekin.rank("tea", engines=[server.url], delay=0, allow_private=True)) == 1


def searx_settings(port, source):
    """Complete in themselves, so that none of searx's own engines is loaded. JSON is valid YAML."""
    shared = "/usr/share/python3-searx"
    local = {"name": "local", "engine": "json_engine", "shortcut": "l", "enable_http": True, "paging": True}
    local |= {"search_url": f"{source}/?q={{query}}&pageno={{pageno}}", "results_query": "results"}
    local |= {"url_query": "url", "title_query": "title", "content_query": "content"}
    return {
        "general": {"debug": False, "instance_name": "test"},
        "brand": {},
        "search": {"safe_search": 0, "autocomplete": "", "default_lang": "", "ban_time_on_fail": 0},
        "server": {"port": port, "bind_address": "127.0.0.1", "secret_key": "test", "base_url": False}
        | {"image_proxy": False, "http_protocol_version": "1.0"},
        "ui": {"static_path": f"{shared}/static", "templates_path": f"{shared}/templates"}
        | {"default_theme": "oscar", "default_locale": ""},
        "outgoing": {"request_timeout": 20},
        "engines": [local],
        "locales": {"en": "English"},
        "doi_resolvers": {"none": source},
        "default_doi_resolver": "none",
    }


@pytest.fixture
def searx(engine, urls, tmp_path):
    """On loopback, without plugins, and with one engine: a loopback server that lists six pages at a time."""
    if not (program := shutil.which("searx-run")):
        pytest.skip("needs searx")
    source = engine(lambda request: paged(urls if parameter(request, "q") == "tea" else [], 6)(request))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = tmp_path / "settings.yml"
    settings.write_text(json.dumps(searx_settings(port, source.url)))
    python = Path(program).read_text().partition("\n")[0].removeprefix("#!").strip()
    start = (
        "import searx.plugins; searx.plugins.plugins.plugins.clear(); import searx.webapp; searx.webapp.run()"
    )
    environment = {"PATH": os.defpath, "SEARX_SETTINGS_PATH": str(settings)}
    with subprocess.Popen([python, "-c", start], env=environment, cwd=tmp_path) as process:
        try:
            wait_for(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def wait_for(port, process):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    pytest.fail("searx did not start")


def test_a_real_searx_is_paged_to_the_top_fourteen_or_its_end(cli, searx, urls):
    assert ranked(cli, "--engine", searx) == urls[13::-1]
    assert ranked(cli, "--engine", searx, "-n", 50) == urls[::-1]
    code, out, err = cli("rank", "coffee", "--engine", searx)
    assert (code, out) == (0, "")
    assert "found nothing" in err


def test_an_engine_gets_a_language_and_no_login_from_netrc(cli, urls, engine, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login ann password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server = engine(paged(urls[:2], 5))
    assert ranked(cli, "--engine", server.url) == [urls[1], urls[0]]
    assert "authorization" not in server.requests[0].headers
    assert server.requests[0].headers["accept-language"].startswith("en")
