"""What an element's names and heading say of its part in the page."""

import re
from functools import lru_cache

from analysis.fields.elements import HEADINGS, Element

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ELSEWHERE = re.compile(
    r"\b(?:related|similar\w*|recommend(?:ed|ations?|s)|recs?|also|upsell|cross ?sell|nearby|popular|trending"
    r"|recent\w*|hot|linked|sponsor\w*|ads?|advert\w*|adsense|promos?|prev|previous|next|pager|pagination|share"
    r"|sharing|social|newsletter|cookies?|login|signin|counter|visitors?|more (?:from|like|by|in)"
    r"|you (?:may|might)|other \w+s)\b"
)
_PROMOTION = re.compile(r"\b(?:carousel|slider|related|recommend\w*|trending|popular|upsell|also)\b")
_FRAME = re.compile(
    r"\b(?:nav|navbar|navigation|\w*menu|masthead|toolbar|tools|sidebar|aside|rail|modal|popup|dropdown"
    r"|\w*nav|facets?|filters?|contentinfo|complementary)\b"
)


@lru_cache(maxsize=20_000)
def _words(*names: str | None) -> str:
    return " ".join(WORD.findall(" ".join(filter(None, names)))).lower()


def _names_of(element: Element) -> str:
    return _words(element.tag, element.attributes.get("rel"), element.attributes.get("role"), *element.marks)


def is_frame(element: Element) -> bool:
    """A menu, a side bar or a footer."""
    return bool(_FRAME.search(_names_of(element))) or is_page_footer(element)


def is_promotion(element: Element) -> bool:
    """A strip of other things that the site would like to show."""
    return bool(_PROMOTION.search(_names_of(element)))


def is_page_footer(element: Element) -> bool:
    """An article's footer has its author and date, and more of the page comes after it."""
    if "footer" not in _names_of(element) or not element.parent:
        return False
    *above, body = element.ancestors()
    is_last = body.runs - element.start - element.runs <= max(2, 0.1 * body.runs)
    return (is_last or element.runs > 20) and not any(own.tag in ("article", "main", "li") for own in above)


def is_hidden(element: Element) -> bool:
    return "hidden" in element.attributes or "display:none" in (
        element.attributes.get("style") or ""
    ).replace(" ", "")


def is_about_other_pages(element: Element) -> bool:
    """By its names or, if it is rich in links, by the heading at or before its start."""
    if _ELSEWHERE.search(_names_of(element)):
        return True
    words = element.first if element.runs > 3 else ""
    if element.previous and element.previous.tag in HEADINGS - {"h1"}:
        words = element.previous.first
    return element.linked > 0.3 * element.size and len(words) < 70 and bool(_ELSEWHERE.search(words.lower()))
