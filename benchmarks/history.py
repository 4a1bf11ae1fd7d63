"""What a refresh and a diff cost, beside the crawl that came before them.

python -m benchmarks.history [refresh] [diff] [--pages N]

Times are of the whole process. nginx answers a conditional request for an unchanged file with 304.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import pagekin
from benchmarks.measuring import PAGEKIN, measure
from benchmarks.reference_web import MANUALS, nginx, reference_web

FAST = "--delay", 0, "--per-host", 64
REFRESHES = 20


def refresh(scratch: Path, _: int) -> None:
    """The reference web, unchanged."""
    with reference_web() as home:
        for analysis, rounds in ("--analysis", 3), ("--no-analysis", REFRESHES):
            crawl = [*PAGEKIN, "crawl", home, "-w", scratch / analysis, analysis, *FAST]
            first = measure(crawl).seconds
            size = pagekin.status(workspace=scratch / analysis).size
            again = statistics.median(measure([*crawl, "--refresh"]).seconds for _ in range(rounds))
            growth = pagekin.status(workspace=scratch / analysis).size / size - 1
            print(
                f"{analysis}: crawl {first:.1f} s, refresh {again:.1f} s ({first / again:.1f} times as fast); "
                f"{rounds} refreshes grew the workspace by {growth:.1%}"
            )


def diff(scratch: Path, pages: int) -> None:
    """Copies of PostgreSQL's manual, with a sentence added to every hundredth page."""
    originals = sorted(Path(MANUALS["postgresql"][1]).glob("*.html"))
    root, paths = scratch / "root", []
    for number in range(pages):
        path = root / str(number // len(originals)) / originals[number % len(originals)].name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(originals[number % len(originals)])
        paths.append(path)
    (root / "index.html").write_text(
        "".join(f'<a href="{path.name}/index.html">copy</a>' for path in root.iterdir())
    )
    scratch.chmod(0o755)
    with nginx(root) as origin:
        crawl = [*PAGEKIN, "crawl", f"{origin}/index.html", "-w", scratch / "w", "--no-analysis", *FAST]
        first = measure(crawl).seconds
        edited = [path for path in paths[::100] if "<p>" in path.read_text()]
        for path in edited:
            html = path.read_text()
            path.unlink()
            path.write_text(html.replace("<p>", "<p>This sentence has been added since the first crawl. ", 1))
        measure([*crawl, "--refresh"])
    stored = pagekin.status(workspace=scratch / "w").stored
    for form in "jsonl", "table":
        cost = measure([*PAGEKIN, "diff", "-w", scratch / "w", "--format", form])
        print(
            f"diff of {stored:,} pages as {form}: {cost.seconds:.1f} s, {cost.seconds / first:.1%} of the crawl's "
            f"{first:.0f} s, in {cost.megabytes:.0f} MB"
        )
    print(f"{pagekin.diff(workspace=scratch / 'w').summary().changed:,} of {len(edited):,} edits were found")


def main() -> None:
    cases = {case.__name__: case for case in (refresh, diff)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(cases)}; by default both")
    parser.add_argument("--pages", type=int, default=100_000, help="for the diff")
    arguments = parser.parse_args()
    for name in arguments.cases or cases:
        print(f"\n{name}: {cases[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            cases[name](Path(scratch), arguments.pages)


if __name__ == "__main__":
    main()
