import base64
import ssl

import pytest
import trustme

import pagekin
from crawler.fetch.credentials import Credentials
from crawler.fetch.tls import tls_context
from crawler.model.options import CrawlOptions
from tests.crawling import everything_in
from tests.loopback_site import page, response

SECRETS = {"headers": {"X-Key": "hush-header"}, "cookies": {"id": "hush/cookie=="}, "auth": "me:hush-login"}
LOGIN = base64.b64encode(b"me:hush-login").decode()


def test_secrets_go_to_their_host_and_nowhere_else(site, make_site, crawl, caplog):
    other = make_site()
    site.add(
        "/", page("/away", f"{other.url}/linked"), headers={"Set-Cookie": "session=hush-session; Path=/own"}
    )
    site.add_redirect("/away", f"{other.url}/redirected")
    other.fallback = lambda request: page()
    crawled = crawl(scope="any", **SECRETS)
    for request in site.requests:
        sent = [request.headers[name] for name in ("x-key", "cookie", "authorization")]
        assert sent == ["hush-header", "id=hush/cookie==", f"Basic {LOGIN}"]
    assert sorted(other.asked()) == ["/linked", "/redirected"]
    assert not any(
        {"x-key", "cookie", "authorization"} & request.headers.keys() for request in other.requests
    )
    assert b"hush" not in everything_in(crawled.folder)
    crawl()
    assert "give them again" in caplog.text
    assert "hush" not in caplog.text


def test_a_login_in_the_url_is_used_and_not_stored(site, crawl):
    site.routes["/"] = lambda request: (
        page() if request.headers.get("authorization") == f"Basic {LOGIN}" else None
    )
    crawled = crawl(f"http://me:hush-login@{site.host}/")
    assert crawled.stored == {"/"}
    assert b"hush" not in everything_in(crawled.folder)


def test_secrets_follow_an_upgrade_but_no_downgrade():
    credentials = Credentials()
    credentials.grant(["http://up.test/", "https://down.test/"], {"X-Key": "1"})
    assert credentials.headers_for("https://up.test/a")
    assert not credentials.headers_for("http://down.test/a")


@pytest.mark.parametrize("source", ["option", "environment"])
def test_a_proxy_carries_the_requests(site, make_site, crawl, monkeypatch, source):
    proxy = make_site()
    proxy.fallback = lambda request: page() if request.path == f"{site.url}/" else None
    address = f"http://me:hush-login@{proxy.host}"
    monkeypatch.setenv("no_proxy", "elsewhere.test")
    if source == "environment":
        monkeypatch.setenv("http_proxy", address)
    crawled = crawl(proxy=address if source == "option" else None)
    assert (crawled.stored, site.requests) == ({"/"}, [])
    assert proxy.requests[0].headers["proxy-authorization"] == f"Basic {LOGIN}"
    assert b"hush" not in everything_in(crawled.folder)


def test_no_proxy_is_obeyed(site, make_site, crawl, monkeypatch):
    proxy = make_site()
    site.add_page("/")
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert (crawl().stored, proxy.requests) == ({"/"}, [])


def test_a_refusing_proxy_is_named_without_its_password(site, crawl):
    site.fallback = lambda request: response(status=407)
    with pytest.raises(pagekin.PagekinError, match="proxy answered HTTP 407") as refusal:
        crawl(f"https://{site.host}/", proxy=f"http://me:hush@{site.host}")
    assert "hush" not in str(refusal.value)


def test_https_needs_a_trusted_certificate(make_site, crawl, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = make_site(tls=context)
    secure.add_page("/")
    with pytest.raises(pagekin.PagekinError, match=r"certificate was refused.*--ca-bundle"):
        crawl(secure.url)
    assert crawl(secure.url, ca_bundle=tmp_path / "ca.pem").stored == {f"{secure.url}/"}
    assert crawl(secure.url, insecure=True, workspace=tmp_path / "other").stored == {f"{secure.url}/"}


def test_a_private_authority_need_not_be_a_root_nor_meet_the_strict_rules(
    make_site, crawl, tmp_path, monkeypatch
):
    def as_since_python_3_13(usual=ssl.create_default_context):
        context = usual()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_since_python_3_13)
    assert not tls_context(CrawlOptions()).verify_flags & ssl.VERIFY_X509_STRICT
    authority, context = trustme.CA().create_child_ca(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = make_site(tls=context)
    secure.add_page("/")
    assert crawl(secure.url, ca_bundle=tmp_path / "ca.pem").stored == {f"{secure.url}/"}


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_a_demand_for_a_client_certificate_is_named(make_site, crawl, version):
    class Lingering(ssl.SSLContext):
        """As real servers, it reads on after its alert, which a reset would overtake."""

        def wrap_socket(self, connection, **options):
            with connection.dup() as same:
                try:
                    return super().wrap_socket(connection, **options)
                except ssl.SSLError:
                    while same.recv(4096):
                        pass
                    raise

    context = Lingering(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    context.verify_mode, context.maximum_version = ssl.CERT_REQUIRED, version
    with pytest.raises(pagekin.PagekinError, match="demands a client certificate"):
        crawl(make_site(tls=context).url, insecure=True)


def test_a_secret_is_not_sent_to_every_remembered_seed(site, make_site, crawl):
    other = make_site()
    site.add_page("/")
    folder = crawl("/", f"{other.url}/").folder
    with pytest.raises(pagekin.UsageError, match="several hosts"):
        pagekin.crawl(workspace=folder, refresh=True, cookies={"for": "one"})
