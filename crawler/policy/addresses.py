"""Keeps a crawl of the public web from being led into the user's own network."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from crawler.model.outcomes import Outcome, Refusal

# IPv4-mapped, IPv4-compatible and NAT64 addresses end in the IPv4 address that they reach.
_CARRY_IPV4 = tuple(map(ip_network, ("::ffff:0:0/96", "::/96", "64:ff9b::/96")))


def is_public(text: str) -> bool:
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv6Address):
        if address.is_site_local:
            return False
        carried = any(address in network for network in _CARRY_IPV4)
        address = IPv4Address(int(address) & 0xFFFFFFFF) if carried else address.sixtofour or address
    return address.is_global and not address.is_multicast


def is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


class AddressGuard:
    """A seed may be private, since the user named it. Other hosts may only if no seed is public."""

    def __init__(self, seed_names: Iterable[str], *, allow_private: bool) -> None:
        self._allow_private = allow_private
        # A name's first answer stands, so that DNS cannot move a public seed inside later.
        self._seeds = {name: is_public(name) if is_address(name) else None for name in seed_names}
        self._kinds = set(self._seeds.values())

    def allowed(self, name: str, addresses: list[str]) -> list[str]:
        """Those of a host's addresses that we may connect to. Raises Refusal if there are none."""
        public = [address for address in addresses if is_public(address)]
        if self._seeds.get(name, True) is None:
            self._seeds[name] = bool(public)
            self._kinds.add(bool(public))
        all_seeds_private = False in self._kinds and True not in self._kinds
        if self._allow_private or all_seeds_private or self._seeds.get(name) is False:
            return addresses
        if not public:
            raise Refusal(Outcome.PRIVATE_ADDRESS, f"{name} is not on the public internet")
        return public
