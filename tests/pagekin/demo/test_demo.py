import json
import os
import shlex

import pytest

import pagekin


def test_the_demo_runs_the_whole_job_and_its_advice_works(cli, monkeypatch, site):
    monkeypatch.setenv("http_proxy", site.url)
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
    code, out, err = cli("demo", "-w", "my demo")
    assert (code, site.requests, "no_proxy" in os.environ) == (0, [], False)
    assert "/watch/" in out
    [search] = [line for line in err.splitlines() if line.startswith("Next: pagekin search")]
    assert "brakes squeal" in cli(*shlex.split(search)[2:])[1]

    rows = [json.loads(line) for line in cli("export", "-w", "my demo")[1].splitlines()]
    stored = [row for row in rows if row["outcome"] == "stored"]
    assert len({row["url"].split("/")[2] for row in stored}) == 5
    assert len({row["cluster"] for row in stored}) >= 10
    assert {"redirect", "http_error", "robots_forbidden"} <= {row["outcome"] for row in rows}
    assert all(any(row[fault] for row in stored) for fault in ("noindex", "shell", "duplicate_of"))
    assert not [row["url"] for row in stored if "made-up site" in row["main_text"]]


def test_it_can_be_repeated_until_the_user_adds_to_its_workspace(cli, tmp_path, make_workspace):
    usual = tmp_path / "pagekin-data"
    pages = pagekin.demo().status.stored
    (usual / "mine.csv").write_text("kept")
    assert pagekin.demo().status.stored == pages
    assert (usual / "mine.csv").read_text() == "kept"
    assert not (usual / "options.json").exists()

    make_workspace({"http://example.test/": "<p>mine"}, usual)  # past the commands, which would clear it
    assert "-w pagekin-demo" in cli("demo")[2]
    assert pagekin.status(workspace=usual).stored == pages + 1


@pytest.mark.parametrize("command", ["crawl", "import"])
def test_real_pages_take_the_place_of_the_demo(cli, tmp_path, site, command):
    site.add_page("/", text="genuine")
    (tmp_path / "page.html").write_text("<p>genuine")
    pages = pagekin.demo().status.stored
    (tmp_path / "empty").write_text("")
    refused = {
        "import": [["missing"], ["empty"], ["page.html", "missing"], ["page.html", "--base-url", "http://"]],
        "crawl": [
            [],
            [site.url, "--jobs", "0"],
            ["--seeds", "missing"],
            ["http://"],
            [site.url, "--include", "("],
        ],
    }
    for arguments in refused[command]:
        assert (cli(command, *arguments)[0] != 0, pagekin.status().stored) == (True, pages)

    code, _, err = cli(
        *(["crawl", site.url, "--delay", "0"] if command == "crawl" else ["import", "page.html"])
    )
    assert (code, "cleared away" in err) == (0, True)
    assert [json.loads(line)["text"] for line in cli("export")[1].splitlines()] == ["genuine"]
    assert not pagekin.search("brakes").hits
    assert cli("demo", "-w", "pagekin-data")[0] == 1


def test_a_folder_of_the_users_is_refused(cli, tmp_path, make_workspace):
    workspace = make_workspace({"http://example.test/": "<p>mine"})
    for folder in workspace, tmp_path:
        before = sorted(folder.rglob("*"))
        code, _, err = cli("demo", "-w", folder)
        assert (code, "name a new folder" in err, sorted(folder.rglob("*"))) == (1, True, before)
