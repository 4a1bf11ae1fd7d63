"""What a crawl knows of a page besides its HTML: the shape of its URL, and where it is linked from."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from analysis.clustering.url_patterns import path_of

SERIAL = re.compile(r"(?<![a-z])(?=[a-f]*\d)[0-9a-f-]{8,}|\d+", re.IGNORECASE)
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,4}$")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LETTERS = re.compile(r"(?:[^\W_]|%\w\w)+")


class Traits(NamedTuple):
    shapes: list[str]  # the first folder, depth, extension, punctuation, case and parameter names
    words: list[str]  # the other folders, and the words that begin and end the name


def traits_of(url: str) -> Traits:
    path, _, query = "".join(url.split("/", 3)[3:]).partition("?")
    *folders, name = SERIAL.sub("0", path).removesuffix("/").split("/")
    stem = _EXTENSION.sub("", name)
    ending = name[len(stem) :] + "/" * path.endswith("/")
    words = _WORDS.findall(stem) or [stem]
    parameters = [pair.partition("=") for pair in query.split("&")[:8] if pair]
    punctuation = _punctuation(stem)
    form = f"{punctuation} {stem[:1].isupper()} {ending}"
    shapes = [f"form {_punctuation(folders[-1]) if folders else ''}/{form}", f"depth {len(folders)}"]
    shapes += [f"top {folder}" for folder in folders[:1]]
    others = [f"first {words[0]}", f"last {words[-1]}", f"name {stem}"]
    others += [f"folder {folder}" for folder in folders[1:][-4:]]
    if len(words) > 2:
        others.append(f"start {words[0]} {words[1]}")
    if folders:
        others.append(f"under {folders[0]} {len(folders)} {punctuation}")
        others.append(f"within {folders[0]} {form} {stem == 'index' or ending == '/'}")
    if parameters:
        shapes.append(f"query {sorted({SERIAL.sub('0', key) for key, _, _ in parameters})}")
        others += [f"value {key}={SERIAL.sub('0', value)}" for key, _, value in parameters]
    return Traits(shapes, others)


def sections_linking_to(links: Iterable[tuple[str, list[str]]]) -> dict[str, list[str]]:
    """From each page's URL and targets: for each target, the sections of the site that link to it."""
    targets_of, sections_of = defaultdict[str, set[str]](set), defaultdict[str, list[str]](list)
    for url, targets in links:
        top, *rest = SERIAL.sub("0", path_of(url).partition("?")[0])[1:].split("/")
        targets_of[f"from {top if rest else bool(top)} {len(rest)}"].update(targets)
    for section, linked in targets_of.items():
        for target in linked:
            sections_of[target].append(section)
    return sections_of


def _punctuation(name: str) -> str:
    return name if name == "0" else "".join(sorted(set(_LETTERS.sub("", name))))
