import gzip
import logging
import subprocess
import sys
from http.cookiejar import MozillaCookieJar
from pathlib import Path
from urllib.parse import quote_plus, urlencode
from urllib.request import HTTPCookieProcessor, build_opener, urlopen

import pytest

from tests import django_admin
from tests.crawling import Crawled, everything_in
from tests.django_admin import GROUPS, PASSWORD, USER

CRAWL = "--ignore-robots", "--delay", 0, "--exclude", r"\?|history|delete", "-w", "admin"


@pytest.fixture(scope="module")
def admin():
    pytest.importorskip("django", reason="needs Django")
    with subprocess.Popen([sys.executable, django_admin.__file__], stdout=subprocess.PIPE) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        server.kill()


def save_cookies(admin):
    jar = MozillaCookieJar("cookies.txt")
    browser = build_opener(HTTPCookieProcessor(jar))
    browser.open(f"{admin}/admin/login/").close()
    form = {
        "username": USER,
        "password": PASSWORD,
        "csrfmiddlewaretoken": next(iter(jar)).value,
        "next": "/admin/",
    }
    browser.open(f"{admin}/admin/login/", urlencode(form).encode()).close()
    jar.save()
    return [cookie.value for cookie in jar]


def assert_all_is_stored(admin):
    crawled = Crawled(Path("admin"), admin)
    assert {f"/admin/auth/group/{number}/change/" for number in range(1, GROUPS + 1)} < crawled.stored
    assert "/admin/password_change/" in crawled.stored
    assert all("Log out" in html for html in crawled.html.values())
    assert not any("login" in url for url in crawled.outcomes)


def test_it_logs_in_and_in_again_and_keeps_no_secret(admin, cli, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("PAGEKIN_LOGIN_PASSWORD", PASSWORD)
    urlopen(f"{admin}/end-sessions?15").close()
    login = "--login", "/admin/login/", "--login-user", USER
    code, *said = cli("crawl", f"{admin}/admin/", *login, *CRAWL, "--per-host", 4, "--shadow", "shadow")
    assert code == 0, said
    assert "logs in again" in said[1]
    assert_all_is_stored(admin)
    assert cli("export", "pages", "--format", "warc", "--output", "admin.warc.gz", "-w", "admin")[0] == 0
    kept = everything_in(Path("admin")) + everything_in(Path("shadow"))
    kept += gzip.decompress(Path("admin.warc.gz").read_bytes()) + "".join([*said, caplog.text]).encode()
    assert Path("admin/report.html").exists()
    assert not [word for word in (PASSWORD, quote_plus(PASSWORD), "sessionid") if word.encode() in kept]


def test_a_wrong_password_is_told_in_the_sites_words(admin, cli):
    login = "--login", f"{admin}/admin/", "--login-user", USER, "--login-password", "hush-wrong"
    code, _, errors = cli("crawl", f"{admin}/admin/", *login, *CRAWL)
    assert (code, Path("admin").exists()) == (1, False)
    assert "failed" in errors
    assert "Please enter the correct username and password" in errors
    assert "hush" not in errors


def test_with_cookies_it_stops_when_the_session_ends_and_resumes_with_new_ones(admin, cli):
    secrets = save_cookies(admin)
    urlopen(f"{admin}/end-sessions?12").close()
    command = "crawl", f"{admin}/admin/", "--cookies", "cookies.txt", "--no-analysis", *CRAWL
    for _ in range(2):
        code, _, errors = cli(*command)
        assert code == 1
        assert "The session has ended" in errors
    secrets += save_cookies(admin)
    assert cli(*command)[0] == 0
    assert_all_is_stored(admin)
    assert not [secret for secret in secrets if secret.encode() in everything_in(Path("admin"))]


def test_its_nofollow_is_named_as_the_reason_for_a_single_page(admin, cli):
    save_cookies(admin)
    errors = cli("crawl", f"{admin}/admin/", "--cookies", "cookies.txt", "--no-analysis", "--delay", 0)[2]
    assert "says nofollow" in errors
