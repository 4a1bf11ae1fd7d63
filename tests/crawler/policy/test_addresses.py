"""No test here connects beyond loopback: a stand-in connector sends every connection to the test's server."""

import socket

import aiohappyeyeballs
import pytest

from crawler.engine import event_loop
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Refusal
from crawler.policy.addresses import AddressGuard, is_public
from crawler.run import Plan, crawl_into
from tests.crawling import Crawled, stand_in_for_dns
from tests.loopback_site import page

PUBLIC = "93.184.215.14"
NAMES = {"site.test": [PUBLIC], "inside.test": ["10.0.0.5"], "both.test": ["192.168.0.1", PUBLIC]}


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "0.0.0.0",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "224.0.0.1",
        "::1",
        "::",
        "fe80::1%eth0",
        "fd00::1",
        "fec0::1",
        "::ffff:127.0.0.1",
        "64:ff9b::a00:1",
        "2002:7f00:1::",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", [PUBLIC, f"::ffff:{PUBLIC}", "2606:2800:21f::1"])
def test_addresses_that_are_public(address):
    assert is_public(address)


def test_a_private_seed_opens_only_itself_when_another_seed_is_public():
    guard = AddressGuard([PUBLIC, "inside.test"], allow_private=False)
    assert guard.allowed("inside.test", ["10.0.0.5"]) == ["10.0.0.5"]
    with pytest.raises(Refusal):
        guard.allowed("other.test", ["10.0.0.6"])


def test_a_public_seed_cannot_be_moved_inside_by_dns():
    guard = AddressGuard(["site.test"], allow_private=False)
    guard.allowed("site.test", [PUBLIC])
    with pytest.raises(Refusal):
        guard.allowed("site.test", ["127.0.0.1"])


@pytest.mark.parametrize("allow_private", [False, True])
def test_no_link_redirect_or_name_leads_inside(site, tmp_path, monkeypatch, allow_private):
    wanted = set()

    async def connect(addr_infos, **options):
        wanted.update(info[4][0] for info in addr_infos)
        return socket.create_connection(("127.0.0.1", site.port))

    stand_in_for_dns(monkeypatch, NAMES.get)
    monkeypatch.setattr(aiohappyeyeballs, "start_connection", connect)
    inside = ["http://inside.test/", "http://127.0.0.1/", "http://[::1]/", "http://10.0.0.7/"]
    site.add_page(
        "/start", "http://inside.test/", "http://0x7f.1/", "http://[::1]/", "http://both.test/", "/go"
    )
    site.add_redirect("/go", "http://10.0.0.7/")
    site.routes["/"] = page()
    options = CrawlOptions(
        seeds=("http://site.test/start",), scope="any", delay=0, allow_private=allow_private
    )
    event_loop.run(crawl_into(tmp_path / "w", Plan(options)))
    outcomes = Crawled(tmp_path / "w", "http://site.test").outcomes
    assert outcomes["http://both.test/"] == "stored"
    assert {outcomes[url] for url in inside} == {"stored" if allow_private else "private_address"}
    assert (wanted == {PUBLIC}) != allow_private
