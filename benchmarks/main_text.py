"""Main text beside trafilatura, on sites whose own markup names the content.

    python -m benchmarks.main_text [--pages N] [--keep-names]

The named element's words are the truth. Both tools get pages from which the names are gone: <main> and
<article> become <div>, and the content loses its id, class and role, as does all that is around it or calls
itself content. A second score is for pages with no ids, classes, roles or sectioning tags at all.
pagekin is timed from stored pages to a full text cache, learning included; trafilatura from strings to strings.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import mean

import trafilatura
from threadpoolctl import threadpool_limits

import pagekin
from analysis.content.page_text import read_text
from analysis.page import Page
from benchmarks.labelled_texts import SITES, truth_of, without_names, word_f1, words
from crawler.importing import Document, add_documents
from crawler.storage.workspace import Workspace
from pagekin._texts import PageTexts


def by_pagekin(pages):
    """The URLs say nothing, so the clustering alone tells the templates apart. It is timed too."""
    with tempfile.TemporaryDirectory() as temporary:
        folder, headers = Path(temporary), [("content-type", "text/html; charset=utf-8")]
        add_documents(
            folder, (Document(f"http://site.test/{n}", h.encode(), headers) for n, h in enumerate(pages))
        )
        started = time.process_time()
        pagekin.cluster(workspace=folder)
        with Workspace.open(folder) as workspace, PageTexts.open(workspace) as texts:
            return [text.main_text for text in texts.iterate()], time.process_time() - started


def by_trafilatura(pages):
    started = time.process_time()
    return [trafilatura.extract(html) or "" for html in pages], time.process_time() - started


def measure(pages, selector, keep_names):
    cases = [(html, truth) for html in pages if words(truth := truth_of(html, selector))]
    truths = [truth for _, truth in cases]
    hidden = [html if keep_names else without_names(html, selector, any_names=False) for html, _ in cases]
    bare = [without_names(html, selector, any_names=True) for html, _ in cases]
    (ours, our_seconds), (theirs, their_seconds) = by_pagekin(hidden), by_trafilatura(hidden)
    alone = [read_text(Page.from_html(html, "http://site.test/")) for html in hidden]
    texts = (
        ours,
        theirs,
        by_pagekin(bare)[0],
        [text.main_text for text in alone],
        [text.text for text in alone],
    )
    return len(cases), [word_f1(each, truths) for each in texts], our_seconds, their_seconds


def print_row(name, pages, scores, our_seconds, their_seconds):
    speeds = f"{pages / our_seconds:,.0f} | {pages / their_seconds:,.0f} | {their_seconds / our_seconds:.1f}"
    print(f"| {name} | {pages:,} | {' | '.join(f'{score:.3f}' for score in scores)} | {speeds} |", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pages", type=int, default=200, help="the most from one site")
    parser.add_argument("--keep-names", action="store_true", help="give both tools the pages as they are")
    arguments = parser.parse_args()
    for tool in by_pagekin, by_trafilatura:  # so that neither is timed importing
        tool([f"<h1>{n}</h1><p>Warm up." for n in range(9)])
    threadpool_limits(1)  # idle BLAS threads spin, which would count as work
    print(f"trafilatura {trafilatura.__version__}, default settings; speeds by CPU time on one thread")
    print(
        "| Site | Pages | pagekin | trafilatura | No names | One page | All text | Pages/s | Its pages/s | Ratio |"
    )
    print("| --- " * 10 + "|")
    rows = []
    for site in SITES:
        name = site.name
        if pages := site.pages(arguments.pages):
            rows.append(measure(pages, site.selector, arguments.keep_names))
            print_row(name, *rows[-1])
        else:
            print(f"| {name} | not installed |")
    if rows:
        counts, scores, ours, theirs = zip(*rows, strict=True)
        print_row("Mean of sites", sum(counts), map(mean, zip(*scores, strict=True)), sum(ours), sum(theirs))


if __name__ == "__main__":
    main()
