import gzip
import io
import random
import sqlite3
import tempfile
import zlib
from contextlib import closing, suppress
from types import SimpleNamespace

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import PagekinError
from crawler.fetch import content_coding
from crawler.storage.workspace import Workspace
from tests.loopback_site import page, response

HTML = page(text="Some words. " * 50)
BODY = HTML.encode()
LENGTH = b"Content-Length: %d\r\n" % len(BODY)


def raw(headers, body=BODY, status=b"HTTP/1.1 200 OK"):
    return status + b"\r\nContent-Type: text/html\r\n" + headers + b"\r\n" + body


def chunked(body):
    return b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)


def named_gzip(body):
    packed = io.BytesIO()
    with gzip.GzipFile("page.html", "wb", fileobj=packed) as file:
        file.write(body)
    return packed.getvalue()


ENCODED = {
    "gzip": ("gzip", gzip.compress(BODY)),
    "upper case": ("GZIP", gzip.compress(BODY)),
    "x-gzip": ("x-gzip", gzip.compress(BODY)),
    "twice": ("gzip, gzip", gzip.compress(gzip.compress(BODY))),
    "two members": ("gzip", gzip.compress(BODY[:99]) + gzip.compress(BODY[99:])),
    "a tail": ("gzip", gzip.compress(BODY) + b"<!-- cached -->"),
    "unlabelled gzip": (None, gzip.compress(BODY)),
    "plain as gzip": ("gzip", BODY),
    "plain as brotli": ("br", BODY),
    "zlib": ("deflate", zlib.compress(BODY)),
    "raw deflate": ("deflate", zlib.compress(BODY, wbits=-15)),
    "blank": ("", BODY),
    "a charset": ("UTF-8", BODY),
    "brotli": ("br", brotli.compress(BODY)),
    "zstd": ("zstd", zstandard.compress(BODY)),
    "a wrong trailer": ("gzip", gzip.compress(BODY)[:-8] + bytes(8)),
    "no trailer": ("gzip", gzip.compress(BODY)[:-8]),
    "a file name": ("gzip", named_gzip(BODY)),
    "a wrong zlib check": ("deflate", zlib.compress(BODY)[:-4] + bytes(4)),
    "brotli and a newline": ("br", brotli.compress(BODY) + b"\n"),
    "zstd and a newline": ("zstd", zstandard.compress(BODY) + b"\n"),
    "identity": ("identity", BODY),
    "brotli in gzip": ("br, gzip", gzip.compress(brotli.compress(BODY))),
}
ODD_HEADS = {
    "a long header": raw(LENGTH + b"Content-Security-Policy: " + b"x" * 9000 + b"\r\n"),
    "many headers": raw(LENGTH + b"".join(b"X-%d: y\r\n" % number for number in range(300))),
    "a header that is not UTF-8": raw(LENGTH + b"Content-Type: text/html; name=\xe9\r\nETag: \xe9\r\n"),
    "the length twice": raw(LENGTH + LENGTH),
    "a length and chunks": raw(LENGTH + b"Transfer-Encoding: chunked\r\n", chunked(BODY)),
    "a space in a name": raw(LENGTH + b"X Powered By: x\r\nX-Other : y\r\n"),
    "a line without a colon": raw(LENGTH + b"Warning from the script\r\n"),
    "a control byte": raw(LENGTH + b"X-Odd: a\x00b\r\n"),
    "bytes beyond the length": raw(LENGTH, BODY + b"<!-- 0.02 s -->"),
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </s.css>\r\n\r\n" + raw(LENGTH),
    "bare line feeds": raw(LENGTH).replace(b"\r\n", b"\n"),
    "no reason": raw(LENGTH, status=b"HTTP/1.1 200"),
    "no length": [raw(b"", status=b"HTTP/1.0 200 OK")],
    "a length that is no number": [raw(b"Content-Length: lots\r\n")],
    "no content type": response(BODY, headers={"Content-Type": None}),
    "a vague content type": response(BODY, headers={"Content-Type": "application/octet-stream"}),
    "xhtml": response(BODY, headers={"Content-Type": "Application/XHTML+XML"}),
}


