import json

import pytest

import pagekin

LINES = """# Netscape HTTP Cookie File

#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\thush/a b==
127.0.0.1\tFALSE\t/\tFALSE\t4102444800\tempty\t
127.0.0.1\tFALSE\t/\tFALSE\t1000\told\tx
127.0.0.1\tFALSE\t/deep\tFALSE\t0\tdeep\tx
.bank.test\tTRUE\t/\tTRUE\t0\tforeign\thush
"""
COOKIES = [
    {"name": "sid", "value": "hush/a b==", "domain": "127.0.0.1", "path": "/", "expires": -1},
    {"name": "empty", "value": "", "domain": "127.0.0.1", "expirationDate": 4102444800.5, "hostOnly": True},
    {"name": "old", "value": "x", "domain": "127.0.0.1", "expiry": 1_600_000_000_000},
]
FILES = {
    "curl": LINES.encode(),
    "Notepad": LINES.replace("\n", "\r\n").encode("utf-16"),
    "pasted": LINES.replace("\t", "    ").encode(),
    "padded, in a fence": f"```\n{LINES}```".replace("\t", " \t").encode(),
    "wget": LINES.replace("127.0.0.1", "127.0.0.1:8000").encode(),
    "Python": LINES.replace("\t0\t", "\t\t").encode(),
    "Playwright": json.dumps({"cookies": COOKIES, "origins": []}, indent=1).encode(),
    "an extension": json.dumps(COOKIES).encode("utf-8-sig"),
}


@pytest.mark.parametrize("saved_by", FILES)
def test_each_way_of_saving_gives_the_same_cookies(site, crawl, tmp_path, caplog, saved_by):
    site.add_page("/")
    (file := tmp_path / "cookies").write_bytes(FILES[saved_by])
    crawl(cookie_file=file)
    assert {request.headers["cookie"] for request in site.requests} == {"sid=hush/a b==; empty="}
    assert not caplog.text


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("Cookie: sid=hush", "holds no cookies"),
        ('{"cookies": [{"name": "hush"', "not valid JSON at line 1"),
        ('{"cookies": [{"name": "hush"}]}', "JSON of another kind"),
        (LINES.replace("127.0.0.1", "a.test"), "has no cookie for 127.0.0.1"),
        ("127.0.0.1\tFALSE\t/\tFALSE\t1000\tsid\thush", "have expired"),
    ],
)
def test_a_file_of_no_use_is_refused_without_being_quoted(site, crawl, tmp_path, caplog, content, complaint):
    (file := tmp_path / "cookies").write_text(content)
    with pytest.raises(pagekin.PagekinError, match=complaint) as refusal:
        crawl(cookie_file=file)
    assert "hush" not in f"{refusal.value}{caplog.text}"
    assert not site.requests


def test_the_cookies_of_other_sites_stay_unused(site, make_site, crawl, tmp_path):
    other = make_site("127.0.0.2")
    site.add_page("/", f"{other.url}/")
    (file := tmp_path / "cookies").write_text(LINES.replace(".bank.test", "127.0.0.2"))
    crawl(cookie_file=file, scope="any")
    assert other.requests
    assert not any("cookie" in request.headers for request in other.requests)
