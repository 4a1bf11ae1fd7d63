import json
import re


def test_a_file_a_page_under_safe_names(cli, tmp_path, make_workspace):
    urls = [
        "http://example.test/A",
        "http://example.test/a",
        "http://example.test/..%2F..%2Fx",
        "../../up",
        "con",
    ]
    urls += ["http://example.test/" + "語" * 300]
    frame = '<title>"Q": {0}</title><div><a href=/>Menu</a></div><h1>Page {0}</h1><p>Text {0}<div>Small print</div>'
    folder = make_workspace({url: frame.format(n) for n, url in enumerate(urls)})
    assert cli("export", "pages", "-w", folder, "--format", "markdown", "--output", "out")[0] == 0
    files = list((tmp_path / "out").iterdir())
    assert len(files) == len(urls)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9-]{,120}\.md", file.name) for file in files)
    first = '---\nurl: "http://example.test/A"\ntitle: "\\"Q\\": 0"\n---\n\n# Page 0\n\nText 0\n'
    assert first in [file.read_text() for file in files]


def test_plain_documents_are_paragraphs_and_standard_output_will_do(cli, tmp_path):
    (tmp_path / "corpus.jsonl").write_text(json.dumps({"_id": "7", "title": "T", "text": "# a <b>"}))
    cli("import", "corpus.jsonl")
    assert cli("export", "--format", "markdown")[1].endswith('id: "7"\n---\n\n\\# a \\<b>\n\n')


def test_a_file_in_place_of_the_folder_is_left_alone(cli, tmp_path, make_workspace):
    (tmp_path / "notes.md").write_text("mine")
    code, _, err = cli(
        "export", "-w", make_workspace({"http://example.test/": "<p>x"}), "--output", "notes.md"
    )
    assert (code, "name a folder" in err, (tmp_path / "notes.md").read_text()) == (1, True, "mine")
