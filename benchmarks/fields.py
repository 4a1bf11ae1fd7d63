"""How right the tables are: each site is imported, clustered and extracted by the commands, with no options.

python -m benchmarks.fields [--sites tuning|set-aside|all] [--only details|lists] [--each-site]
"""

import argparse
import contextlib
import gzip
import io
import json
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from benchmarks.labelled_pages import DATA
from pagekin._cli.main import run


def sites(name: str, which: str, data: Path = DATA) -> dict[str, list[dict]]:
    """Every third site by name, from the second, is set aside."""
    pages = defaultdict(list)
    with gzip.open(data / "extraction" / f"{name}.jsonl.gz") as lines:
        for page in map(json.loads, lines):
            pages[page["site"]].append(page)
    wanted = {"tuning": (0, 2), "set-aside": (1,), "all": (0, 1, 2)}[which]
    return {site: pages[site] for number, site in enumerate(sorted(pages)) if number % 3 in wanted}


def command(*arguments: object) -> int:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return run(list(map(str, arguments)))


class Site:
    """A workspace that holds nothing but the pages' addresses and HTML."""

    def __init__(self, pages: list[dict], folder: Path) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=folder))
        source = self.file([{"url": page["url"], "html": page["html"]} for page in pages])
        command("import", source, "-w", self._folder / "data")
        command("cluster", "-w", self._folder / "data")

    def file(self, rows: list[dict]) -> Path:
        path = self._folder / "given.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    def extract(self, *options: object) -> dict[str, list[dict]]:
        """Each page's rows of fields. A command that fails gives none."""
        output, rows = self._folder / "rows.jsonl", defaultdict(list)
        if not command("extract", "-w", self._folder / "data", "-o", output, *options):
            for row in map(json.loads, output.read_bytes().splitlines()):
                rows[row["url"]].append(row["fields"])
        return rows


def _texts(value: object) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def _is_right(value: str, label: str) -> bool:
    shorter, longer = sorted((re.sub(r"[\W_]+", "", text).lower() for text in (value, label)), key=len)
    return bool(shorter) and shorter in longer and 2 * len(shorter) >= len(longer)


def field_score(pages: list[dict], label: str, rows: dict[str, list[dict]], name: str) -> float:
    """F1 over the pages. One is right when at least half of its values are."""
    right = given = labelled = 0
    for page in pages:
        values = [text for row in rows[page["url"]] for text in _texts(row.get(name))]
        labels = page["fields"][label]
        given, labelled = given + bool(values), labelled + bool(labels)
        right += bool(values) and 2 * sum(any(_is_right(v, own) for own in labels) for v in values) >= len(
            values
        )
    return 2 * right / (given + labelled or 1)


def details_scores(pages: list[dict], folder: Path) -> tuple[float, float]:
    """With no example, and with the first page that has the most labels as the example."""
    site = Site(pages, folder)
    labels = [label for label in pages[0]["fields"] if any(page["fields"][label] for page in pages)]
    rows = site.extract()
    names = list(dict.fromkeys(name for own in rows.values() for row in own for name in row))[:60]
    unaided = fmean(
        max((field_score(pages, label, rows, name) for name in names), default=0) for label in labels
    )
    example = max(pages, key=lambda page: sum(map(bool, page["fields"].values())))
    given = {label: values for label, values in example["fields"].items() if values}
    rows = site.extract("--examples", site.file([{"url": example["url"], "fields": given}]))
    others = [page for page in pages if page is not example]
    return unaided, fmean(field_score(others, label, rows, label) for label in labels)


def _words(values: list[str]) -> Counter[str]:
    texts = (value for value in values if not re.fullmatch(r"\s*(?:https?:|www\.|mailto:|/)\S*\s*", value))
    return Counter(word for text in texts for word in re.findall(r"\w+", text.lower()))


def list_score(rows: list[dict], labels: list[list[str]]) -> float:
    """An item matches a label when it holds 70% of its words, in at most three times as many."""
    items = [_words([text for value in row.values() for text in _texts(value)]) for row in rows]
    for label in filter(None, map(_words, labels)):
        for item in items:
            if (item & label).total() >= 0.7 * label.total() and item.total() <= 3 * label.total():
                items.remove(item)
                break
    return 2 * (len(rows) - len(items)) / (len(rows) + len(labels))


def lists_scores(pages: list[dict], folder: Path) -> tuple[float, float]:
    """With a site's pages together, and with each page alone."""

    def score(own: list[dict]) -> float:
        rows = Site(own, folder).extract("--records")
        return fmean(list_score(rows[page["url"]], page["records"]) for page in own)

    return score(pages), fmean(score([page]) for page in pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", choices=["tuning", "set-aside", "all"], default="set-aside")
    parser.add_argument("--only", choices=["details", "lists"])
    parser.add_argument("--each-site", action="store_true")
    arguments = parser.parse_args()
    cases = {
        "details": (details_scores, "no example", "one example"),
        "lists": (lists_scores, "a site's pages together", "each page alone"),
    }
    for name in [arguments.only] if arguments.only else cases:
        scores_of, *titles = cases[name]
        scores = {}
        for site, pages in sites(name, arguments.sites).items():
            with tempfile.TemporaryDirectory() as folder:
                scores[site] = scores_of(pages, Path(folder))
            if arguments.each_site:
                print(f"  {site:32} {scores[site][0]:.3f} {scores[site][1]:.3f}", flush=True)
        for title, own in zip(titles, zip(*scores.values(), strict=True), strict=True):
            print(f"{name}, {len(scores)} sites, {title}: F1 {fmean(own):.3f}")


if __name__ == "__main__":
    main()
