"""Templates found against requests, for `crawl --sample` and three other orders, and how often its sizes hold.

python -m benchmarks.sampling FOLDER [--sites java,eigen] [--plot docs/sampling.png]
"""

import argparse
import random
import re
import statistics
from bisect import bisect_right
from collections import Counter, deque
from pathlib import Path

from benchmarks.replayed_sites import Site, add_arguments, sites
from crawler.frontier.steered.pool import State
from crawler.frontier.steered.sampler import Sampler
from crawler.frontier.steered.sizes import Size, estimate_sizes

_LEAST_PAGES, _ENOUGH = 10, 3
_RANDOM_RUNS = 5


def found_at(site: Site, order: list[str]) -> list[int]:
    """The requests at which a template got its third page, ascending."""
    counted = {site.template[urls[0]] for urls in site.templates(_LEAST_PAGES)}
    pages: Counter[int | None] = Counter()
    moments = []
    for request, url in enumerate(order, 1):
        template = site.template.get(url)
        pages[template] += 1
        if template in counted and pages[template] == _ENOUGH:
            moments.append(request)
    return moments


def at_random(site: Site, seed: int) -> list[str]:
    draw, queue, seen, order = random.Random(seed), [site.start], {site.start}, []
    while queue:
        index = draw.randrange(len(queue))
        queue[index], queue[-1] = queue[-1], queue[index]
        order.append(queue.pop())
        queue += (new := [link for link in site.visits[order[-1]].links if link not in seen])
        seen.update(new)
    return order


def by_pattern(site: Site) -> list[str]:
    """One URL of each pattern in turn. A pattern is a folder and a name's punctuation, without numbers."""
    queues, seen, order = {"": deque([site.start])}, {site.start}, []
    turns = Counter({"": 0})
    while queues:
        pattern = min(queues, key=turns.__getitem__)
        turns[pattern] += 1
        order.append(queues[pattern].popleft())
        if not queues[pattern]:
            del queues[pattern]
        for link in site.visits[order[-1]].links:
            if link not in seen:
                seen.add(link)
                folder, _, name = link.rpartition("/")
                key = re.sub(r"\d+", "0", folder) + "/" + re.sub(r"[A-Za-z0-9]+(?!\w*$)", "*", name)
                queues.setdefault(key, deque()).append(link)
    return order


def sizes_beside_truth(site: Site, guide: Sampler, requests: list[str]) -> list[tuple[Size, int]]:
    """The site's, then each template's: that is held to the full crawl's template that has most of its pages."""
    found = site.clustered([url for url in requests if url in site.template])
    queued = int((guide.pool.rows["state"] == State.WAITING).sum())
    whole, sizes = estimate_sizes(guide.pool, found, queued, [])
    pairs, true_sizes = [(whole, len(site.template))], Counter(site.template.values())
    for template, size in sizes.items():
        owners = Counter(site.template[url] for url, own in found.items() if own == template)
        if template >= 0:
            pairs.append((size, true_sizes[owners.most_common(1)[0][0]]))
    return pairs


def holds(size: Size, truth: int) -> bool:
    return size.at_least <= truth <= (size.at_most or truth)


def measure(site: Site, totals: Counter[str]) -> tuple[int, dict[str, list[int]]]:
    requests = site.replay(guide := Sampler())
    randoms = [found_at(site, at_random(site, seed)) for seed in range(_RANDOM_RUNS)]
    curves = {
        "--sample": found_at(site, requests),
        "breadth-first": found_at(site, list(site.visits)),
        "random": [int(statistics.median(moments)) for moments in zip(*randoms, strict=True)],
        "one per URL pattern": found_at(site, by_pattern(site)),
    }
    spent, templates = len(requests), len(site.templates(_LEAST_PAGES))
    cells = [site.name, f"{len(site.template):,}", f"{spent:,} ({spent / len(site.visits):.1%})", templates]
    for order, moments in curves.items():
        totals[f"templates found by {order}"] += (found := bisect_right(moments, spent))
        cells.append(f"{found} ({f'{moments[-1]:,}' if len(moments) == templates else '-'})")
    whole, *parts = sizes_beside_truth(site, guide, requests)
    for name, pairs in ("site", [whole]), ("template", parts):
        for size, truth in pairs:
            kind = "ranges" if size.at_most else "lower limits"
            totals[f"{name} {kind}"] += 1
            totals[f"{name} {kind} that hold"] += holds(size, truth)
    totals["templates"] += templates
    cells += [
        f"{whole[0].at_least} to {whole[0].at_most}",
        f"{sum(holds(*p) for p in parts)} of {len(parts)}",
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return spent, curves


def plot(results: dict[str, tuple[int, dict[str, list[int]]]], path: Path) -> None:
    from matplotlib.figure import Figure
    from PIL import Image

    columns = min(4, len(results))
    rows = -(-len(results) // columns)
    figure = Figure(figsize=(max(7, 2.4 * columns), 2.1 * rows + 0.6), layout="constrained")
    for index, (name, (spent, curves)) in enumerate(results.items(), 1):
        axes = figure.add_subplot(rows, columns, index, title=name, xscale="log")
        longest = max(spent, *(moments[-1] for moments in curves.values() if moments))
        for label, moments in curves.items():
            ours = label == "--sample"
            steps = [1, *moments, spent if ours else longest], [*range(len(moments) + 1), len(moments)]
            axes.step(*steps, where="post", label=label, linewidth=2.5 if ours else 1)
        axes.yaxis.get_major_locator().set_params(integer=True)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("requests")
    figure.supylabel("templates with three pages")
    figure.savefig(path, dpi=80)
    Image.open(path).convert("RGB").quantize(48).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--plot", type=Path, help="a .png file")
    arguments = parser.parse_args()
    print("Templates found within the sample's requests, and in brackets the requests to find all.")
    orders = "--sample | Breadth-first | Random | One per URL pattern"
    print(f"| Site | Pages | Requests | Templates | {orders} | Site's size | Templates' sizes that hold |")
    totals: Counter[str] = Counter()
    results = {site.name: measure(site, totals) for site in sites(arguments.folder, arguments.sites)}
    print(*(f"{name}: {count}" for name, count in sorted(totals.items())), sep="\n")
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
