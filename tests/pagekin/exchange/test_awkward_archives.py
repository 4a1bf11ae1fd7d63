"""Archives as other tools and bad disks leave them."""

import gzip
import io
import random
import zipfile
from base64 import b32encode
from hashlib import sha1

import pytest
import zstandard
from warcio.archiveiterator import ArchiveIterator

import pagekin
from crawler.importing import Document
from crawler.model.outcomes import Outcome
from crawler.storage.workspace import Workspace
from pagekin._exchange.unpacking import unpacked
from pagekin._exchange.warc_records import records
from tests.loopback_site import response

HOME = "http://a.test/"
CHECKED_ZSTD = zstandard.ZstdCompressor(write_checksum=True).compress


def html(name):
    return f"<!doctype html><p>{name} {random.Random(name).randbytes(150).hex()}".encode()


def record(path, block, kind="response", **fields):
    fields = {"Type": kind, "Target_URI": HOME + path, **fields}
    head = "".join(f"WARC-{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return f"WARC/1.1\r\n{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def digest(name):
    return "sha1:" + b32encode(sha1(html(name)).digest()).decode()


def page(path, name=None, **fields):
    return record(path, response(html(name or path)), Payload_Digest=digest(name or path), **fields)


def request(path, method, **fields):
    return record(path, f"{method} /{path} HTTP/1.1\r\n\r\n".encode(), "request", **fields)


def revisit(path, **fields):
    return record(path, b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n", "revisit", **fields)


@pytest.fixture
def stored(tmp_path):
    """Imports files, and returns {path: (body, truncated)}."""

    def run(*contents, name="archive"):
        for number, content in enumerate(contents):
            (tmp_path / f"{number}{name}").write_bytes(content)
        paths = [tmp_path / f"{number}{name}" for number in range(len(contents))] or tmp_path / name
        run.result = pagekin.import_pages(paths, workspace=tmp_path / "w")
        with Workspace.open(tmp_path / "w") as workspace:
            return {p.url.removeprefix(HOME): (workspace.body(p), p.truncated) for p in workspace.pages()}

    return run


def whole(*names, **others):
    return {path: (html(name), False) for path, name in {**{n: n for n in names}, **others}.items()}


@pytest.mark.parametrize("pack", [bytes, gzip.compress, CHECKED_ZSTD], ids=["plain", "gzip", "zstd"])
def test_wherever_a_record_is_cut_the_others_are_whole(pack):
    first, second, third = (page(name) for name in "abc")
    blocks = [response(html(name)) for name in "ac"]
    cuts = [pack(second)[:at] for at in range(6, len(pack(second)) - 4)]
    cuts += [pack(second[:at]) for at in range(6, len(second) - 8, 7)]
    for cut in cuts:
        damage = []
        file = io.BytesIO(pack(first) + cut + pack(third))
        found = records(unpacked(file, lambda: damage.append(1)), lambda: damage.append(1))  # noqa: B023
        assert [each.block for each in found] == blocks, cut
        assert damage


@pytest.mark.parametrize("place", range(3))
def test_a_flipped_byte_costs_one_record_which_is_named(stored, caplog, place):
    parts = [bytearray(gzip.compress(page(name))) for name in "abc"]
    parts[place][200] ^= 1
    assert stored(b"".join(parts)) == whole(*"abc".replace("abc"[place], ""))
    assert (stored.result.skipped, caplog.text.count("damaged")) == (1, 1)


@pytest.mark.parametrize("error", [-30, -1, 1, 2])
def test_a_length_that_is_a_little_wrong_is_borne(stored, error):
    size = len(response(html("a")))
    wrong = page("a").replace(b"Length: %d\r\n\r\nHTTP" % size, b"Length: %d\r\n\r\nHTTP" % (size + error))
    assert {path: body.strip() for path, (body, _) in stored(wrong + page("b")).items()} == {
        name: html(name) for name in "ab"
    }


@pytest.mark.parametrize(
    "parts",
    [
        [
            page("a"),
            page("a", "posted", Record_ID="<1>"),
            page("b"),
            request("a", "POST", Concurrent_To="<1>"),
        ],
        [
            page("a"),
            request("a", "POST", Record_ID="<1>"),
            page("a", "posted", Concurrent_To="<1>"),
            page("b"),
        ],
        [request("a", "GET"), page("a"), request("a", "HEAD"), page("a", "posted"), page("b")],
        [page("a"), request("a", "GET"), page("a", "posted"), request("a", "POST"), page("b")],
        [page("a"), request("a", "POST"), page("a", "posted"), page("b")],
        [request("a", "POST"), page("a", "posted"), request("a", "GET"), page("a"), page("b")],
        [page("a", "posted"), request("a", "POST"), page("a"), request("a", "GET"), page("b")],
    ],
    ids=range(7),
)
def test_only_the_answer_to_a_get_is_the_page(stored, parts):
    assert stored(b"".join(parts)) == whole("a", "b")


def test_interim_answers_and_short_bodies(stored):
    hints = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </s.css>\r\n\r\n"
    chunked = {"Transfer-Encoding": "chunked", "Content-Length": None}
    blocks = [
        ("hinted", hints + response(html("hinted"))),
        ("short", response(html("short"))[:-50]),
        ("chunks", response(b"1000\r\n" + html("chunks"), headers=chunked)),
        ("joined", response(html("joined"), headers=chunked)),
        ("hinted", response(html("later"))[:-50]),
    ]
    assert stored(b"".join(record(*block) for block in blocks)) == whole("hinted", "joined") | {
        "short": (html("short")[:-50], True),
        "chunks": (html("chunks"), True),
    }


def test_revisits_find_their_capture_in_any_file(stored, caplog):
    date = "2020-01-01T00:00:00Z"
    earlier = [
        page("a", "old", Record_ID="<1>", Date=date),
        page("a"),
        page("back", "old"),
        page("back", "new"),
    ]
    later = [
        revisit("digest", Payload_Digest=digest("old")),
        revisit("id", Refers_To="<1>"),
        revisit("date", Refers_To_Target_URI=HOME + "a", Refers_To_Date=date),
        revisit("lost", Payload_Digest=digest("lost")),
    ]
    found = stored(b"".join(later), b"".join([*earlier, revisit("back", Payload_Digest=digest("old"))]))
    assert found == whole("a", digest="old", id="old", date="old", back="old")
    assert (stored.result.skipped, f"{HOME}lost" in caplog.text) == (1, True)
    alone = revisit("next", Payload_Digest=digest("a"), Refers_To_Target_URI=HOME + "a")
    assert stored(alone)["next"] == (html("a"), False)


def test_a_wacz_and_a_zstd_dictionary(stored):
    wacz = io.BytesIO()
    with zipfile.ZipFile(wacz, "w") as archive:
        archive.writestr("datapackage.json", "{}")
        archive.writestr("archive/one.warc.gz", gzip.compress(page("a")))
        archive.writestr("archive/two.warc", page("b"), zipfile.ZIP_DEFLATED)
    dictionary = zstandard.train_dictionary(2000, [page(str(n)) for n in range(100)])
    packed = zstandard.compress(dictionary.as_bytes())
    frames = map(zstandard.ZstdCompressor(dict_data=dictionary).compress, [page("c"), page("d")])
    zst = b"\x5d\x2a\x4d\x18" + len(packed).to_bytes(4, "little") + packed + b"".join(frames)
    assert stored(wacz.getvalue(), zst) == whole(*"abcd")


def test_a_folder_of_archives_but_not_the_downloads_of_a_site(stored, tmp_path):
    for folder in "site", "collection":
        (tmp_path / folder / "archive").mkdir(parents=True)
        (tmp_path / folder / "archive" / "one.warc.gz").write_bytes(gzip.compress(page("a")))
    (tmp_path / "site" / "index.html").write_bytes(html("index"))
    (tmp_path / "collection" / "two.warc.zst").write_bytes(zstandard.compress(page("b")))
    site = stored(name="site")
    assert len(site) == 1
    assert stored(name="collection") == site | whole("a", "b")


def test_an_arc_file(stored):
    about = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n\n"
    block = response(html("a"))
    arc = b"filedesc://a.arc 0.0.0.0 20140216050221 text/plain %d\n%s\n" % (len(about) - 1, about[:-1])
    arc += b"http://a.test/a 127.0.0.1 20140216050221 text/html %d\n%s\n" % (len(block), block)
    assert stored(gzip.compress(arc)) == whole("a")


def test_an_export_has_headers_as_sent_and_redirects_that_replay(stored, make_workspace, tmp_path):
    sent = "café voilà".encode()
    documents = [
        Document(HOME, html(""), [("content-type", "text/html"), ("x-note", sent.decode("latin-1"))]),
        Document(HOME + "old", outcome=Outcome.REDIRECT, status=308, redirect=HOME),
    ]
    pagekin.export(workspace=make_workspace(documents), output=tmp_path / "out.warc")
    archive = (tmp_path / "out.warc").read_bytes()
    assert b"x-note: " + sent + b"\r\n" in archive
    heads = [r.http_headers for r in ArchiveIterator(io.BytesIO(archive))]
    assert (heads[-1].get_statuscode(), heads[-1]["Location"]) == ("308", HOME)
    stored(archive)
    with Workspace.open(tmp_path / "w") as workspace:
        assert ("x-note", sent.decode("latin-1")) in workspace.headers(workspace.find(HOME + "old"))
