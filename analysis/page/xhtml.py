"""Browsers parse a page that is served as XHTML as XML, where `<script src="a.js"/>` is a whole element.

To an HTML parser that script would swallow the rest of the page.
"""

import re

_SELF_CLOSING = re.compile(
    rb"<(?!(?:area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)[\s/])([a-z][\w:-]*+)([^<>]*)/>"
)


def as_html(markup: bytes, content_type: str) -> bytes:
    if "xml" not in content_type.partition(";")[0].lower():
        return markup
    return _SELF_CLOSING.sub(rb"<\1\2></\1>", markup)
