"""Whether a browser has added anything to a page that its reader would miss."""

import re
from collections import Counter

from analysis.content.page_text import main_text_of
from analysis.page import Page
from analysis.page.parsing import Node, one_line
from analysis.page.routes import route_of
from analysis.page.urls import host_of
from analysis.phrases import counted

_NOISY_NAME = re.compile(
    r"(?<![a-z])(?:cookies?|consent|gdpr|cmp|onetrust|cookiebot|ads?|adverts?|advertis\w*|adsbygoogle|adslot|dfp"
    r"|carbonads|sponsor\w*|promo|clock|countdown|toast|popup|tooltip|copybutton|mathjax|share|sharing)(?![a-z])"
)
_NOISY_ROLES = "dialog", "alertdialog", "timer", "tooltip", "button", "search"
_CONTROLS = "button, select, label, dialog, time, ins, svg, mjx-container, noscript, script, style"
_FRAME = "nav, header, footer, aside"
_NOTICE = re.compile(
    r"\b(?:uses?|accept|allow|verwende[nt]|utilis\w+|utiliza\w*)\b.{0,60}\bcookies\b|^(?:ad|advert\w*|sponsored)\b",
    re.IGNORECASE,
)
_MOMENT = re.compile(
    r"\b\d\d?:\d\d\b|T\d\d:\d\d|\b\d{10,13}\b|\b(?:second|minute|hour|day|week|month|year)s? ago\b"
)
_LONGEST_CLOCK = 100
_LONGEST_NOTICE = 400
_PRICE = re.compile(r"[$€£¥₹]\s?\d|\d\s?[$€£¥₹]")
_WORD = re.compile(r"\w+")
_LONGEST_QUOTE = 40


def what_was_added(plain: Page, rendered: Page) -> str:
    """For people, or "" if nothing was. Clocks, adverts, cookie banners and controls do not count."""
    content = _without_noise(rendered, plain)
    if line := _first_new_line(plain, content):
        return f'adds "{line[:_LONGEST_QUOTE]}{"…" * (len(line) > _LONGEST_QUOTE)}"'
    known = {*plain.reading.links, plain.url, plain.url.partition("#")[0]}
    known.update(plain.absolute(href) or "" for href in _hrefs(plain) if route_of(href))
    links = [url for url in content.reading.links if url not in known and host_of(url) == host_of(plain.url)]
    return f"adds {counted(len(links), 'link')}" if links else ""


def _hrefs(page: Page) -> list[str]:
    return [link.attrs.get("href") or "" for link in page.css("a[href*='#']")]


def _without_noise(rendered: Page, plain: Page) -> Page:
    page = Page(rendered.url, rendered.body)  # with a tree that no other reader has
    known = set(plain.reading.links)
    noise = [*page.css(_CONTROLS), *filter(_is_noise, page.css("body :is([id], [class], [role])"))]
    for link in page.css("a[href]"):
        url = page.resolve(link.attrs.get("href") or "")
        if url and url not in known and host_of(url) != host_of(page.url):  # as an advert's is
            noise.append(link)
    noise += _notices(page, set(plain.layout.lines))
    for node in noise:
        node.remove(recursive=False)
    return page


def _notices(page: Page, old_lines: set[str]) -> list[Node]:
    """Banners and adverts that only their words give away, each with all that was added around it."""
    found = []
    for node in page.css("body *"):
        if _NOTICE.search(one_line(node.text(deep=False))):
            while (parent := node.parent) and parent.tag != "body" and _is_new_and_small(parent, old_lines):
                node = parent
            found.append(node)
    return found


def _is_new_and_small(node: Node, old_lines: set[str]) -> bool:
    pieces = [one_line(piece) for piece in node.text(separator="\0").split("\0")]
    is_small = sum(map(len, pieces)) <= _LONGEST_NOTICE
    return is_small and old_lines.isdisjoint(pieces) and node.css_first("h1, main, article") is None


def _is_noise(node: Node) -> bool:
    """A wrapper may be named for what it has room for, as in `with-ads`, but then it holds a page's heading."""
    attributes = node.attributes
    names = re.sub(
        "(?<=[a-z])(?=[A-Z][a-z])", " ", f"{attributes.get('id')} {attributes.get('class')}"
    ).lower()
    is_named = attributes.get("role") in _NOISY_ROLES or _NOISY_NAME.search(names) is not None
    return is_named and node.css_first("h1, main, article") is None


def _first_new_line(plain: Page, content: Page) -> str:
    """By words, since scripts also cut up and rearrange what was there, as when they colour code."""
    old_lines = {*plain.layout.lines, *_without_noise(plain, plain).layout.lines}
    pictures = {content.layout.lines[line] for line in content.layout.pictures}
    new_lines = [line for line in content.layout.lines if line not in old_lines and line not in pictures]
    if not new_lines:
        return ""
    old_words = Counter(_WORD.findall(" ".join(plain.layout.lines)))
    main = set(main_text_of(content).split("\n"))
    frame = "".join("".join(node.text() for node in content.css(_FRAME)).split())
    for line in new_lines:
        is_framing = line not in main and "".join(line.split()) in frame and not _PRICE.search(line)
        is_clock = len(line) <= _LONGEST_CLOCK and _MOMENT.search(line)
        if not (is_framing or is_clock) and Counter(_WORD.findall(line)) - old_words:
            return one_line(line)
    return ""
