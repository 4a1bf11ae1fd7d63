"""What a page states in JSON-LD, as texts by path: `Product.offers.price`."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator

from analysis.page import Page
from analysis.page.parsing import one_line

_TAGS = re.compile(r"</?[a-zA-Z][^<>]*>")
_ADDRESSES = ("url", "image", "logo", "thumbnailUrl", "contentUrl", "embedUrl")
_VOCABULARY = re.compile(r"^https?://schema\.org/")


def declared_values(page: Page) -> dict[str, list[str]]:
    values: dict[str, list[str]] = defaultdict(list)
    for item in page.json_ld:
        kind = item.get("@type")
        kind = kind[0] if isinstance(kind, list) and kind else kind
        for path, text in _leaves(_VOCABULARY.sub("", kind) if isinstance(kind, str) else "Thing", item):
            is_address = path.rpartition(".")[2] in _ADDRESSES
            # Sites write their HTML into these strings, although no reader of JSON-LD expects it.
            shown = (
                page.absolute(text) or text if is_address else one_line(html.unescape(_TAGS.sub(" ", text)))
            )
            if text and shown:
                values[path].append(_VOCABULARY.sub("", shown))
    return values


def _leaves(path: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            if name == "@value" or not name.startswith("@"):
                yield from _leaves(path if name == "@value" else f"{path}.{name}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(path, inner)
    elif value is not None:
        yield path, str(value).lower() if isinstance(value, bool) else str(value)
