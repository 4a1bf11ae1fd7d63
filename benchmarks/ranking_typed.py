"""Queries as people type them: how often a right page is in the top three.

python -m benchmarks.ranking_typed [--set-aside] [--ranker default] [--misses] [--keep DIR]

typed_queries.tsv is model-labelled: the pages were chosen first, and a query was then written for them, before
any was run. The manuals that are set aside are for reporting, never for tuning.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pagekin

_DOCS = Path("/usr/share/doc")
#: Each manual's Debian package and folder. They are searched whole, with their indexes and contents.
MANUALS = {
    "postgresql": ("postgresql-doc-15", _DOCS / "postgresql-doc-15/html"),
    "git": ("git-doc", _DOCS / "git-doc"),
    "django": ("python-django-doc", _DOCS / "python-django-doc/html"),
    "sqlite": ("sqlite3-doc", _DOCS / "sqlite3"),
    "apache": ("apache2-doc", _DOCS / "apache2-doc/manual/en"),
    "java": ("openjdk-17-doc", _DOCS / "openjdk-17-jre-headless/api/java.base"),
}
SET_ASIDE = ("sqlite", "apache", "java")


@dataclass(frozen=True)
class TypedQuery:
    kind: str
    text: str
    pages: list[str]

    def is_answered_by(self, url: str) -> bool:
        return url.split("/", 3)[3].removesuffix(".html") in self.pages


def typed_queries(manual: str) -> list[TypedQuery]:
    with Path(__file__).with_name("typed_queries.tsv").open(newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [
            TypedQuery(row["kind"], row["query"], row["pages"].split())
            for row in rows
            if row["manual"] == manual
        ]


def workspace_of(manual: str, folder: Path) -> Path:
    """Clustered as after a crawl, since templates decide what is boilerplate. Nothing requests the address."""
    package, root = MANUALS[manual]
    workspace = folder / manual
    if not root.exists():
        raise SystemExit(f"This needs a manual: apt-get install {package}")
    if not workspace.exists():
        pagekin.import_pages([root], workspace=workspace, base_url=f"http://{manual}.test/")
        pagekin.cluster(workspace=workspace)
    return workspace


def outcomes(manual: str, folder: Path, ranker: str) -> Iterator[tuple[TypedQuery, list[str]]]:
    """Each query, with the URLs of its top three."""
    with pagekin.Searcher(workspace_of(manual, folder)) as searcher:
        for query in typed_queries(manual):
            yield query, [hit.url for hit in searcher.search(query.text, limit=3, ranker=ranker)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set-aside", action="store_true", help="run the manuals that are set aside")
    parser.add_argument("--ranker", default="default")
    parser.add_argument("--misses", action="store_true", help="list the queries that miss")
    parser.add_argument("--keep", type=Path, help="keep the workspaces in this folder, and reuse them")
    arguments = parser.parse_args()
    found = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for manual in (name for name in MANUALS if (name in SET_ASIDE) == arguments.set_aside):
            for query, urls in outcomes(manual, arguments.keep or Path(scratch), arguments.ranker):
                is_right = any(map(query.is_answered_by, urls))
                for group in ("all", query.kind, manual):
                    found[group].append(is_right)
                if arguments.misses and not is_right:
                    print(f"{query.text!r} wants {' or '.join(query.pages)}, and gets", *urls)
    for group, values in found.items():
        print(f"{group}: {sum(values)} of {len(values)} ({sum(values) / len(values):.0%})")


if __name__ == "__main__":
    main()
