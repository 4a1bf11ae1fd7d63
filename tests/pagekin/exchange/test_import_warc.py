import gzip
import shutil
import subprocess
import zlib

import brotli
import pytest
import zstandard
from warcio.archiveiterator import ArchiveIterator

import pagekin
from crawler.importing import Document
from crawler.model.outcomes import Outcome
from crawler.storage.workspace import Workspace
from tests.loopback_site import response

BODY = "<!doctype html><p>café".encode()


def record(url, block, kind="response"):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nContent-Length: {len(block)}\r\n\r\n"
    return head.encode() + block + b"\r\n\r\n"


def chunked(body):
    pieces = [body[start : start + 7] for start in range(0, len(body), 7)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


def imported(tmp_path, archive):
    """{url: (outcome, body)} of an archive given as bytes or as a path."""
    if isinstance(archive, bytes):
        (tmp_path / "archive").write_bytes(archive)
        archive = tmp_path / "archive"
    pagekin.import_pages(archive, workspace=tmp_path / "imported")
    with Workspace.open(tmp_path / "imported") as workspace:
        bodies = {page.url: workspace.body(page) for page in workspace.pages()}
        return {visit.url: (visit.outcome, bodies.get(visit.url)) for visit in workspace.urls}


@pytest.mark.parametrize("in_chunks", [False, True])
@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("identity", bytes),
        ("GZIP", gzip.compress),
        ("deflate", zlib.compress),
        ("br", brotli.compress),
        ("zstd", zstandard.compress),
        ("gzip", bytes),
    ],
)
def test_bodies_are_decoded(tmp_path, coding, pack, in_chunks):
    headers = {"Content-Encoding": coding, "Transfer-Encoding": "chunked" if in_chunks else None}
    block = response(chunked(pack(BODY)) if in_chunks else pack(BODY), headers=headers)
    assert imported(tmp_path, record("http://example.test/", block)) == {
        "http://example.test/": ("stored", BODY)
    }


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "zipped whole"])
def test_what_is_not_a_page_keeps_its_outcome(tmp_path, pack):
    answers = {
        "page": response(BODY),
        "old": response(status=301, headers={"Location": "page"}),
        "gone": response("<p>sorry", 404),
        "logo": response(b"\x89PNG", headers={"Content-Type": "image/png"}),
        "bomb": response(gzip.compress(b"<p>" + b" " * 17_000_000), headers={"Content-Encoding": "gzip"}),
        "robots.txt": response("", 404),
        "cached": response("", 304),
    }
    records = [record(f"http://example.test/{name}", block) for name, block in answers.items()]
    records += [
        record("dns:example.test", b"1.2.3.4"),
        record("http://example.test/page", b"GET /", "request"),
    ]
    found = {url[20:]: outcome for url, (outcome, _) in imported(tmp_path, pack(b"".join(records))).items()}
    assert found == {
        "page": "stored",
        "old": "redirect",
        "gone": "http_error",
        "logo": "not_html",
        "bomb": "too_large",
    }
    with Workspace.open(tmp_path / "imported") as workspace:
        assert workspace.find("http://example.test/old").url == "http://example.test/page"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("cut", [14, 40, 120])
def test_a_file_cut_short_keeps_its_whole_records(tmp_path, caplog, pack, cut):
    first, second = (pack(record(f"http://example.test/{n}", response(BODY))) for n in range(2))
    assert imported(tmp_path, first + second[:-cut]) == {"http://example.test/0": ("stored", BODY)}
    assert "cut short" in caplog.text


@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
def test_an_archive_that_wget_wrote(tmp_path, site):
    site.add_page("/", "/old", "/chunked", "/missing", "/notes.txt")
    site.add_redirect("/old", "/new")
    site.add("/new", gzip.compress(BODY), headers={"Content-Encoding": "gzip"})
    site.add("/chunked", chunked(BODY), headers={"Transfer-Encoding": "chunked", "Content-Length": None})
    site.add("/notes.txt", "plain", headers={"Content-Type": "text/plain"})
    command = ["wget", "-q", "-r", "--tries=1", "--no-proxy", "--warc-file=crawl", site.url + "/"]
    subprocess.run(command, cwd=tmp_path, timeout=30, check=False)
    found = {
        url.removeprefix(site.url): end for url, end in imported(tmp_path, tmp_path / "crawl.warc.gz").items()
    }
    assert found.pop("/")[0] == "stored"
    assert found == {
        "/old": ("redirect", None),
        "/new": ("stored", BODY),
        "/chunked": ("stored", BODY),
        "/missing": ("http_error", None),
        "/notes.txt": ("not_html", None),
    }


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("example.warc", b"Example Domain"),
        ("example.warc.gz", b"Example Domain"),
        ("example-resource.warc.gz", b"Example Domain"),
        ("example-wget-bad-target-uri.warc.gz", b"Example Domain"),
        ("example-iana.org-chunked.warc", b"Internet Assigned Numbers Authority"),
    ],
)
def test_public_archives_of_a_page(tmp_path, shared_data, name, words):
    [(outcome, body)] = imported(tmp_path, shared_data / "formats" / "warc" / name).values()
    assert (outcome, words in body, body.rstrip().endswith(b"</html>")) == ("stored", True, True)


@pytest.mark.parametrize("name", ["post-test.warc.gz", "example-space-in-target-uri.warc.gz"])
def test_public_archives_without_a_page(cli, shared_data, name):
    code, _, err = cli("import", shared_data / "formats" / "warc" / name)
    assert (code, err.startswith("Error: No "), err.count("\n")) == (1, True, 1)


@pytest.mark.parametrize("name", ["out.warc", "out.warc.gz"])
def test_export_and_import_make_a_round_trip(cli, tmp_path, make_workspace, name):
    latin = [
        ("content-type", "text/html; charset=iso-8859-1"),
        ("x-robots-tag", "noindex"),
        ("x-odd", "\xe9"),
    ]
    folder = make_workspace(
        [
            Document("http://example.test/", b"<p>caf\xe9 <a href=b>b</a>", latin, "a\r\nlabel é", depth=2),
            Document("doc:7", b"<pre>text</pre>", doc_id="7"),
            Document("an odd name", b""),
            Document(
                "http://example.test/old",
                outcome=Outcome.REDIRECT,
                status=301,
                redirect="http://example.test/",
            ),
            Document("http://example.test/slow", outcome=Outcome.TIMEOUT, status=None, detail="30 s"),
            Document("http://example.test/later", outcome=Outcome.QUEUED, status=None),
        ]
    )
    assert cli("export", "pages", "-w", folder, "--output", name)[0] == 0
    with (tmp_path / name).open("rb") as file:
        kinds = [
            each.rec_type
            for each in ArchiveIterator(file, check_digests="raise")
            if each.raw_stream.read() is not None
        ]
    assert kinds == ["warcinfo", "response", "resource", "resource", "response", *["metadata"] * 2]
    cli("import", name)
    assert cli("export")[1] == cli("export", "-w", folder)[1]
