"""Filling the templates. Every value is escaped, and loses the codes that could disguise it."""

import re
from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import chain, pairwise
from typing import Any
from urllib.parse import unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from analysis.page.urls import host_of
from analysis.phrases import clipped, counted, percent

# Control codes but tab and line end, the marks that reverse the direction of text, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COMMAND = re.compile(r"`[^`]+`|--[a-z-]+")
_WEB_ADDRESS = re.compile(r"https?://[^\s/\\]\S*")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def is_on_the_web(url: str) -> bool:
    """Imported folders live on `.invalid` hosts, and imported documents have no web address at all."""
    is_web = url.isprintable() and _WEB_ADDRESS.fullmatch(url) is not None
    return is_web and not host_of(url).endswith(".invalid")


def content_policy(
    *more: str, styles: Iterable[str] = ("style.css",), scripts: Iterable[str] = ("script.js",)
) -> str:
    """Allows these style sheets and scripts of ours, which a page carries inline, and nothing else."""
    own = f"style-src {_hashes(styles)}", f"script-src {_hashes(scripts)}"
    return "; ".join(["default-src 'none'", *own, "img-src data:", "base-uri 'none'", *more])


def _hashes(names: Iterable[str]) -> str:
    digests = (sha256(_asset(name).encode()).digest() for name in names)
    return " ".join(f"'sha256-{b64encode(digest).decode()}'" for digest in digests)


def _address(url: str, known_host: str | None = None, length: int = 110) -> str:
    """A URL for reading."""
    host = host_of(url)
    rest = url.split("/", 2)[2][len(host) :] if host else url
    with suppress(UnicodeDecodeError):
        rest = unquote(rest, errors="strict")
    return _short_path(rest if host == known_host and len(rest) > 1 else host + rest, length)


def _short_path(path: str, length: int) -> str:
    """A long path loses its middle, since its last part tells it from its neighbours."""
    if len(path) <= length:
        return path
    last = len(path) - path.rstrip("/").rfind("/")
    kept = last if last < 0.85 * length else length // 2
    return f"{path[: length - kept - 1]}…{path[-kept:]}"


def _cut_at(text: str, spans: Iterable[tuple[int, int]]) -> list[str]:
    """The pieces outside and inside the spans, by turns."""
    return [text[start:end] for start, end in pairwise([0, *chain(*spans), len(text)])]


def _with_code(sentence: str) -> Markup:
    """The commands and options in a sentence of ours, set as code."""
    code = _COMMAND.sub(lambda found: f"<code>{found[0].strip('`')}</code>", str(escape(sentence)))
    return Markup(code)


def _moment(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC).astimezone()
    return f"{moment.day} {moment:%B %Y, %H:%M}"


def harmless(value: Any) -> Any:
    return _UNSAFE.sub("", value) if type(value) is str and not value.isprintable() else value


@cache
def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=harmless,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        number="{:,}".format, percent=percent, counted=counted, clipped=clipped, address=_address
    )
    environment.filters.update(cut_at=_cut_at, short_path=_short_path, host=host_of)
    environment.filters.update(with_code=_with_code, moment=_moment)
    environment.tests["on_the_web"] = is_on_the_web
    environment.globals["asset"] = _asset
    return environment
