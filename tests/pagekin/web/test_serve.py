import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from urllib.parse import urlencode, urlsplit

import pytest
from aiohttp import web
from aiohttp.test_utils import make_mocked_request

import pagekin
from crawler.importing import Document
from crawler.storage.workspace import Workspace
from pagekin._search.usage import clicks_for
from pagekin._web import serving
from pagekin._web.guards import host_check
from tests.loopback_site import page
from tests.served import MARKUP, Server, marked_up_pages, served, shop

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
PLUM = "https://shop.test/product/2"


@pytest.fixture
def folder(make_workspace):
    folder = make_workspace([*shop(), ("https://farm.test/", "<title>Farm</title><p>We grow plum trees.")])
    pagekin.cluster(workspace=folder)
    return folder


@pytest.fixture
def server(folder):
    with served(folder) as running:
        yield running


def titles(answer):
    return [link.text() for link in answer.tree.css(".hits h3 a")]


def clicks(folder, query):
    with Workspace.open(folder) as workspace:
        return clicks_for(workspace, query).total()


def eventually(check):
    deadline = time.monotonic() + 30
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_results_are_those_of_the_search_command_with_every_ranker(server, folder):
    rankers = [option.text() for option in server.get("/").tree.css("[name=ranker] option")]
    assert rankers[:2] == ["default", "bm25"]
    for ranker in rankers:
        wanted = pagekin.search("plum jam", workspace=folder, ranker=ranker, explain=True)
        shown = server.get("/search", q="plum jam", ranker=ranker, explain=1)
        assert titles(shown) == [hit.title for hit in wanted]
        assert [node.text() for node in shown.tree.css("#stages summary")] == [s.title for s in wanted.stages]
        assert {mark.text().lower() for mark in shown.tree.css("mark")} >= {"plum"}
        hits = server.get("/api/search", q="plum jam", ranker=ranker).json["hits"]
        assert [(hit["url"], hit["score"]) for hit in hits] == [(hit.url, hit.score) for hit in wanted]


def test_filters_topics_and_further_pages_keep_the_choices(server):
    assert titles(server.get("/search", q="plum", cluster=0)) == ["Fresh plum"]
    assert titles(server.get("/search", q="plum", site="farm.test", cluster="")) == ["Farm"]
    first = server.get("/search", q="fruit", cluster=0, ranker="bm25")
    second = server.get(first.tree.css_first("[rel=next]").attributes["href"])
    assert len({*titles(first), *titles(second)}) == len(titles(first) + titles(second)) == 12
    assert [option.attributes["value"] for option in second.tree.css("[selected]")] == ["bm25", "0"]
    assert not second.tree.css("[rel=next]")
    grouped = server.get("/search", q="fruit", topics=1)
    assert len(grouped.tree.css(".topic")) > 1
    assert len(set(titles(grouped))) == 20
    assert "No page matches" in server.get("/search", q="zzz").text


def test_a_page_shows_its_text_links_and_similar_pages(server):
    facts = server.get("/api/page", url="https://shop.test/recipe/2").json
    assert (facts["title"], facts["cluster"]) == ("plum jam", 1)
    assert facts["links"] == [{"url": PLUM, "text": "Buy plum"}]
    assert PLUM in [hit["url"] for hit in facts["similar"]]
    tree = server.get("/page", url="https://shop.test/recipe/2").tree
    assert "Boil the plum fruit" in tree.css_first(".prose").text()
    assert {server.get(link.attributes["href"]).status for link in tree.css("aside a")} == {200}


def test_a_rename_is_kept_and_a_refused_one_keeps_what_was_typed(server, folder):
    answer = server.ask("POST", "/templates/0", urlencode({"name": "Früchte"}), FORM | {"Origin": server.url})
    assert server.get(answer.headers["Location"]).tree.css_first("h1").text() == "Früchte"
    assert server.ask("PATCH", "/api/clusters/1", {"name": "jams"}).json["name"] == "jams"
    refused = server.ask("POST", "/templates/0", "name=jams", FORM)
    assert (refused.status, refused.tree.css_first("[name=name]").attributes["value"]) == (400, "jams")
    assert "already" in refused.tree.css_first("[role=alert]").text()
    assert [cluster.name for cluster in pagekin.cluster(workspace=folder).clusters[:2]] == ["Früchte", "jams"]
    assert [cluster["name"] for cluster in server.get("/api/clusters").json["clusters"][:2]] == [
        "Früchte",
        "jams",
    ]


