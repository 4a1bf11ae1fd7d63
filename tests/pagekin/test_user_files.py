import bz2
import gzip
import lzma
import sys
from subprocess import PIPE, Popen

import pytest
import zstandard

from pagekin import PagekinError, import_pages
from pagekin._clustering.vector_files import read_vectors
from pagekin._crawling.seed_files import read_seeds
from pagekin._input_limits import LONGEST_JSON_LINE
from pagekin._output_files import csv_cell, open_output
from pagekin._user_files import parse_number, read_json_lines, read_table, read_text

A, B = "http://a.test/caf%C3%A9", "https://b.test/x,y"
PLAIN = "http://a.test/café\nhttps://b.test/x,y\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-le"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("\n", "\r").encode(),
        gzip.compress(PLAIN.encode()),
        '# mine, "all\r\n\r\n  http://a.test/café  # first, best\r\nb.test/x,y\u00a0\r\n\x1a'.encode(),
        'URL\nhttp://a.test/café\n"https://b.test/x,y"\n'.encode(),
        'url,note\nhttp://a.test/café,1\n"https://b.test/x,y",2\n'.encode(),
        'http://a.test/café,one\n"https://b.test/x,y",two\n'.encode(),
        "sep=;\nMy sites;;\n;;\nName;Home;Address\nA;c.test;http://a.test/café\nB;d.test;https://b.test/x,y".encode(),
        "1\thttp://a.test/café\n2\thttps://b.test/x,y\n".encode("utf-16"),
    ],
)
def test_a_seed_list_reads_the_same_however_it_was_saved(tmp_path, caplog, content):
    (tmp_path / "seeds").write_bytes(content)
    assert [url for url, _ in read_seeds(tmp_path / "seeds")] == [A, B]
    assert "skipped" not in caplog.text


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1251", ["новости", "товар"]),
        ("cp1252", ["Übersicht", "Größe"]),
        ("cp1253", ["ειδήσεις", "προϊόν"]),
        ("shift_jis", ["商品", "ニュース"]),
        ("gbk", ["新闻", "产品页面"]),
        ("utf-16", ["новости", "商品"]),
    ],
)
def test_labels_read_rightly_in_their_own_encoding_and_a_guess_is_told(tmp_path, caplog, encoding, labels):
    rows = [[f"https://a.test/{n}", label] for n, label in enumerate(labels * 3)]
    (tmp_path / "labels").write_text("\r\n".join(map(",".join, rows)), encoding)
    assert [cells for _, cells in read_table(tmp_path / "labels")] == rows
    assert ("was read as" in caplog.text) == (encoding != "utf-16")


def test_a_bad_seed_is_named_by_its_line_and_the_rest_are_kept(tmp_path, caplog):
    (tmp_path / "seeds").write_text(f"not a url\n{A}\n\nhttp://[bad\n{B}\n")
    assert [url for url, _ in read_seeds(tmp_path / "seeds")] == [A, B]
    assert ("line 1," in caplog.text, "line 4," in caplog.text) == (True, True)


def test_a_bad_json_line_is_named_and_the_rest_are_kept(tmp_path, caplog):
    (tmp_path / "lines").write_text('{"a": 1}\n{"a": \n\n7\n{"a": "x\u2028y"}', encoding="utf-16")
    assert list(read_json_lines(tmp_path / "lines")) == [(1, {"a": 1}), (5, {"a": "x\u2028y"})]
    assert ("line 2," in caplog.text, "line 4," in caplog.text) == (True, True)


def test_numbers_take_a_point_or_a_comma():
    assert list(map(parse_number, ["1,5", " -2.5e1 ", "nan", "1e999", "1.2.3"])) == [
        1.5,
        -25,
        None,
        None,
        None,
    ]


def test_a_cell_never_becomes_a_formula():
    assert list(map(csv_cell, ["=1+1", " @x", "\tx", "a=b", -1])) == ["'=1+1", "' @x", "'\tx", "a=b", -1]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write():
        with open_output(tmp_path / "out") as file:
            file.write("half")
            raise KeyboardInterrupt

    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write()
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"out": "old"}


def test_the_draft_of_a_killed_export_goes_and_that_of_a_running_one_stays(tmp_path):
    script = (
        "import sys, pagekin._output_files as o\nwith o.open_output(sys.argv[1]): print(flush=True); input()"
    )
    command = [sys.executable, "-c", script]
    with (
        Popen([*command, tmp_path / "killed"], stdin=PIPE, stdout=PIPE) as killed,
        Popen([*command, tmp_path / "running"], stdin=PIPE, stdout=PIPE) as running,
    ):
        killed.stdout.readline(), running.stdout.readline()
        killed.kill()
        killed.wait()
        with open_output(tmp_path / "next"):
            pass
        running.communicate(b"\n")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["next", "running"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zstandard.compress])
def test_a_file_is_read_up_to_its_limit_however_it_is_packed(tmp_path, pack):
    (tmp_path / "file").write_bytes(pack(b"x" * (1 << 20)))
    assert len(read_text(tmp_path / "file", 1 << 20)) == 1 << 20
    (tmp_path / "file").write_bytes(pack(b"x" * (1 << 20) + b"x"))
    with pytest.raises(PagekinError, match="over the limit of 1 MB"):
        read_text(tmp_path / "file", 1 << 20)


def test_a_line_or_address_past_its_limit_costs_only_itself(tmp_path, caplog):
    pages = [("a", "x" * LONGEST_JSON_LINE), ("b" * 100_000, "<p>"), ("c", "<p>")]
    lines = (f'{{"url": "http://a.test/{path}", "html": "{html}"}}' for path, html in pages)
    (tmp_path / "pages").write_text("\n".join(lines))
    result = import_pages(tmp_path / "pages", workspace=tmp_path / "w")
    assert (result.added, result.skipped) == (1, 2)
    assert ("over 64 MB" in caplog.text, "over 8,192" in caplog.text, len(caplog.text) < 1000) == (True,) * 3


def test_a_stray_quote_never_swallows_rows_in_silence(tmp_path):
    (tmp_path / "table").write_text('```csv\n# the 5,"inch ones\na,1\nb,"2\n# kept"\n```')
    assert [cells for _, cells in read_table(tmp_path / "table")] == [["a", "1"], ["b", "2\n# kept"]]
    (tmp_path / "table").write_text('a,1\nb,"2\nc,3\nd,4\n')
    with pytest.raises(PagekinError, match="opens a quote after line 1"):
        read_table(tmp_path / "table")


def test_thousands_are_read_where_they_cannot_be_decimals(tmp_path):
    assert {parse_number(cell) for cell in ["1,200.5", "1.200,5", "1\u00a0200,5", "1'200.5"]} == {1200.5}
    (tmp_path / "counts.csv").write_text('a,p\n"1,200",35\n800,0\n')
    with pytest.raises(PagekinError, match="thousands or decimals"):
        read_vectors(tmp_path / "counts.csv")


def test_a_quoted_page_does_not_declare_the_encoding_of_its_file(tmp_path, caplog):
    lines = ['{"a": "<meta charset=windows-1251>"}', " " * 9_000_000, '{"a": "новости"}']
    (tmp_path / "lines").write_text("\n".join(lines), "utf-8")
    assert (list(read_json_lines(tmp_path / "lines"))[-1][1], caplog.text) == ({"a": "новости"}, "")
