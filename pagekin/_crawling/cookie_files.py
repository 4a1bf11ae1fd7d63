"""Cookies as browsers, their extensions, curl, wget, Playwright and Selenium save them. No message quotes the file."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from analysis.errors import PagekinError, UsageError
from analysis.page.urls import absolute, host_of, name_of, origin_of
from crawler.fetch.cookies import Cookie, is_sendable
from pagekin._defaults import StrPath
from pagekin._input_limits import LARGEST_COOKIE_FILE
from pagekin._user_files import BadLines, read_text

_FIELDS = "domain", "wide", "path", "secure", "expires", "name", "value"
_FENCE = re.compile(r"^```.*", re.MULTILINE)  # around what was pasted from a chat
_LATEST_SECONDS = 1e12  # a larger time is in milliseconds


class SavedState(NamedTuple):
    cookies: list[Cookie]
    local_storage: dict[str, dict[str, str]]  # by origin


def read_cookies(path: StrPath) -> SavedState:
    if "=" in str(path) and not Path(path).expanduser().is_file():
        raise UsageError("--cookies takes a file, and this is none: for NAME=VALUE, write --cookie.")
    text = _FENCE.sub("", read_text(path, LARGEST_COOKIE_FILE)).replace("\u00a0", " ")
    state = (
        _from_json(text, path)
        if text.lstrip().startswith(("{", "["))
        else SavedState([*_lines(text, path)], {})
    )
    if not (state.cookies or state.local_storage):
        raise PagekinError(f"{path} holds no cookies: give a cookies.txt, or Playwright's storage state.")
    return state


def _lines(text: str, path: StrPath) -> Iterator[Cookie]:
    bad_lines = BadLines(path)
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip("\ufeff\u200b \t")
        bare = line.removeprefix("#HttpOnly_")
        if not bare or bare.startswith("#"):
            continue
        # Pasting turns tabs into spaces, and editors cut the last tab of a cookie without a value.
        cells = bare.split("\t" if bare.count("\t") >= len(_FIELDS) - 2 else None, len(_FIELDS) - 1)
        parts: dict[str, Any] = dict(zip(_FIELDS, [*map(str.strip, cells), ""], strict=False))
        is_wide, secure = (parts.get(name, "").lower() for name in ("wide", "secure"))
        is_whole = len(parts) == len(_FIELDS) and {is_wide, secure} <= {"true", "false"}
        parts["httpOnly"] = bare != line
        if is_whole and (cookie := _cookie(parts, is_wide == "true", secure == "true", parts["expires"])):
            yield cookie
        else:
            bad_lines.skip(number, "it is not a cookie, with seven fields between tabs")


def _from_json(text: str, path: StrPath) -> SavedState:
    try:
        saved = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        place = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise PagekinError(f"{path} is not valid JSON{place}: save it again.") from None
    with suppress(AttributeError, KeyError, TypeError):
        state = {"cookies": saved} if isinstance(saved, list) else saved
        cookies = [
            _cookie(
                each,
                each["domain"].startswith(".") or each.get("hostOnly") is False,
                each.get("secure") in (True, "true"),
                each.get("expires") or each.get("expirationDate") or each.get("expiry"),
            )
            for each in state.get("cookies") or ()
        ]
        storage = {
            origin_of(url): {item["name"]: item["value"] for item in each["localStorage"]}
            for each in state.get("origins") or ()
            if (url := absolute(each["origin"])) and each.get("localStorage")
        }
        return SavedState(list(filter(None, cookies)), storage)
    raise PagekinError(f"{path} is JSON of another kind: each cookie needs a name, a value and a domain.")


def _cookie(parts: dict[str, Any], is_wide: bool, secure: bool, expires: Any) -> Cookie | None:
    name, value = parts["name"], "" if parts["value"] is None else str(parts["value"])
    domain = parts["domain"].removeprefix(".")
    # wget adds the port, curl leaves an IPv6 address bare, and Python calls a name without a dot NAME.local.
    url = absolute(f"http://[{domain}]/") or absolute(f"http://{domain}/")
    if url is None or not is_sendable(name, value):
        return None
    host = name_of(host_of(url)).replace("localhost.local", "localhost")
    try:
        seconds = float(expires)
    except (TypeError, ValueError, OverflowError):
        seconds = 0
    seconds = seconds / 1000 if seconds > _LATEST_SECONDS else seconds
    path, http_only = parts.get("path") or "/", bool(parts.get("httpOnly"))
    return Cookie(name, value, host, path, is_wide, secure, seconds if seconds > 0 else math.inf, http_only)
