import gzip
import itertools
import subprocess
import sys

import brotli
import pytest
import zstandard

from tests.crawling import Crawled
from tests.loopback_site import page, response

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html>"


@pytest.mark.parametrize(
    ("option", "at_limit", "outcome"),
    [
        ("max_body_bytes", lambda n: "x" * n, "too_large"),
        ("max_nesting", lambda n: "<div>" * (n - 2), "too_deeply_nested"),
        ("max_elements", lambda n: "<br>" * (n - 3), "too_many_elements"),
        ("max_links", lambda n: page(*(f"mailto:{number}" for number in range(n))), "too_many_links"),
    ],
)
def test_a_limit_falls_on_the_right_side_and_can_be_raised(site, crawl, option, at_limit, outcome):
    site.routes |= {"/at": at_limit(100), "/past": at_limit(101)}
    assert crawl("/at", "/past", **{option: 100}).outcomes == {"/at": "stored", "/past": outcome}
    assert crawl("/at", **{option: 101}).outcomes["/past"] == "stored"


def test_a_url_that_is_too_long_is_not_requested(site, crawl):
    site.add_page("/", "/" + "x" * 3000)
    assert list(crawl().outcomes.values()) == ["stored", "url_too_long"]
    assert site.asked() == ["/"]


def bomb(compressor, flush):
    return b"".join(compressor(b"<p>" + b" " * 2**23) for _ in range(64)) + flush()


CAPPED_CRAWL = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
if sys.argv[3] == "python":
    sys.modules["analysis.page._native"] = None
import pagekin
pagekin.crawl(sys.argv[1], workspace=sys.argv[2], delay=0, per_host=32, timeout=5, analysis=False)
"""


@pytest.mark.parametrize("walk", ["compiled", "python"])
def test_hostile_pages_are_refused_under_a_cap_on_memory_and_time(site, tmp_path, walk, monkeypatch):
    def drip(request):
        yield HEAD + b" " * 2000
        for _ in range(300):
            site.closing.wait(0.1)
            yield b" "

    squeeze, zstd = brotli.Compressor(quality=1), zstandard.ZstdCompressor().compressobj()
    formatting = "".join(f"<b id={number}>" for number in range(3000))
    expected = {
        "/deep": ("<div>" * 1_000_000, "too_deeply_nested"),
        "/wide": ("<br>" * 3_000_000, "too_many_elements"),
        "/multiplying": (f"<p>{formatting}" + "<p>x" * 100_000, "too_many_elements"),
        "/gzip": (
            response(gzip.compress(b"<p>" + b" " * 2**24) * 100, headers={"Content-Encoding": "gzip"}),
            "too_large",
        ),
        "/br": (
            response(bomb(squeeze.process, squeeze.finish), headers={"Content-Encoding": "br"}),
            "too_large",
        ),
        "/zstd": (
            response(bomb(zstd.compress, zstd.flush), headers={"Content-Encoding": "zstd"}),
            "too_large",
        ),
        "/drip": (drip, "timeout"),
        "/fine": (page(), "stored"),
    }
    for number in range(4):
        endless = itertools.chain([HEAD], itertools.repeat(b"<p>more" * 100_000, 2000))
        expected[f"/endless{number}"] = (endless, "too_large")
    site.add_page("/", *expected)
    site.routes |= {path: answer for path, (answer, _) in expected.items()}
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves memory that the cap would count
    subprocess.run(
        [sys.executable, "-c", CAPPED_CRAWL, site.url, tmp_path / "w", walk], check=True, timeout=120
    )
    outcomes = Crawled(tmp_path / "w", site.url).outcomes
    assert outcomes == {"/": "stored"} | {path: outcome for path, (_, outcome) in expected.items()}


def test_a_page_that_breaks_the_reader_takes_no_other_with_it(site, crawl, monkeypatch):
    from analysis.page import charsets

    def as_utf8(body, content_type):
        if b"poison" in body:
            raise ValueError("unforeseen")
        return body, "utf-8"

    monkeypatch.setattr(charsets, "as_utf8", as_utf8)
    site.add_page("/", *(f"/{number}" for number in range(20)))
    site.fallback = lambda request: page(text="poison" if request.path == "/7" else "")
    crawled = crawl(per_host=20)
    assert (len(crawled.stored), crawled.outcomes["/7"]) == (20, "internal_error")
