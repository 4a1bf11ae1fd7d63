import select
import socket
import socketserver
import ssl
import threading

import pytest
import trustme

import pagekin
from crawler.fetch.proxies import Proxies
from tests.crawling import stand_in_for_dns
from tests.loopback_site import page


class Socks(socketserver.BaseRequestHandler):
    """Notes the login and the address that it is given, and connects to that port on loopback whatever they are."""

    def handle(self):
        client, login = self.request, b""
        first = client.recv(512)
        if first[0] == 4:
            port, (_, name, *_) = first[2:4], first[8:].split(b"\0")
            where = name.decode() or socket.inet_ntoa(first[4:8])
            client.sendall(b"\0\x5a" + bytes(6))
        else:
            client.sendall(b"\5\2" if 2 in first[2:] else b"\5\0")
            if 2 in first[2:]:
                login = client.recv(512)
                client.sendall(b"\1\0" if login.endswith(b"hush") else b"\1\1")
            if not (asked := client.recv(512)):
                return
            where, port = socket.inet_ntoa(asked[4:8]) if asked[3] == 1 else asked[5:-2].decode(), asked[-2:]
            client.sendall(b"\5\0\0\1" + bytes(6))
        self.server.wanted.add(where)
        with socket.create_connection(("127.0.0.1", int.from_bytes(port))) as server:
            while (ready := select.select([client, server], [], [], 10)[0]) and (
                data := ready[0].recv(65536)
            ):
                (server if ready[0] is client else client).sendall(data)


@pytest.fixture
def socks():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as server:
        server.daemon_threads, server.wanted = True, set()
        server.host = f"localhost:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("start", "told"),
    [
        *(("socks5://", "127.0.0.1"), ("socks5h://me:hush@", "site.test")),
        *(("socks4://", "127.0.0.1"), ("socks4a://", "site.test")),
    ],
)
def test_socks_carries_https_and_is_told_a_name_only_if_it_resolves(
    make_site, crawl, socks, monkeypatch, tmp_path, start, told
):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("site.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = make_site(tls=context)
    secure.add_page("/")
    stand_in_for_dns(monkeypatch, lambda name: None if told == name else ["127.0.0.1"])
    monkeypatch.setenv("all_proxy", start + socks.host)
    monkeypatch.setenv("no_proxy", "elsewhere.test")
    seed = f"https://site.test:{secure.port}/"
    assert (crawl(seed, ca_bundle=tmp_path / "ca.pem").stored, socks.wanted) == ({seed}, {told})


@pytest.mark.parametrize(
    ("scheme", "told"), [("socks5", {"93.184.215.14"}), ("socks5h", {"site.test", "inside.test"})]
)
def test_the_guard_holds_through_socks_for_all_that_it_can_know(
    site, crawl, socks, monkeypatch, scheme, told
):
    """The stand-in proxy keeps every connection on loopback."""
    stand_in_for_dns(monkeypatch, {"site.test": ["93.184.215.14"], "inside.test": ["127.0.0.1"]}.get)
    inside = [f"http://{name}:{site.port}/" for name in ("inside.test", "localhost", "127.0.0.1")]
    site.fallback = lambda request: page(*inside)
    outcomes = crawl(f"http://site.test:{site.port}/", scope="any", proxy=f"{scheme}://{socks.host}").outcomes
    assert (outcomes[inside[1]], outcomes["/"], socks.wanted) == ("private_address", "private_address", told)


def test_a_refusing_socks_proxy_is_named_without_the_password(crawl, socks):
    with pytest.raises(pagekin.PagekinError, match=r"the proxy refused.*authentication") as refusal:
        crawl(proxy=f"socks5://me:wrong-word@{socks.host}")
    assert "wrong-word" not in str(refusal.value)


@pytest.mark.parametrize(
    ("exceptions", "direct", "proxied"),
    [
        ("*", ["a.test", "127.0.0.1"], []),
        ("a.test , .B.test. *.c.test", ["a.test:81", "www.a.test", "b.test.", "x.c.test"], ["aa.test"]),
        ("10.0.0.0/8,127.0.0.1,0.1", ["10.2.3.4:81", "127.0.0.1"], ["11.0.0.1", "10.test", "[::1]"]),
        ("::1,[fd00::]/8", ["[::1]:81", "[fd00::5]"], ["[fe80::1]"]),
        ("a.test:81,127.0.0.1:81", ["a.test:81", "127.0.0.1:81"], ["a.test", "127.0.0.1:82"]),
    ],
)
def test_no_proxy_is_read_as_curl_reads_it(monkeypatch, exceptions, direct, proxied):
    monkeypatch.setenv("all_proxy", "socks5://proxy.test")
    monkeypatch.setenv("no_proxy", exceptions)
    proxies = Proxies()
    assert [host for host in direct + proxied if proxies.for_url(f"http://{host}/") is None] == direct


def test_a_bad_variable_is_named_but_only_if_it_is_needed(site, crawl, monkeypatch):
    site.add_page("/")
    monkeypatch.setenv("all_proxy", "gopher://me:hush@proxy.test")
    monkeypatch.setenv("no_proxy", "elsewhere.test")
    with pytest.raises(pagekin.UsageError, match=r"^all_proxy is not"):
        crawl()
    monkeypatch.setenv("no_proxy", "127.0.0.0/8")
    assert crawl().stored == {"/"}
