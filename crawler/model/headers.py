"""Which of a response's headers are kept."""

import zlib
from collections.abc import Iterable
from functools import lru_cache

from analysis.page.headers import Headers, content_type_of

_DIRECTIVES = frozenset({"x-robots-tag", "link", "refresh"})
# Bodies are stored decoded, so the first three would lie. Cookies are a session's secrets.
_NOT_STORED = frozenset(
    {"content-encoding", "content-length", "transfer-encoding", "connection", "keep-alive"}
    | {"set-cookie", "set-cookie2", "cookie", "authorization", "proxy-authorization"}
)


def storable(headers: Iterable[tuple[str, str]]) -> Headers:
    """Names in lower case, less those that describe the transfer or hold secrets."""
    return [(lower, value) for name, value in headers if (lower := name.lower()) not in _NOT_STORED]


def from_the_wire(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    """As `storable`. Names are few, so each is judged once, and all pages share its text."""
    return [(name, value.decode("latin-1")) for raw, value in headers if (name := _stored_name(raw))]


@lru_cache(maxsize=1024)
def _stored_name(raw: bytes) -> str | None:
    name = raw.decode("latin-1").lower()
    return None if name in _NOT_STORED else name


def header_digest(headers: Headers) -> int:
    """Of those that change how a body is read. Part of the stored format."""
    directives = "".join([f"{name}:{value}\n" for name, value in headers if name in _DIRECTIVES])
    content_type = content_type_of(headers).lower().replace(" ", "")
    return zlib.crc32(directives.encode()) << 31 | zlib.crc32(content_type.encode()) >> 1


def may_read_differently(headers: Headers, status: int | None, stored_digest: int | None) -> bool:
    """Whether an answer that confirms a stored body may say something new about it."""
    if status != 304:
        return header_digest(headers) != stored_digest
    if not any(name in _DIRECTIVES for name, _ in headers):  # what a 304 leaves out stays as it was
        return False
    return stored_digest is None or header_digest(headers) >> 31 != stored_digest >> 31


def updated(stored: Headers, by_304: Headers) -> Headers:
    """As RFC 9111 has a cache do it. Many servers put their default type on a 304, so that is not taken."""
    news = [header for header in by_304 if header[0] != "content-type"]
    names = {name for name, _ in news}
    return [header for header in stored if header[0] not in names] + news
