"""Templates found against requests: a real `crawl --sample`, beside three orders replayed on a full crawl's links.

python -m benchmarks.sampling [--manuals java,eigen] [--plot docs/sampling.png]
"""

import argparse
import random
import re
import statistics
from bisect import bisect_right
from collections import Counter, deque
from pathlib import Path

import pagekin
from analysis.clustering.url_patterns import path_of
from benchmarks.crawled_manuals import Manual, add_arguments, manuals

_LEAST_PAGES, _ENOUGH = 10, 3
_RANDOM_RUNS = 5


def found_at(manual: Manual, order: list[str]) -> list[int]:
    """The requests at which a template got its third page, ascending."""
    counted = {manual.template[paths[0]] for paths in manual.templates(_LEAST_PAGES)}
    pages: Counter[int | None] = Counter()
    moments = []
    for request, path in enumerate(order, 1):
        template = manual.template.get(path)
        pages[template] += 1
        if template in counted and pages[template] == _ENOUGH:
            moments.append(request)
    return moments


def at_random(manual: Manual, seed: int) -> list[str]:
    draw, queue, seen, order = random.Random(seed), [manual.start], {manual.start}, []
    while queue:
        index = draw.randrange(len(queue))
        queue[index], queue[-1] = queue[-1], queue[index]
        order.append(queue.pop())
        queue += [link for link in manual.links[order[-1]] if link not in seen]
        seen.update(manual.links[order[-1]])
    return order


def by_pattern(manual: Manual) -> list[str]:
    """One URL of each pattern in turn. A pattern is a folder and a name's punctuation, without numbers."""
    queues, seen, order = {"": deque([manual.start])}, {manual.start}, []
    turns = Counter({"": 0})
    while queues:
        pattern = min(queues, key=turns.__getitem__)
        turns[pattern] += 1
        order.append(queues[pattern].popleft())
        if not queues[pattern]:
            del queues[pattern]
        for link in manual.links[order[-1]]:
            if link not in seen:
                seen.add(link)
                folder, _, name = link.rpartition("/")
                key = re.sub(r"\d+", "0", folder) + "/" + re.sub(r"[A-Za-z0-9]+(?!\w*$)", "*", name)
                queues.setdefault(key, deque()).append(link)
    return order


def size_error(manual: Manual, sample: pagekin.SampleSummary) -> float:
    """The share of the site's pages by which the estimates are out, summed over the templates."""
    errors = Counter(manual.template.values())
    for estimate in sample.templates:
        errors[manual.template[path_of(estimate.cluster.examples[0])]] -= estimate.estimated_size
    return sum(map(abs, errors.values())) / len(manual.template)


def measure(manual: Manual) -> tuple[int, dict[str, list[int]]]:
    result, requests = manual.crawl(sample=True)
    assert result.sample
    randoms = [found_at(manual, at_random(manual, seed)) for seed in range(_RANDOM_RUNS)]
    curves = {
        "--sample": found_at(manual, requests),
        "breadth-first": found_at(manual, manual.breadth_first()),
        "random": [int(statistics.median(moments)) for moments in zip(*randoms, strict=True)],
        "one per URL pattern": found_at(manual, by_pattern(manual)),
    }
    spent, templates = len(requests), len(manual.templates(_LEAST_PAGES))
    cells = [
        manual.name,
        f"{len(manual.template):,}",
        f"{spent:,} ({spent / len(manual.links):.1%})",
        templates,
    ]
    for moments in curves.values():
        cells.append(
            f"{bisect_right(moments, spent)} ({f'{moments[-1]:,}' if len(moments) == templates else '-'})"
        )
    cells += [result.sample.ending, f"{size_error(manual, result.sample):.0%}"]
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
    add_arguments(parser, "java,eigen,postgresql,python")
    parser.add_argument("--plot", type=Path, help="a .png file")
    arguments = parser.parse_args()
    print("Templates found within the sample's requests, and in brackets the requests to find all.")
    orders = "--sample | Breadth-first | Random | One per URL pattern"
    print(f"| Manual | Pages | Requests | Templates | {orders} | Ending | Size error |")
    results = {}
    for manual in manuals(arguments):
        results[manual.name] = measure(manual)
        if arguments.plot:
            plot(results, arguments.plot)


if __name__ == "__main__":
    main()
