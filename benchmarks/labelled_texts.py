"""Pages with their right main text, and the measures that go with them."""

import gzip
import json
import os
import random
import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

DOC = Path("/usr/share/doc")
DATA = Path(os.environ.get("PAGEKIN_TEST_DATA", "../shared/data"))
STACK_POSTS = "#question-header, .post-text, .comment-copy"
# Drupal puts the titles of the previous and next threads inside the opening post, and names them as navigation.
# Doxygen numbers the lines of its listings.
NOT_CONTENT = ".forum-topic-navigation, .lineno"
NAMING = ("id", "class", "role", "itemprop")
CONTENT_NAMES = re.compile("main|content|body|article|document|post|entry|text", re.IGNORECASE)


class Site(NamedTuple):
    """One whose own markup names its content."""

    name: str
    source: Path | tuple[str, str]  # a Debian manual, or a file of pages and a site in it
    selector: str

    def pages(self, count, seed=1):
        def choose(items):
            return random.Random(seed).sample(items, min(count, len(items)))

        if isinstance(self.source, Path):
            return [file.read_text(errors="replace") for file in choose(sorted(self.source.rglob("*.html")))]
        file, site = self.source
        return choose([page["html"] for page in read_pages(f"pages/{file}") if page["site"] == site])


MONITOR, STACK = ("genres", "openenergymonitor.org"), ("genres", "stackoverflow.com")
SITES = [
    Site("Python (Sphinx)", DOC / "python3.11/html", "[role=main]"),
    Site("Scrapy (Sphinx)", ("generators", "python-scrapy-doc.example"), "[role=main]"),
    Site("OpenJDK (Javadoc)", DOC / "openjdk-17-jre-headless/api", "main"),
    Site("JUnit (Javadoc)", ("generators", "junit4-doc.example"), "main"),
    Site("OpenEnergyMonitor (main column)", MONITOR, "#main > :not(.breadcrumb)"),
    Site("Stack Overflow (main column)", STACK, "#question-header, #mainbar, #mainbar-full"),
    Site("OpenEnergyMonitor (posts only)", MONITOR, ".comment .content, .comment .title"),
    Site("Stack Overflow (posts only)", STACK, STACK_POSTS),
    Site("Stack Exchange 2016 (posts only)", ("templates", "stackoverflow-2016.example"), STACK_POSTS),
    Site("Eigen (Doxygen)", ("generators", "libeigen3-doc.example"), "div.header, div.contents"),
    Site(
        "PostgreSQL (DocBook)", DOC / "postgresql-doc-15/html", "body > div:not(.navheader):not(.navfooter)"
    ),
    Site("PyVideo", ("genres", "pyvideo.org"), "#content"),
    Site("Octave (Texinfo)", ("generators", "octave-doc.example"), "body > div:not(.header) > :not(.header)"),
    Site("GLib (gtk-doc)", ("generators", "libglib2.0-doc.example"), "body > div:not(.footer)"),
    Site("Rust (rustdoc)", DOC / "rust-doc/html/std", "#main-content"),
    Site("Qt (QDoc)", DOC.parent / "qt5/doc", ".mainContent"),
    Site(
        "cppreference (MediaWiki)",
        DOC.parent / "cppreference/doc/html",
        "#firstHeading, #mw-content-text > :not(.t-navbar)",
    ),
]


def read_pages(name):
    if (path := DATA / f"{name}.jsonl.gz").exists():
        with gzip.open(path) as file:
            yield from map(json.loads, file)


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
    return LexborHTMLParser(markup).text(separator=" ")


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


def words(text):
    return re.findall(r"\w+", text.lower())


def word_f1(texts, truths):
    """The mean over pages, with words counted as often as they occur."""
    bags = [(Counter(words(text)), Counter(words(truth))) for text, truth in zip(texts, truths, strict=True)]
    return mean(2 * (a & b).total() / (a.total() + b.total()) if a or b else 1 for a, b in bags)


def shingle_f1(texts, truths):
    """Of the mean precision and the mean recall of runs of four words."""

    def shingles(text):
        found = re.findall(r"\w+", text)
        return Counter(tuple(found[at : at + 4]) for at in range(max(1, len(found) - 3)))

    bags = [(shingles(text), shingles(truth)) for text, truth in zip(texts, truths, strict=True)]
    precision = mean((a & b).total() / a.total() for a, b in bags)
    recall = mean((a & b).total() / b.total() for a, b in bags)
    return 2 * precision * recall / (precision + recall)


def print_scores(cases):
    """Each case is a type of page in `texts`, or "articles"; a text; and the right one."""
    pairs = defaultdict(list)
    for kind, text, truth in cases:
        for name in ["articles"] if kind == "articles" else ["texts", f"texts: {kind}"]:
            pairs[name].append((text, truth))
    for name, found in sorted(pairs.items()):
        score = (shingle_f1 if name == "articles" else word_f1)(*zip(*found, strict=True))
        print(f"| {name} | {len(found):,} | {score:.3f} |")
