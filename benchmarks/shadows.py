"""What a shadow costs at the default interval: the same crawl with and without one in turns, and its syncs timed.

python -m benchmarks.shadows [--rounds N]
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import pagekin
from benchmarks.measuring import PAGEKIN, measure
from benchmarks.reference_web import MANUALS, reference_web
from crawler.storage.shadows import Shadows

# Enough copies of the reference web that the crawl outlasts the interval.
COPIES = {f"{name}-{copy}": manual for name, manual in MANUALS.items() for copy in range(5)}


def compare(home: str, rounds: int) -> None:
    seconds: dict[bool, list[float]] = {False: [], True: []}
    for turn in range(2 * rounds):
        shadowed = turn % 4 in (1, 2)
        with tempfile.TemporaryDirectory() as folder:
            command = [*PAGEKIN, "crawl", home, "-w", Path(folder, "primary"), "--delay", 0, "--per-host", 64]
            shadow = ["--shadow", Path(folder, "shadow")] * shadowed
            seconds[shadowed].append(measure([*command, *shadow, "--no-analysis"]).seconds)
        os.sync()
    for shadowed, times in seconds.items():
        print(
            "with a shadow:" if shadowed else "without:      ", ", ".join(f"{each:.1f} s" for each in times)
        )
    print(f"by the medians: {statistics.median(seconds[True]) / statistics.median(seconds[False]) - 1:+.1%}")


def time_syncs(home: str) -> None:
    """Whole crawls can differ by more than the cost. The syncs' own time bounds it, as if the crawl stood still."""
    syncs, sync_all = [], Shadows.sync_all

    def timed(shadows: Shadows) -> None:
        started = time.perf_counter()
        sync_all(shadows)
        syncs.append(time.perf_counter() - started)

    with tempfile.TemporaryDirectory() as folder, patch.object(Shadows, "sync_all", timed):
        primary, shadow = Path(folder, "primary"), Path(folder, "shadow")
        crawl = pagekin.crawl(home, workspace=primary, shadows=shadow, delay=0, per_host=64, analysis=False)
    share = sum(syncs) / crawl.seconds
    print(f"{len(syncs)} syncs took {sum(syncs):.2f} s, {share:.1%} of a crawl of {crawl.seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of the comparison; 0 leaves it out")
    rounds = parser.parse_args().rounds
    with reference_web(COPIES) as home:
        if rounds:
            compare(home, rounds)
        time_syncs(home)


if __name__ == "__main__":
    main()
