"""Which browser to use."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from analysis.errors import PagekinError

_NAMES = "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge"
_PLACES = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/opt/google/chrome/chrome",
    "$PROGRAMFILES/Google/Chrome/Application/chrome.exe",
    "$LOCALAPPDATA/Google/Chrome/Application/chrome.exe",
    "${PROGRAMFILES(X86)}/Microsoft/Edge/Application/msedge.exe",
)
_PLAYWRIGHTS_FOLDERS = (
    "$PLAYWRIGHT_BROWSERS_PATH",
    "~/.cache/ms-playwright",
    "~/Library/Caches/ms-playwright",
    "$LOCALAPPDATA/ms-playwright",
)
_PLAYWRIGHTS_PROGRAMS = (
    "chromium-*/chrome-*/chrome",
    "chromium-*/chrome-*/chrome.exe",
    "chromium-*/*/*.app/*/MacOS/*",
)


def is_remote(browser: str) -> bool:
    return browser.startswith(("http://", "https://", "ws://", "wss://"))


def find_browser(given: str | None) -> str:
    """A program's path, or a CDP address. Raises PagekinError if there is none, or no Playwright."""
    if not (find_spec("playwright") and find_spec("psutil")):
        raise PagekinError("Using a browser needs Playwright: pip install 'pagekin[browser]'.")
    if given and is_remote(given := str(given)):
        return given
    if given:
        if program := shutil.which(Path(given).expanduser()):
            return program
        raise PagekinError(
            f"--browser {given} is no program: give the path of Chromium or Chrome, or a CDP address such as "
            "http://127.0.0.1:9222."
        )
    folders = [Path(os.path.expandvars(folder)).expanduser() for folder in _PLAYWRIGHTS_FOLDERS]
    downloaded = [
        str(path) for folder in folders for name in _PLAYWRIGHTS_PROGRAMS for path in folder.glob(name)
    ]
    for candidate in (*_NAMES, *map(os.path.expandvars, _PLACES), *sorted(downloaded, reverse=True)):
        if program := shutil.which(candidate):
            return program
    raise PagekinError(
        "No Chromium or Chrome was found: install one (`apt install chromium`, or `playwright install chromium`), "
        "or name one with --browser."
    )
