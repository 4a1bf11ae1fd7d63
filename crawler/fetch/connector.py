"""Opening a connection, also through a SOCKS proxy. aiohttp itself speaks to HTTP proxies."""

import socket
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from yarl import URL

from crawler.fetch.proxies import Proxies, is_socks, resolves_names
from crawler.model.outcomes import Outcome, Refusal


class Connector(aiohttp.TCPConnector):
    def __init__(self, proxies: Proxies, **options: Any) -> None:
        # The number of jobs is the limit, and waiting for a connection would eat the timeout.
        super().__init__(limit=0, use_dns_cache=False, **options)
        self._proxies = proxies

    async def _create_connection(
        self, req: aiohttp.ClientRequest, traces: list[Any], timeout: aiohttp.ClientTimeout
    ) -> ResponseHandler:
        proxy = self._proxies.for_url(str(req.url.origin()))
        if proxy is None or not is_socks(proxy):
            return await super()._create_connection(req, traces, timeout)
        name, tls = req.url.raw_host or "", self._get_ssl_context(req)
        _, protocol = await self._wrap_existing_connection(
            self._factory,
            sock=await self._tunnel(proxy, name, req.url.port or 0),
            ssl=tls,
            server_hostname=name.rstrip(".") if tls else None,
            req=req,
            timeout=timeout,
        )
        return protocol

    async def _tunnel(self, proxy: URL, name: str, port: int) -> socket.socket:
        """Unless the proxy looks the name up, it is given an address that has passed the guard."""
        import python_socks
        from python_socks.async_.asyncio import Proxy

        is_version_5 = "5" in proxy.scheme
        kind = python_socks.ProxyType.SOCKS5 if is_version_5 else python_socks.ProxyType.SOCKS4
        ends = [name] if resolves_names(proxy) else await self._addresses(name)
        reason = "the proxy cannot be reached"
        for entrance in await self._addresses(proxy.raw_host or ""):
            client = Proxy(kind, entrance, proxy.port or 0, proxy.user, proxy.password, rdns=True)
            for end in (end for end in ends if is_version_5 or ":" not in end):
                try:
                    return await client.connect(end, port, timeout=float("inf"))  # the fetcher keeps the time
                except python_socks.ProxyError as error:
                    reason = f"the proxy refused: {str(error).lower() or 'it hung up'}"
                except OSError:
                    break
        raise Refusal(Outcome.CONNECTION_ERROR, reason)

    async def _addresses(self, name: str) -> list[str]:
        return [answer["host"] for answer in await self._resolve_host(name, 0)]
