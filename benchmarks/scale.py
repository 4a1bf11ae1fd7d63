"""Crawl a generated web with five URLs known for each page stored, under a limit of 256 open files; then analyse it.

python -m benchmarks.scale [--pages 100000] [--hosts 10000] [--keep DIR] [--crawl-only]
"""

import argparse
import multiprocessing
import os
import resource
import tempfile
import time
from pathlib import Path

from benchmarks.generated_web import generated_web
from benchmarks.measuring import PAGEKIN, measure


def crawl(homes: list[str], workspace: Path, pages: int) -> None:
    """Runs in a process of its own. Prints speed, memory and open files for each tenth."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    import pagekin

    marks: list[tuple[float, int]] = []
    speeds, most_files = [], 0

    def watch(now: pagekin.CrawlProgress) -> None:
        nonlocal most_files
        most_files = max(most_files, len(os.listdir("/proc/self/fd")))  # noqa: PTH208
        if now.stored and now.stored >= min(len(marks) * pages / 10, 0.995 * pages) and len(marks) <= 10:
            marks.append((time.monotonic(), now.stored))
            if len(marks) > 1:
                speeds.append((marks[-1][1] - marks[-2][1]) / (marks[-1][0] - marks[-2][0]))
                resident = (
                    int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20
                )
                known = now.visited + now.queued
                print(
                    f"| {now.stored:,} | {known:,} | {speeds[-1]:,.0f} | {resident:.0f} | {most_files} |",
                    flush=True,
                )

    print("| Pages | URLs known | Pages/s | MB | Most open files |\n" + "| --- " * 5 + "|")
    result = pagekin.crawl(homes, workspace=workspace, delay=0, max_pages=pages, analysis=False, watch=watch)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{result.new_pages:,} pages in {result.seconds:.0f} s, {result.status.errors} errors, peak {peak:.0f} MB"
    )
    print(f"The last tenth ran at {speeds[-1] / speeds[0]:.0%} of the first.", flush=True)


def first_request_after_resuming(workspace: Path, pages: int) -> None:
    started = time.time()
    cost = measure([*PAGEKIN, "crawl", "-w", workspace, "--max-pages", pages + 1, "--no-analysis"])
    from crawler.storage.workspace import Workspace

    with Workspace.open(workspace) as opened:
        [last] = opened.pages([opened.row_count - 1])
    print(
        f"Resuming: the next page came after {last.fetched_at - started:.1f} s; the run took {cost.seconds:.1f} s."
    )


def analyse(workspace: Path) -> None:
    print("\n| Command | Seconds | Peak MB |\n| --- | --- | --- |")
    search = ["search", "a word"]
    steps = {
        "--help": ["--help"],
        "status": ["status"],
        "cluster": ["cluster"],
        "search, building texts and index": search,
        "search again": search,
        "report": ["report"],
        "export pages": ["export", "pages"],
        "export links": ["export", "links"],
    }
    for name, arguments in steps.items():
        cost = measure([*PAGEKIN, *arguments, *["-w", workspace] * (name != "--help")])
        print(f"| {name} | {cost.seconds:.2f} | {cost.megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--hosts", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="a workspace to keep; one that exists is only analysed")
    parser.add_argument("--crawl-only", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workspace = arguments.keep or Path(folder, "workspace")
        if not workspace.exists():
            with generated_web(arguments.hosts, pages=10**9) as homes:
                process = multiprocessing.Process(target=crawl, args=(homes, workspace, arguments.pages))
                process.start()
                process.join()
                if process.exitcode:
                    raise SystemExit("The crawl failed.")
                first_request_after_resuming(workspace, arguments.pages)
        if not arguments.crawl_only:
            analyse(workspace)


if __name__ == "__main__":
    main()
