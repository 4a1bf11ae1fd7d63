"""What a URL alone says about traps: a few shapes are hopeless, and others belong to a family worth watching."""

import re
from collections import Counter
from itertools import filterfalse
from typing import NamedTuple

CALENDAR = "calendar"
SESSION = "run of session ids"
CHAIN = "numbered chain"
FILTERS = "set of filters"
MAZE = "maze of paths"

CALENDAR_WORDS = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|mon|tue|wed|thu|fri|sat|sun"
)
_DIGITS = re.compile(r"-?\d+")
_TOKEN = re.compile(r"(?<![\w%])(?:[0-9a-f-]{36}|(?=\w*\d)(?=\w*[a-z])\w{8,64})(?![\w%])", re.IGNORECASE)
_DATE = re.compile(
    rf"(?<!\d)(?:19|20|21)\d\d(?:[-/_.](?:w?\d\d?|{CALENDAR_WORDS})(?:[-/_.]\d\d?)?|[01]\d(?:[0-3]\d)?)(?!\w)"
    rf"|(?<!\w)(?:\d\d?[-/.]){{1,2}}(?:19|20|21)\d\d(?!\d)|\b(?:{CALENDAR_WORDS})[-/_]\d{{4}}",
    re.IGNORECASE,
)
_CALENDAR_NAME = re.compile(
    r"\b(?:cal|[ck]alend[a-z]*|agenda)\b|[?&](?:(?:year|month|week|day|date)=|y=\d{4})", re.I
)
_CALENDAR_WORD = re.compile(rf"\b(?:{CALENDAR_WORDS})\b", re.IGNORECASE)
_PAGING = re.compile(r"(?:page|paged|p|pg|start|offset|from|skip)=\d*$", re.IGNORECASE)
_LIST_MARK = re.compile(r"[,|+~]|%2c|%7c", re.IGNORECASE)
_WRAPPED_URL = re.compile("%252525(?:2F|3F)", re.IGNORECASE)  # `/login?next=` four deep
_STAMP = re.compile(r"(?<==)\d{10,}(?=&|$)")
_MAX_SEGMENTS = 40
_LONG_CHAIN = 100


class Family(NamedTuple):
    kind: str
    key: str
    patience: int  # how many pages in a row may bring nothing new
    parts: tuple[str, ...] = ()  # a part not seen before shows that the URL is no mere recombination


def runaway(url: str) -> str | None:
    """Why no site would mean this URL, or None."""
    if url.count("?") >= 5 or _WRAPPED_URL.search(url):
        return "a URL wrapped in itself again and again"
    if url.count("/") < 6 and "&" not in url:
        return None
    path, _, query = url[url.index("/", 8) :].partition("?")
    segments = path.split("/")[1:]
    if len(segments) > _MAX_SEGMENTS:
        return "a path that keeps growing"
    words = list(filterfalse(str.isdigit, segments))
    # Real paths repeat a word now and then (`/java/base/java/`), but not a word five times or a pair thrice.
    if len(words) - len(set(words)) >= 4 and max(Counter(words).values()) >= 3:
        return "a path that repeats itself"
    if query and max(Counter(filter(None, query.split("&"))).values(), default=0) >= 4:
        return "a query that repeats itself"
    return None


def family_of(url: str, depth: int) -> Family | None:
    start = url.index("/", 8)
    origin, rest = url[:start], url[start:]
    path, _, query = rest.partition("?")
    folder, _, last = path.rpartition("/")
    if _DIGITS.search(rest):
        undated = _DATE.sub("", rest)
        if _CALENDAR_NAME.search(rest) or (undated != rest and not _DIGITS.search(undated)):
            return Family(
                CALENDAR, origin + _DIGITS.sub("0", _CALENDAR_WORD.sub("0", _TOKEN.sub("0", rest))), 120
            )
        # A token at the end of the path names the page; anywhere else it may only name the visitor.
        name, _, parameters = last.partition(";")
        tokenless, tokens = _TOKEN.subn("*", f"{folder};{parameters}?{query}")
        if tokens:
            return Family(SESSION, f"{origin}{tokenless} {name}", 3)
        if _STAMP.search(query):
            return Family(SESSION, origin + _STAMP.sub("*", rest), 30)
        if depth >= _LONG_CHAIN:
            return Family(CHAIN, origin + _DIGITS.sub("0", rest), 1000)
    if query:
        filters = [
            part for pair in query.split("&") if not _PAGING.match(pair) for part in _LIST_MARK.split(pair)
        ]
        if len(filters) >= 2:
            return Family(FILTERS, origin + path, 150, tuple(filters))
    segments = list(filter(None, path.split("/")))
    if _LIST_MARK.search(path):
        segments = [part for segment in segments for part in _LIST_MARK.split(segment)]
    words = list(filterfalse(str.isdigit, segments))
    if len(segments) >= 12 or (len(words) >= 4 and ("." not in last or len(set(words)) + 1 < len(words))):
        return Family(MAZE, origin, 150, tuple(segments))
    return None
