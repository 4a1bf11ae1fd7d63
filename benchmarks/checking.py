"""`pagekin check` beside lychee, on the reference web as a folder: the time, and the faults that only one finds.

python -m benchmarks.checking [--lychee PATH] [--repeat N]        conda-forge has lychee
"""

import argparse
import json
import shutil
import statistics
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchmarks.measuring import PAGEKIN, measure
from benchmarks.reference_web import MANUALS

#: A page and what it points to, each as a path from the folder's root.
Fault = tuple[str, str]


def our_faults(output: Path, root: Path) -> set[Fault]:
    rows = (row for row in json.loads(output.read_text()) if row["finding"].startswith("broken_"))
    return {(_path(row["url"], root), _path(row["target"], root)) for row in rows}


def their_faults(output: Path, root: Path) -> set[Fault]:
    by_page = json.loads(output.read_text())["error_map"]
    return {(_path(page, root), _path(it["url"], root)) for page, faults in by_page.items() for it in faults}


def _path(address: str, root: Path) -> str:
    """Without a query. A missing file is one fault, whatever fragment follows its name."""
    parts = urlsplit(address)
    path = unquote(parts.path).removeprefix(str(root)).rstrip("/")
    return f"{path}#{unquote(parts.fragment)}" if parts.fragment and Path(f"{root}{path}").exists() else path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lychee", default="lychee")
    parser.add_argument("--repeat", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root, ours, theirs = (Path(folder, name) for name in ("site", "ours.json", "theirs.json"))
        for name, (_, manual) in MANUALS.items():
            with suppress(shutil.Error):  # raised at the end, for links into packages that are not installed
                shutil.copytree(manual, root / name)
        offline = ["--offline", "--include-fragments", "--no-progress", "--root-dir", root]
        commands = {
            "pagekin": [*PAGEKIN, "check", root, "--fail-on", "never", "--output", ours],
            "lychee": [
                arguments.lychee,
                *offline,
                "--format",
                "json",
                "--output",
                theirs,
                f"{root}/**/*.html",
            ],
        }
        rounds = [
            {name: measure(command, may_fail=name == "lychee") for name, command in commands.items()}
            for _ in range(arguments.repeat)
        ]
        faults = {"pagekin": our_faults(ours, root), "lychee": their_faults(theirs, root)}
    for name, other in ("pagekin", "lychee"), ("lychee", "pagekin"):
        seconds = statistics.median(costs[name].seconds for costs in rounds)
        peak = max(costs[name].megabytes for costs in rounds)
        own = Counter(target for _, target in faults[name] - faults[other])
        print(
            f"{name}: {seconds:.1f} s, {peak:.0f} MB, {len(faults[name]):,} faults, {own.total():,} its own"
        )
        print(*(f"  {count:>6,}  {target}" for target, count in own.most_common(15)), sep="\n")


if __name__ == "__main__":
    main()
