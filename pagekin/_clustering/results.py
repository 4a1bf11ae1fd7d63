"""What a clustering returns. All strings but ours are crawled text: escape them."""

from dataclasses import dataclass, field

from analysis.arrays import Labels
from analysis.clustering.cluster import Cluster as Cluster
from analysis.clustering.evaluation import ClusterEvaluation


@dataclass(frozen=True)
class Clustering:
    method: str
    level: str
    #: `structure`, a preset, or the tags or columns used.
    features: str
    pages: int
    #: The largest first.
    clusters: tuple[Cluster, ...]
    #: How many pages are in no cluster, and the URLs of the first 1,000.
    noise: int
    outliers: tuple[str, ...]
    #: Each page's cluster id in input order, with -1 for noise.
    labels: Labels = field(compare=False, repr=False)
    #: The method's parameters as used, and its measure of error.
    figures: dict[str, float]
    silhouette: float | None
    evaluation: ClusterEvaluation | None
    #: What was chosen for the user, or estimated on a sample.
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Classification:
    #: The URL or file, as given.
    page: str
    #: None if the page fits no cluster, or could not be read.
    cluster: Cluster | None
    #: The share of the nearest pages' votes that went to the closest cluster.
    votes: float = 0.0
    #: The URL of the most similar page in the closest cluster.
    nearest: str | None = None
    #: Why the page could not be read.
    error: str | None = None
