"""What a person typed, as words, phrases and filters. No text is a syntax error."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ranking.languages import ENGLISH, stem, stop_words
from ranking.words import chunks, is_unspaced, split_chunk, split_words

_QUOTES = str.maketrans(dict.fromkeys("“”„«»＂", '"'))
# A minus excludes only before a letter, so `-1` and `--verbose` are searched for.
_OPERATOR = re.compile(
    r"""(?<!\S)(?P<not_site>-)?site:(?P<site>\S+)
      | (?P<not_phrase>(?<!\S)-)?"(?P<phrase>[^"]*)"
      | (?<!\S)-(?P<excluded>[^\W\d_]\S*)""",
    re.IGNORECASE | re.VERBOSE,
)
_REACH = 100

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Query:
    """`text` is what is left to rank by once the filters are taken out."""

    text: str
    phrases: tuple[Phrase, ...] = ()
    excluded: tuple[Phrase, ...] = ()
    sites: tuple[str, ...] = ()
    excluded_sites: tuple[str, ...] = ()


def parse_query(typed: str, is_code: Callable[[str, Phrase], bool] = lambda option, phrase: False) -> Query:
    """Read `"a phrase"`, `-word`, `-"a phrase"`, `site:host` and `-site:host`.

    `is_code` is asked about each `-word`, with its words and a neighbour. It says whether this is an option
    of a command line, to be searched for.
    """
    phrases: list[Phrase] = []
    excluded: list[Phrase] = []
    sites: list[str] = []
    excluded_sites: list[str] = []

    def take(found: re.Match[str]) -> str:
        if found["site"]:
            (excluded_sites if found["not_site"] else sites).append(found["site"])
            return " "
        if found["excluded"] and any(is_code(found[0], phrase) for phrase in _with_neighbours(found)):
            return found[0]
        text = found["excluded"] or found["phrase"]
        wanted = not (found["excluded"] or found["not_phrase"])
        if words := tuple(split_words(text)):
            (phrases if wanted else excluded).append(words)
        return f" {text} " if wanted else " "

    text = _OPERATOR.sub(take, typed.translate(_QUOTES))
    return Query(text, tuple(phrases), tuple(excluded), tuple(sites), tuple(excluded_sites))


def _with_neighbours(found: re.Match[str]) -> list[Phrase]:
    """The words of the match with the word before it, and with the word after; or alone if there are none."""
    own = tuple(split_words(found[0]))
    before = split_words(found.string[max(found.start() - _REACH, 0) : found.start()])[-1:]
    after = split_words(found.string[found.end() : found.end() + _REACH])[:1]
    return [(word, *own) for word in before] + [(*own, word) for word in after] or [own]


def query_words(text: str, language: str) -> Counter[str]:
    """The words and compounds to look up, each counted as often as it occurs.

    The language's stop words are dropped unless there is nothing else. Those of a site's other languages
    stay: `war` and `os` mean nothing in German and Portuguese, but much in English.
    """
    words: list[str] = []
    for chunk in chunks(text):
        parts, compounds = split_chunk(chunk)
        paired = {character for pair in compounds if is_unspaced(pair) for character in pair}
        words += [part for part in parts if part not in paired] + compounds
    stops = stop_words(language)
    return Counter([word for word in words if word not in stops] or words)


def query_key(typed: str) -> str:
    """The same for queries that differ only in case, order, English word endings or filters."""
    return " ".join(sorted({stem(word, ENGLISH) for word in split_words(parse_query(typed).text)}))
