"""How `crawl --sample` and `crawl --like` end."""

from typing import TYPE_CHECKING

from analysis.phrases import counted
from pagekin._cli.terminal import plain, print_table, tell

if TYPE_CHECKING:
    from pagekin import Clustering, CrawlResult, FocusSummary, SampleSummary, TemplateEstimate

_MOST_TEMPLATES = 40
_EXAMPLES = 2
_ENDINGS = {
    "complete": "nothing is left to fetch",
    "nothing_new": "the rest promise no new template",
    "allowance": "a sample goes no further, though rare templates may remain",
    "max_pages": "--max-pages ended the sample early",
}


def print_sample(sample: "SampleSummary", clustering: "Clustering | None") -> None:
    print(
        f"Requested {sample.requests:,} of the {counted(sample.urls_seen, 'URL')} seen: {_ENDINGS[sample.ending]}."
    )
    if clustering is None:
        return
    outliers = f" and {counted(clustering.noise, 'outlier')}" if clustering.noise else ""
    print(f"\n{counted(len(sample.templates), 'template')}{outliers} in {counted(clustering.pages, 'page')}")
    shown = sample.templates[:_MOST_TEMPLATES]
    if shown:
        columns = ["id", "estimated size", "sampled", "name", "URL pattern"]
        print_table(columns, list(map(_row, shown)), right=["estimated size"])
    if rest := sample.templates[_MOST_TEMPLATES:]:
        print(f"and {len(rest):,} smaller: `pagekin cluster --show --all` lists them")
    if sample.at_least and sample.ending != "complete":
        print(f"The site has {_range(sample.at_least, sample.at_most)} pages.", end=" ")
        print("Sizes are estimates, and hold about nine times in ten.")
        if sample.at_most is None:
            print("Unfetched pages may lead to many more, so no upper limit is given.")
    if shown:
        print("\nExamples")
    for template in shown:
        for number, url in enumerate(template.cluster.examples[:_EXAMPLES]):
            print(f"{'' if number else template.cluster.id:>3}  {plain(url)}")


def _row(template: "TemplateEstimate") -> list[object]:
    cluster, size = template.cluster, _range(template.at_least, template.at_most)
    return [cluster.id, size, cluster.size, cluster.name, cluster.pattern and cluster.pattern.text]


def _range(least: int, most: int | None) -> str:
    """Rounded outward to two digits: more would claim too much."""
    if least == most:
        return f"{least:,}"
    low = least - least % _step(least)
    return f"at least {low:,}" if most is None else f"{low:,} to {most + -most % _step(most):,}"


def _step(number: int) -> int:
    return int(10 ** max(0, len(str(number)) - 2))


def print_focus(focus: "FocusSummary") -> None:
    print(
        f"{len(focus.wanted):,} of {counted(focus.requests, 'request')} ({focus.share:.0%}) "
        "gave a wanted page, one with an example's template."
    )


def tell_of_the_rest(result: "CrawlResult") -> None:
    mode = "--sample" if result.sample else "--like"
    tell(f"{counted(result.status.queued, 'URL')} still queued: a crawl without {mode} completes the site.")
