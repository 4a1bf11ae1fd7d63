"""500 hosts at the default delay: is any request early, and how near is the rate to what the delay allows?
And how long after the last page is the report there?

python -m benchmarks.politeness [HOSTS PAGES]
"""

import sys
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from benchmarks.generated_web import generated_web
from benchmarks.measuring import PAGEKIN, measure
from crawler.model.options import CrawlOptions


def main(hosts: int = 500, pages: int = 30) -> None:
    with tempfile.TemporaryDirectory() as folder:
        log, seeds = Path(folder, "log"), Path(folder, "seeds.txt")
        with generated_web(hosts, pages, log=log) as homes:
            seeds.write_text("\n".join(homes))
            measure([*PAGEKIN, "crawl", "--seeds", seeds, "-w", Path(folder, "workspace")])
        reported = Path(folder, "workspace", "report.html").stat().st_mtime
        requests = defaultdict(list)
        for end, seconds, _, address, *_ in map(str.split, log.read_text().splitlines()):
            requests[address].append((float(end) - float(seconds), float(end)))
    gaps = [after[0] - before[1] for times in requests.values() for before, after in pairwise(times)]
    last = max(times[-1][1] for times in requests.values())
    span = last - min(times[0][0] for times in requests.values())
    early, rate, allowed = (
        sum(gap < CrawlOptions.delay for gap in gaps),
        len(gaps) / span,
        hosts / CrawlOptions.delay,
    )
    print(
        f"{len(gaps) + hosts:,} requests to {len(requests)} hosts; {early} early; the least gap was {min(gaps):.4f} s"
    )
    print(f"{rate:.0f} requests/s, {rate / allowed:.1%} of the {allowed:.0f} that the delay allows")
    print(f"The report was there {reported - last:.1f} s after the last page")
    sys.exit(bool(early))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
