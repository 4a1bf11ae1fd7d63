"""Reading a report as its reader sees it."""

import json
import zlib
from base64 import b64decode

import numpy as np
from selectolax.lexbor import LexborHTMLParser

import pagekin


def reported(folder):
    return LexborHTMLParser(pagekin.report(workspace=folder).read_text(encoding="utf-8"))


def said(node, selector):
    return [" ".join(found.text(separator=" ").split()) for found in node.css(selector)]


def cells(node, selector):
    return [said(row, "th, td") for row in node.css(f"{selector} tr")]


def listed(tree, selector):
    """The rows that the first button there lists, as (finding, url, target). Chromium reads them in test_browser."""
    button = tree.css_first(f"{selector} .opens")
    if button is None:
        return []
    tables, steps = (
        zlib.decompress(b64decode(tree.css_first(part).text())) for part in ("#tables", "#cells")
    )
    tables = json.loads(tables)
    columns = np.frombuffer(steps, "<i4").cumsum().reshape(3, -1).T.tolist()
    causes = [(at, label) for at, (label, _, rows) in enumerate(tables["causes"]) for _ in range(rows)]
    return [
        (tables["labels"][label][0], tables["texts"][url], tables["texts"][target])
        for (at, label), (url, target, _) in zip(causes, columns, strict=True)
        if int(button.attributes["data-first"]) <= at < int(button.attributes["data-end"])
    ]
