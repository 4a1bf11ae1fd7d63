"""The demo's five sites, and servers for them on loopback."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from html import escape
from http.server import BaseHTTPRequestHandler
from random import Random
from socketserver import ThreadingTCPServer
from typing import Any

from analysis.errors import PagekinError
from pagekin._demo.forum_sites import gardening_site, repair_site
from pagekin._demo.site import DemoSite
from pagekin._demo.sport_sites import cycling_site, football_site
from pagekin._demo.video_site import video_site

# Sites differ by port, since macOS has no loopback address but this one.
ADDRESS = "127.0.0.1"
_ROBOTS = "User-agent: *\nDisallow: /admin/\nSitemap: {origin}/sitemap.xml\n"
_SITEMAP = '<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{}</urlset>'


def demo_sites() -> list[DemoSite]:
    """The same pages every time."""
    makers = (video_site, football_site, cycling_site, gardening_site, repair_site)
    return [make(Random(seed)) for seed, make in enumerate(makers)]


@contextmanager
def serving(sites: list[DemoSite]) -> Iterator[list[str]]:
    """Serve each site on a free port. Yields their home pages' URLs."""
    with ExitStack() as stack:
        homes = []
        for site in sites:
            try:
                server = stack.enter_context(_Server((ADDRESS, 0), partial(_Handler, site)))
            except OSError as error:
                raise PagekinError(
                    f"The demo cannot listen on {ADDRESS} ({error.strerror}): allow local connections."
                ) from error
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            homes.append(f"http://{ADDRESS}:{server.server_address[1]}/")
        yield homes


class _Server(ThreadingTCPServer):
    """Not HTTPServer, which looks up its own name and can stall for many seconds without a network."""

    daemon_threads = True
    request_queue_size = 64

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A crawler that is stopped hangs up in mid-answer, which is no fault."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, site: DemoSite, *arguments: Any) -> None:
        self._site = site
        super().__init__(*arguments)

    def do_GET(self) -> None:
        origin = f"http://{ADDRESS}:{self.connection.getsockname()[1]}"
        if page := self._site.pages.get(self.path):
            self._answer(200, page.html)
        elif target := self._site.redirects.get(self.path):
            self._answer(301, "", location=target)
        elif self.path == "/robots.txt":
            self._answer(200, _ROBOTS.format(origin=origin), "text/plain")
        elif self.path == "/sitemap.xml":
            entries = (f"<url><loc>{origin}{escape(path)}</loc></url>" for path in self._site.pages)
            self._answer(200, _SITEMAP.format("".join(entries)), "application/xml")
        else:
            self._answer(404, "<!DOCTYPE html><title>Not found</title><h1>Not found</h1>")

    def _answer(self, status: int, text: str, media_type: str = "text/html", location: str = "") -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Only the command line prints."""
