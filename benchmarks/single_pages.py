"""Pages judged alone, beside trafilatura: speed from HTML to main text, and title, author and date.

    python -m benchmarks.single_pages [--every N] [--main-text]

With --main-text it also scores trafilatura's main text. Ours is scored by cross-validation, in
scripts/main_text_model, since the shipped model was trained on these pages.
"""

import argparse
import time
from collections import defaultdict
from itertools import islice
from statistics import mean

import trafilatura
from threadpoolctl import threadpool_limits

import pagekin
from benchmarks.labelled_texts import DATA, print_scores, read_pages, words

BATCH = 10  # the tools take turns, so that both meet the same machine


def speed(pages):
    tools = {
        "pagekin": lambda page: pagekin.read(page["html"], page["url"]).main_text,
        "trafilatura": lambda page: trafilatura.extract(page["html"]),
    }
    seconds = dict.fromkeys(tools, 0.0)
    for tool in tools.values():
        tool(pages[0])
    for first in range(0, len(pages), BATCH):
        for name, tool in tools.items():
            started = time.process_time()
            for page in pages[first : first + BATCH]:
                tool(page)
            seconds[name] += time.process_time() - started
    rates = ", ".join(f"{name} {len(pages) / each:.1f} pages/s" for name, each in seconds.items())
    print(
        f"{len(pages)} pages, by CPU time: {rates}, {seconds['trafilatura'] / seconds['pagekin']:.1f} times"
    )


def agrees(found, truth):
    """The same words, or at least half of each other's. Two dates must be the same day."""
    found, truth = set(words(found or "")), set(words(truth or ""))
    return found == truth or 2 * len(found & truth) > len(found | truth)


def metadata(pages):
    scores = defaultdict(lambda: defaultdict(list))
    for page in pages:
        ours, theirs = (
            pagekin.read(page["html"], page["url"]).metadata,
            trafilatura.extract_metadata(page["html"], page["url"]),
        )
        fields = {
            "title": (page["title"], ours["headline"], theirs.title),
            "author": (page["author"], ours["author"], theirs.author),
            "date": ((page["publish_date"] or "")[:10], ours["published"], theirs.date),
        }
        for field, (truth, *found) in fields.items():
            for tool, value in enumerate(found):
                is_right = (value or "") == truth if field == "date" else agrees(value, truth)
                scores[f"{field}, where one is labelled" if truth else f"no {field}, where none is"][
                    tool
                ].append(is_right)
    print("| Right | Pages | pagekin | trafilatura |\n| --- | --- | --- | --- |")
    for name, tools in sorted(scores.items()):
        print(f"| {name} | {len(tools[0]):,} | {mean(tools[0]):.3f} | {mean(tools[1]):.3f} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--every", type=int, default=1, help="take only every Nth page")
    parser.add_argument("--main-text", action="store_true")
    options = parser.parse_args()
    timed, texts, articles = (
        list(islice(read_pages(name), 0, None, options.every))
        for name in ("pages/wcxb", "extraction/texts", "extraction/articles")
    )
    if not timed:
        raise SystemExit(f"{DATA} holds no pages: set PAGEKIN_TEST_DATA to the folder of test data.")
    threadpool_limits(1)
    speed(timed)
    metadata(texts)
    if options.main_text:
        print_scores(
            (
                page.get("type", "articles"),
                trafilatura.extract(page["html"], include_comments=page.get("type") == "forum") or "",
                page["main_text"] or "",
            )
            for page in texts + articles
        )


if __name__ == "__main__":
    main()
