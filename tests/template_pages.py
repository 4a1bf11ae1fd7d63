"""A small shop, for the clustering tests: a shared frame, a few templates, and content that varies."""

import random

import numpy as np

from tests.readings import read_page

CONTENT = [
    "<ul><li>one<li><a href=#>two</a></ul>",
    "<table><thead><tr><th>a</thead><tr><td>b</table>",
    "<pre><code>x</code></pre>",
    "<blockquote><p>quoted</blockquote>",
    "<figure><img><figcaption>seen</figcaption></figure>",
    "<h2>Part</h2><p><em>so</em> <strong>very</strong>",
    "<div class=note><p class=note-title>Note<p>mind</div>",
    "<div class=highlight><pre><span class=k>if</span><span class=n>x</span></pre></div>",
    "<dl><dt>term<dd>meaning</dl>",
]
TEMPLATES = {
    "article": "<article class=post><h1>Post</h1><div class=byline><time>now</time></div>{}</article>",
    "product": "<div class=product><div class=price>1</div><form class=buy><button>Buy</button></form>{}</div>",
    "listing": "<section class=results><div class=card><a href=#><img></a></div><nav class=pager></nav></section>",
    "profile": "<div class=member><aside class=avatar><img></aside><div class=badges><b>1</b></div></div>",
}
PATHS = {
    "article": "/blog/{number}/{word}",
    "product": "/shop/item-{number}.html",
    "listing": "/search?page={number}",
    "profile": "/people/{word}{word}-{number}x",
}


def html_of(kind, seed=0, site="shop"):
    generator = random.Random(f"{kind}{seed}")
    content = "".join(block for block in CONTENT if generator.random() < 0.35)
    frame = "".join(f"<div class={site}-{part}><a href=/>.</a></div>" for part in "ghijklmnopqr")
    main = TEMPLATES[kind].format(content)
    return f"<title>Page {seed} | The {site}</title><header>{frame}</header><main>{main}</main>"


def shop(site="shop", start=0, **counts):
    """(url, html, label) for `make_workspace`."""
    pages = []
    for kind, count in counts.items():
        for number in range(start, start + count):
            word = "".join(random.Random(number).choices("klmnopqrstuvw", k=5))
            url = f"http://{site}.test" + PATHS[kind].format(number=number, word=word)
            pages.append((url, html_of(kind, number, site), kind))
    return pages


def bits_of(sources):
    rows = [read_page("http://shop.test/", source.encode(), "text/html").structure for source in sources]
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)


def groups_of(labels, names):
    """For each cluster, the set of names in it, in a fixed order; noise is left out."""
    groups = {}
    for label, name in zip(labels, names, strict=True):
        groups.setdefault(int(label), set()).add(name)
    return sorted(sorted(group) for label, group in groups.items() if label >= 0)


REPORTS = {
    "sales": ["Region", "Units sold", "Revenue", "Margin"],
    "staff": ["Employee", "Hired", "Salary", "Office"],
    "stock": ["Shelf", "On hand", "Reorder at", "Supplier"],
}


def reports(start=0, **counts):
    """Pages with one and the same markup and title, whose URLs say nothing: only their table headers differ."""
    frame = html_of("listing").split("<main>")[0]
    return [
        (
            f"http://shop.test/{start + number}-{list(REPORTS).index(kind)}",
            f"{frame}<main><table><tr>{''.join(f'<th>{header}' for header in REPORTS[kind])}<tr><td>{number}</table>",
            kind,
        )
        for kind, count in counts.items()
        for number in range(count)
    ]
