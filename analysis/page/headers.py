"""A response's headers as we keep them: Latin-1 text, which holds any bytes exactly."""

from collections.abc import Sequence

Headers = Sequence[tuple[str, str]]


def content_type_of(headers: Headers) -> str:
    """Of several Content-Type lines browsers take the last, and keep a charset that an earlier one gave."""
    values = [value for name, value in headers if name == "content-type"]
    return "; ".join(reversed(values))
