"""The browser's process: started when first needed and again after a crash, with no network of its own."""

import asyncio
import json
import os
from collections.abc import Mapping
from contextlib import suppress

import psutil
from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from analysis.errors import PagekinError
from crawler.fetch.browser.finding import is_remote
from crawler.model.options import CrawlOptions

# Nothing can listen on port 0. What we do not serve ourselves, such as a prefetch or a shared worker's request,
# goes to this proxy and fails.
_NO_PROXY = "http://127.0.0.1:0"
# The first line repeats the gist of Playwright's list, which ours replaces. The others cost each page time, and
# serve only a person at the window. A version of Chromium ignores the names that it does not know.
_UNWANTED_FEATURES = """
    HttpsUpgrades HttpsFirstBalancedModeAutoEnable MediaRouter OptimizationHints NetworkTimeServiceQuerying Translate
    PaintHolding LensOverlay RenderDocument InitialWebUI WebUIReloadButton PreloadTopChromeWebUI
    WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIOmniboxFullPopup
""".split()  # noqa: SIM905
_FLAGS = (
    f"--proxy-server={_NO_PROXY}",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-quic",
    "--disable-gpu",
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--disable-features=" + ",".join(_UNWANTED_FEATURES),
)
# These send UDP past any proxy, and a browser that we did not start lacks our flags.
_NO_WAY_OUT = """
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"])
    delete window[name];
window.open = () => null;
window.print = () => {};
"""
_LOCAL_STORAGE = """
try {
    for (const [key, value] of Object.entries(%s[location.origin] ?? {}))
        if (localStorage.getItem(key) === null) localStorage.setItem(key, value);
} catch {}
"""
MOST_BYTES_OF_A_PAGE = 1536 * 1024 * 1024
_WATCH_SECONDS = 0.5
_CLOSING_SECONDS = 5.0


class BrowserUnavailable(PagekinError):
    pass


class Chromium:
    def __init__(self, address: str, options: CrawlOptions) -> None:
        self.is_ours = not is_remote(address)
        self._address = address
        self._options = options
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._watching: asyncio.Task[None] | None = None
        self._processes: list[psutil.Process] = []

    @property
    def is_running(self) -> bool:
        return self._browser is not None and self._browser.is_connected()

    async def new_context(self, local_storage: Mapping[str, Mapping[str, str]]) -> BrowserContext:
        """Calls must not overlap."""
        if not self.is_running:
            await self.close()
            await self._start()
        assert self._browser
        context = await self._browser.new_context(
            proxy={"server": _NO_PROXY, "bypass": "<-loopback>"},
            user_agent=self._options.user_agent,
            accept_downloads=False,
            service_workers="block",
            reduced_motion="reduce",
        )
        await context.add_init_script(_NO_WAY_OUT + _LOCAL_STORAGE % json.dumps(local_storage))
        return context

    async def _start(self) -> None:
        self._playwright = await async_playwright().start()
        chromium = self._playwright.chromium
        try:
            if not self.is_ours:
                self._browser = await chromium.connect_over_cdp(self._address)
                return
            # It ends when its pipe to Playwright closes, and Playwright when its pipe to us does, even by a kill.
            self._browser = await chromium.launch(
                executable_path=self._address,
                args=_FLAGS,
                ignore_default_args=["--disable-popup-blocking"],
                chromium_sandbox=not _is_root(),
                handle_sigint=False,
            )
        except Error as error:
            raise BrowserUnavailable(self._explain(error)) from None
        self._watching = asyncio.create_task(self._watch_memory(self._browser))

    def _explain(self, error: Error) -> str:
        if not self.is_ours:  # the address may hold a token
            return "No browser answers at the address in --browser: start one with --remote-debugging-port."
        if "sandboxing failed" in error.message or "No usable sandbox" in error.message:
            return (
                f"{self._address} cannot start its sandbox here: allow user namespaces, install chromium-sandbox, "
                "or give --browser the CDP address of a browser that runs."
            )
        return f"{self._address} did not start as a browser: name Chromium or Chrome with --browser."

    async def _watch_memory(self, browser: Browser) -> None:
        """A page that swells loses its process, which is a crash like any other."""
        with suppress(Error):
            session = await browser.new_browser_cdp_session()
            while True:
                listed = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
                numbers = {each["id"]: each["type"] for each in listed}
                # In a container or a sandbox of its own, the browser's numbers may be other processes' here.
                self._processes = [
                    it for it in psutil.Process().children(recursive=True) if it.pid in numbers
                ]
                for process in self._processes:
                    with suppress(psutil.Error):
                        is_page = numbers[process.pid] == "renderer"
                        if is_page and process.memory_info().rss > MOST_BYTES_OF_A_PAGE:
                            process.kill()
                await asyncio.sleep(_WATCH_SECONDS)

    async def close(self) -> None:
        """One that we did not start is only left."""
        if self._watching:
            self._watching.cancel()
        browser, playwright, self._browser, self._playwright = self._browser, self._playwright, None, None
        with suppress(Exception):  # a driver that has died raises a bare Exception
            async with asyncio.timeout(_CLOSING_SECONDS):
                if browser:
                    await browser.close()
        for process in self._processes:
            with suppress(psutil.Error):
                process.kill()
        with suppress(Exception):
            async with asyncio.timeout(_CLOSING_SECONDS):
                if playwright:
                    await playwright.stop()


def _is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0
