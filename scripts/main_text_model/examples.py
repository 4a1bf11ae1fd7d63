"""The pages that the model learns from, with a label for each line."""

import random
from collections import defaultdict
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from analysis.content.boilerplate import FEWEST_PAGES, Boilerplate, Sample, learn_boilerplate
from analysis.content.headline import headline_of
from analysis.page import Page
from benchmarks.labelled_texts import DOC, NOT_CONTENT, SITES, Site, read_pages, without_names
from scripts.main_text_model.alignment import shares_in
from scripts.main_text_model.plain_sites import plain_site

#: The other sites of the benchmark are never trained on.
TRAINED_ON = (
    "Python",
    "OpenJDK",
    "Eigen",
    "PostgreSQL",
    "PyVideo",
    "Octave",
    "Scrapy",
    "JUnit",
    "Rust",
    "cpp",
)
#: Threads keep their authors' names and their tags, and lists of threads are content too.
MORE_SITES = [
    Site("SQLite", DOC / "sqlite3", "body > :not(.nosearch), .fancy .nosearch"),
    Site("Monitor", ("genres", "openenergymonitor.org"), ".comment .content, .comment .title, #forum"),
    Site(
        "Stack",
        ("genres", "stackoverflow.com"),
        "#question-header, .post-text, .comment-copy, .user-details > a, .post-taglist, #mainbar-full",
    ),
    Site("League", ("genres", "mlbhc.example"), ".databg, .data, .boxtitle, .reptitle, .repsubtitle"),
]
PAGES_PER_SITE, PLAIN_SITES, PAGES_PER_PLAIN_SITE = 36, 400, 6


@dataclass
class Example:
    kind: str  # a type of page in `texts`, or "articles", "whole site" or "plain"
    site: str
    page: Page
    labels: np.ndarray  # for each line, the share of it that is main text
    truth: str
    boilerplate: Boilerplate  # for single pages it is simulated
    word_samples: list | None = None  # kept from one fit to the next

    def fold(self, count, salt=""):
        """The sites of one generator go together."""
        return crc32((self.site + salt).encode()) // 7 % count


def all_examples():
    yield from with_real_repeats([*single_pages("texts"), *single_pages("articles")])
    for site in [site for site in SITES if site.name.startswith(TRAINED_ON)] + MORE_SITES:
        yield from whole_site(site)
    for seed in range(PLAIN_SITES):
        yield from plain_examples(seed)


def single_pages(name):
    for record in read_pages(f"extraction/{name}"):
        page, truth = _laid_out(Page.from_html(record["html"], record["url"])), record["main_text"] or ""
        pictures = set(page.layout.pictures)
        labels = shares_in(truth, ["" if n in pictures else line for n, line in enumerate(page.layout.lines)])
        if labels.any() and (headline := headline_of(page)) is not None:  # people seldom copied it
            labels[headline] = max(labels[headline], labels[headline : headline + 15].any())
        repeated = _simulated_repeats(page, labels, random.Random(record["url"]))
        site = record["site"].removeprefix("www.")
        yield Example(record.get("type", name), site, page, labels, truth, Boilerplate(repeated))


def with_real_repeats(examples):
    """A few sites have enough pages to learn from."""
    sites = defaultdict(list)
    for example in examples:
        sites[example.site].append(example)
    for alike in sites.values():
        if len(alike) >= FEWEST_PAGES:
            learned = learn_boilerplate([[Sample.of(example.page) for example in alike]])
            for example in alike:
                example.boilerplate = learned
    return examples


def whole_site(site):
    """A third of the pages as they are, a third without the content's names, and a third without any."""
    sources = [_marked(html, site.selector) for html in site.pages(3 * PAGES_PER_SITE, seed=2)]
    if not sources:
        raise SystemExit(f"The pages of {site.name} are missing: --help says what training needs.")
    for third in range(3):
        chosen = sources[third::3]
        if third:
            chosen = [without_names(html, site.selector, any_names=third == 2) for html in chosen]
        pages = [Page.from_html(html, "http://site.test/") for html in chosen]
        boilerplate = learn_boilerplate([map(Sample.of, pages[:12]), map(Sample.of, pages[12:24])])
        for page in pages:
            labels = np.zeros(len(page.layout.lines), np.float32)
            for mark, value in ("[data-truth]", 1), ("[data-not-truth]", 0):
                for node in page.css(mark):
                    labels[page.lines_of(node) or []] = value
            if labels.any() and len(labels) < 2000:
                yield _example(
                    "whole site", site.name.rpartition("(")[2].strip(")"), page, labels, boilerplate
                )


def plain_examples(seed):
    pages = [Page.from_html(html, "http://site.test/") for html in plain_site(seed, PAGES_PER_PLAIN_SITE)]
    boilerplate = learn_boilerplate([map(Sample.of, pages)])
    for page in pages[:2]:
        edges = [page.lines_of(node).start for node in page.css("[data-truth]")]
        labels = np.zeros(len(page.layout.lines), np.float32)
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            labels[start:end] = 1
        yield _example("plain", f"plain {seed}", page, labels, boilerplate)


def _example(kind, site, page, labels, boilerplate):
    labels[page.layout.pictures] = 0
    truth = "\n".join(line for line, label in zip(page.layout.lines, labels, strict=True) if label)
    return Example(kind, site, _laid_out(page), labels, truth, boilerplate)


def _laid_out(page):
    """Without its tree, since thousands of those would not fit in memory."""
    _ = page.layout, page.title, page.headings, page.is_article
    del vars(page)["tree"]
    return page


def _marked(html, selector):
    tree = LexborHTMLParser(html)
    for name, nodes in ("data-truth", tree.css(selector)), ("data-not-truth", tree.css(NOT_CONTENT)):
        for node in nodes:
            node.attrs[name] = ""
    return tree.html


def _simulated_repeats(page, labels, chance):
    """What other pages of its template might repeat: most of the frame, some inner boxes, and a few labels."""
    lines, linked = page.layout.lines, page.layout.link_lengths
    content = np.flatnonzero(labels > 0.5)
    if not len(content):
        return frozenset()
    before, in_content = np.concatenate([[0], np.cumsum(labels)]), chance.choice([0, 0, 0.1, 0.4])
    repeats = [
        chance.random() < (0.5 if not label else in_content if len(line) < 30 else in_content / 8)
        and (label or not links)
        for line, label, links in zip(lines, labels, linked, strict=True)
    ]
    covered = len(lines)
    for _, start, end, _ in reversed(page.layout.boxes):
        if end <= covered and before[end] == before[start]:
            is_far = end <= content[0] - 3 or start > content[-1] + (len(lines) - content[-1]) / 2
            has_prose = sum(len(line) > 150 for line in lines[start:end]) > 1  # comments and teasers differ
            if chance.random() < (0.15 if has_prose else 0.9 if is_far else 0.5):
                repeats[start:end] = [True] * (end - start)
            if repeats[start] or end - start < 40:
                covered = start
    headline = headline_of(page)
    own = {line for line, label, repeat in zip(lines, labels, repeats, strict=True) if label and not repeat}
    own |= set() if headline is None else {lines[headline]}
    return frozenset(line for line, repeat in zip(lines, repeats, strict=True) if repeat) - own
