import gzip
import json
import os

import pytest

import pagekin
from crawler.importing import Document
from crawler.model.outcomes import Outcome
from crawler.storage.workspace import Workspace


def write_lines(path, records):
    path.write_text("".join(f"{r if isinstance(r, str) else json.dumps(r)}\n" for r in records))
    return path


def exported(cli, *arguments):
    code, out, _ = cli("export", *arguments)
    assert code == 0
    return [json.loads(line) for line in out.splitlines()]


def test_pages_keep_their_order_and_labels_and_a_second_import_adds_nothing(cli, tmp_path):
    records = [{"url": f"http://example.test/{n}", "html": f"<p>é{n}", "label": n} for n in (2, 0, 1)]
    packed = tmp_path / "pages.gz"
    packed.write_bytes(gzip.compress(write_lines(tmp_path / "p.jsonl", records).read_bytes()))
    assert cli("import", packed)[:2] == (0, "Imported 3 new pages.\n")
    assert "3 already there" in cli("import", "p.jsonl")[1]
    found = [(row["url"], row["text"], row["label"], row["status"]) for row in exported(cli)]
    assert found == [(f"http://example.test/{n}", f"é{n}", str(n), 200) for n in (2, 0, 1)]


def test_html_in_json_is_already_decoded_whatever_it_declares(cli, tmp_path):
    write_lines(tmp_path / "p.jsonl", [{"url": "one", "html": "<meta charset=shift_jis><p>café"}])
    cli("import", "p.jsonl")
    assert [(row["url"], row["text"]) for row in exported(cli)] == [("one", "café")]


def test_bad_lines_are_named_and_good_ones_kept(cli, tmp_path):
    good = {"url": "http://example.test/", "html": "<p>ok"}
    lines = ["{broken", good, {"url": 3, "html": ""}, {"url": "u", "html": None}, {"title": "x"}, "7"]
    code, out, err = cli("import", write_lines(tmp_path / "p.jsonl", lines))
    assert (code, out) == (0, "Imported 1 new page (5 skipped).\n")
    assert [f"line {n}," in err for n in range(1, 7)] == [True, False, True, True, True, True]


def test_beir_documents_come_back_as_they_went_in(cli, tmp_path):
    texts = [
        "a < b && c &amp; </pre><script>x",
        "\n  two  spaces\r\n\ttab\xa0\xad\x01\x85 ",
        "",
        "same",
        "same",
    ]
    ids = ["a/b c#d?", "..", "É\n%41", "A", "a"]
    records = [
        {"_id": i, "title": f"<{n}> &lt;", "text": t} for n, (i, t) in enumerate(zip(ids, texts, strict=True))
    ]
    cli("import", write_lines(tmp_path / "corpus.jsonl", records))
    rows = exported(cli)
    assert [{"_id": row["id"], "title": row["title"], "text": row["text"]} for row in rows] == records
    assert [row["main_text"] for row in rows] == texts


def test_links_between_files_resolve(cli, tmp_path):
    files = {
        "guide/index.html": "../index.html",
        "guide/a b é#1.html": "/",
        "guide/100%.htm": "index.html?x=1",
        "about": "guide/100%25.htm",
        "faq.html": "about",
        "index.html": "guide/|guide|guide/a b é%231.html|faq|guide/a%20b%20%c3%a9%231.html#part",
    }
    for name, targets in files.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        links = "".join(f'<a href="{target}">x</a>' for target in targets.split("|"))
        (tmp_path / "site" / name).write_text(f"<!doctype html><meta charset=utf-8>{links}")
    (tmp_path / "site" / "LICENSE").write_text("not a page")
    (tmp_path / "site" / "style.css").write_text("p {}")
    assert cli("import", "site")[1] == "Imported 6 new pages.\n"
    with Workspace.open(tmp_path / "pagekin-data") as workspace:
        targets = [url for _, links in workspace.links() for url in links]
        assert len(targets) == 9  # two spellings in index.html are one URL
        assert [url for url in targets if not workspace.find(url)] == []


