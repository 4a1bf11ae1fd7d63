"""What a person typed, as words, phrases and filters. No text is a syntax error."""

import re
from collections import Counter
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

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Query:
    """`text` is what is left to rank by once the filters are taken out."""

    text: str
    phrases: tuple[Phrase, ...] = ()
    excluded: tuple[Phrase, ...] = ()
    sites: tuple[str, ...] = ()
    excluded_sites: tuple[str, ...] = ()


def parse_query(typed: str) -> Query:
    """Read `"a phrase"`, `-word`, `-"a phrase"`, `site:host` and `-site:host`."""
    phrases: list[Phrase] = []
    excluded: list[Phrase] = []
    sites: list[str] = []
    excluded_sites: list[str] = []

    def take(found: re.Match[str]) -> str:
        if found["site"]:
            (excluded_sites if found["not_site"] else sites).append(found["site"])
            return " "
        text = found["excluded"] or found["phrase"]
        wanted = not (found["excluded"] or found["not_phrase"])
        if words := tuple(split_words(text)):
            (phrases if wanted else excluded).append(words)
        return f" {text} " if wanted else " "

    text = _OPERATOR.sub(take, typed.translate(_QUOTES))
    return Query(text, tuple(phrases), tuple(excluded), tuple(sites), tuple(excluded_sites))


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
