"""The exports of the reference web beside its whole job: python -m benchmarks.markdown_export [WORKSPACE]"""

import resource
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import PAGEKIN, measure
from benchmarks.reference_web import reference_web


def timed(name: str, *arguments: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, megabytes = measure([*PAGEKIN, *arguments])
    processor = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(f"{name:16} {seconds:6.1f} s {processor:6.1f} s of CPU {megabytes:5.0f} MB", flush=True)
    return seconds


def main(kept: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = ("-w", kept or Path(folder, "workspace"))
        with reference_web() as home:
            whole = timed("whole job", "crawl", home, *workspace, "--delay", 0, "--per-host", 16)
        markdown = timed(
            "Markdown", "export", *workspace, "--format", "markdown", "-o", Path(folder, "corpus")
        )
        timed("chunks", "export", "chunks", *workspace, "-o", Path(folder, "chunks.jsonl"))
    print(f"Markdown takes {markdown / whole:.2f} times the whole job.")


if __name__ == "__main__":
    main(*sys.argv[1:])
