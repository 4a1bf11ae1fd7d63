"""The local frontier, narrowed to the hosts that a worker has leased."""

from collections.abc import Iterable

from analysis.page.urls import host_of
from crawler.frontier.local import LocalFrontier
from crawler.frontier.protocol import Crawl
from crawler.model.targets import Target


class LeasedQueue(LocalFrontier):
    """Its totals count from nothing: they are this run's, on this worker."""

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl.store, crawl.options)
        self.open_hosts: dict[str, None] = {}  # in the order of their opening
        self._scheduler = crawl.scheduler

    def open(self, hosts: Iterable[str]) -> None:
        for host in hosts:
            self.open_hosts[host] = self._to_look_at[host] = None

    def close(self, hosts: Iterable[str]) -> None:
        for host in hosts:
            self.open_hosts.pop(host, None)

    def look_at(self, hosts: Iterable[str]) -> None:
        self._to_look_at.update(dict.fromkeys(hosts))

    async def take(self) -> list[Target]:
        self._to_look_at = {host: None for host in self._to_look_at if host in self.open_hosts}
        self._waiting = {host: None for host in self._waiting if host in self.open_hosts}
        return await super().take()

    def put_back(self, targets: Iterable[Target]) -> None:
        """They stay queued, as if they had never been taken."""
        for target in targets:
            host = host_of(target.url)
            self._in_hand.get(host, set()).discard(target.id)
            self._to_look_at[host] = None

    def drain(self) -> None:
        """Close the hosts that have run dry, and take back from the scheduler the URLs of closed hosts."""
        busy = self._in_hand.keys() | self._to_look_at.keys() | self._waiting.keys()
        self.close(self.open_hosts.keys() - busy)
        for host in self._in_hand.keys() - self.open_hosts.keys():
            self.put_back(self._scheduler.withdraw(host))
            self._scheduler.look_at(host)
            if not self._in_hand[host]:
                del self._in_hand[host]

    def is_through_with(self, host: str) -> bool:
        """No request to it is under way or will follow, and every result is recorded."""
        return host not in self.open_hosts and host not in self._in_hand
