"""The server while a request is slow, pages arrive, or it is restarted."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pagekin
from pagekin._web import library
from tests.served import served, shop


def test_slow_requests_leave_room_for_others(make_workspace, monkeypatch):
    started, may_end, usual = threading.Semaphore(0), threading.Event(), pagekin.Searcher._topics

    def slow_topics(*arguments):
        started.release()
        assert may_end.wait(30)
        return usual(*arguments)

    monkeypatch.setattr(pagekin.Searcher, "_topics", slow_topics)
    with served(make_workspace(shop())) as server, ThreadPoolExecutor(4) as clients:
        slow = [clients.submit(server.get, "/api/search", q="fruit", topics=1, limit=300) for _ in range(4)]
        assert started.acquire(timeout=30)
        assert started.acquire(timeout=30)
        assert server.get("/api/search", q="quince").json["total"] == 2
        assert server.get("/api/suggest", q="quin").json["suggestions"] == ["quince"]
        assert not any(answer.done() for answer in slow)
        may_end.set()
        assert [answer.result().status for answer in slow] == [200] * 4


def test_pages_that_are_not_searchable_yet_are_told(make_workspace, monkeypatch):
    monkeypatch.setattr(library, "_REST", 10**6)
    folder = make_workspace(shop())
    with served(folder) as server:
        assert server.get("/api/search", q="kumquat").json["pending_pages"] == 0
        make_workspace({f"https://shop.test/new/{n}": f"<p>kumquat {n}" for n in range(2)}, folder)
        assert server.get("/api/search", q="kumquat").json["pending_pages"] == 2
        assert "2 newer pages are stored but not searchable yet" in server.get("/search", q="kumquat").text


def test_all_copies_are_counted_and_a_mended_query_is_told(make_workspace):
    with served(make_workspace({f"https://a.test/{n}": "<p>kumquat" for n in range(31)})) as server:
        text = server.get("/search", q="kumqaut").tree.text()
        assert "also at 30 other URLs" in text
        assert "Searched for kumquat" in text
        assert server.get("/api/search", q="kumqaut").json["searched_for"] == "kumquat"


def test_the_api_answers_a_very_long_address_in_json(make_workspace):
    with served(make_workspace(shop())) as server:
        answer = server.get("/api/page", url="https://shop.test/" + "x" * 40_000)
        assert (answer.status, "too long" in answer.json["error"]) == (414, True)
