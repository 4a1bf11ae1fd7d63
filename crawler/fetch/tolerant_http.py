"""Reads the malformed answers that browsers accept and aiohttp's parser refuses, by mending the head first."""

import asyncio
import re
from functools import partial
from typing import Any

from aiohttp.client_proto import ResponseHandler

from crawler.fetch.connector import Connector
from crawler.fetch.proxies import Proxies

MAX_HEAD_BYTES = 256 * 1024  # Chromium's limit

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_STATUS = re.compile(rb".{0,8}?HTTP/\S*[ \t]+(\d{3})", re.IGNORECASE | re.DOTALL)
_FIELD = re.compile(rb"([!#$%&'*+.^_`|~0-9A-Za-z-]+)[ \t]*:(.*)", re.DOTALL)
_CONTROL_BYTES = bytes([*range(9), *range(10, 32), 127])


class TolerantConnector(Connector):
    """One request a connection, since the end of such an answer cannot be trusted."""

    def __init__(self, proxies: Proxies, **options: Any) -> None:
        super().__init__(proxies, force_close=True, **options)
        self._factory = partial(_MendingHandler, loop=asyncio.get_running_loop())  # type: ignore[assignment]


class _MendingHandler(ResponseHandler):
    _head: bytes | None = b""
    _body_bytes_left: int | None = None

    def data_received(self, data: bytes) -> None:
        if not data:  # aiohttp's call to resume a paused parser
            super().data_received(data)
        while self._head is not None and data:
            self._head = (self._head + data).lstrip()
            end = _END_OF_HEAD.search(self._head)
            status = _STATUS.match(self._head)
            if not end and len(self._head) <= MAX_HEAD_BYTES:
                return
            if not end or not status:
                data, self._head = self._head, None  # hopeless: let the parser say why
            elif status[1].startswith(b"1"):
                data, self._head = self._head[end.end() :], b""
            else:
                head, data, self._head = self._head[: end.start()], self._head[end.end() :], None
                super().data_received(self._mended(status[1], head))
        if self._body_bytes_left is not None:
            data = data[: self._body_bytes_left]
            self._body_bytes_left -= len(data)
        if data:
            super().data_received(data)

    def _mended(self, status: bytes, head: bytes) -> bytes:
        lines = re.sub(rb"\r?\n[ \t]+", b" ", head).split(b"\n")[1:]
        matches = filter(None, map(_FIELD.fullmatch, lines))
        fields = [(field[1].lower(), field[2].translate(None, _CONTROL_BYTES).strip()) for field in matches]
        lengths = {
            n.strip() for name, value in fields if name == b"content-length" for n in value.split(b",")
        }
        chunked = any(name == b"transfer-encoding" and b"chunked" in value.lower() for name, value in fields)
        fields = [field for field in fields if field[0] not in (b"content-length", b"transfer-encoding")]
        if chunked:
            fields.append((b"transfer-encoding", b"chunked"))
        elif len(lengths) == 1 and (length := lengths.pop()).isdigit() and len(length) < 19:
            fields.append((b"content-length", length))
            self._body_bytes_left = int(length)
        return b"HTTP/1.1 %b OK\r\n%b\r\n" % (status, b"".join(b"%b: %b\r\n" % field for field in fields))
