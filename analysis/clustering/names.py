"""Readable, distinct names for clusters, from what their pages say that they are."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from analysis.clustering.name_clues import Sayings, kinds_in, path_phrases

_LONGEST = 40
_GOOD_ENOUGH = 0.3
_MOST_PAGES = 0.7  # a phrase that fewer have would misname the rest
# A URL or a title is written to say what a page is; a declared type, a class or a heading may do so.
_URL, _TITLE, _DECLARED, _CLASS, _HEADING = 1.0, 0.9, 0.8, 0.6, 0.35
_AGREEING = 0.2  # for a phrase that the URLs and the titles both have


@dataclass(frozen=True)
class Clues:
    size: int
    paths: Sequence[str]
    pages: Sequence[Sayings]
    #: What its most typical page holds, such as "list".
    form: str
    #: Tokens, and how well each marks the cluster, from 0 to 1.
    marks: dict[str, float]


def name_clusters(clusters: Sequence[Clues]) -> list[str]:
    """A name for each of one site's clusters. Where two want the same, the better fit or the larger gets it."""
    offers = []
    for number, score, phrase in _offers(clusters):
        score *= 0.4 if len(phrase) < 3 and phrase.isascii() else 1
        if score >= _GOOD_ENOUGH:
            words = phrase.count(" ") + 1  # two say more than one, and more than three are a sentence
            offers.append(
                (-round(score, 1), -clusters[number].size, abs(words - 2.6), -score, phrase, number)
            )
    names: dict[int, str] = {}
    taken = set()
    for *_, phrase, number in sorted(offers):
        if number not in names and phrase not in taken:
            names[number] = phrase
            taken.add(phrase)
    for number in sorted(set(range(len(clusters))) - names.keys(), key=lambda n: -clusters[n].size):
        form = clusters[number].form
        names[number] = f"{form} like {_example(clusters[number])}" if form in taken else form
        taken.add(form)
    return [_shortened(names[number][:1].upper() + names[number][1:]) for number in range(len(clusters))]


def _offers(clusters: Sequence[Clues]) -> Iterator[tuple[int, float, str]]:
    sizes = [clues.size for clues in clusters]
    in_urls = _distinctive([[set(path_phrases(path)) for path in c.paths] for c in clusters], sizes)
    in_titles = _distinctive([[page.in_title for page in c.pages] for c in clusters], sizes)
    declared = _distinctive([[page.declared for page in c.pages] for c in clusters], sizes)
    headings = _distinctive([[page.headings for page in c.pages] for c in clusters], sizes)
    # What a site's only template has in all its titles or URLs is the site's name.
    alone = 0.5 if len(clusters) == 1 else 1
    site_name = _in_all_titles(clusters)
    for number, clues in enumerate(clusters):
        urls = {phrase: score for phrase, score in in_urls[number].items() if phrase not in site_name}
        titles = in_titles[number]
        for phrase, score in urls.items():
            said = max(titles.get(phrase, 0), titles.get(f"{phrase}s", 0))
            yield number, alone * (_URL * score + _AGREEING * said * (1 + phrase.count(" ")) / 2), phrase
        for weight, scores in (
            (_TITLE * (alone == 1), titles),
            (_DECLARED, declared[number]),
            (_HEADING * alone, headings[number]),
        ):
            yield from ((number, weight * score, phrase) for phrase, score in scores.items())
        for token, score in clues.marks.items():
            yield from ((number, alone * _CLASS * score, kind) for kind in kinds_in(token))


def _in_all_titles(clusters: Sequence[Clues]) -> set[str]:
    titles = [page.in_title for clues in clusters for page in clues.pages] if len(clusters) > 1 else []
    counts = Counter(phrase for title in titles for phrase in title)
    return {phrase for phrase, count in counts.items() if count >= 0.9 * len(titles)}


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
    clusters: Sequence[Sequence[Collection[str]]], sizes: Sequence[int]
) -> list[dict[str, float]]:
    """For each cluster, the phrases of its texts: scored 1 if all its texts have one and no others do.

    Clusters count by the root of their size: a few stray pages do not spoil a large cluster's phrase, and a
    small cluster keeps one that a large cluster has now and then.
    """
    shares = []
    everywhere: dict[str, float] = defaultdict(float)
    for texts, size in zip(clusters, sizes, strict=True):
        counts = Counter(phrase for text in texts for phrase in text)
        shares.append({phrase: count / len(texts) for phrase, count in counts.items()})
        for phrase, share in shares[-1].items():
            everywhere[phrase] += share * math.sqrt(size)
    site_wide = 0.9 * sum(map(math.sqrt, sizes)) if len(clusters) > 1 else math.inf
    generic = {phrase for phrase, weight in everywhere.items() if weight >= site_wide}
    return [
        {
            phrase: share**3 * math.sqrt(size) / everywhere[phrase]
            for phrase, share in own.items()
            if share >= _MOST_PAGES
            and generic.isdisjoint(phrase.split())
            and (share * size > 1.5 or size == 1)
        }
        for own, size in zip(shares, sizes, strict=True)
    ]


def _example(clues: Clues) -> str:
    """The part of a typical page's title that the others' lack, or else its path."""
    first, *others = (re.split(r"\s[|·—–-]\s|: ", page.title) for page in clues.pages)
    own = [part for part in first if part and not (others and all(part in parts for parts in others))]
    return re.sub(r"^[\d.]+\s+", "", own[0]) if own else unquote(clues.paths[0])


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST else name[: _LONGEST - 1].rstrip() + "…"
