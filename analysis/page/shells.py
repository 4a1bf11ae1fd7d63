"""Shells: pages that have next to nothing of their own until their scripts run."""

import re
from collections.abc import Callable

from analysis.page.parsing import Node, Tree, one_line, without

_MOST_CHARACTERS = 100
_MOST_CHARACTERS_BESIDE_AN_APP = 250
_MOST_TEXT_BLOCKS = 6
_MOST_LINKS = 3
_TEXT_BLOCKS = "p", "td", "pre", "dd", "h2", "h3"
_UNSEEN = "script", "style", "noscript", "template", "svg", "dialog"
_FRAME = "nav", "header", "footer", "aside", "a", "button", "label", "select"

_APP = r"(?:[\w-]*[-_])?(?:root|app|application|next|nuxt|gatsby|mount|spa|svelte|elm|swagger-ui|redoc)(?:[-_][\w-]*)?"
_APP_ID = re.compile(rf"{_APP}|main|content|page", re.IGNORECASE)
_APP_TAG = re.compile(r"[\w-]*-(?:app|root|shell|doc|api)|app-[\w-]+|redoc|(?:router|ng|ui)-(?:view|outlet)")
_ASKS_FOR_SCRIPTS = re.compile(r"javascript", re.IGNORECASE)
_WAITING = re.compile(
    r"[-–—.…?]*|(?:\w+ )?(?:loading|please wait|chargement|cargando|wird geladen|загрузка|加载中)\b.{0,40}",
    re.IGNORECASE,
)
_UNFILLED = re.compile(r"\{\{[^{}]{1,80}\}\}")
# Quicker than a parse, and true of every shell that has a frame of links.
_SIGN_OF_AN_APP = re.compile(rb"<(?:noscript|main\b[^<>]*>\s*<|[a-z]+-|div\b[^<>]*\b(?:id=|-view|v-cloak))")


def runs(script: Node) -> bool:
    return not any(word in (script.attrs.get("type") or "") for word in ("json", "template", "html", "math/"))


def is_waiting(text: str) -> bool:
    """Whether an element with just this text has yet to be filled."""
    return len(text) < 400 and bool(_WAITING.fullmatch(text.strip()) or _UNFILLED.search(text))


def may_be_shell(count_of: Callable[[str], int], links: int, html: bytes) -> bool:
    """Cheap, so that a crawl seldom has to parse a page for `is_shell`."""
    if not count_of("script"):
        return False
    return links <= _MOST_LINKS or (
        sum(map(count_of, _TEXT_BLOCKS)) <= _MOST_TEXT_BLOCKS and _SIGN_OF_AN_APP.search(html) is not None
    )


def is_shell(tree: Tree, links: int) -> bool:
    """The surer the sign of an application, the more text and links may stand around it."""
    if tree.body is None or not any(map(runs, tree.tags("script"))):
        return False
    seen = without(tree, *_UNSEEN)
    text, has_media = _text_of(seen), seen.css_first("img, video, iframe") is not None
    has_empty_app = any(_is_app(node) and _is_empty(node) for node in seen.css("body *"))
    notices = [node for node in tree.css("body noscript") if _ASKS_FOR_SCRIPTS.search(node.text())]
    has_mount_point = bool(notices) or seen.css_first("body :is(div, main, section)[id]:empty") is not None
    seen.strip_tags(list(_FRAME))
    own_text = _text_of(seen)
    if has_empty_app or len(_UNFILLED.findall(own_text)) > 1:
        return len(_UNFILLED.sub("", own_text)) < _MOST_CHARACTERS_BESIDE_AN_APP and not tree.css_first(
            "pre, code"
        )
    if links > _MOST_LINKS:
        return bool(notices or own_text) and is_waiting(own_text) and not has_media
    return (
        len(text) < _MOST_CHARACTERS
        if has_mount_point
        else is_waiting(text) and (bool(text) or not has_media)
    )


def _is_app(node: Node) -> bool:
    tag = node.tag or ""
    is_named = tag in ("div", "section") and _APP_ID.fullmatch(node.attrs.get("id") or "")
    has_attribute = any(name in node.attrs for name in ("ng-view", "ui-view", "data-ng-view"))
    return bool(tag == "main" or is_named or has_attribute or _APP_TAG.fullmatch(tag))


def _is_empty(node: Node) -> bool:
    """A spinner or a logo may stand in it."""
    return is_waiting(one_line(node.text(separator=" "))) and not node.css_first("a img, video, iframe, form")


def _text_of(tree: Tree) -> str:
    return one_line(tree.body.text(separator=" ")) if tree.body else ""
