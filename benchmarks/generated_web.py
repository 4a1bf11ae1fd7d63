"""A web of any size on loopback addresses (Linux), served by a process of its own.

Every host has pages /0 to /PAGES-1 in a tree, of three templates. The log has nginx's fields: see reference_web.
"""

import asyncio
import random
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from benchmarks.reference_web import free_port, wait_for

FANOUT = 5
_LIFETIME = 3 * 3600
_chance = random.Random(1)
_WORDS = ["".join(_chance.choices("aeioubcdfglmnprst", k=_chance.randint(3, 9))) for _ in range(30_000)]
_TEXT = _chance.choices(_WORDS, [1 / rank for rank in range(1, len(_WORDS) + 1)], k=500_000)
_TEMPLATES = (
    '<article class="story"><h1>{title}</h1><p class="lead">{text}</p></article><aside class="more">{links}</aside>',
    '<div class="product"><h1>{title}</h1><table class="specs"><tr><td>{text}</table><form>{links}</form></div>',
    '<main class="thread"><h2>{title}</h2><ol class="posts"><li class="post">{text}</ol><nav>{links}</nav></main>',
)


def address_of(host: int) -> str:
    return f"127.1.{host // 250}.{host % 250 + 1}"


def _page(address: str, number: int, pages: int) -> bytes:
    start = hash((address, number)) % (len(_TEXT) - 200)
    title, text = " ".join(_TEXT[start : start + 4]), " ".join(_TEXT[start + 4 : start + 150])
    children = range(FANOUT * number + 1, min(pages, FANOUT * number + FANOUT + 1))
    links = "".join(f'<a href="/{child}">{_WORDS[child % 9999]}</a> ' for child in children)
    main = _TEMPLATES[number % 3].format(title=title, text=text, links=links)
    return f'<!doctype html><title>{title}</title><header class="top"><a href="/0">Home</a></header>{main}'.encode()


class _Connection(asyncio.Protocol):
    def __init__(self, pages: int, latency: float, log: TextIO | None) -> None:
        self._pages, self._latency, self._log, self._request = pages, latency, log, b""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._transport, self._address = transport, transport.get_extra_info("sockname")[0]

    def data_received(self, data: bytes) -> None:
        self._request += data
        if self._request.endswith(b"\r\n\r\n"):
            request, self._request = self._request, b""
            asyncio.get_running_loop().call_later(self._latency, self._answer, request, time.time())

    def _answer(self, request: bytes, started: float) -> None:
        path = request.split(b" ", 2)[1].decode()
        found = path[1:].isdigit() and int(path[1:]) < self._pages
        status, body = (200, _page(self._address, int(path[1:]), self._pages)) if found else (404, b"")
        if self._log:
            now = time.time()
            self._log.write(f"{now:.6f} {now - started:.6f} {status} {self._address} text/html {path}\n")
        if not self._transport.is_closing():
            head = f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
            self._transport.write(head.encode() + body)
        if b"connection: close" in request.lower():
            self._transport.close()


async def _serve(port: int, hosts: int, pages: int, latency: float, log: TextIO | None) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, stop.set)
    loop.call_later(_LIFETIME, stop.set)
    servers = [
        await loop.create_server(lambda: _Connection(pages, latency, log), address_of(host), port)
        for host in range(hosts)
    ]
    await stop.wait()
    for server in servers:
        server.close()


@contextmanager
def generated_web(hosts: int, pages: int, latency: float = 0, log: Path | None = None) -> Iterator[list[str]]:
    """Yields each host's home page."""
    port = free_port()
    arguments = map(str, (port, hosts, pages, latency, log or ""))
    with subprocess.Popen([sys.executable, "-m", __name__, *arguments]) as server:
        try:
            wait_for(port, server, address_of(hosts - 1))
            yield [f"http://{address_of(host)}:{port}/0" for host in range(hosts)]
        finally:
            server.terminate()


if __name__ == "__main__":
    import uvloop

    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    log_file = Path(sys.argv[5]).open("a", buffering=1) if sys.argv[5] else None  # noqa: SIM115
    uvloop.run(_serve(*map(int, sys.argv[1:4]), float(sys.argv[4]), log_file))
