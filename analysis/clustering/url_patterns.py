"""URL patterns such as `/questions/{id}/{slug}`: finding a cluster's, and matching them.

`{id}` is a run of digits, `{slug}` any part of one path segment, and `{path}` anything. A pattern fits a URL
whatever its query, unless it names one parameter, as in `/view?topic={id}`.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from analysis.clustering.match import Match, f_measure

_PLACEHOLDERS = {"{id}": r"\d+", "{slug}": r"[^/?\n]+", "{path}": r"[^?\n]*"}
_PIECES = re.compile(r"%[0-9A-Fa-f]{2}|\d+|[A-Za-z]+|.")
_SUPPORTS = (0.95, 0.6, 0.3)  # of the pages, for a piece to be written out
_TRIAL_URLS = 300


def path_of(url: str) -> str:
    """The path and query; empty for an address such as `doc:17`."""
    parts = url.split("/", 3)
    return "/" + "".join(parts[3:]) if len(parts) > 2 and not parts[1] else ""


def best_pattern(members: Sequence[str], others: Sequence[str], size: int, other_size: int) -> Match | None:
    """The pattern that best tells members from others. The paths given are even samples of `size` and `other_size`."""
    members = [path for path in members if path]
    if not members:
        return None

    def measured(pattern: str, inside: Sequence[str], outside: Sequence[str]) -> Match:
        coverage = _share(pattern, inside)
        matched = coverage * size + _share(pattern, outside) * other_size
        return Match(pattern, coverage * size / matched if matched else 0.0, coverage)

    inside, outside = _thinned(members, _TRIAL_URLS), _thinned(others, 5 * _TRIAL_URLS)
    trials = [measured(pattern, inside, outside) for pattern in dict.fromkeys(_candidates(inside))]
    best = max(map(_merit, trials))
    # The candidates run from the specific to the general, and a specific one says more.
    return measured(next(trial.text for trial in trials if _merit(trial) >= 0.98 * best), members, others)


def _merit(match: Match) -> float:
    """The F-measure, leaning to coverage: of two poor patterns, the one that is true of all says more."""
    return f_measure(match) * math.sqrt(match.coverage)


def path_regex(pattern: str) -> str:
    path, _, parameter = pattern.partition("?")
    query = rf"\?(?:[^\n]*&)?{_expanded(parameter)}(?:&[^\n]*)?" if parameter else r"(?:\?[^\n]*)?"
    return _expanded(path) + query


def _expanded(text: str) -> str:
    parts = re.split(r"(\{(?:id|slug|path)\})", text)
    return "".join(_PLACEHOLDERS.get(part) or re.escape(part) for part in parts)


def _share(pattern: str, paths: Sequence[str]) -> float:
    if not paths:
        return 0.0
    return len(re.findall(f"(?m)^{path_regex(pattern)}$", "\n".join(paths))) / len(paths)


def _thinned(paths: Sequence[str], most: int) -> Sequence[str]:
    return paths[:: len(paths) // most + 1]


def _candidates(paths: Sequence[str]) -> Iterator[str]:
    parameters = _parameters(paths)
    split = [path.partition("?")[0].split("/")[1:] for path in paths]
    for pattern in (*_of_one_depth(split), *_of_any_depth(split)):
        for parameter in parameters:
            yield f"{pattern}?{parameter}"
        yield pattern


def _of_one_depth(split: list[list[str]]) -> Iterator[str]:
    depth = Counter(map(len, split)).most_common(1)[0][0]
    columns = list(zip(*(segments for segments in split if len(segments) == depth), strict=True))
    for support in _SUPPORTS:
        yield "/" + "/".join(_segment(column, support) for column in columns)


def _of_any_depth(split: list[list[str]]) -> Iterator[str]:
    lead = ""
    while True:
        first, count = Counter(segments[0] for segments in split).most_common(1)[0]
        deeper = [segments[1:] for segments in split if segments[0] == first and len(segments) > 1]
        if min(count, len(deeper)) < _SUPPORTS[0] * len(split):
            break
        lead, split = f"{lead}/{first}", deeper
    for length in (2, 1):
        if tails := [segments[-length:] for segments in split if len(segments) > length]:
            tail = [_segment(column, _SUPPORTS[0]) for column in zip(*tails, strict=True)]
            if length == 1 or tail[0] != "{slug}":
                yield "/".join([lead, "{path}", *tail])
    ending = _segment([segments[-1] for segments in split], _SUPPORTS[0]).rpartition("}")[2]
    yield f"{lead}/{{path}}{ending}"
    yield f"{lead}/{{path}}"


def _parameters(paths: Sequence[str]) -> list[str]:
    values: dict[str, list[str]] = {}
    for path in paths:
        for name, _, value in (pair.partition("=") for pair in path.partition("?")[2].split("&")):
            if name and value:
                values.setdefault(name, []).append(value)
    usual = [name for name, found in values.items() if len(found) >= _SUPPORTS[1] * len(paths)]
    return [f"{name}={_segment(values[name], _SUPPORTS[0])}" for name in usual[:4]]


def _segment(values: Sequence[str], support: float) -> str:
    """What most of the values have in common: all of it, all but the numbers, or the start and the end."""
    needed = support * len(values)
    pieces = [["{id}" if piece.isdigit() else piece for piece in _PIECES.findall(value)] for value in values]
    for forms in (values, map("".join, pieces)):
        form, count = Counter(forms).most_common(1)[0]
        if count >= max(needed, len(values) / 2):
            return form
    end, rests = _common_start([value[::-1] for value in pieces], max(needed, 0.7 * len(values)))
    start, _ = _common_start([rest[::-1] for rest in rests], needed)
    # Numbers next to {slug} add nothing to it, and a long run of them would make matching slow.
    return re.sub(r"(\{id\})?\{slug\}(\{id\})?", "{slug}", "".join([*start[:6], "{slug}", *end[:6][::-1]]))


def _common_start(pieces: list[list[str]], needed: float) -> tuple[list[str], list[list[str]]]:
    """The first pieces that enough values share, leaving at least one, and what follows in those."""
    start = []
    while longer := [value for value in pieces if len(value) > 1]:
        piece, count = Counter(value[0] for value in longer).most_common(1)[0]
        if count < needed:
            break
        start.append(piece)
        pieces = [value[1:] for value in longer if value[0] == piece]
    return start, pieces
