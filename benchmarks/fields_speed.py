"""Applying rules beside parsel, memory as a site grows, and the time to find fields.

python -m benchmarks.fields_speed [--pages 1000] [--scale 100000]
"""

import argparse
import gzip
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import parsel

import pagekin
from benchmarks.labelled_pages import DATA
from benchmarks.measuring import PAGEKIN, measure

KINDS = [("pyvideo.org", "talk"), ("mlbhc.example", "player"), ("openenergymonitor.org", "thread")]
KINDS += [("stackoverflow.com", "question")]
SMALL_KIND = ("mlbhc.example", "news")


def pages_by_kind() -> dict[tuple[str, str], list[str]]:
    pages: dict[tuple[str, str], list[str]] = {kind: [] for kind in (*KINDS, SMALL_KIND)}
    with gzip.open(DATA / "pages" / "templates.jsonl.gz") as lines:
        for page in map(json.loads, lines):
            pages.get((page["site"], page["label"]), []).append(page["html"])
    return pages


def imported(htmls: list[str], count: int, folder: Path) -> Path:
    """A clustered workspace of `count` pages, which are these over and over."""
    source, workspace = folder / "pages.jsonl", folder / f"data-{count}"
    with source.open("w") as file:
        for number, html in enumerate(islice(cycle(htmls), count)):
            row = {"url": f"https://site.example/page/{number}", "html": f"{html}<!-- {number} -->"}
            file.write(json.dumps(row) + "\n")
    for arguments in (["import", source], ["cluster"]):
        measure([*PAGEKIN, *arguments, "-w", workspace])
    return workspace


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """By the clock, and of processor time."""
    clock, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - clock, time.process_time() - processor


def with_parsel(htmls: list[str], selectors: dict[str, str], output: Path) -> None:
    """From pages that are already in memory and decoded."""
    with output.open("w") as file:
        for html in htmls:
            page = parsel.Selector(html)
            row = {
                name: page.css(css).getall() if "::" in css else page.css(css).xpath("string()").getall()
                for name, css in selectors.items()
            }
            file.write(json.dumps(row) + "\n")


def beside_parsel(kind: str, htmls: list[str], count: int, folder: Path) -> None:
    """With the selectors of all the template's fields, and of its first five."""
    workspace, rules, output = imported(htmls, count, folder), folder / "rules.toml", folder / "rows.jsonl"
    pages, found = list(islice(cycle(htmls), count)), pagekin.fields(workspace=workspace)[0].fields
    usable = [(own.name, own.selector) for own in found if not own.selector.startswith("json_ld:")]
    for selectors in (dict(usable), dict(usable[:5])):
        lines = (f'"{name}" = {{ css = {json.dumps(css)}, many = true }}' for name, css in selectors.items())
        rules.write_text("\n".join(["[[template]]", "[template.fields]", *lines]))
        ours = seconds(partial(pagekin.extract, workspace=workspace, rules=rules, output=output))
        theirs = seconds(partial(with_parsel, pages, selectors, output))
        print(f"{kind}, {len(selectors)} fields: {count / ours[0]:,.0f} pages/s;", end=" ")
        print(
            f"{theirs[0] / ours[0]:.1f} times parsel, {theirs[1] / ours[1]:.1f} in processor time", flush=True
        )


def as_it_grows(htmls: list[str], count: int, folder: Path) -> None:
    workspace, rules = imported(htmls, count, folder), folder / "rules.toml"
    _, finding = seconds(partial(pagekin.fields, workspace=workspace, output=rules))
    applying = measure([*PAGEKIN, "extract", "-w", workspace, "--rules", rules, "-o", folder / "rows.csv"])
    print(f"{count:,} pages: fields in {finding:.1f} s of processor time;", end=" ")
    print(f"extract in {applying.seconds:.1f} s and {applying.megabytes:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000, help="of each kind, beside parsel")
    parser.add_argument("--scale", type=int, help="in place of that: 1,000 news pages, and then so many")
    arguments = parser.parse_args()
    pages = pages_by_kind()
    if arguments.scale:
        for count in (1000, arguments.scale):
            with tempfile.TemporaryDirectory() as folder:
                as_it_grows(pages[SMALL_KIND], count, Path(folder))
        return
    for site, kind in KINDS:
        with tempfile.TemporaryDirectory() as folder:
            beside_parsel(kind, pages[site, kind], arguments.pages, Path(folder))


if __name__ == "__main__":
    main()
