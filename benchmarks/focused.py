"""`crawl --like` beside breadth-first order.

python -m benchmarks.focused FOLDER [--sites java,eigen]

Each template of 20 pages or more and under a tenth of its site is wanted once, given one random page of it.
"""

import argparse
import math
import random

from benchmarks.replayed_sites import Site, add_arguments, sites
from crawler.frontier.steered.focus import Focus

_LEAST_PAGES = 20
_RECALL = 0.9


def requests_to_reach(wanted: set[str], order: list[str]) -> int | None:
    hits = [request for request, path in enumerate(order, 1) if path in wanted]
    needed = math.ceil(_RECALL * len(wanted))
    return hits[needed - 1] if len(hits) >= needed else None


def measure(site: Site, pages: list[str]) -> str:
    wanted, example = set(pages), random.Random(0).choice(sorted(pages))
    baseline = requests_to_reach(wanted, list(site.visits))
    assert baseline
    if 3 * _RECALL * len(wanted) > baseline:
        return "out of reach"  # even if every request gave a wanted page
    # Once it is past a third of the baseline, the target is missed whatever follows.
    requests = site.replay(Focus([example]), (example,), max(baseline // 3, 500))
    ours, found = requests_to_reach(wanted, requests), len(wanted.intersection(requests))
    verdict = "met" if ours and 3 * ours <= baseline else "missed"
    cells = [site.name, f"`{example.rpartition('/')[2][-32:]}`", len(wanted), f"{baseline:,}"]
    cells += [f"{ours:,} ({ours / baseline:.0%})" if ours else "-", f"{len(requests):,}"]
    cells += [f"{found / len(wanted):.0%}", f"{found / len(requests):.0%}", verdict]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    arguments = parser.parse_args()
    print(
        "| Site | Example | Wanted | Breadth-first to 90% | --like to 90% | Requests | Found | Share | Target |"
    )
    verdicts = [
        measure(site, pages)
        for site in sites(arguments.folder, arguments.sites)
        for pages in site.templates(_LEAST_PAGES)
        if 10 * len(pages) < len(site.template)
    ]
    print(", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in ("met", "missed", "out of reach")))


if __name__ == "__main__":
    main()
