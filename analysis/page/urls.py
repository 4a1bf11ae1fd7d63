"""URLs as browsers read them (the WHATWG standard), and the one spelling under which we store each."""

import re
import string
from urllib.parse import quote, unquote

import can_ada

from analysis.errors import UsageError
from analysis.page.routes import route_of

_TRACKING = re.compile(
    r"(?:utm_\w+|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|fbclid|msclkid|twclid|ttclid|yclid|igshid|srsltid"
    r"|mc_cid|mc_eid|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hs[a-z]{2}|pk_campaign|pk_kwd|mtm_\w+)(?:=|$)",
    re.IGNORECASE,
)
# `sid` and its like also name stories and talks, so those count only with a value that is plainly random: a
# digest, or letters and digits well mixed, and not into words. One that slips through costs a few pages, until it is
# seen as a trap.
_NUMBERED_WORDS = r"(?:\d*+(?=[a-z]*?[aeiouy])[a-z]{3,}+)++\d*+(?![a-z])"
_TOKEN = rf"(?:(?=\d*[a-f])[a-f\d]{{32,}}|(?=(?:[a-z]*+\d++){{4}})(?!{_NUMBERED_WORDS})[a-z\d]{{26,}})"
_SESSION_PARAMETER = re.compile(
    r"(?:jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)="
    rf"|(?:sid|sessid|session|session_?id)={_TOKEN}$",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(
    rf";(?:jsessionid|phpsessid)=[^/;]*|;(?:sessionid|sid)={_TOKEN}(?![^/;])|/\(S\(\w{{24}}\)\)",
    re.IGNORECASE,
)
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
# The escapes of unreserved characters, and those with a digit in lower case.
_ODD_ESCAPE = re.compile(r"%(?:2[DE]|3[0-9]|[46][1-9A-F]|[57][0-9A]|5F|7E|[0-9A-F]?[a-f])")
_PRINTABLE_ASCII = "".join(map(chr, range(0x20, 0x7F)))
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_LOCAL_HOST = re.compile(r"(?:localhost|[\d.]+|\[.*\])$|.*:\d+$")
_HOST_NAME = re.compile(r"(?:[\w-]+\.)*[\w-]+\.?$|\[")


def parse(text: str, base: can_ada.URL | None = None) -> can_ada.URL | None:
    try:
        return can_ada.parse(text) if base is None else base + text
    except (ValueError, TypeError):  # TypeError: a lone surrogate
        return None


def web_address(parsed: can_ada.URL) -> str | None:
    """The URL without its fragment and password, or None if it is not http or https."""
    if parsed.has_credentials():
        parsed.username = parsed.password = ""
    href = parsed.href
    return href.partition("#")[0] if href.startswith(("http://", "https://")) else None


def without_session(url: str) -> str:
    path, mark, query = url.partition("?")
    path = _SESSION_IN_PATH.sub("", path) if ";" in path or "(" in path else path
    return _without_parameters(path + "/" * (path.count("/") < 3) + mark + query, _SESSION_PARAMETER)


def without_tracking(url: str) -> str:
    return _without_parameters(url, _TRACKING)


def _without_parameters(url: str, unwanted: re.Pattern[str]) -> str:
    path, _, query = url.partition("?")
    parameters = query.split("&")
    if query and not any(map(unwanted.match, parameters)):  # a bare `?` goes too, since it is never sent
        return url
    kept = [parameter for parameter in parameters if not unwanted.match(parameter)]
    return f"{path}?{'&'.join(kept)}" if any(kept) else path


def absolute(href: str, base: str | None = None) -> str | None:
    """The http or https URL that a browser would request for `href`, or None."""
    parsed = parse(href, parse(base) if base else None)
    return web_address(parsed) if parsed else None


def resolve(href: str, base: str | None = None) -> str | None:
    """The URL under which the target of a link is stored: absolute, less session and tracking parameters."""
    url = absolute(href, base)
    return without_tracking(without_session(url)) if url else None


def key_of(url: str) -> str:
    """Two URLs are one if their keys are equal: RFC 3986, section 6.2. A request sends the URL, never its key.

    Parsing has settled the case of scheme and host, the default port and dot segments, which leaves the escapes.
    """
    if not has_odd_escapes(url) or _STRAY_PERCENT.search(url):  # which could join digits into a new escape
        return url
    return with_even_escapes(url)


def has_odd_escapes(text: str) -> bool:
    """If not, every URL in the text is its own key."""
    return "%" in text and _ODD_ESCAPE.search(text) is not None


def with_even_escapes(text: str, unescaped: frozenset[str] = _UNRESERVED) -> str:
    """Those of the characters in `unescaped` are undone, and all others are in upper case."""

    def even(escape: re.Match[str]) -> str:
        character = chr(int(escape[0][1:], 16))
        return character if character in unescaped else escape[0].upper()

    return _ESCAPE.sub(even, text)


def with_query_in(encoding: str, href: str) -> str:
    """Browsers send a link's query in the encoding of its page, though its path in UTF-8."""
    path, mark, query = href.partition("?")
    escaped = quote(query.encode(encoding, "xmlcharrefreplace"), safe=_PRINTABLE_ASCII)
    return path + mark + re.sub(r"&#(\d+);", r"%26%23\1%3B", escaped)


def from_header(value: str) -> str:
    """Escape a header's bytes (read as Latin-1) as they came, whatever encoding the server meant."""
    return quote(value.encode("latin-1"), safe=_PRINTABLE_ASCII)


def host_of(url: str) -> str:
    """The name, with the port unless it is the default. Delays and scope go by this, across http and https."""
    parts = url.split("/", 3)
    return parts[2] if len(parts) > 2 and not parts[1] else ""


def origin_of(url: str) -> str:
    return url[: url.index("/", 8)]


def name_of(host: str) -> str:
    """A host without its port or brackets."""
    return host[1 : host.index("]")] if host.startswith("[") else host.partition(":")[0]


def parse_seed(text: str, *, with_route: bool = False) -> tuple[str, str | None]:
    """Read an address as a person types it. Returns the URL, and its `user:password` if it has one."""
    typed = text.strip().strip("<>\"'")
    if "@" in typed.partition("/")[0] or not _HAS_SCHEME.match(typed):
        host = re.split(r"[/?#]", typed.removeprefix("//"))[0].rpartition("@")[2]
        scheme = "http" if _LOCAL_HOST.match(host) and not host.endswith(":443") else "https"
        typed = f"{scheme}://{typed.removeprefix('//')}" if host and not host.endswith(":") else ""
    parsed = parse(typed)
    login = f"{unquote(parsed.username)}:{unquote(parsed.password)}" if parsed else ":"
    url = web_address(parsed) if parsed else None
    if not parsed or not url or not _HOST_NAME.match(parsed.hostname) or parsed.hostname in ("http", "https"):
        shown = re.sub(r"[^/]*@", "", text.strip())[:200]
        raise UsageError(f"{shown!r} is not a web address: write it like https://example.org/docs/.")
    route = route_of(parsed.href) if with_route else ""
    return without_tracking(url) + route, None if login == ":" else login
