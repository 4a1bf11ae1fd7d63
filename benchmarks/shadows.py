"""What a shadow costs at the default interval: the same crawl with and without one, in turns.

python -m benchmarks.shadows [--rounds N]
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from benchmarks.measuring import PAGEKIN, measure
from benchmarks.reference_web import MANUALS, reference_web

# Enough copies of the reference web that the crawl outlasts the interval.
COPIES = {f"{name}-{copy}": manual for name, manual in MANUALS.items() for copy in range(5)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    seconds: dict[bool, list[float]] = {False: [], True: []}
    with reference_web(COPIES) as home:
        for turn in range(2 * parser.parse_args().rounds):
            shadowed = turn % 4 in (1, 2)
            with tempfile.TemporaryDirectory() as folder:
                command = [
                    *PAGEKIN,
                    "crawl",
                    home,
                    "-w",
                    Path(folder, "primary"),
                    "--delay",
                    0,
                    "--per-host",
                    64,
                ]
                shadow = ["--shadow", Path(folder, "shadow")] * shadowed
                seconds[shadowed].append(measure([*command, *shadow, "--no-analysis"]).seconds)
            os.sync()
    for shadowed, times in seconds.items():
        print(
            "with a shadow:" if shadowed else "without:      ", ", ".join(f"{time:.1f} s" for time in times)
        )
    print(
        f"cost, by the medians: {statistics.median(seconds[True]) / statistics.median(seconds[False]) - 1:+.1%}"
    )


if __name__ == "__main__":
    main()
