"""Which of a response's headers are kept."""

from collections.abc import Iterable
from functools import lru_cache

from analysis.page.headers import Headers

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
