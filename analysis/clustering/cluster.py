"""A cluster, as a person reads it. All strings but ours are crawled text: escape them."""

from dataclasses import dataclass, field

from analysis.clustering.match import Match


@dataclass(frozen=True)
class Cluster:
    id: int
    name: str
    size: int
    #: None if its pages are spread over several hosts.
    host: str | None = None
    #: Such as `/questions/{id}/{slug}`. Measured among the pages of `host`.
    pattern: Match | None = None
    #: URLs of typical pages, the most typical first.
    examples: tuple[str, ...] = ()
    #: Markup that its pages have and others lack, such as `div.answer` or `td>form`. Digits stand as 0.
    markup: tuple[str, ...] = ()
    #: A CSS selector that matches something in its pages and nothing in others.
    selector: Match | None = None
    #: After k-means, the mean of each tag's ratio or column, unscaled; after k-medians, the median.
    centroid: dict[str, float] | None = field(default=None, hash=False)
