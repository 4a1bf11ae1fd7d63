"""What single words say: those of a line, and those in the names and tags of the elements around it.

Words are known by a hash. Each has a learned weight, and a few also have a `Sign`.
"""

import re
from enum import IntFlag, auto
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from analysis.content.dates import TIME_WORDS
from analysis.page.parsing import tag_ids
from analysis.page.vector_layout import TAGS

#: For each slot, its weight in the top eight bits and its signs below them. c/measures.c reads this too.
Lexicon = NDArray[np.int32]

SLOTS = 1 << 16
WEIGHT_SHIFT, WEIGHT_UNIT = 24, 32
NAME, WORD, TAG, STEM = 1, 2, 3, 4  # the same word has a different slot as each of these
STEM_LETTERS = 3
MOST_NAMES, MOST_WORDS = 10, 12
_NAME = re.compile("[A-Z]+[a-z]*|[a-z]+")


class Sign(IntFlag):
    PICTURE = auto()
    CONTROL = auto()
    HEADING = auto()
    PARAGRAPH = auto()
    ITEM = auto()
    TABLE = auto()
    CODE = auto()
    QUOTE = auto()
    BOLD = auto()
    FIGURE = auto()
    FORM = auto()
    MAIN = auto()
    ARTICLE = auto()
    MENU = auto()
    HEADER = auto()
    FOOTER = auto()
    SIDE = auto()
    COMMENT = auto()
    RELATED = auto()
    BYLINE = auto()
    OVERLAY = auto()
    PROMOTION = auto()
    REVIEW = auto()
    SHOP = auto()


REMARKS = int(Sign.COMMENT | Sign.REVIEW)
FURNITURE = int(
    Sign.CONTROL | Sign.FORM | Sign.MENU | Sign.HEADER | Sign.FOOTER | Sign.SIDE | Sign.RELATED | Sign.BYLINE
    | Sign.OVERLAY | Sign.PROMOTION
)  # fmt: skip

_TAGS = {
    Sign.PICTURE: "img picture",
    Sign.CONTROL: "button input label option select textarea",
    Sign.HEADING: "h1 h2 h3 h4 h5 h6",
    Sign.PARAGRAPH: "p",
    Sign.ITEM: "dd dt li",
    Sign.TABLE: "table",
    Sign.CODE: "code pre tt",
    Sign.QUOTE: "blockquote",
    Sign.BOLD: "b strong th",
    Sign.FIGURE: "figure figcaption",
    Sign.FORM: "form",
    Sign.MAIN: "main",
    Sign.ARTICLE: "article",
    Sign.MENU: "menu nav",
    Sign.HEADER: "header",
    Sign.FOOTER: "footer",
    Sign.SIDE: "aside",
    Sign.BYLINE: "time",
    Sign.OVERLAY: "dialog",
}
_NAMES = {
    Sign.CONTROL: "btn button",
    Sign.FIGURE: "caption credit gallery slideshow",
    Sign.MAIN: "main",
    Sign.ARTICLE: "article entry post prose story",
    Sign.MENU: """breadcrumb breadcrumbs menu nav navbar navfooter navheader navigation navpath pager pagination
        sidenav subnav topnav""",
    Sign.HEADER: "banner header masthead topbar",
    Sign.FOOTER: "contentinfo copyright footer printfooter",
    Sign.SIDE: "aside complementary rail sidebar",
    Sign.COMMENT: "comment commentlist comments disqus respond",
    Sign.RELATED: "latest popular recent recirc recirculation recommendations recommended related similar trending",
    Sign.BYLINE: "author bio byline date meta signature tags timestamp",
    Sign.OVERLAY: "consent cookie dialog drawer gdpr hidden modal popup tooltip",
    Sign.PROMOTION: "ad ads advert advertisement cta newsletter promo share sharing signup social subscribe",
    Sign.REVIEW: "rev review reviews testimonial testimonials",
    Sign.SHOP: "pdp price product products",
}


@lru_cache(maxsize=1 << 14)
def slot_of(kind: int, word: str) -> int:
    """FNV-1a over the code points, with ASCII letters in lower case."""
    value = 0x811C9DC5 + kind
    for code in map(ord, word):
        value = ((value ^ (code + 32 * (65 <= code <= 90))) * 0x01000193) & 0xFFFFFFFF
    return (value ^ (value >> 16)) % SLOTS


def name_slots(names: str) -> list[int]:
    """Of the first words in an attribute, which may be in camel case."""
    return [slot_of(NAME, word) for word in _NAME.findall(names)[:MOST_NAMES]]


#: By the parser's number for a tag.
TAG_SLOTS = np.full(256, slot_of(TAG, ""), np.int32)
TAG_SLOTS[[min(tag_ids(tag)) for tag in TAGS]] = [slot_of(TAG, tag) for tag in TAGS]


def make_lexicon(slots: NDArray[np.uint16], weights: NDArray[np.int8]) -> Lexicon:
    lexicon = np.zeros(SLOTS, np.int32)
    lexicon[slots] = weights.astype(np.int32) << WEIGHT_SHIFT
    for kind, words_of in ((TAG, _TAGS), (NAME, _NAMES)):
        for sign, words in words_of.items():
            lexicon[[slot_of(kind, word) for word in words.split()]] |= int(sign)
    stems = [case(word[:STEM_LETTERS]) for word in TIME_WORDS for case in (str.lower, str.title, str.upper)]
    lexicon[[slot_of(STEM, stem) for stem in stems]] |= int(Sign.BYLINE)
    return lexicon
