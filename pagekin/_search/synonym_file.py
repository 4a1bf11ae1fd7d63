"""The user's own synonyms."""

import re

from analysis.errors import PagekinError
from pagekin._defaults import StrPath
from pagekin._user_files import BadLines, read_lines
from ranking.words import split_words

_SEPARATOR = re.compile(r"=>|[,;:=|\t，、]")


def read_synonyms(path: StrPath) -> list[list[str]]:
    """Each line is a group of words that mean the same, separated by commas or the like, or by spaces."""
    groups = []
    bad_lines = BadLines(path)
    for number, line in read_lines(path):
        line = line.partition(" #")[0]
        if line.lower().strip('"').startswith("sep="):
            continue
        entries = _SEPARATOR.split(line) if _SEPARATOR.search(line) else line.split()
        group = [entry for entry in entries if split_words(entry)]
        if len(group) > 1:
            groups.append(group)
        elif group:
            bad_lines.skip(number, "it needs two or more words, such as `car, automobile`")
    if not groups:
        raise PagekinError(
            f"{path} holds no synonyms: write a group on each line, such as `car, automobile`."
        )
    return groups