@pytest.mark.parametrize("case", ENCODED)
def test_every_compression_gives_the_same_page(site, crawl, case):
    label, body = ENCODED[case]
    site.add("/", body, headers={"Content-Encoding": label})
    crawled = crawl()
    assert crawled.html == {"/": HTML}
    assert not crawled.pages["/"].truncated


@pytest.mark.parametrize("case", ODD_HEADS)
def test_a_head_that_a_browser_accepts_gives_the_page(site, crawl, case):
    site.routes["/"] = ODD_HEADS[case]
    assert crawl().html == {"/": HTML}


@pytest.mark.parametrize(
    ("answer", "kept", "requests"),
    [
        (raw(b"Content-Encoding: gzip\r\nContent-Length: 900\r\n", gzip.compress(BODY)), HTML, 1),
        (raw(LENGTH, BODY[:100]), HTML[:100], 3),
        (raw(b"Transfer-Encoding: chunked\r\n", chunked(BODY)[:-5]), HTML, 3),
        (response(gzip.compress(BODY, 0)[:115], headers={"Content-Encoding": "gzip"}), HTML[:100], 3),
    ],
)
def test_a_short_body_is_kept_and_flagged(site, crawl, answer, kept, requests):
    site.routes["/"] = [answer]
    crawled = crawl()
    assert (crawled.html["/"], crawled.pages["/"].truncated, len(site.asked())) == (kept, True, requests)


def test_a_body_that_broke_off_once_is_fetched_whole(site, crawl):
    answers = iter([[raw(LENGTH, BODY[:100])], HTML])
    site.routes["/"] = lambda request: next(answers)
    assert crawl().html == {"/": HTML}


def test_what_cannot_be_read_gets_a_reason_and_no_invented_status(site, crawl):
    site.add_page("/", "/garbage", "/compress", "/pdf", "/silent", "/empty")
    site.routes["/garbage"] = [b"\x00\x01 not HTTP\r\n\r\n"]
    site.add("/compress", b"\x1f\x9d" + bytes(range(32)) * 9, headers={"Content-Encoding": "compress"})
    site.add("/pdf", b"%PDF-1.7 labelled as HTML")
    site.routes["/silent"] = []
    site.add("/empty", status=204)
    visits = crawl().visits
    assert {path: (visit.outcome, visit.status) for path, visit in visits.items()} == {
        "/": ("stored", 200),
        "/garbage": ("bad_response", None),
        "/compress": ("bad_response", 200),
        "/pdf": ("not_html", 200),
        "/silent": ("connection_error", None),
        "/empty": ("not_html", 204),
    }


def test_another_kind_of_file_is_recorded_without_being_downloaded(site, crawl):
    sent = []

    def video(request):
        yield b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n\r\n"
        for _ in range(500):
            sent.append(1)
            yield bytes(1024 * 1024)

    site.add_page("/", "/film")
    site.routes["/film"] = video
    visit = crawl().visits["/film"]
    assert (visit.outcome, visit.detail) == ("not_html", "video/mp4")
    assert len(sent) < 50


@pytest.mark.parametrize("cookie", ["s=1", "t=ab/cd=e", 'q="a b"', "s=a b\tc", 'j={"a":[1, 2]}', "bare"])
def test_a_cookie_goes_back_unchanged_and_is_not_stored(site, crawl, cookie):
    site.add("/", page("/next"), headers={"Set-Cookie": f"{cookie}; Path=/; SameSite=Lax"})
    site.add_page("/next")
    crawled = crawl()
    assert next(r for r in site.requests if r.path == "/next").headers["cookie"] == cookie
    with Workspace.open(crawled.folder) as workspace:
        assert workspace.headers(crawled.pages["/"]) == [("content-type", "text/html")]


@given(st.sampled_from(list(ENCODED.values())), st.integers(0, 700), st.binary(max_size=20))
def test_damaged_compression_is_decoded_or_refused(encoded, cut, tail):
    label, body = encoded
    with suppress(content_coding.Undecodable):
        assert len(content_coding.decode(body[:cut] + tail, label or "", 10_000)[0]) < 100_000


