import gzip
import json

import pytest

import pagekin
from analysis.page import pdf as reading
from tests.small_pdfs import encrypted, endless, line, pdf

PDF = {"Content-Type": "application/pdf"}
PROSE = "Ferries to the northern islands leave the old harbour every day, except in"
TIMETABLE = pdf(
    line("Winter ferries", 720, 20) + line(PROSE, 690) + line("a storm of <b>force</b> nine.", 678),
    line("Fares", 720, 14) + line("if child:", 690, font="C") + line("fare = 2", 678, font="C", x=94),
    trailer="/Info 3 0 R",
    more=["<< /Author (Ann Lee) /CreationDate (D:20240305120000Z) >>"],
)


def outcomes(cli):
    rows = map(json.loads, cli("export", "--columns", "url,outcome")[1].splitlines())
    return {row["url"].rpartition("/")[2]: row["outcome"] for row in rows}


def test_a_pdf_is_read_as_a_page():
    page = pagekin.read(TIMETABLE, "http://a.test/t.pdf")
    assert page.markdown == (
        f"# Winter ferries\n\n{PROSE} a storm of \\<b>force\\</b> nine.\n\n"
        "## Fares\n\n```\nif child:\n    fare = 2\n```"
    )
    about = [page.metadata[name] for name in ("title", "author", "published", "type")]
    assert about == ["Winter ferries", "Ann Lee", "2024-03-05", "PDF"]
    assert [chunk.url for chunk in page.chunks()] == [
        "http://a.test/t.pdf#page=1",
        "http://a.test/t.pdf#page=2",
    ]


def test_page_numbers_go_and_a_running_header_is_said_once():
    def sheet(number):
        body = "".join(line(f"{PROSE} row {row}", 700 - 12 * row) for row in range(3))
        return line("Harbour board", 760) + body + line(f"Page {number} of 4", 40)

    text = pagekin.read(pdf(*map(sheet, range(1, 5)))).text
    assert (text.count("Harbour board"), text.count("row 2"), "Page" in text) == (1, 4, False)


def test_linked_pdfs_are_stored_searched_and_exported_on_request(cli, site):
    site.add_page("/", "/t.pdf", "/get", "/locked.pdf", "/cut.pdf", "/big.pdf", "/picture")
    site.add("/t.pdf", TIMETABLE, headers=PDF)
    download = {"Content-Type": "application/force-download", "Content-Encoding": "gzip"}
    site.add("/get", gzip.compress(pdf(line("Summer buses", 700))), headers=download)
    site.add("/locked.pdf", encrypted(), headers=PDF)
    site.add("/cut.pdf", TIMETABLE[:60], headers=PDF)
    site.add("/big.pdf", TIMETABLE + b" " * 9000, headers=PDF)
    site.add("/picture", b"\x89PNG", headers={"Content-Type": "application/octet-stream"})
    cli("crawl", site.url, "--delay", 0, "--no-analysis", "--max-body-bytes", 9000)
    assert set(outcomes(cli).values()) == {"stored", "not_html"}
    assert cli("crawl", "--documents")[0] == 0
    assert outcomes(cli) == {
        **dict.fromkeys(["", "t.pdf", "get"], "stored"),
        "locked.pdf": "encrypted_document",
        "cut.pdf": "broken_document",
        "big.pdf": "too_large",
        "picture": "not_html",
    }
    assert pagekin.search("northern islands").hits[0].url == f"{site.url}/t.pdf"
    cli("export", "--output", "all.warc")
    cli("import", "all.warc", "-w", "again")
    assert pagekin.page(f"{site.url}/get", workspace="again").main_text == "Summer buses"
    assert cli("verify")[0] == 0


def test_a_pdf_that_never_ends_costs_only_itself(cli, site, monkeypatch):
    monkeypatch.setattr(reading, "MOST_SECONDS", 1.0)
    site.add_page("/", "/endless.pdf", "/t.pdf")
    site.add("/endless.pdf", endless(), headers=PDF)
    site.add("/t.pdf", pdf(line("After it", 700)), headers=PDF)
    assert cli("crawl", site.url, "--delay", 0, "--no-analysis", "--documents")[0] == 0
    assert outcomes(cli) == {"": "stored", "endless.pdf": "too_slow_to_parse", "t.pdf": "stored"}


def test_the_missing_extra_is_named_before_the_crawl(cli, site, monkeypatch):
    monkeypatch.setattr(reading, "find_spec", lambda name: None)
    code, _, err = cli("crawl", site.url, "--documents")
    assert (code, "pagekin[pdf]" in err) == (1, True)


def test_read_says_why_it_cannot():
    with pytest.raises(pagekin.PagekinError, match="needs a password"):
        pagekin.read(encrypted())