def test_a_click_is_recorded_and_lifts_the_page(server):
    last = server.get("/search", q="plum", ranker="usage").tree.css(".hits h3 a")[-1]
    answer = server.get(last.attributes["href"], {"Sec-Fetch-Site": "same-origin"})
    best = server.get("/api/search", q="plum", ranker="usage").json["hits"][0]
    assert (answer.status, answer.headers["Location"], last.text()) == (303, best["url"], best["title"])
    for _ in range(2):
        assert (
            server.ask("POST", "/api/clicks", {"query": "plum", "url": "https://shop.test/recipe/2"}).status
            == 204
        )
    assert titles(server.get("/search", q="plum", ranker="usage"))[0] == "plum jam"


def test_only_stored_pages_are_redirected_to_and_only_our_links_count(server, folder):
    for url in "https://elsewhere.test/", "//elsewhere.test", f"{PLUM}\r\nX: y", "javascript:alert(1)":
        answer = server.get("/go", q="plum", url=url)
        assert (answer.status, answer.headers["Location"]) == (404, None)
    assert server.get("/go", q="plum", url=PLUM, ticket="é").headers["Location"] == PLUM
    link = server.get("/search", q="plum").tree.css_first(".hits h3 a").attributes["href"]
    assert server.get(link, {"Sec-Purpose": "prefetch"}).status == 303
    assert clicks(folder, "plum") == 0


def test_a_result_with_no_site_behind_it_leads_to_its_stored_text(make_workspace):
    pages = [Document("doc:1", b"<p>plum one", doc_id="1"), ("http://saved.invalid/a.html", "<p>plum two")]
    with served(make_workspace(pages)) as server:
        links = server.get("/search", q="plum").tree.css(".hits h3 a")
        places = [server.get(link.attributes["href"]).headers["Location"] for link in links]
        assert sorted(server.get(place).tree.css_first(".prose p").text() for place in places) == [
            "plum one",
            "plum two",
        ]


def test_other_sites_cannot_write(server, folder):
    link = server.get("/search", q="plum").tree.css_first(".hits h3 a").attributes["href"]
    before = server.get("/api/clusters").json
    for headers in (
        {"Origin": "https://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Referer": f"{server.url}.other.test/"},
    ):
        assert server.ask("POST", "/templates/0", "name=x", FORM | headers).status == 403
        assert server.ask("PATCH", "/api/clusters/0", {"name": "x"}, headers).status == 403
        assert server.ask("POST", "/api/clicks", {"query": "plum", "url": PLUM}, headers).status == 403
        assert server.get(link, headers).status == 403
    assert (server.get("/api/clusters").json, clicks(folder, "plum")) == (before, 0)


def test_the_host_header_is_checked_and_every_answer_has_a_policy(server):
    hosts = {
        "localhost:9": 200,
        "[::1]:9": 200,
        "other.test": 403,
        "localhost.other.test": 403,
        "[": 403,
        "": 403,
    }
    for host, status in hosts.items():
        for path in "/search?q=plum", "/api/search?q=plum":
            answer = server.get(path, {"Host": host})
            assert (answer.status, PLUM[8:] in answer.text) == (status, status == 200)
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"]


def test_beyond_loopback_it_warns_and_answers_to_addresses_but_not_to_strange_names(monkeypatch, caplog):
    # Bound but never listening, so nothing outside can connect.
    def bound(address, family):
        unheard = socket.socket(family)
        unheard.bind(address)
        return unheard

    monkeypatch.setattr(socket, "create_server", bound)
    serving.listen("127.0.0.1", 0).close()
    assert not caplog.text
    serving.listen("0.0.0.0", 0).close()
    assert "no password" in caplog.text
    check = host_check("0.0.0.0")
    for host in "192.0.2.7:80", socket.gethostname():
        check(make_mocked_request("GET", "/", {"Host": host}))
    with pytest.raises(web.HTTPForbidden):
        check(make_mocked_request("GET", "/", {"Host": "other.test"}))


