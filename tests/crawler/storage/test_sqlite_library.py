import os
from pathlib import PureWindowsPath

import pagekin
from crawler.storage.sqlite_library import uri_of


def test_a_share_is_part_of_the_path_and_not_a_host():
    assert uri_of(PureWindowsPath(r"\\server\share\a b"), "ro") == "file:////server/share/a%20b?mode=ro"
    assert uri_of(PureWindowsPath(r"C:\data"), "rw") == "file:///C:/data?mode=rw"


def test_a_workspace_opens_under_an_awkward_path(tmp_path, make_workspace):
    folder = make_workspace({"http://a.test/": "<p>words"}, tmp_path / os.fsdecode(b"a?b#c %41 \xe9"))
    assert len(pagekin.search("words", workspace=f"/{folder}")) == 1


def test_an_old_sqlite_is_named_before_anything_is_written(cli, tmp_path, monkeypatch, site):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 31, 1))
    code, _, err = cli("crawl", site.url)
    assert (code, "needs 3.33 or later" in err, list(tmp_path.iterdir())) == (1, True, [])
