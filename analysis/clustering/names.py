"""Readable, distinct names for clusters, from the words in their URLs, titles and class names."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

_WORD = re.compile(r"[^\W\d_]{2,}")
_TITLE_BREAK = re.compile(r"[^\w\s'’&.]|[\d_]|\.\s")
_LONGEST = 40
_GOOD_ENOUGH = 0.3
#: Words that say nothing about a kind of page.
_EMPTY = frozenset(
    """
    a an and asp aspx by cgi col container content contents div for from htm html http https in inner is jsp
    com lg md of on outer page php row sm the to with wrap wrapper www xhtml xs
    """.split()  # noqa: SIM905
)
#: Classes with these words belong to a site's frame, or to its styling.
_FRAME = re.compile(
    r"sidebar|menu|nav|header|footer|fluid|clear|button|btn|only|hidden|active|^body$|^tagline$"
)
# A URL or a body class is written to say what a page is; a title or another class often does too.
_URL, _ROOT_CLASS, _TITLE, _CLASS = 1.0, 0.95, 0.85, 0.5


@dataclass(frozen=True)
class Clues:
    size: int
    paths: Sequence[str]
    titles: Sequence[str]
    #: Tokens, and how well each marks the cluster, from 0 to 1.
    marks: dict[str, float]


def name_clusters(clusters: Sequence[Clues]) -> list[str]:
    """A name for each of one site's clusters. Where two want the same, the better fit or the larger gets it."""
    sizes = [clues.size for clues in clusters]
    in_urls = _distinctive([clues.paths for clues in clusters], sizes, _path_phrases)
    in_titles = _distinctive([clues.titles for clues in clusters], sizes, _title_phrases)
    offers = []
    for number, clues in enumerate(clusters):
        scored = [(_URL * score, phrase) for phrase, score in in_urls[number].items()]
        scored += [(_TITLE * score, phrase) for phrase, score in in_titles[number].items()]
        for score, phrase in [*scored, *_class_phrases(clues.marks)]:
            score *= 0.6 if len(phrase) < 3 and phrase.isascii() else 1
            if score >= _GOOD_ENOUGH:
                offers.append((-round(score, 1), -clues.size, -phrase.count(" "), -score, phrase, number))
    names: dict[int, str] = {}
    taken = set()
    for *_, phrase, number in sorted(offers):
        if number not in names and phrase.casefold() not in taken:
            names[number] = phrase
            taken.add(phrase.casefold())
    largest = sizes.index(max(sizes))
    if 2 * sizes[largest] > sum(sizes):
        names.setdefault(largest, "general pages")
    return [_shortened(names.get(number) or _by_example(clues)) for number, clues in enumerate(clusters)]


def made_distinct(names: Sequence[str], hosts: Sequence[str | None]) -> list[str]:
    """Equal names get their host, and then a number."""
    hosts_of: dict[str, set[str | None]] = {}
    for name, host in zip(names, hosts, strict=True):
        hosts_of.setdefault(name.casefold(), set()).add(host)
    seen: Counter[str] = Counter()
    distinct = []
    for name, host in zip(names, hosts, strict=True):
        wanted = candidate = f"{name} ({host})" if host and len(hosts_of[name.casefold()]) > 1 else name
        while seen[candidate.casefold()]:
            seen[wanted.casefold()] += 1
            candidate = f"{wanted} {seen[wanted.casefold()]}"
        seen[candidate.casefold()] += 1
        distinct.append(candidate)
    return distinct


def _distinctive(
    clusters: Sequence[Sequence[str]], sizes: Sequence[int], phrases_of: Callable[[str], Iterable[str]]
) -> list[dict[str, float]]:
    """For each cluster, the phrases of its texts: scored 1 if all its texts have one and no others do.

    Clusters count by the root of their size: a few stray pages do not spoil a large cluster's phrase, and a
    small cluster keeps one that a large cluster has now and then.
    """
    shares = []
    everywhere: dict[str, float] = defaultdict(float)
    for texts, size in zip(clusters, sizes, strict=True):
        counts = Counter(phrase for text in texts for phrase in set(phrases_of(text)))
        shares.append({phrase: count / len(texts) for phrase, count in counts.items()})
        for phrase, share in shares[-1].items():
            everywhere[phrase] += share * math.sqrt(size)
    site_wide = 0.9 * sum(map(math.sqrt, sizes)) if len(clusters) > 1 else math.inf
    generic = {phrase for phrase, weight in everywhere.items() if weight >= site_wide}
    return [
        {
            phrase: share**3 * math.sqrt(size) / everywhere[phrase]
            for phrase, share in own.items()
            if share > 0.4 and generic.isdisjoint(phrase.split()) and (share * size > 1.5 or size == 1)
        }
        for own, size in zip(shares, sizes, strict=True)
    ]


def _path_phrases(path: str) -> Iterable[str]:
    for segment in re.split(r"[/?&=]", unquote(path)):
        words = _WORD.findall(re.sub(r"[0-9a-f]{8,}", " ", segment).lower())
        if words != ["index", "html"]:
            yield from _runs(words)


def _title_phrases(title: str) -> Iterable[str]:
    for part in _TITLE_BREAK.split(title[:200]):
        yield from _runs([word for word in part.replace(". ", " ").split() if _WORD.search(word)])


def _runs(words: list[str]) -> Iterable[str]:
    for start in range(len(words)):
        for end in range(start + 1, min(start + 4, len(words)) + 1):
            if words[start].lower() not in _EMPTY and words[end - 1].lower() not in _EMPTY:
                yield " ".join(words[start:end])


def _class_phrases(marks: dict[str, float]) -> Iterable[tuple[float, str]]:
    for place, (token, score) in enumerate(marks.items()):
        if named := re.fullmatch(r"(\w+)[.#]([^>]+)(?:>\w+)?", token):
            spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", named[2]).lower()
            phrase = " ".join(word for word in _WORD.findall(spaced) if word not in _EMPTY)
            if len(phrase) > 3 and not _FRAME.search(phrase):
                yield (_ROOT_CLASS if named[1] == "body" else _CLASS - 0.03 * place) * score, phrase


def _by_example(clues: Clues) -> str:
    title = next(filter(None, clues.titles), "")
    example = re.split(r"\s[|·—–-]\s", title)[0] or unquote(clues.paths[0])
    return f"like {example}" if example else "pages"


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST else name[: _LONGEST - 1].rstrip() + "…"
