"""A real HTTP server on loopback that a test describes page by page, down to the raw bytes."""

import http
import socketserver
import threading
import time
from contextlib import suppress
from dataclasses import dataclass


@dataclass
class Request:
    path: str
    headers: dict
    started: float
    ended: float = 0.0
    body: bytes = b""
    method: str = "GET"


def page(*links, title="", text=""):
    anchors = "".join(f'<a href="{link}">link</a>' for link in links)
    return f"<!doctype html><title>{title}</title><body><p>{text}</p>{anchors}</body>"


def response(body="", status=200, headers=None):
    """A whole answer. A header set to None is left out."""
    body = body.encode() if isinstance(body, str) else body
    fields = {"Content-Type": "text/html", "Content-Length": len(body), **(headers or {})}
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
    return f"HTTP/1.1 {status} {http.HTTPStatus(status).phrase}\r\n{lines}\r\n".encode("latin-1") + body


class Site:
    """`routes` maps a path to an answer, or to a function of the request that returns one.

    An answer is HTML (str), raw HTTP (bytes), or an iterable of raw pieces, after which the server hangs up.
    """

    def __init__(self, address="127.0.0.1", port=0, tls=None):
        self.routes = {}
        self.fallback = lambda request: None
        self.requests = []
        self.closing = threading.Event()
        self._server = _Server((address, port), _Handler)
        self._server.site, self._server.tls = self, tls
        self.port = self._server.server_address[1]
        self.host = f"{address}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def add_page(self, path, *links, title="", text=""):
        self.routes[path] = page(*links, title=title, text=text or path)

    def add(self, path, body="", status=200, headers=None):
        self.routes[path] = response(body, status, headers)

    def add_redirect(self, path, location, status=301):
        self.add(path, status=status, headers={"Location": location})

    def asked(self):
        """The paths requested, in order, without the two that every crawl tries."""
        return [r.path for r in self.requests if r.path not in ("/robots.txt", "/sitemap.xml")]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True
    request_queue_size = 256


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError):
            tls = self.server.tls
            connection = tls.wrap_socket(self.request, server_side=True) if tls else self.request
            with connection, connection.makefile("rb") as incoming:
                while (line := incoming.readline()) and not self.server.site.closing.is_set():
                    if not self._answer(line, incoming, connection):
                        break

    def _answer(self, line, incoming, connection):
        site, headers = self.server.site, {}
        if line.count(b" ") != 2:
            return False
        while field := incoming.readline().decode("latin-1").strip():
            name, _, value = field.partition(":")
            headers[name.lower()] = value.strip()
        request = Request(line.decode("latin-1").split(" ")[1], headers, time.monotonic())
        request.body = incoming.read(int(headers.get("content-length", 0)))
        request.method = line.decode("latin-1").split(" ")[0]
        site.requests.append(request)
        answer = site.routes.get(request.path, site.fallback)
        answer = answer(request) if callable(answer) else answer
        answer = response("missing", 404) if answer is None else answer
        answer = response(answer) if isinstance(answer, str) else answer
        for piece in [answer] if isinstance(answer, bytes) else answer:
            request.ended = time.monotonic()
            connection.sendall(piece)
        return isinstance(answer, bytes)
