"""What a column's values look like."""

import re
from statistics import fmean

_TYPES = {
    "price": re.compile(
        r"(?:[A-Z]{0,3} ?[$€£¥₹] ?[\d.,]+|[\d., ]+ ?(?:[$€£¥₹]|USD|EUR|GBP))(?: ?[-–].{2,12})?"
    ),
    "date": re.compile(
        r"(?:\w+, )?(?:\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{2,4}"
        r"|\w{3,9}\.? \d\d?\w{0,2},? '?\d{2,4}|\d\d?\.? \w{3,9}\.?,? \d{4}).{0,16}"
        r"|\w{3} \d\d?(?: '\d\d)? at \d\d?:\d\d"
        r"|.{1,20} ago"
    ),
    "phone": re.compile(r"\+?[\d ]{0,4}\(?\d{3}\)?[ ./-]\d{3}[ .-]\d{4}"),
    "website": re.compile(r"(?:https?://|www\.)\S+"),
    "email": re.compile(r"[\w.+-]+@[\w.-]+"),
}


def value_type(texts: list[str]) -> str:
    """price, date, phone, website or email, if most of the texts are one."""
    texts = texts[:40] or [""]
    return next(
        (name for name, look in _TYPES.items() if fmean(bool(look.fullmatch(t)) for t in texts) > 0.7), ""
    )


def is_address(text: str) -> bool:
    """Of a page, a file or a person. A script, inline data and "mail this to a friend" are none."""
    return text.startswith(("http", "mailto:", "tel:")) and not text.startswith("mailto:?")
