"""The round trip of every page in the test data through Markdown: python -m benchmarks.markdown_round_trip [N]

All of a page's visible text takes the trip, not only its main text. With N, only every Nth page does.
"""

import gzip
import json
import sys
from collections import Counter
from itertools import islice

from analysis.page import Page
from benchmarks.labelled_pages import DATA
from benchmarks.round_trip import difference


def main(step: int = 1) -> None:
    total = Counter[str]()
    for path in sorted([*DATA.glob("pages/*.jsonl.gz"), *DATA.glob("extraction/*.jsonl.gz")]):
        counts = Counter[str]()
        with gzip.open(path) as lines:
            for record in map(json.loads, islice(lines, 0, None, step)):
                fault = difference(Page.from_html(record["html"], record["url"]))
                counts[fault.partition(":")[0] if fault else "the same"] += 1
                if fault:
                    print(record["url"], fault, file=sys.stderr)
        print(f"{path.name:24} {counts.total():6,} pages: {dict(counts)}", flush=True)
        total += counts
    if not total:
        raise SystemExit(f"{DATA} holds no pages: set PAGEKIN_TEST_DATA to the folder of test data.")
    print(f"{total['the same']:,} of {total.total():,} pages come back the same.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
