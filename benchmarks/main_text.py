"""Main text beside trafilatura, on sites whose own markup names the content.

    python -m benchmarks.main_text [--pages N] [--keep-names]

The named element's words are the truth. Both tools get pages from which the names are gone: <main> and
<article> become <div>, and the content loses its id, class and role, as does all that is around it or calls
itself content. A second score is for pages with no ids, classes, roles or sectioning tags at all.
pagekin is timed from stored pages to a full text cache, learning included; trafilatura from strings to strings.
"""

import argparse
import gzip
import json
import os
import random
import re
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import trafilatura
from selectolax.lexbor import LexborHTMLParser
from threadpoolctl import threadpool_limits

import pagekin
from analysis.content.page_text import read_text
from analysis.page import Page
from crawler.importing import Document, add_documents
from crawler.storage.workspace import Workspace
from pagekin._texts import PageTexts

DOC = Path("/usr/share/doc")
DATA = Path(os.environ.get("PAGEKIN_TEST_DATA", "../shared/data")) / "pages"
STACK_POSTS = "#question-header, .post-text, .comment-copy"
# Name, where the pages are (a Debian manual, or a file and a site in it), and the content's selector.
SITES = [
    ("Python (Sphinx)", DOC / "python3.11/html", "[role=main]"),
    ("Scrapy (Sphinx)", ("generators", "python-scrapy-doc.example"), "[role=main]"),
    ("OpenJDK (Javadoc)", DOC / "openjdk-17-jre-headless/api", "main"),
    ("JUnit (Javadoc)", ("generators", "junit4-doc.example"), "main"),
    ("OpenEnergyMonitor (main column)", ("genres", "openenergymonitor.org"), "#main > :not(.breadcrumb)"),
    (
        "Stack Overflow (main column)",
        ("genres", "stackoverflow.com"),
        "#question-header, #mainbar, #mainbar-full",
    ),
    (
        "OpenEnergyMonitor (posts only)",
        ("genres", "openenergymonitor.org"),
        ".comment .content, .comment .title",
    ),
    ("Stack Overflow (posts only)", ("genres", "stackoverflow.com"), STACK_POSTS),
    ("Stack Exchange 2016 (posts only)", ("templates", "stackoverflow-2016.example"), STACK_POSTS),
    ("Eigen (Doxygen)", ("generators", "libeigen3-doc.example"), "div.header, div.contents"),
    ("PostgreSQL (DocBook)", DOC / "postgresql-doc-15/html", "body > div:not(.navheader):not(.navfooter)"),
    ("PyVideo", ("genres", "pyvideo.org"), "#content"),
    ("Octave (Texinfo)", ("generators", "octave-doc.example"), "body > div:not(.header) > :not(.header)"),
    ("GLib (gtk-doc)", ("generators", "libglib2.0-doc.example"), "body > div:not(.footer)"),
    ("Rust (rustdoc)", DOC / "rust-doc/html/std", "#main-content"),
    ("Qt (QDoc)", DOC.parent / "qt5/doc", ".mainContent"),
    (
        "cppreference (MediaWiki)",
        DOC.parent / "cppreference/doc/html",
        "#firstHeading, #mw-content-text > :not(.t-navbar)",
    ),
]
# Drupal puts the titles of the previous and next threads inside the opening post, and names them as navigation.
NOT_CONTENT = ".forum-topic-navigation"
NAMING = ("id", "class", "role", "itemprop")
CONTENT_NAMES = re.compile("main|content|body|article|document|post|entry|text", re.IGNORECASE)


def load(source, count):
    if isinstance(source, Path):
        files = sorted(source.rglob("*.html"))
        return [file.read_text(errors="replace") for file in choose(files, count)]
    if not (path := DATA / f"{source[0]}.jsonl.gz").exists():
        return []
    with gzip.open(path) as file:
        return choose([page["html"] for page in map(json.loads, file) if page["site"] == source[1]], count)


def choose(items, count):
    return random.Random(1).sample(items, min(count, len(items)))


def words(text):
    return Counter(re.findall(r"\w+", text.lower()))


def truth_of(html, selector):
    """Read apart from the code under test: every tag but the inline ones separates words."""
    tree = LexborHTMLParser(html)
    for node in tree.css("script, style, noscript, [hidden], [style]"):
        style = (node.attrs.get("style") or "").replace(" ", "").lower()
        if "style" not in node.attrs or "display:none" in style or "visibility:hidden" in style:
            node.decompose(recursive=False)
    for node in tree.css(NOT_CONTENT):
        node.decompose(recursive=False)
    markup = " ".join(node.html for node in tree.css(selector))
    markup = re.sub(r"</?(?:a|abbr|b|code|em|i|kbd|small|span|strong|su[bp]|tt|var|wbr)\b[^>]*>", "", markup)
    return words(LexborHTMLParser(markup).text(separator=" "))


def without_names(html, selector, *, any_names):
    tree = LexborHTMLParser(html)
    marked = set()
    for node in tree.css(selector):
        while node is not None:
            marked.add(node.mem_id)
            node = node.parent
    for node in tree.css("*"):
        names = {name: value for name, value in node.attributes.items() if name in NAMING}
        for name, value in names.items():
            if any_names or node.mem_id in marked or CONTENT_NAMES.search(value or ""):
                del node.attrs[name]
    tags = "main|article|nav|header|footer|aside|section" if any_names else "main|article"
    return re.sub(rf"<(/?)(?:{tags})(?=[\s>])", r"<\1div", tree.html)


def f1(texts, truths):
    """The mean over pages, with words counted as often as they occur."""
    pairs = [(words(text), truth) for text, truth in zip(texts, truths, strict=True)]
    return mean(2 * (found & truth).total() / (found.total() + truth.total()) for found, truth in pairs)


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
    cases = [(html, truth) for html in pages if (truth := truth_of(html, selector))]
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
    return len(cases), [f1(each, truths) for each in texts], our_seconds, their_seconds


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
    for name, source, selector in SITES:
        if pages := load(source, arguments.pages):
            rows.append(measure(pages, selector, arguments.keep_names))
            print_row(name, *rows[-1])
        else:
            print(f"| {name} | not installed |")
    if rows:
        counts, scores, ours, theirs = zip(*rows, strict=True)
        print_row("Mean of sites", sum(counts), map(mean, zip(*scores, strict=True)), sum(ours), sum(theirs))


if __name__ == "__main__":
    main()
