"""`serve`: the search page and its JSON API."""

import asyncio
import errno
import logging
import os
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from analysis.errors import PagekinError, UsageError
from analysis.progress import Progress, no_progress
from crawler.engine import event_loop
from pagekin._defaults import PORT, WORKSPACE, StrPath
from pagekin._web import field_tables, json_api, site_pages
from pagekin._web.guards import add_headers, host_check, is_loopback, refuse_other_sites
from pagekin._web.library import Library, View
from pagekin._web.questions import LIBRARY
from pagekin._web.rendering import render

log = logging.getLogger("pagekin")

# A request holds a whole stored URL, escaped once more.
_LONGEST_ADDRESS = 32_768
# Beyond this aiohttp refuses a request itself, in words that are not ours and not JSON. Browsers stop at 2 MB.
_LONGEST_LINE = 4 << 20
# numpy lets go of the interpreter at every step, and would wait 5 ms each time for a slow request to yield it.
_SWITCH_SECONDS = 0.0002
# aiohttp logs a traceback for each request that is not HTTP, such as one for https://.
_UNHEARD = logging.Logger(__name__, logging.CRITICAL)


def serve(
    *,
    workspace: StrPath = WORKSPACE,
    port: int = PORT,
    host: str = "127.0.0.1",
    ready: Callable[[str], None] | None = None,
    progress: Progress = no_progress,
) -> None:
    """Serve the search page until interrupted. `ready` is given its address; port 0 takes a free one."""

    async def run(listener: socket.socket, view: View) -> None:
        async with running(listener, view, host) as address:
            if ready:
                ready(address)
            await asyncio.Event().wait()

    with closing(listen(host, port)) as listener:
        event_loop.run(run(listener, View(Path(workspace), progress)))


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UsageError(f"There is no port {port}: give one from 1 to 65535, or 0 for any free one.")
    try:
        family, _, _, _, address = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        raise UsageError(f"--host {host!r} is not an address: give one such as 127.0.0.1.") from None
    except OSError as error:
        option = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port, or --port 0 for any free one"
        reason = os.strerror(error.errno or 0)
        raise PagekinError(
            f"Port {port} of {host} cannot be used ({reason}): give another {option}."
        ) from None
    if not is_loopback(listener.getsockname()[0]):
        log.warning(
            f"Warning: {host} is not loopback, and there is no password. Whoever can reach this port can read "
            "every stored page, rename templates and add clicks."
        )
    return listener


@asynccontextmanager
async def running(listener: socket.socket, view: View, host: str) -> AsyncIterator[str]:
    """Answer requests on `listener`, and yield the address. Closes `view`."""
    address, port = listener.getsockname()[:2]
    app = web.Application(middlewares=[_gate(address if is_loopback(address) else host)])
    app[LIBRARY], app[site_pages.TICKET] = Library(view), site_pages.ticket_of(view)
    app.add_routes([*site_pages.routes, *field_tables.routes, *json_api.routes])
    app.on_response_prepare.append(add_headers)
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=_UNHEARD,
        shutdown_timeout=2,
        max_line_size=_LONGEST_LINE,
        max_field_size=_LONGEST_ADDRESS,
    )
    await runner.setup()
    usual_interval = sys.getswitchinterval()
    try:
        sys.setswitchinterval(_SWITCH_SECONDS)
        await web.SockSite(runner, listener).start()
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        yield f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"
    finally:
        sys.setswitchinterval(usual_interval)
        await runner.cleanup()
        await app[LIBRARY].close()


def _gate(host: str) -> Middleware:
    """Every request passes the guards, and every failure leaves as one sentence."""
    check_host = host_check(host)

    @web.middleware
    async def gate(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            check_host(request)
            if len(request.raw_path) > _LONGEST_ADDRESS:
                raise web.HTTPRequestURITooLong(
                    text=f"The address is too long: keep it to {_LONGEST_ADDRESS:,} characters."
                )
            if request.method not in ("GET", "HEAD"):
                refuse_other_sites(request)
            return await handler(request)
        except web.HTTPError as error:
            unrouted = error is request.match_info.http_exception and error.status == 404
            response = _refusal(
                request, error.status, "There is no such page." if unrouted else str(error.text)
            )
            response.headers.update({name: value for name, value in error.headers.items() if name == "Allow"})
            return response
        except PagekinError as error:
            return _refusal(request, 400 if isinstance(error, UsageError) else 500, str(error))
        except Exception as error:
            log.warning(f"{request.path} could not be answered: {error!r}", exc_info=True)
            return _refusal(
                request, 500, "The request could not be answered: the server's terminal says why."
            )

    return gate


def _refusal(request: web.Request, status: int, sentence: str) -> web.Response:
    if request.path.startswith(json_api.PREFIX):
        return web.json_response({"error": sentence}, status=status)
    text = render("refusal.html", status=status, problem=sentence, noun="template")
    return web.Response(text=text, content_type="text/html", status=status)
