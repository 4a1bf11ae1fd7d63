"""Looking up hosts' names, behind the guard against private addresses."""

import socket

from aiohttp.abc import AbstractResolver, ResolveResult

from crawler.policy.addresses import AddressGuard


class GuardedResolver(AbstractResolver):
    """Checks the very addresses that the connection will use."""

    def __init__(self, resolver: AbstractResolver, guard: AddressGuard, proxy_names: set[str]) -> None:
        self._resolver = resolver
        self._guard = guard
        self._proxy_names = proxy_names

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        answers = await self._resolver.resolve(host, port, family)
        if host in self._proxy_names:
            return answers
        allowed = self._guard.allowed(host, [answer["host"] for answer in answers])
        return [answer for answer in answers if answer["host"] in allowed]

    async def close(self) -> None:
        await self._resolver.close()
