"""Pages that hang or swell, and browsers and crawls that die."""

import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from tests.crawling import Crawled

FINE = "<p id=out></p><script>out.append('dra' + 'wn')</script>"


def browsers_of(process):
    return [child for child in process.children(recursive=True) if "chrom" in child.name()]


def test_a_page_that_hangs_or_swells_or_a_crash_costs_no_other_page(site, crawl, monkeypatch):
    monkeypatch.setattr("crawler.fetch.browser.chromium.MOST_BYTES_OF_A_PAGE", 400 * 2**20)
    killed = []

    def kill_the_browser_once(request):
        if not killed:
            killed.extend(browsers_of(psutil.Process()))
            killed[0].kill()
        return ""

    site.routes = {
        "/1": FINE,
        "/hangs": "<script>for (;;);</script>",
        "/never": "<p>Nothing to wait for",
        "/2": FINE,
        "/swells": "<script>const held = new Uint8Array(5e8).fill(1); for (;;);</script>",
        "/3": FINE + "<script src='/kill.js'></script>",
        "/4": FINE,
    }
    seeds = list(site.routes)
    site.routes["/kill.js"] = kill_the_browser_once
    crawled = crawl(*seeds, render="always", wait_for="#out", render_timeout=4, per_host=2, sitemaps=False)
    assert killed
    assert crawled.stored == {"/1", "/2", "/3", "/4", "/never"}
    assert all("drawn" in crawled.html[f"/{number}"] for number in range(1, 5))
    assert crawled.visits["/never"].detail == "--wait-for matched nothing within 4 s"
    assert crawled.outcomes["/hangs"] == crawled.outcomes["/swells"] == "render_failed"
    assert not browsers_of(psutil.Process())


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_no_browser_outlives_the_crawl(site, tmp_path, blow):
    is_drawing = threading.Event()
    site.routes = {"/": "<script src='/now.js'></script><script>for (;;);</script>"}
    site.routes["/now.js"] = lambda request: is_drawing.set() or ""
    command = [
        sys.executable,
        "-m",
        "pagekin",
        "crawl",
        site.url,
        "--render=always",
        "--delay=0",
        "-w",
        tmp_path / "w",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as crawling:
        try:
            assert is_drawing.wait(60)
            started = psutil.Process(crawling.pid).children(recursive=True)
            assert browsers_of(psutil.Process(crawling.pid))
        finally:
            crawling.send_signal(blow)
        assert "Traceback" not in crawling.communicate(timeout=60)[1]
    deadline = time.monotonic() + 30
    while (left := list(filter(is_alive, started))) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not left
    assert Crawled(tmp_path / "w", site.url).outcomes["/"] == "queued"


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_missing_browser_or_a_bad_option_is_explained(cli, site, monkeypatch):
    for arguments, remedy in [
        (["--render", "auto", "--browser", "/no/such"], "give the path of Chromium"),
        (["--render", "auto", "--browser", "true"], "did not start as a browser"),
        (["--render", "auto", "--wait-for", "a["], "is not a CSS selector"),
        (["--scroll", "2"], "add --render"),
    ]:
        code, _, error = cli("crawl", site.url, *arguments)
        assert code
        assert remedy in " ".join(error.split())
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("crawler.fetch.browser.finding._PLACES", ())
    monkeypatch.setattr("crawler.fetch.browser.finding._PLAYWRIGHTS_FOLDERS", ())
    assert "apt install chromium" in " ".join(cli("crawl", site.url, "--render", "auto")[2].split())
    assert not site.requests
