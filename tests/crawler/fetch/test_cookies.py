import pytest

from crawler.fetch.cookies import CookieJar

SOURCE = "http://www.shop.co.uk/a/b"


def sent(headers, url=SOURCE, source=SOURCE, given=""):
    jar = CookieJar()
    jar.receive(source, headers)
    return jar.header_for(url, given)


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["a = b c ;\tPath=/"], "a=b c"),
        (
            [
                "a=1; Domain=.SHOP.co.uk",
                "b=1; Domain=co.uk",
                "c=1; Domain=other.co.uk",
                "d=1; Domain=hop.co.uk",
            ],
            "a=1",
        ),
        (["a=1; b=2", "path=x", "$v=1", "c[d]=é"], "a=1; path=x; $v=1; c[d]=é"),
        (["a=1; Path=/", "a=2; Path=/a", "a=3; Path=/a/bc", "b=1; Path=/"], "a=2; a=1; b=1"),
        (["a=1", "b=1", "a=2"], "a=2; b=1"),
        (["a=1; Expires=soon", "b=1; Max-Age=x", f"c=1; Max-Age={'9' * 5000}"], "a=1; b=1; c=1"),
        (["a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT"], "a=1"),
        (["a=1; Expires=Fri, 31 Dec 9999 23:59:59 GMT"], "a=1"),
        (["a=1; Secure", "__Host-b=1", "c=\x00", "d=\udce9", "=", f"e={'x' * 5000}"], ""),
    ],
)
def test_what_a_browser_would_send_back(headers, expected):
    assert sent(headers) == expected


@pytest.mark.parametrize(
    "ending",
    [
        *(
            "Max-Age=0",
            "max-age=-1",
            "expires=Thu, 01 Jan 1970 00:00:00 GMT",
            "Expires=Thu, 01-Jan-70 00:00:01 GMT",
        ),
        *("expires=Mon, 01 Jan 1900 00:00:00 GMT", "expires=Sun Nov  6 08:49:37 1994"),
    ],
)
def test_a_cookie_is_deleted(ending):
    assert sent(["a=1", "b=1", f"a=deleted; {ending}"]) == "b=1"


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://www.shop.co.uk:8443/a", "own=1; safe=1; wide=1"),
        ("http://www.shop.co.uk/a/c?d", "own=1; wide=1"),
        ("http://www.shop.co.uk/ab", ""),
        ("http://img.www.shop.co.uk/a", "wide=1"),
        ("http://myshop.co.uk/a", ""),
    ],
)
def test_a_cookie_goes_only_where_it_belongs(url, expected):
    headers = ["own=1", "safe=1; Secure", "wide=1; Domain=shop.co.uk"]
    assert sent(headers, url, source="https://www.shop.co.uk/a/b") == expected


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_this_machine_may_name_itself_and_counts_as_secure(host):
    url = f"http://{host}:8000/"
    assert sent([f"a=1; Domain={host}; Secure"], url, url) == "a=1"


def test_the_users_cookies_yield_to_newer_ones_of_the_site():
    assert sent(["id=new"], given="id=old; theme=dark blue") == "theme=dark blue; id=new"
