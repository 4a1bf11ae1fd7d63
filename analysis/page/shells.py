"""Shells: pages that have next to nothing of their own until their scripts run."""

import re
from collections.abc import Callable

from analysis.page.parsing import Node, Tree, one_line, without

_MOST_CHARACTERS = 100
_MOST_CHARACTERS_BESIDE_AN_APP = 250
_MOST_TEXT_BLOCKS = 6
_FEW_LINKS = 3
_TEXT_BLOCKS = "p", "td", "dd", "h2", "h3"
_SIGNS_OF_CONTENT = "pre", "code"
_UNSEEN = "script", "style", "noscript", "template", "svg", "dialog"
_FRAME = "nav", "header", "footer", "aside"
_CONTROLS = "a", "button", "label", "select"

_APP_NAME = re.compile(
    r"(?!fb-|.*(?:modal|portal|toast))(?:[\w-]*[-_])?(?:root|app|application|mount|spa|svelte|elm|redoc|swagger-ui)"
    r"(?:[-_]?(?:root|container|main|wrapper))?|_+(?:next|nuxt|gatsby|docusaurus)|main|content",
    re.IGNORECASE,
)
_APP_TAG = re.compile(r"main|redoc|[\w-]*-(?:app|root|shell|doc|api|view|outlet)|app-[\w-]+")
_APP_ATTRIBUTES = "ng-view", "ui-view", "data-ng-view"
_ASKS_FOR_SCRIPTS = re.compile(
    r"(?:enabl|requir|need|turn|activ|without)\w*\W.{0,30}javascript|javascript.{0,30}(?:abled|requir|aktiv)",
    re.I,
)
_WAITING = re.compile(
    r"[-–—.…?]*|(?:\w+ )?(?:loading|please wait|chargement|cargando|wird geladen|загрузка|加载中)\b.{0,40}",
    re.IGNORECASE,
)
_UNFILLED = re.compile(r"\{\{\s*[A-Za-z_$#][^{}]{0,80}\}\}")
_SIGNS_OF_WAITING = b"Loading", b"Please wait", b"{{"
_EMPTY_ELEMENT = re.compile(rb"<(?:div|main|section|[a-z]++-)[^<>]*+>\s*+(?:<!--[^>]*+>\s*+)?</")


def runs(script: Node) -> bool:
    return not any(word in (script.attrs.get("type") or "") for word in ("json", "template", "html", "math/"))


def is_waiting(text: str) -> bool:
    """Whether an element with just this text has yet to be filled."""
    return len(text) < 400 and bool(_WAITING.fullmatch(text.strip()) or _UNFILLED.search(text))


def may_be_shell(count_of: Callable[[str], int], links: int, html: bytes) -> bool:
    """Cheap, so that a crawl seldom has to parse a page for `is_shell`."""
    if not count_of("script") or any(map(count_of, _SIGNS_OF_CONTENT)):
        return False
    if links <= _FEW_LINKS:
        return True
    has_frame = any(map(count_of, (*_FRAME, "noscript")))
    if not has_frame or sum(map(count_of, _TEXT_BLOCKS)) > _MOST_TEXT_BLOCKS:
        return False
    start = max(0, html.find(b"</header>"))
    return any(html.find(sign, start) > 0 for sign in _SIGNS_OF_WAITING) or bool(
        _EMPTY_ELEMENT.search(html, start)
    )


def is_shell(tree: Tree) -> bool:
    """The surer the sign of an application, the more text may stand around it. That of the frame does not count."""
    if tree.body is None or not any(map(runs, tree.tags("script"))):
        return False
    seen = without(tree, *_UNSEEN)
    is_short = len(_text_of(seen)) < _MOST_CHARACTERS
    seen.strip_tags(list(_FRAME))
    text, has_media = _text_of(seen), seen.css_first("img, video, iframe") is not None
    if len(text) > 4 * _MOST_CHARACTERS_BESIDE_AN_APP:
        return False
    empty = [node for node in seen.css("body *") if _may_be_filled(node) and _is_empty(node)]
    if any(map(_is_app, empty)) or len(_UNFILLED.findall(text)) > 1 or _ASKS_FOR_SCRIPTS.search(text):
        seen.strip_tags(list(_CONTROLS))
        return len(_UNFILLED.sub("", _text_of(seen))) < _MOST_CHARACTERS_BESIDE_AN_APP
    has_notice = any(_ASKS_FOR_SCRIPTS.search(node.text()) for node in tree.tags("noscript"))
    if is_short and (has_notice or any(not node.child and "id" in node.attrs for node in empty)):
        return True
    return (
        is_waiting(text) and (bool(text) or not has_media) and (is_short or has_notice or bool(empty or text))
    )


def _may_be_filled(node: Node) -> bool:
    return node.tag in ("div", "section", "main", "redoc") or "-" in (node.tag or "")


def _is_app(node: Node) -> bool:
    attributes = node.attributes
    is_named = any(_APP_NAME.fullmatch(attributes.get(name) or "") for name in ("id", "class"))
    return (
        is_named
        or any(name in attributes for name in _APP_ATTRIBUTES)
        or bool(_APP_TAG.fullmatch(node.tag or ""))
    )


def _is_empty(node: Node) -> bool:
    """A spinner or a logo may stand in it."""
    is_blank = is_waiting(one_line(node.text(separator=" ")))
    return is_blank and not node.css_first("a img, figure, video, iframe, form") and len(node.css("img")) < 2


def _text_of(tree: Tree) -> str:
    return one_line(tree.body.text(separator=" ")) if tree.body else ""
