"""The report's time, memory and size, beside a bare read of the same texts and links.

    python -m benchmarks.report --pages 100000
    python -m benchmarks.report --workspace DIR

The first makes a site with 40 templates and planted faults. Clustering and reading the text come first and
are not timed: a crawl has done both by the time it writes its report.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

import pagekin
from benchmarks.measuring import PAGEKIN, measure
from crawler.importing import Document, add_documents
from crawler.model.outcomes import Outcome
from crawler.storage.workspace import Workspace
from pagekin._findings.rows import finding_rows
from pagekin._texts import PageTexts

_SITE = "https://shop.example"
_TEMPLATES = 40
_LINKS = 25
_COPY_EVERY = 50
_PAGE = """<!DOCTYPE html><title>{title}</title><meta name="description" content="{description}">
<body class="{kind}"><header><nav><a href="/gone">Offers</a></nav></header><main class="{kind}-main">
<h1>{title}</h1><div class="{kind}-text"><p>{text}</p></div></main><aside class="{kind}-side">{links}</aside>"""


def generated_site(pages: int, words: int) -> Iterator[Document]:
    """Every page has a broken link, one in ten repeats a title, and one in fifty nearly copies the last."""
    random = Random(0)
    vocabulary = [
        "".join(random.choices("aeioubcdfgklmnprst", k=random.randint(2, 9))) for _ in range(20_000)
    ]
    kinds = [word for word in vocabulary if len(word) == 9][:_TEMPLATES]

    def path(number: int) -> str:
        return f"/{kinds[number % _TEMPLATES]}/{number}/{vocabulary[number % 20_000]}-and-what-goes-with-it"

    yield Document(f"{_SITE}/gone", outcome=Outcome.HTTP_ERROR, status=404, detail="HTTP 404")
    text: list[str] = []
    for number in range(pages):
        if number % _COPY_EVERY == 1:
            for place in random.sample(range(words), words // 100):
                text[place] = random.choice(vocabulary)
        else:
            text = random.choices(vocabulary, k=words)
        html = _PAGE.format(
            kind=kinds[number % _TEMPLATES],
            title=f"Item {number if number % 10 else number % 1000}",
            description=" ".join(text[:20]),
            text=" ".join(text),
            links="".join(f'<a href="{path(random.randrange(pages))}">more</a>' for _ in range(_LINKS)),
        )
        yield Document(_SITE + path(number), html.encode(), seconds=0.05, fetched_at=1.7e9 + number / 100)


def prepare(folder: Path, pages: int, words: int) -> tuple[int, float]:
    """Returns the pages, and the processor seconds that it takes just to read their texts and links."""
    if not folder.exists():
        add_documents(folder, generated_site(pages, words))
    if not (folder / "derived").exists():
        pagekin.cluster(workspace=folder)
    with Workspace.open(folder) as workspace, PageTexts.open(workspace) as texts:
        started = time.process_time()
        count = sum(1 for _ in zip(workspace.pages(), workspace.links(), texts.iterate(), strict=True))
        return count, time.process_time() - started


def count_findings(folder: Path) -> Counter[object]:
    with Workspace.open(folder) as workspace:
        return Counter(row["finding"] for row in finding_rows(workspace, lambda *_: None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--words", type=int, default=400, help="in each page")
    parser.add_argument("--workspace", type=Path, help="use this one; if it is missing, make it and keep it")
    parser.add_argument("--findings", action="store_true", help="also count the findings of each kind")
    options = parser.parse_args()
    # The heavy work is done in another process, since a child's peak memory starts at its parent's.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as worker:
        folder, output = options.workspace or Path(scratch, "workspace"), Path(scratch, "report.html")
        pages, reading = worker.submit(prepare, folder, options.pages, options.words).result()
        seconds, peak = measure([*PAGEKIN, "report", "-w", folder, "--output", output])
        processor = os.times().children_user + os.times().children_system
        print(
            f"{pages:,} pages: {seconds:.1f} s, {peak:,.0f} MB at most, a file of {output.stat().st_size / 1e6:.2f} MB"
        )
        print(
            f"{processor:.1f} s of processor time, {processor / reading:.1f} times a bare read ({reading:.1f} s)"
        )
        if options.findings:
            for kind, count in worker.submit(count_findings, folder).result().most_common():
                print(f"{count:>12,} {kind}")


if __name__ == "__main__":
    main()