def test_bad_requests_get_a_sentence(server, caplog):
    for method, path, body, status in (
        *(("GET", f"/api/search?q=plum&{bad}", None, 400) for bad in ("limit=0", "limit=x", "limit=5000")),
        *(
            ("GET", f"/api/search?q=plum&{bad}", None, 400)
            for bad in ("offset=-1", "cluster=77", "ranker=hybrid")
        ),
        ("GET", "/api/page", None, 400),
        ("GET", "/api/page?url=%ff%00", None, 404),
        ("GET", "/api/nothing", None, 404),
        ("DELETE", "/api/clusters/0", None, 405),
        ("PATCH", "/api/clusters/77", {"name": "x"}, 404),
        *(
            ("PATCH", "/api/clusters/0", bad, 400)
            for bad in ({"name": " "}, {"name": "x" * 81}, "[]", b"\xff")
        ),
        ("POST", "/api/clicks", {"query": "?", "url": PLUM}, 400),
        ("POST", "/api/clicks", {"query": "x" * (1 << 20), "url": PLUM}, 413),
        ("POST", "/api/clicks", {"query": "plum", "url": "https://other.test/"}, 404),
    ):
        answer = server.ask(method, path, body)
        assert (answer.status, list(answer.json)) == (status, ["error"]), path
    pages = {"/search?q=a&ranker=x": 400, "/templates/77": 404, "/nothing": 404, "/templates?offset=x": 400}
    for path, status in pages.items():
        answer = server.get(path)
        assert (answer.status, len(answer.tree.css("[role=alert]"))) == (status, 1)
    for query in "q=%00%ff%22", "q=plum&offset=999999999", "q=" + "plum+" * 3000, "site=%5B", "cluster=-1":
        assert server.get(f"/search?{query}").status == 200
    assert not caplog.text


def test_crawled_text_stays_text(make_workspace):
    folder = make_workspace(marked_up_pages())
    pagekin.rename_cluster(pagekin.cluster(workspace=folder).clusters[0].id, name=MARKUP, workspace=folder)
    with served(folder) as server:
        answers = [
            server.get("/search", q=f"odd {MARKUP}", explain=1, topics=1),
            server.get("/search", site=MARKUP),
        ]
        answers += [
            server.get(path) for path in ("/", "/templates", "/templates/0", "/search?q=odd&explain=1")
        ]
        answers += [server.get("/page", url=url) for url, _, _ in marked_up_pages()]
    for answer in answers:
        assert answer.status == 200
        assert "planted" in answer.tree.css_first("main").text()
        assert len(answer.tree.css("script")) == 1
        assert not answer.tree.css("img, [onerror], [src]")
        assert not {"\u202e", "\x1b"} & set(answer.text)
        for href in (link.attributes["href"] for link in answer.tree.css("a")):
            assert href.startswith(("#", "/", "http://", "https://"))
            assert not href.startswith("//")


def test_it_follows_a_running_crawl_and_the_clustering_at_its_end(site, make_workspace):
    go_on = threading.Event()
    site.add_page("/", "/late", title="Early", text="quince")
    site.routes["/late"] = lambda _: go_on.wait(60) and page(title="Late", text="quince again")
    folder = make_workspace([])
    crawl = threading.Thread(target=pagekin.crawl, args=[site.url], kwargs={"workspace": folder, "delay": 0})
    with served(folder) as server:
        assert "no pages yet" in server.get("/search", q="quince").text
        assert "No templates yet" in server.get("/templates").text
        crawl.start()
        try:
            eventually(lambda: titles(server.get("/search", q="quince")) == ["Early"])
            assert server.ask("POST", "/api/clicks", {"query": "quince", "url": f"{site.url}/"}).status == 204
        finally:
            go_on.set()
            crawl.join()
        eventually(lambda: server.get("/api/clusters").json["clusters"])
        assert titles(server.get("/search", q="quince")) == ["Early", "Late"]


def test_it_outlives_the_deletion_of_derived_data(server, folder):
    shutil.rmtree(folder / "derived")
    eventually(lambda: not server.get("/api/clusters").json["clusters"])
    assert len(titles(server.get("/search", q="plum"))) == 3


def test_the_command_refuses_a_port_in_use_and_a_missing_workspace(folder, site, cli):
    for arguments, wanted, words in (
        (["-w", folder, "--port", site.port], 1, "--port 0"),
        (["-w", folder, "--port", 70000], 2, "no port 70000"),
        (["-w", "absent", "--port", 0], 1, "absent"),
    ):
        code, _, err = cli("serve", *arguments)
        assert (code, words in err, err.count("\n")) == (wanted, True, 1)


def test_the_command_prints_its_address_and_stops_on_ctrl_c(folder):
    command = [sys.executable, "-m", "pagekin", "serve", "-w", folder, "--port", "0"]
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True, preexec_fn=restore) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            assert address.hostname == "127.0.0.1"
            with socket.create_connection((address.hostname, address.port), timeout=30) as mistaken:
                mistaken.sendall(b"\x16\x03\x01 a browser that tried https\r\n\r\n")
                assert b" 400 " in mistaken.recv(99)
            assert len(titles(Server(address.geturl(), address.port).get("/search", q="plum"))) == 3
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()
