"""A bug of ours costs one URL, is told as ours, and is mended by a retry."""

import pytest

import pagekin
from crawler.engine import batches, bugs
from crawler.fetch import http
from crawler.policy.admission import Admission


@pytest.mark.parametrize(
    ("owner", "stage"),
    [(http, "read_body"), (batches, "read_pages"), (Admission, "discoveries")],
    ids=["fetching", "parsing", "following links"],
)
def test_a_bug_is_not_the_servers_fault(site, crawl, monkeypatch, caplog, tmp_path, owner, stage):
    site.add_page("/", "/unlucky", "/fine")
    site.add_page("/unlucky", "/behind")
    site.add_page("/fine")
    site.add_page("/behind")
    sound = getattr(owner, stage)

    def faulty(*arguments):
        if f"'{site.url}/unlucky'" in repr(arguments).partition("links=")[0]:
            raise KeyError("a secret")
        return sound(*arguments)

    bugs._tell_once.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(owner, stage, faulty)
        crawled = crawl()
    assert crawled.outcomes == {"/": "stored", "/fine": "stored", "/unlucky": "internal_error"}
    assert "A bug in pagekin (KeyError at test_own_bugs.py" in caplog.text
    assert "secret" not in caplog.text + crawled.visits["/unlucky"].detail
    pagekin.export("findings", workspace=crawled.folder, output=tmp_path / "findings.jsonl")
    assert "broken_link" not in (tmp_path / "findings.jsonl").read_text()
    assert crawl(retry_failed=True).stored == {"/", "/fine", "/unlucky", "/behind"}
