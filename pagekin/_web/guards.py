"""What the server refuses: other sites' names for it, and other sites' writes to it."""

import ipaddress
import socket
from collections.abc import Callable

from aiohttp import web

from analysis.page.urls import name_of
from crawler.policy.addresses import is_address
from pagekin._web.rendering import content_policy


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name.lower().rstrip(".") == "localhost"


def host_check(bound: str) -> Callable[[web.Request], None]:
    """Any site can point a name of its own at this machine, and would then be allowed to read our pages."""
    machine = socket.gethostname().lower()
    names = {bound.lower(), machine, f"{machine}.local"}

    def check(request: web.Request) -> None:
        try:
            name = name_of(request.headers.get("Host", "").lower())
        except ValueError:
            name = ""
        if not (is_loopback(name) or (not is_loopback(bound) and (name in names or is_address(name)))):
            raise web.HTTPForbidden(text="This server does not go by that name: open it by its address.")

    return check


def refuse_other_sites(request: web.Request) -> None:
    """Browsers say where a request comes from. A script that says nothing is the user's own."""
    own = f"http://{request.host}".lower()
    if (
        request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        or request.headers.get("Origin", own).lower() != own
        or not f"{request.headers.get('Referer', own)}/".lower().startswith(f"{own}/")
    ):
        raise web.HTTPForbidden(text="Another site may not change this workspace: use pagekin's own pages.")


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(
        {
            "Content-Security-Policy": content_policy(
                "connect-src 'self'", "form-action 'self'", "frame-ancestors 'none'"
            ),
            "X-Content-Type-Options": "nosniff",
            "X-DNS-Prefetch-Control": "off",
            "Referrer-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Cache-Control": "no-cache",
        }
    )
