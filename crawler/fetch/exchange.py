"""One request and its answer, on a connection of aiohttp's.

Its ClientSession makes a URL, a request and a response object each time, which costs as much as all the rest of a page.
"""

from types import TracebackType
from typing import Self

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http import RawResponseMessage
from aiohttp.http_writer import _serialize_headers

from crawler.fetch.tolerant_http import MAX_HEAD_BYTES

_NO_LIMIT = aiohttp.ClientTimeout()  # the caller keeps the time
_MAX_HEADERS = 1024


class Answer:
    """Its body is still to be read. Leaving it frees the connection, which is kept if all has arrived."""

    __slots__ = ("_connection", "content", "headers", "raw_headers", "status")

    def __init__(
        self, head: RawResponseMessage, content: aiohttp.StreamReader, connection: Connection
    ) -> None:
        self.status, self.headers, self.raw_headers = head.code, head.headers, head.raw_headers
        self.content = content
        self._connection = connection

    @property
    def content_length(self) -> int | None:
        length = self.headers.get("Content-Length", "")
        return int(length) if length.isdecimal() else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._connection.release()


async def exchange(
    connector: aiohttp.BaseConnector,
    route: aiohttp.ClientRequest,
    request_line: str,
    headers: dict[str, str],
    body: bytes | None,
) -> Answer:
    """`route` stands for all requests to one origin: it says where to connect, and has their common headers."""
    connection = await connector.connect(route, [], _NO_LIMIT)
    try:
        protocol, transport = connection.protocol, connection.transport
        if protocol is None or transport is None or transport.is_closing():
            raise aiohttp.ServerDisconnectedError
        sent = route.headers.copy()  # only now, since connecting adds what a proxy wants
        sent.update(headers if body is None else headers | {"Content-Length": str(len(body))})
        protocol.set_response_params(
            skip_payload=request_line.startswith("HEAD "),
            read_until_eof=True,
            auto_decompress=False,
            max_line_size=MAX_HEAD_BYTES,
            max_field_size=MAX_HEAD_BYTES,
            max_headers=_MAX_HEADERS,
        )
        transport.write(_serialize_headers(request_line, sent) + (body or b""))
        while True:
            head, content = await protocol.read()
            if not 100 <= head.code < 200 or head.code == 101:
                return Answer(head, content, connection)
    except BaseException:
        connection.close()
        raise
