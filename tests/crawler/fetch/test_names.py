import subprocess
import sys
import threading
from collections import Counter

from tests.crawling import stand_in_for_dns
from tests.loopback_site import page, response


def test_hanging_lookups_delay_no_other_host_even_if_they_outnumber_the_jobs(site, crawl, monkeypatch):
    released = threading.Event()
    stand_in_for_dns(monkeypatch, lambda name: ["127.0.0.1"] if "good" in name or released.wait(30) else None)
    site.fallback = lambda request: page()
    slow, good = ([f"http://{kind}{n}.test:{site.port}/" for n in range(30)] for kind in ("slow", "good"))
    try:
        crawled = crawl(*slow, *good, jobs=8, stop_at=len(good))
    finally:
        released.set()
    assert crawled.stored == set(good)
    assert {crawled.outcomes[url] for url in slow} == {"queued"}


def test_a_slow_name_is_looked_up_once_and_a_missing_or_silent_one_is_named(site, crawl, monkeypatch):
    asked = Counter()

    def addresses_of(name):
        asked[name] += 1
        site.closing.wait({"slow.test": 0.2, "silent.test": 30}.get(name, 0))
        return ["127.0.0.1"] if name == "slow.test" else None

    stand_in_for_dns(monkeypatch, addresses_of)
    site.fallback = lambda request: [response(page("/a", "/b"), headers={"Connection": "close"})]
    slow, missing, silent = (f"http://{name}.test:{site.port}/" for name in ("slow", "missing", "silent"))
    crawled = crawl(slow, missing, silent, timeout=1)
    assert (len(crawled.stored), asked["slow.test"], asked["silent.test"]) == (3, 1, 1)
    assert crawled.outcomes[missing] == crawled.outcomes[silent] == "dns_error"
    assert "no answer within 1 s" in crawled.visits[silent].detail


def test_an_old_answer_serves_while_its_renewal_hangs(site, crawl, monkeypatch):
    answers = iter([["127.0.0.1"]])
    stand_in_for_dns(monkeypatch, lambda name: next(answers, None) or (site.closing.wait(30) and None))
    monkeypatch.setattr("crawler.fetch.resolver._FRESH_SECONDS", 0)
    site.fallback = lambda request: [response(page("/a", "/b"), headers={"Connection": "close"})]
    assert len(crawl(f"http://site.test:{site.port}/").stored) == 3


def test_the_systems_own_names_work(site, crawl):
    site.add_page("/")
    assert crawl(f"http://localhost:{site.port}/").stored == {f"http://localhost:{site.port}/"}


def test_a_hanging_lookup_does_not_keep_the_process_alive(site, tmp_path):
    site.add_page("/")
    program = (
        "import socket, sys, time, pagekin; socket.getaddrinfo = lambda *_, **__: time.sleep(600);"
        "pagekin.crawl(sys.argv[2:], workspace=sys.argv[1], delay=0, timeout=1, retries=0, analysis=False)"
    )
    subprocess.run(
        [sys.executable, "-c", program, tmp_path / "w", "silent.test", site.url], check=True, timeout=60
    )
