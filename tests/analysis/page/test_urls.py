import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import UsageError
from analysis.page.urls import absolute, host_of, parse_seed, resolve

HREFS = st.lists(
    st.sampled_from(
        [*"/\\.?#&=%;:@[] \té", "..", "//", "http:", "a", "%2e", "utm_id=1", ";jsessionid=1", "\ud800"]
    )
).map("".join)


@given(HREFS)
def test_a_stored_url_is_plain_ascii_and_its_own_spelling(href):
    url = resolve(href, "http://a.test/dir/page?q")
    if url is not None:
        assert resolve(url) == url
        assert url.isascii()
        assert url.split() == [url]
        assert "#" not in url
        assert url.startswith(f"http://{host_of(url)}/")


@pytest.mark.parametrize(
    ("typed", "url", "login"),
    [
        ("example.org", "https://example.org/", None),
        (" <HTTP://Example.org:80/a b#c> ", "http://example.org/a%20b", None),
        ("example.org/go?to=http://b.test", "https://example.org/go?to=http://b.test", None),
        ("localhost:8000/docs", "http://localhost:8000/docs", None),
        ("127.0.0.1", "http://127.0.0.1/", None),
        ("[::1]:81", "http://[::1]:81/", None),
        ("bücher.example", "https://xn--bcher-kva.example/", None),
        ("https://me:p%40ss@example.org", "https://example.org/", "me:p@ss"),
    ],
)
def test_a_seed_as_people_type_it(typed, url, login):
    assert parse_seed(typed) == (url, login)


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "htp://a.test",
        "http//a.test",
        "ftp://me:secret@a.test",
        "http://",
        "two words",
        "a..b",
        "/tmp/x",
        "./x",
        "http://a.test:99999",
        "mailto:me",
    ],
)
def test_a_mistyped_seed_is_refused_without_its_password(typed):
    with pytest.raises(UsageError, match="not a web address") as refusal:
        parse_seed(typed)
    assert "secret" not in str(refusal.value)


def test_the_web_platform_cases(shared_data):
    cases = json.loads((shared_data / "formats" / "wpt-url" / "urltestdata.json").read_text())
    cases = [case for case in cases if isinstance(case, dict)]
    assert len(cases) == 888
    wrong = []
    for case in cases:
        # On purpose, we drop the fragment and the password, and every scheme but two.
        query = "?" * ("?" in case.get("href", "").partition("#")[0]) + case.get("search", "")[1:]
        is_web = case.get("protocol") in ("http:", "https:")
        expected = f"{case['protocol']}//{case['host']}{case['pathname']}{query}" if is_web else None
        if absolute(case["input"], case["base"]) != expected:
            wrong.append(case["input"])
    # The URL library refuses these hosts, whose Punycode is not valid, as browsers long did.
    assert len(wrong) == 7
    assert all("xn--" in href.lower() for href in wrong)
