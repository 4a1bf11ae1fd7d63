"""500 hosts at the default delay: is any request early, and how near is the rate to what the delay allows?

python -m benchmarks.politeness
"""

import sys
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from benchmarks.generated_web import generated_web
from benchmarks.measuring import PAGEKIN, measure
from crawler.model.options import CrawlOptions

HOSTS, PAGES = 500, 30


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        log, seeds = Path(folder, "log"), Path(folder, "seeds.txt")
        with generated_web(HOSTS, PAGES, log=log) as homes:
            seeds.write_text("\n".join(homes))
            measure([*PAGEKIN, "crawl", "--seeds", seeds, "-w", Path(folder, "workspace"), "--no-analysis"])
        requests = defaultdict(list)
        for end, seconds, _, address, *_ in map(str.split, log.read_text().splitlines()):
            requests[address].append((float(end) - float(seconds), float(end)))
    gaps = [after[0] - before[1] for times in requests.values() for before, after in pairwise(times)]
    span = max(times[-1][1] for times in requests.values()) - min(times[0][0] for times in requests.values())
    early, rate, allowed = (
        sum(gap < CrawlOptions.delay for gap in gaps),
        len(gaps) / span,
        HOSTS / CrawlOptions.delay,
    )
    print(
        f"{len(gaps) + HOSTS:,} requests to {len(requests)} hosts; {early} early; the least gap was {min(gaps):.4f} s"
    )
    print(f"{rate:.0f} requests/s, {rate / allowed:.1%} of the {allowed:.0f} that the delay allows")
    sys.exit(bool(early))


if __name__ == "__main__":
    main()
