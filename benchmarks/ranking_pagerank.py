"""PageRank's time and memory at scale, and beside networkx on a tenth of the graph.

python -m benchmarks.ranking_pagerank [--links 10000000]
"""

import argparse
import resource
import time

import networkx
import numpy as np

from ranking.pagerank import pagerank


def web_graph(links: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Ten links a page. Like the web it is made of sites that seldom link out, so rank settles slowly."""
    pages, site = links // 10, 100
    chance = np.random.default_rng(0)
    sources = chance.integers(0, pages, links, np.int32)
    sources -= sources % 10 == 9  # a tenth of the pages have no links
    homes = sources - sources % site
    outward = chance.random(links, np.float32) < 0.02
    homes[outward] = (chance.random(outward.sum()) ** 3 * (pages // site)).astype(np.int32) * site
    targets = homes + (chance.random(links, np.float32) ** 2 * site).astype(np.int32)
    shuffled = chance.permutation(pages).astype(np.int32)  # a crawl stores many sites' pages in turn
    return shuffled[sources], shuffled[np.minimum(targets, pages - 1)], pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=10_000_000)
    links = parser.parse_args().links

    graph = web_graph(links)
    started = time.perf_counter()
    pagerank(*graph)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{links:,} links: {time.perf_counter() - started:.1f} s, {peak:.0f} MB with the making of the graph"
    )

    sources, targets, pages = web_graph(links // 10)
    started = time.perf_counter()
    ours = pagerank(sources, targets, pages)
    between = time.perf_counter()
    peer = networkx.DiGraph(
        pair for pair in zip(sources.tolist(), targets.tolist(), strict=True) if pair[0] != pair[1]
    )
    peer.add_nodes_from(range(pages))
    theirs = networkx.pagerank(peer, tol=1e-9 / pages, max_iter=1000)
    ratio = (time.perf_counter() - between) / (between - started)
    gap = max(abs(theirs[page] * pages / ours[page] - 1) for page in range(pages))
    print(f"{links // 10:,} links: {ratio:.0f} times networkx's speed; largest relative difference {gap:.0e}")


if __name__ == "__main__":
    main()
