"""Pages per second and peak memory of pagekin, Scrapy, wget2 and aiohttp alone, on one server in one run.

python -m benchmarks.crawl [reference] [large] [latency] [--repeat N]

Times are of the whole process. Which pages each crawler reached is read from the server's log.
"""

import argparse
import gzip
import json
import os
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.generated_web import generated_web
from benchmarks.measuring import PAGEKIN, Cost, measure
from benchmarks.reference_web import nginx, reference_web

DATA = Path(os.environ.get("PAGEKIN_TEST_DATA", "../shared/data"))
OURS, WHOLE_JOB = "pagekin --no-analysis", "pagekin, whole job"


@dataclass
class Web:
    seeds: list[str]
    per_host: int = 64
    max_depth: int | None = None


@contextmanager
def reference(scratch: Path, log: Path) -> Iterator[Web]:
    """four Debian manuals under nginx"""
    with reference_web(log=log) as home:
        yield Web([home])


@contextmanager
def large(scratch: Path, log: Path) -> Iterator[Web]:
    """large modern pages over HTTPS with gzip, each under five URLs"""
    import trustme

    root, names = scratch / "root", []
    root.mkdir()
    with gzip.open(DATA / "pages" / "wcxb.jsonl.gz") as lines:
        for number, line in enumerate(lines):
            packed = gzip.compress(json.loads(line)["html"].encode(errors="replace"), 6)
            for copy in range(5):
                names.append(f"{number}-{copy}.html")
                (root / f"{names[-1]}.gz").write_bytes(packed)
    (root / "index.html").write_text("".join(f'<a href="{name}">page</a>' for name in names))
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(scratch / "tls.pem")
    server = f"ssl_certificate {scratch}/tls.pem; ssl_certificate_key {scratch}/tls.pem; gzip_static always;"
    with nginx(root, log=log, listen=" ssl", server=server) as origin:
        yield Web([f"{origin}/index.html"], max_depth=1)


@contextmanager
def latency(scratch: Path, log: Path) -> Iterator[Web]:
    """200 generated hosts that answer after 100 ms, one request at a time to each"""
    with generated_web(hosts=200, pages=40, latency=0.1, log=log) as homes:
        yield Web(homes, per_host=1)


def commands(web: Web, scratch: Path) -> dict[str, list[object]]:
    seeds, output, depth = scratch / "seeds.txt", scratch / "output", [web.max_depth] * bool(web.max_depth)
    seeds.write_text("\n".join(web.seeds))
    ours = [*PAGEKIN, "crawl", "--seeds", seeds, "-w", output, "--delay", 0, "--per-host", web.per_host]
    ours += ["--insecure", *(f"--max-depth={most}" for most in depth)]
    peer = [sys.executable, "-m", "benchmarks.crawl_peers"]
    wget = [
        "wget2",
        "-q",
        "-r",
        f"--level={web.max_depth or 0}",
        "-i",
        seeds,
        "-P",
        output,
        "--max-redirect=0",
    ]
    wget += [
        f"--max-threads={8 if web.per_host > 1 else 64}",
        "--no-check-certificate",
        "--no-ocsp",
        "--no-hsts",
    ]
    wget += ["--no-robots", "--compression=gzip", "--ignore-tags=img,script,link,object,form"]
    return {
        OURS: [*ours, "--no-analysis"],
        WHOLE_JOB: ours,
        "Scrapy": [*peer, "scrapy", seeds, web.per_host, *depth],
        "wget2": wget,
        "aiohttp alone": [*peer, "aiohttp", scratch / "reached.txt", web.per_host],
    }


def pages_served(log: Path, web: Web) -> list[str]:
    """Empties the log."""
    scheme, _, rest = web.seeds[0].partition("://")
    port = rest.partition("/")[0].partition(":")[2]
    lines = [line.split(" ") for line in log.read_text().splitlines()]
    log.write_text("")
    pages = [(f[3], f[5].partition("?")[0]) for f in lines if f[2] == "200" and f[4] == "text/html"]
    # nginx gives one file for `/a/`, `/a//` and `/a/index.html`, and crawlers spell such links differently.
    files = [(address, re.sub("/+$", "/index.html", path)) for address, path in pages]
    return list(dict.fromkeys(f"{scheme}://{address}:{port}{path}" for address, path in files))


def compare(web: Web, scratch: Path, log: Path, repeat: int) -> bool:
    runs: dict[str, list[Cost]] = {}
    reached: dict[str, set[str]] = {}
    for _ in range(repeat):
        for name, command in commands(web, scratch).items():
            # wget2 exits with an error when a link is broken.
            runs.setdefault(name, []).append(measure(command, may_fail=name == "wget2"))
            pages = pages_served(log, web)
            reached[name] = set(pages)
            if name == OURS:
                (scratch / "reached.txt").write_text("\n".join(pages))
            shutil.rmtree(scratch / "output", ignore_errors=True)
            os.sync()
    seconds = {name: statistics.median(cost.seconds for cost in costs) for name, costs in runs.items()}
    speed = {name: len(reached[name]) / seconds[name] for name in runs}
    print("| Crawler | Pages | Seconds | Pages/s | × Scrapy | × wget2 | Peak MB |\n" + "| --- " * 7 + "|")
    for name, costs in runs.items():
        ratios = f"{speed[name] / speed['Scrapy']:.1f} | {speed[name] / speed['wget2']:.2f}"
        peak = max(cost.megabytes for cost in costs)
        print(
            f"| {name} | {len(reached[name]):,} | {seconds[name]:.1f} | {speed[name]:,.0f} | {ratios} | {peak:.0f} |"
        )
    differences = {
        name: sorted(pages ^ reached[OURS]) for name, pages in reached.items() if pages != reached[OURS]
    }
    for name, urls in differences.items():
        print(f"{name} and pagekin differ on {len(urls)} pages, such as {urls[:3]}")
    return not differences


def main() -> None:
    cases = {case.__name__: case for case in (reference, large, latency)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(cases)}; by default the first")
    parser.add_argument("--repeat", type=int, default=1, help="rounds, of which the median time is shown")
    arguments = parser.parse_args()
    same = True
    for name in arguments.cases or ["reference"]:
        print(f"\n{name}: {cases[name].__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder, cases[name](Path(folder), Path(folder, "log")) as web:
            same &= compare(web, Path(folder), Path(folder, "log"), arguments.repeat)
    sys.exit(0 if same else "The crawlers did not all reach the same pages.")


if __name__ == "__main__":
    main()
