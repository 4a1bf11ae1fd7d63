"""What the engine asks of any way of fetching."""

from typing import Protocol

from crawler.model.targets import Target
from crawler.model.visits import Response


class Fetcher(Protocol):
    async def prepare(self, url: str) -> float:
        """Begin what may be slow before a first request to a host: the lookup of its name.

        Returns 0 once `fetch` need not wait for that, or else the seconds after which to ask again.
        """

    async def fetch(self, target: Target) -> Response:
        """Make one request, and follow no redirect: scope, robots.txt and the delay must hold on every hop.

        Whatever the server or the network does ends in a Response. An exception is a bug of ours.
        """
