"""`--render`: how little `auto` renders, what it loses against `always`, and `always` against Crawlee. Linux only.

python -m benchmarks.rendering manuals [NAME...]
python -m benchmarks.rendering mixed
python -m benchmarks.rendering always --crawlee PYTHON    # one that has crawlee[playwright]
python -m benchmarks.rendering memory
"""

import argparse
import ctypes
import json
import os
import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

import pagekin
from benchmarks.measuring import PAGEKIN
from benchmarks.reference_web import MANUALS as REFERENCE_MANUALS
from benchmarks.reference_web import nginx
from crawler.fetch.browser.finding import find_browser
from crawler.storage.workspace import Workspace
from tests.frameworks import REACT_SHELL, bundle

MANUALS = {
    **{name: (folder, "/index.html") for name, (_, folder) in REFERENCE_MANUALS.items()},
    "django": ("/usr/share/doc/python-django-doc/html", "/index.html"),
    "rust": ("/usr/share/doc/rust-doc/html", "/std/index.html"),
    "git": ("/usr/share/doc/git/html", "/index.html"),
}
TABS = 4
_ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER, so that all of a browser's processes count as our children
_SERVER = """
location ~ \\.js$ { default_type text/javascript; expires 1h; }
location /shop/ { try_files /shop.html =404; }
"""
_FRAME = """<!doctype html><title>{title}</title><nav><a href="/index.html">Home</a></nav>
<main><h1>{title}</h1>{content}</main>
<footer>Open daily <span class="time"></span></footer><script src="/site.js"></script>"""
_SITE_SCRIPT = """
setInterval(() => document.querySelector(".time").textContent = new Date().toLocaleTimeString(), 1000);
document.body.insertAdjacentHTML("beforeend", '<div class="cookie-notice">We use cookies. <button>Fine</button></div>');
const reviews = document.querySelector(".reviews");
if (reviews) fetch("/api" + location.pathname).then(answer => answer.json())
    .then(({paragraphs}) => reviews.innerHTML = paragraphs.map(text => `<p>${text}</p>`).join(""));
"""
_WORDS = (
    "kettle copper handle water steam quiet morning table garden letter river stone".split()  # noqa: SIM905
)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: list[float]  # of all its processes, each second


def cost_of(command: list[object], *, watches_memory: bool = False) -> Cost:
    ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1)
    before, started, megabytes = _cpu_of_children(), time.perf_counter(), []
    others = set(psutil.Process().children())
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        while watches_memory and process.poll() is None:
            with suppress(psutil.Error):
                family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
                megabytes.append(sum(each.memory_full_info().pss for each in family) / 1e6)
            time.sleep(1)
        if process.wait():
            output.seek(0)
            raise SystemExit(output.read()[-2000:].decode())
    seconds = time.perf_counter() - started
    for orphan in set(psutil.Process().children()) - others:
        os.waitpid(orphan.pid, 0)
    return Cost(seconds, _cpu_of_children() - before, megabytes)


def _cpu_of_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def crawling(seed: str, folder: Path, render: str) -> list[object]:
    """With its own server as its proxy, no script of a manual can be asked of another host."""
    pace = "--delay", 0, "--per-host", TABS, "--tabs", TABS, "--proxy", seed[: seed.index("/", 8)]
    return [*PAGEKIN, "crawl", seed, "-w", folder, "--render", render, "--no-analysis", *pace]


@contextmanager
def generated_site(pages: int, share_drawn: float) -> Iterator[tuple[str, Path]]:
    """Of the drawn pages of a mixed site, half are React's, and half are articles that load their reviews."""
    chance, every = random.Random(1), round(1 / share_drawn)

    def path_of(number: int) -> str:
        if every == 1 or number % (2 * every) == every - 1:
            return f"/shop/{number}"
        return f"/news/{number}.html" if number else "/index.html"

    def paragraphs(count: int) -> list[str]:
        return [" ".join(chance.choices(_WORDS, k=40)).capitalize() + "." for _ in range(count)]

    with tempfile.TemporaryDirectory() as folder:
        files = {
            "/shop.html": REACT_SHELL,
            "/shop.js": bundle("react_shop.jsx").decode(),
            "/site.js": _SITE_SCRIPT,
        }
        for number in range(pages):
            path, links = (
                path_of(number),
                [path_of(n) for n in range(4 * number + 1, min(pages, 4 * number + 5))],
            )
            files[f"/api{path}"] = json.dumps(
                {"name": f"Item {number}", "paragraphs": paragraphs(5), "links": links}
            )
            if not path.startswith("/shop"):
                content = "".join(f"<p>{text}</p>" for text in paragraphs(8))
                content += "".join(f'<a href="{link}">More</a> ' for link in links)
                content += '<div class="reviews"></div>' * (number % every == every - 1)
                files[path] = _FRAME.format(title=f"Story {number}", content=content)
        for path, text in files.items():
            (file := Path(folder, "site" + path)).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        with nginx(Path(folder, "site"), server=_SERVER) as origin:
            yield origin + path_of(0), Path(folder)


