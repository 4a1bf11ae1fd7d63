"""Looking up hosts' names, behind the guard against private addresses.

The system's resolver is asked, since only it knows of /etc/hosts, VPNs and mDNS. It blocks and cannot be stopped, so
each lookup has a thread of its own, for which neither another lookup nor the end of the process waits.
"""

import asyncio
import socket
import sys
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

from aiohttp.abc import AbstractResolver, ResolveResult

from crawler.model.outcomes import Outcome, Refusal
from crawler.policy.addresses import AddressGuard

_NAMES_KEPT = 30_000  # more than the hosts that the scheduler holds
_FRESH_SECONDS = 60.0  # an older answer still serves while the next is on its way
_JOB_WAITS_SECONDS = 0.05  # a slower lookup goes on without a job
_LONGEST_PAUSE = 1.0
# Windows would then not find `localhost` while it is offline.
_FLAGS = 0 if sys.platform == "win32" else socket.AI_ADDRCONFIG


class _Lookup(NamedTuple):
    started: float
    answer: asyncio.Future[list[str] | Refusal]


class Resolver(AbstractResolver):
    """`patience` is in seconds. `at_once` bounds the lookups under way, each of which holds a thread and a socket."""

    def __init__(self, guard: AddressGuard, proxy_names: set[str], *, patience: float, at_once: int) -> None:
        self._guard = guard
        self._proxy_names = proxy_names
        self._patience = patience
        self._at_once = at_once
        self._known: OrderedDict[str, tuple[float, list[str]]] = OrderedDict()
        self._failed: OrderedDict[str, Refusal] = OrderedDict()  # until a request has been told
        self._running: OrderedDict[str, _Lookup] = OrderedDict()
        self._loop = asyncio.get_running_loop()

    async def prepare(self, name: str) -> float:
        """0 if `resolve` will not have to wait, or else the seconds after which to ask again."""
        if name in self._known or name in self._failed:
            return 0
        if name not in self._running:
            if not self._has_room():
                return _LONGEST_PAUSE
            await asyncio.wait([self._start(name).answer], timeout=_JOB_WAITS_SECONDS)
        lookup = self._running.get(name)
        age = time.monotonic() - lookup.started if lookup else self._patience
        return 0 if age >= self._patience else min(max(age / 2, _JOB_WAITS_SECONDS), _LONGEST_PAUSE)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        """The guard checks the very addresses that the connection will use."""
        addresses = await self._addresses(host)
        if host not in self._proxy_names:
            addresses = self._guard.allowed(host, addresses)
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=socket.IPPROTO_TCP,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in addresses
        ]

    async def close(self) -> None:
        pass

    async def _addresses(self, name: str) -> list[str]:
        if name in self._known:
            self._known.move_to_end(name)
            asked_at, addresses = self._known[name]
            if (
                time.monotonic() - asked_at > _FRESH_SECONDS
                and name not in self._running
                and self._has_room()
            ):
                self._start(name)
            return addresses
        if name in self._failed:
            raise self._failed.pop(name)
        lookup = self._running.get(name) or self._start(name)
        await asyncio.wait(
            [lookup.answer], timeout=max(0, lookup.started + self._patience - time.monotonic())
        )
        if not lookup.answer.done():
            raise Refusal(
                Outcome.DNS_ERROR, f"the lookup of its name gave no answer within {self._patience:g} s"
            )
        if isinstance(answer := lookup.answer.result(), Refusal):
            raise self._failed.pop(name, answer)
        return answer

    def _has_room(self) -> bool:
        """A lookup that has outlasted all patience gives up its place."""
        if len(self._running) >= self._at_once:
            name, oldest = next(iter(self._running.items()))
            if time.monotonic() - oldest.started < self._patience:
                return False
            del self._running[name]
        return True

    def _start(self, name: str) -> _Lookup:
        lookup = _Lookup(time.monotonic(), self._loop.create_future())

        def ask() -> None:
            answer = _ask_system(name)
            with suppress(RuntimeError):  # the crawl is over
                self._loop.call_soon_threadsafe(self._finish, name, lookup, answer)

        threading.Thread(target=ask, name="pagekin-lookup", daemon=True).start()
        self._running[name] = lookup
        return lookup

    def _finish(self, name: str, lookup: _Lookup, answer: list[str] | Refusal) -> None:
        lookup.answer.set_result(answer)
        self._running.pop(name, None)
        if not isinstance(answer, Refusal):
            self._known[name] = time.monotonic(), answer
        elif name in self._known:  # the last answer stands
            self._known[name] = time.monotonic(), self._known[name][1]
        else:
            self._failed[name] = answer
        for kept in self._known, self._failed:
            if len(kept) > _NAMES_KEPT:
                kept.popitem(last=False)


def _ask_system(name: str) -> list[str] | Refusal:
    try:
        answers = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM, flags=_FLAGS)
    except (OSError, ValueError) as error:  # ValueError: a label is empty or too long
        is_passing = getattr(error, "errno", None) == socket.EAI_AGAIN
        return Refusal(
            Outcome.DNS_ERROR, "the name server failed" if is_passing else Outcome.DNS_ERROR.meaning
        )
    # A link-local address needs its interface.
    return [f"{at[0]}%{at[-1]}" if len(at) == 4 and at[-1] else str(at[0]) for *_, at in answers]