def test_a_folder_can_have_its_real_address_and_any_encoding(cli, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "a.html").write_bytes("<meta charset=koi8-r><p>Привет".encode("koi8-r"))
    cli("import", "site", "--base-url", "example.test/docs")
    assert [(r["url"], r["text"]) for r in exported(cli)] == [("https://example.test/docs/a.html", "Привет")]


def test_folders_of_one_name_stay_apart_and_odd_entries_are_passed_over(tmp_path):
    for owner in "ab":
        (tmp_path / owner / "html").mkdir(parents=True)
        (tmp_path / owner / "html" / "index.html").write_text(owner)
    (tmp_path / "a" / "html" / "loop").symlink_to(tmp_path / "a")
    (tmp_path / "a" / "html" / "gone.html").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "a" / "html" / "pipe.html")
    folders = [tmp_path / owner / "html" for owner in "ab"]
    assert pagekin.import_pages(folders, workspace=tmp_path / "w").pages == 2


def test_a_workspace_inside_the_folder_is_left_out(cli, tmp_path):
    (tmp_path / "index.html").write_text("<p>x")
    cli("import", ".")
    (tmp_path / "pagekin-data" / "report.html").write_text("<p>report")
    assert "holds 1." in cli("import", ".")[1]


def test_workspaces_merge_with_no_page_twice(cli, make_workspace):
    a, b, c, d = (f"http://example.test/{name}" for name in "abcd")
    failed = Document(b, outcome=Outcome.TIMEOUT, status=None)
    missing = Document(d, outcome=Outcome.HTTP_ERROR, status=404, detail="Not Found")
    first = make_workspace([(a, "<p>a", "kind"), failed, (c, "<p>c")])
    second = make_workspace(
        [(a, "<p>a"), (b, "<p>b"), Document(c, outcome=Outcome.QUEUED, status=None), missing]
    )
    cli("import", first, second)
    found = sorted((r["url"], r["outcome"], r["status"], r["label"], r["reason"]) for r in exported(cli))
    assert found == [
        (a, "stored", 200, "kind", None),
        (b, "stored", 200, None, None),
        (c, "stored", 200, None, None),
        (d, "http_error", 404, None, "Not Found"),
    ]


def test_pages_are_salvaged_from_a_workspace_with_no_sound_frontier(cli, make_workspace):
    broken = make_workspace({"http://example.test/": "<p>saved"})
    for file in broken.glob("frontier*.sqlite"):
        file.write_bytes(b"nonsense" * 1000)
    assert "beyond repair" in cli("import", broken)[2]
    assert [row["text"] for row in exported(cli)] == ["saved"]


def test_damaged_pages_cost_only_themselves(cli, make_workspace):
    broken = make_workspace({"http://example.test/lost": "<p>lost"})
    [segment] = (broken / "bodies").iterdir()
    middle = segment.stat().st_size // 2
    make_workspace({"http://example.test/kept": "<p>kept"}, broken)
    content = bytearray(segment.read_bytes())
    content[middle] ^= 0xFF
    segment.write_bytes(content)
    assert "1 skipped" in cli("import", broken)[1]
    assert sorted(row["outcome"] for row in exported(cli)) == ["queued", "stored"]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("missing", None, "check the path"),
        ("https://example.test/", None, "pagekin crawl"),
        (".", None, "No pages were found"),
        ("array.json", b'[\n {\n  "url": "a",\n  "html": "b"\n }\n]', "one line"),
        ("empty.jsonl", b"", "No pages were found"),
        ("photo.png", b"\x89PNG\r\n\x1a\n\0\0\xff", "is not text"),
        ("cut.gz", gzip.compress(b"{}" * 99, mtime=0)[:12], "damaged compressed"),
    ],
)
def test_a_mistake_gets_a_sentence_and_leaves_no_workspace(cli, tmp_path, name, content, words):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    code, _, err = cli("import", name)
    assert (code, words in err.splitlines()[-1]) == (1, True)
    assert not (tmp_path / "pagekin-data").exists()


def test_a_workspace_is_not_imported_into_itself(cli, make_workspace):
    folder = make_workspace({"http://example.test/": "<p>x"})
    assert cli("import", folder, "-w", folder)[0] == 2