def renders_and_pages(folder: Path) -> tuple[int, int]:
    """Trials count, though a page that they do not change is stored plain."""
    status = pagekin.status(workspace=folder)
    return sum(verdict.rendered for verdict in status.verdicts), status.stored


def contents(folder: Path) -> dict[str, tuple[list[str], set[str]]]:
    """Each page's links, and all its text less the generated site's clock and banner."""
    with Workspace.open(folder) as workspace:
        return {
            page.url: ([node.text() for node in workspace.parsed(page).css("main")], set(links))
            for page, (_, links) in zip(workspace.pages(), workspace.links(), strict=True)
        }


def manuals(names: list[str], pages: int) -> None:
    for name in names or ["python", "postgresql", "django", "java"]:
        root, start = MANUALS[name]
        with nginx(Path(root), server=_SERVER) as origin, tempfile.TemporaryDirectory() as folder:
            cost = cost_of([*crawling(origin + start, Path(folder), "auto"), "--max-pages", pages])
            rendered, stored = renders_and_pages(Path(folder))
            print(
                f"{name}: {rendered} of {stored} pages rendered ({rendered / stored:.1%}), in {cost.seconds:.1f} s"
            )
            for verdict in pagekin.status(workspace=folder).verdicts:
                if verdict.changed:
                    print(
                        f"    {verdict.changed} of {verdict.rendered} like {verdict.example}: {verdict.reason}"
                    )


def mixed(pages: int) -> None:
    with generated_site(pages, 0.1) as (seed, folder):
        auto, always = (cost_of(crawling(seed, folder / mode, mode)) for mode in ("auto", "always"))
        found, wanted = contents(folder / "auto"), contents(folder / "always")
        same = sum(found.get(url) == content for url, content in wanted.items())
        rendered, stored = renders_and_pages(folder / "auto")
    print(
        f"{same} of {len(wanted)} pages are the same; auto rendered {rendered} of {stored} ({rendered / stored:.1%})"
    )
    _compare("auto", auto, "always", always, pages)


def against_crawlee(pages: int, python: str | None) -> None:
    with generated_site(pages, 1) as (seed, folder):
        ours = cost_of(crawling(seed, folder / "always", "always"))
        drawn = sum("Item" in "".join(text) for text, _ in contents(folder / "always").values())
        print(f"{drawn} of {pages} pages drawn, in {ours.seconds:.1f} s and {ours.cpu_seconds:.1f} s of CPU")
        if python:
            script = Path(__file__).with_name("rendering_crawlee.py")
            _compare(
                "pagekin",
                ours,
                "Crawlee",
                cost_of([python, "-I", script, seed, find_browser(None), TABS, pages]),
                pages,
            )


def memory(pages: int) -> None:
    with generated_site(pages, 1) as (seed, folder):
        readings = cost_of(crawling(seed, folder / "always", "always"), watches_memory=True).megabytes
        stored = pagekin.status(workspace=folder / "always").stored
    fifths = [readings[len(readings) * n // 5 : len(readings) * (n + 1) // 5] for n in range(5)]
    print(f"{stored} pages. Median MB in each fifth of the run:", *(round(median(fifth)) for fifth in fifths))
    print(f"Peak: {max(readings):.0f} MB")


def _compare(name: str, cost: Cost, other_name: str, other: Cost, pages: int) -> None:
    for label, it in (name, cost), (other_name, other):
        print(
            f"{label}: {it.seconds:.1f} s ({pages / it.seconds:.1f} pages/s), {it.cpu_seconds:.1f} s of CPU"
        )
    print(
        f"{other.seconds / cost.seconds:.1f} times as fast; {other.cpu_seconds / cost.cpu_seconds:.1f} times in CPU"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["manuals", "mixed", "always", "memory"])
    parser.add_argument("names", nargs="*", help=f"of manuals: {', '.join(MANUALS)}")
    parser.add_argument("--pages", type=int)
    parser.add_argument("--crawlee", metavar="PYTHON")
    given = parser.parse_args()
    match given.what:
        case "manuals":
            manuals(given.names, given.pages or 1000)
        case "mixed":
            mixed(given.pages or 600)
        case "always":
            against_crawlee(given.pages or 150, given.crawlee)
        case _:
            memory(given.pages or 2000)


if __name__ == "__main__":
    main()
