"""Known classes: from the pages themselves, from their hosts, or from a file of URLs or patterns."""

import logging
import re
from collections.abc import Callable, Sequence
from fnmatch import translate
from pathlib import Path
from unicodedata import normalize

from analysis.clustering.url_patterns import path_of, path_regex
from analysis.errors import PagekinError
from analysis.page.urls import host_of, resolve
from pagekin._defaults import StrPath
from pagekin._user_files import read_json_lines, read_table

log = logging.getLogger("pagekin")

Classes = list[str | None]

_KEY_HEADERS = (
    "url",
    "urls",
    "pattern",
    "url pattern",
    "url or pattern",
    "address",
    "page",
    "host",
    "id",
    "_id",
)
LABEL_HEADERS = ("label", "labels", "class", "template", "category", "genre", "kind", "type")


def classes_of(urls: Sequence[str], own: Classes, labels: StrPath | None) -> Classes:
    """Each page's class: `own` unless `labels` is `host` or a file."""
    if labels is None:
        return own
    if str(labels) in ("host", "hosts", "site") and not Path(labels).is_file():
        if not any(hosts := [host_of(url) or None for url in urls]):
            raise PagekinError(
                "--labels host needs URLs with hosts, and these have none: give a file of labels."
            )
        return hosts
    rows = _rows(labels)
    if rows and all(len(cells) == 1 for _, cells in rows):
        return _in_order(labels, [cells[0] for _, cells in rows], len(urls))
    return _by_rules(labels, _rules(rows), urls)


def _rows(path: StrPath) -> list[tuple[int, list[str]]]:
    if not re.search(r"\.(jsonl|ndjson)(\.gz)?$", str(path), re.IGNORECASE):
        return read_table(path)
    return [
        (number, [str(line.get("url") or line.get("pattern") or ""), str(line["label"])])
        for number, line in read_json_lines(path)
        if line.get("label") is not None
    ]


def _in_order(path: StrPath, labels: list[str], count: int) -> Classes:
    header = next((at + 1 for at, label in enumerate(labels[:5]) if label.lower() in LABEL_HEADERS), 0)
    if count not in (len(labels), len(labels) - header):
        raise PagekinError(
            f"{path} has one column of {len(labels) - header:,} labels, for {count:,} pages: give one label "
            "for each page in order, or two columns, URL or pattern and label."
        )
    return list(labels[-count:])


def _rules(rows: list[tuple[int, list[str]]]) -> list[tuple[int, str, str]]:
    """The line, URL or pattern, and label of each row below the header."""
    for at, (_, cells) in enumerate(rows[:20]):
        names = [cell.lower() for cell in cells]
        keys = [names.index(name) for name in _KEY_HEADERS if name in names]
        labels = [names.index(name) for name in LABEL_HEADERS if name in names]
        if keys and labels:
            rows, key, label = rows[at + 1 :], keys[0], labels[0]
            break
    else:
        addresses = [sum("/" in "".join(cells[at : at + 1]) for _, cells in rows) for at in (0, 1)]
        key, label = (1, 0) if addresses[1] > addresses[0] else (0, 1)
    whole = [
        (number, cells[key], normalize("NFC", cells[label]))
        for number, cells in rows
        if len(cells) > max(key, label)
    ]
    return [rule for rule in whole if all(rule)]


def _by_rules(path: StrPath, rules: list[tuple[int, str, str]], urls: Sequence[str]) -> Classes:
    """An exact URL wins over a pattern, and an earlier pattern over a later one."""
    exact: dict[str, int] = {}
    patterns = []
    for number, (_, key, _) in enumerate(rules):
        for spelling in (key, resolve(key) if "://" in key else None):
            exact.setdefault(spelling or key, number)
        if "*" in key or re.search(r"\{(id|slug|path)\}", key):
            patterns.append((number, url_test(key)))

    def rule_for(url: str) -> int | None:
        bare, own_path = url.partition("://")[2], path_of(url)
        for spelling in (url, bare, own_path, own_path[1:]):
            if spelling in exact:
                return exact[spelling]
        for number, matches in patterns:
            if matches(url):
                return number
        return exact.get(host_of(url))

    chosen = [rule_for(url) for url in urls]
    _check_use(path, rules, set(chosen), urls[0])
    return [None if number is None else rules[number][2] for number in chosen]


def url_test(pattern: str) -> Callable[[str], bool]:
    """A pattern may be of the whole URL, of that without its scheme, or of the path."""
    matches = re.compile(_regex(pattern)).fullmatch
    return lambda url: bool(matches(url) or matches(url.partition("://")[2]) or matches(path_of(url)))


def _regex(key: str) -> str:
    if "*" not in key:
        return path_regex(key)
    glob = re.sub(r"[?\[]", r"[\g<0>]", key)  # in a URL these stand for themselves
    return translate(re.sub(r"\{(id|slug|path)\}", "*", glob))


def _check_use(path: StrPath, rules: list[tuple[int, str, str]], used: set[int | None], example: str) -> None:
    if used == {None}:
        raise PagekinError(
            f"The labels in {path} match no page: each row needs a URL, such as {example}, or a pattern, "
            "such as */blog/*, and then a label."
        )
    used_keys = {key for number, (_, key, _) in enumerate(rules) if number in used}
    first = min(number for number in used if number is not None)
    # Rows above the first that matches may be a title or a header, unless they hold an address.
    idle = [
        line
        for number, (line, key, _) in enumerate(rules)
        if key not in used_keys and (number > first or "/" in key)
    ]
    if idle:
        log.warning(f"{path}: {len(idle):,} of its rows label no page; the first is line {idle[0]}.")
    labels_of: dict[str, str] = {}
    for line, key, label in rules:
        if labels_of.setdefault(key, label) != label:
            log.warning(f"{path}, line {line}: {key} has another label above, which is the one used.")
            break