def test_a_large_chunked_page_arrives_on_a_retry(site, crawl):
    body = BODY * 3000
    pieces = b"".join(chunked(body[at : at + 4000])[:-5] for at in range(0, len(body), 4000)) + b"0\r\n\r\n"
    answers = iter([response(status=502), raw(b"Transfer-Encoding: chunked\r\n", pieces)])
    site.routes["/"] = lambda request: next(answers)
    assert crawl(timeout=10).pages["/"].size == len(body)


LARGE = page(text=random.Random(1).randbytes(400_000).hex())


@pytest.mark.parametrize(
    ("label", "pack"), [("gzip", gzip.compress), ("br", lambda body: brotli.compress(body, quality=1))]
)
def test_a_large_body_survives_damage_at_its_end_and_is_refused_for_damage_within(site, crawl, label, pack):
    packed = pack(LARGE.encode())
    site.add_page("/", "/end", "/within")
    end = packed[:-8] + bytes(8) if label == "gzip" else packed + b"\n" * 9000
    site.add("/end", end, headers={"Content-Encoding": label})
    site.add(
        "/within", packed[:300_000] + b"\xff" * 200_000 + packed[:9], headers={"Content-Encoding": label}
    )
    crawled = crawl(retries=0)
    assert (crawled.html["/end"], crawled.pages["/end"].truncated) == (LARGE, False)
    assert crawled.outcomes["/within"] == "bad_response" or crawled.html["/within"][:999] == LARGE[:999]


@pytest.mark.parametrize("text", ["User-agent: *\nDisallow: /", "3", ";", "Sorry.\n" * 99, "\ufeff<p>Hello"])
@pytest.mark.parametrize("label", ["br", "deflate", "gzip"])
def test_plain_text_under_a_false_label_stays_as_it_is(text, label):
    assert content_coding.decode(text.encode(), label, 10_000) == (text.encode(), None)


@pytest.mark.parametrize("printed", [b"\n", b"\xef\xbb\xbf", b"<b>Warning</b>: on line 3<br>\n" * 99])
def test_what_a_script_printed_before_it_compressed_is_dropped(printed):
    assert content_coding.decode(printed + gzip.compress(BODY), "gzip", 10_000) == (BODY, True)


def test_a_robots_txt_that_cannot_be_decoded_allows_nothing(site, crawl):
    site.add_page("/")
    site.add("/robots.txt", b"\x1f\x8b\x08" + bytes(7) + b"\xff" * 50, headers={"Content-Encoding": "gzip"})
    assert crawl(may_fail=True).outcomes == {"/": "robots_unreachable"}


def test_a_full_temporary_folder_is_named_and_costs_no_page(site, crawl, monkeypatch, caplog):
    class Full(io.BytesIO):
        def write(self, piece):
            if self.tell():
                raise OSError(28, "No space left on device")
            return super().write(piece[:1000])

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **options: Full())
    site.routes["/"] = LARGE * 3
    assert crawl().html == {"/": LARGE * 3}
    assert "temporary folder" in caplog.text
    assert "No space left" in caplog.text


@pytest.mark.parametrize(("free", "blamed"), [(0, "temporary folder"), (10**9, "crawl cannot be written to")])
def test_sqlites_full_disk_is_put_down_to_the_folder_that_lacks_room(
    crawl, tmp_path, monkeypatch, free, blamed
):
    async def record(*_):
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript("PRAGMA max_page_count = 1; CREATE TABLE full (of)")

    def disk_usage(path):
        return SimpleNamespace(free=free if path == tmp_path else 10**9)

    monkeypatch.setenv("SQLITE_TMPDIR", str(tmp_path))
    monkeypatch.setattr("crawler.storage.store.Store.record", record)
    monkeypatch.setattr("shutil.disk_usage", disk_usage)
    with pytest.raises(PagekinError, match=blamed):
        crawl()
