"""What a cluster's pages say that they are: in their URLs, titles, headings and declared types."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from analysis.page import Page
from analysis.page.layout import unpack_texts
from analysis.page.parsing import one_line

_WORD = re.compile(r"[^\W\d_]{2,}")
_TITLE_BREAK = re.compile(r"\S*(?:::|\w\.\w)\S*|[^\w\s'’&]|[\d_]")
_FEW_WORDS = re.compile(r"[^\W\d_]+( [^\W\d_]+){0,2}")
_LONGEST_PHRASE = 4
#: A name neither begins nor ends with these.
_EMPTY = frozenset(
    """
    a an and are asp aspx at by cgi com for from htm html http https in id is jsp node of on org page php the this to
    show view with www xhtml
    """.split()  # noqa: SIM905
)
_IN_FULL = {"dir": "directory", "fn": "function", "ref": "reference", "src": "source"}
_NOT_PLURAL = ("ss", "us", "is", "as", "ics", "news", "series", "species", "stats", "docs", "js", "os")
#: Class names are mostly of styling, so only these words in them name a kind of page. "Search", "cart" and
#: "login" are left out, since they name a box that any page may have.
_KINDS = frozenset(
    """
    album answer archive article author blog book calendar category chapter checkout collection course directory
    episode event faq forum gallery glossary job lesson listing member movie news person post product profile
    question recipe results review schedule speaker story tag talk thread topic tutorial user video
    """.split()  # noqa: SIM905
)
#: A class of <body> with one of these says how the page looks, not what it is.
_STYLING = frozenset(
    """
    antialiased bg body boxed col column columns container dark default fixed flex fluid font footer full grid has
    header layout left light logged main menu narrow nav navbar no not responsive right row sidebar sidebars sticky
    style theme wide width wrapper
    """.split()  # noqa: SIM905
)
_ANY_PAGE = frozenset(
    {"website", "web site", "web page", "organization", "breadcrumb list", "image object", "object"}
)


@dataclass(frozen=True)
class Sayings:
    """The phrases of one page, in lower case, by where they stand."""

    title: str
    in_title: frozenset[str]
    declared: frozenset[str]
    headings: frozenset[str]

    @classmethod
    def of(cls, page: Page) -> "Sayings":
        titles = [page.title, *map(one_line, unpack_texts(page.label_walk.main_headings)[:2])]
        headings = (one_line(text).lower() for text in unpack_texts(page.label_walk.subheadings))
        return cls(
            page.title,
            frozenset(phrase for title in set(titles) for phrase in _title_phrases(title)),
            frozenset(_declared(page)) - _ANY_PAGE,
            frozenset(text for text in headings if _FEW_WORDS.fullmatch(text)),
        )


def path_phrases(path: str) -> Iterator[str]:
    """A folder that holds the page gives its singular: /speakers/ann is a speaker."""
    *folders, name = re.split(r"[/?&=]", unquote(path).rstrip("/"))
    for folder in folders:
        yield from (_singular(phrase) for phrase in _runs(_words_of(folder)))
    if (words := _words_of(name)) != ["index", "html"]:
        yield from _runs(words)


def kinds_in(token: str) -> list[str]:
    """The kinds of page that a token such as `div.product-card` names."""
    named = re.fullmatch(r"\w+[.#]([^>]+)(?:>\w+)?", token)
    return [word for word in _words_of(named[1]) if word in _KINDS] if named else []


def _words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[0-9a-f]{8,}", " ", name))
    return [_IN_FULL.get(word, word) for word in _WORD.findall(spaced.lower())]


def _title_phrases(title: str) -> Iterator[str]:
    for part in _TITLE_BREAK.split(title[:200].lower()):
        yield from _runs([word for word in part.split() if _WORD.search(word)])


def _runs(words: list[str]) -> Iterator[str]:
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1):
            if words[start] not in _EMPTY and words[end - 1] not in _EMPTY:
                yield " ".join(words[start:end])


def _singular(phrase: str) -> str:
    if not phrase.endswith("s") or phrase.endswith(_NOT_PLURAL) or len(phrase) < 4 or not phrase.isascii():
        return phrase.removesuffix("es") if phrase.endswith("sses") else phrase
    if phrase.endswith("ies") and not phrase.endswith(("movies", "cookies")):
        return phrase[:-3] + "y"
    return phrase[:-2] if phrase.endswith(("ches", "shes", "xes", "sses")) else phrase[:-1]


def _declared(page: Page) -> Iterator[str]:
    types = [
        page.meta.get("og:type", "").partition(".")[0],
        *(item.get("@type") for item in page.json_ld[:8]),
    ]
    yield from (" ".join(_words_of(name)) for name in types if isinstance(name, str) and _WORD.search(name))
    for name in " ".join(unpack_texts(page.label_walk.body_classes)).split()[:3]:
        words = [word for word in _words_of(name) if word not in _EMPTY]
        if 0 < len(words) <= 2 and _STYLING.isdisjoint(words):
            yield " ".join(words)


def form_of(page: Page) -> str:
    """What it mostly holds, such as "list"."""
    layout = page.layout
    size = sum(map(len, layout.lines))
    if page.tree.css_first("video, iframe[allowfullscreen], iframe[src*=youtube], iframe[src*=vimeo]"):
        return "video"
    if page.tree.css_first("meta[http-equiv=refresh i]") and size < 200:
        return "redirect"
    if 2 * sum(len(node.text()) for node in page.css("pre")) > 1.5 * size > 0:
        return "source code"
    if (
        sum(
            len(line)
            for line, links in zip(layout.lines, layout.link_lengths, strict=True)
            if len(line) - links > 80
        )
        > size / 4
    ):
        return "article"
    if 2 * sum(layout.link_lengths) > size:
        return "list"
    return "table" if len(page.css("tr")) > 10 else "page"
