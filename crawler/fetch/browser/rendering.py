"""Drawing one page in a tab, from a response that has already been fetched."""

import json
import time
from importlib.resources import files
from typing import Any, NamedTuple

from analysis.page import Page
from analysis.page.headers import content_type_of
from crawler.fetch.browser.network import Network, Reply
from crawler.fetch.browser.tab import Tab
from crawler.fetch.browser.traffic import Traffic
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome, Refusal

WATCHER = files(__package__).joinpath("data/watcher.js").read_text("utf-8")
_SHARE_FOR_ONE_REQUEST = 0.6  # of the page's time


class Rendering(NamedTuple):
    html: str
    left_for: str | None  # where a script tried to send the browser
    is_short: bool  # it has hardly any text
    loads_data: bool
    shortfall: str | None  # for people: what was waited for in vain


class Drawing:
    def __init__(self, tab: Tab, network: Network, options: CrawlOptions, plain: Page) -> None:
        self.has_begun = False
        self._tab = tab
        self._options = options
        self._plain = plain
        self._traffic = Traffic(network, plain.url, _SHARE_FOR_ONE_REQUEST * options.render_timeout)
        self._deadline = time.monotonic() + options.render_timeout

    async def draw(self) -> Rendering:
        """Raises Refusal if the page is of no use, and what Tab.send raises. It never returns if the page hangs."""
        self._tab.serve(self._traffic, _document(self._plain))
        if self._tab.loads and "#" in self._plain.url:
            await self._call("makeWay")
        self._tab.loads += 1
        if error := (await self._tab.send("Page.navigate", url=self._plain.url)).get("errorText"):
            raise Refusal(Outcome.RENDER_FAILED, f"the browser refused it ({error})")
        self.has_begun = True
        state = await self._settle()
        for _ in range(self._options.scroll):
            if state["isLate"]:
                break
            await self._call("scroll")
            size, state = state["size"], await self._settle()
            if state["size"] == size:
                break
        self._tab.serve(None)
        await self._call("end")
        return self._rendering_of(state)

    async def _settle(self) -> dict[str, Any]:
        traffic, options, skips = self._traffic, self._options, False
        while True:
            await traffic.wait(self._deadline)
            count, ms = traffic.count, 1000 * (self._deadline - time.monotonic())
            state: dict[str, Any] = await self._call(
                "settle", skips=skips, ms=ms, selector=options.wait_for, mostBytes=options.max_body_bytes
            )
            skips = traffic.count == count
            # A blank page is worth all the time there is, even for a request that once seemed endless.
            if "html" in state and (
                state["isLate"] or (skips and not (state["isBlank"] and traffic.unanswered))
            ):
                return state

    async def _call(self, function: str, **arguments: Any) -> Any:
        expression = f"__pagekin.{function}({json.dumps(arguments)})"
        answer = await self._tab.send(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in answer:
            raise Refusal(Outcome.RENDER_FAILED, "the page keeps the browser from reading it")
        return answer["result"].get("value")

    def _rendering_of(self, state: dict[str, Any]) -> Rendering:
        options = self._options
        if state["html"] is None:
            raise Refusal(Outcome.TOO_LARGE, f"more than {options.max_body_bytes:,} bytes once rendered")
        if state["isBlank"] and self._traffic.failure:
            raise Refusal(Outcome.RENDER_FAILED, f"its script or data did not come: {self._traffic.failure}")
        shortfall = None
        if state["isLate"]:
            waited_for = "it did not settle" if state["isFound"] else "--wait-for matched nothing"
            shortfall = f"{waited_for} within {options.render_timeout:g} s"
        return Rendering(
            state["html"], state["leftFor"], state["isShort"], self._traffic.loads_data, shortfall
        )


def _document(plain: Page) -> Reply:
    """As a type and in an encoding that make the browser read it as we do."""
    given = content_type_of(plain.headers)
    media = "application/xhtml+xml" if "xhtml" in given else "text/html"
    charset = "charset=utf-8" if plain.encoding.startswith("utf-8") else given.partition(";")[2]
    headers = [header for header in plain.headers if header[0] != "content-type"]
    return Reply.of(200, [*headers, ("content-type", f"{media};{charset}")], plain.body)
