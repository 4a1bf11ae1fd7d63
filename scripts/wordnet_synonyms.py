"""Make ranking/data/synonyms.txt.gz from WordNet 3.0 (Debian: wordnet-base).

    python scripts/wordnet_synonyms.py [/usr/share/wordnet]

Each line is a word and then its synonyms. Only single words are kept, and only the senses that WordNet's
tagged texts attest, since rare senses bring in more wrong pages than right ones.
"""

import gzip
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

TABLE = Path(__file__).parent.parent / "ranking" / "data" / "synonyms.txt.gz"
_PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
_MOST_SENSES = 3


def _records(path: Path) -> Iterator[list[str]]:
    """The fields of each line after the licence, whose lines start with a space."""
    return (line.split() for line in path.read_text("latin-1").splitlines() if not line.startswith(" "))


def _synsets(path: Path) -> dict[str, list[str]]:
    """Offset to words. A data line is: offset, file, type, word count in hex, then word and id pairs."""
    return {
        fields[0]: [word.partition("(")[0].lower() for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
        for fields in _records(path)
    }


def _is_plain(word: str) -> bool:
    return word.isalpha() and len(word) > 1


def synonym_table(wordnet: Path) -> bytes:
    """The table as text."""
    table: dict[str, dict[str, None]] = defaultdict(dict)
    for part in _PARTS_OF_SPEECH:
        synsets = _synsets(wordnet / f"data.{part}")
        # An index line ends with the number of attested senses, then every sense, commonest first.
        for word, _, sense_count, *rest in _records(wordnet / f"index.{part}"):
            attested, *senses = rest[-int(sense_count) - 1 :]
            for sense in senses[: min(max(int(attested), 1), _MOST_SENSES)]:
                table[word].update({other: None for other in synsets[sense] if other != word})
    entries = ([word, *filter(_is_plain, table[word])] for word in sorted(filter(_is_plain, table)))
    return "".join(" ".join(entry) + "\n" for entry in entries if len(entry) > 1).encode()


if __name__ == "__main__":
    source = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/wordnet")
    TABLE.write_bytes(gzip.compress(synonym_table(source), mtime=0))
    print(f"Wrote {TABLE}")
