"""What the engine asks of any way of fetching."""

from typing import Protocol

from crawler.model.targets import Target
from crawler.model.visits import Response


class Fetcher(Protocol):
    async def fetch(self, target: Target) -> Response:
        """Make one request, and follow no redirect: scope, robots.txt and the delay must hold on every hop.

        Whatever the server or the network does ends in a Response. An exception is a bug of ours.
        """
