"""The groups that pages are shown in, with the same names and colours everywhere."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import NOISE, Labels
from analysis.phrases import clipped
from pagekin._clustering.results import Cluster
from pagekin._clustering.stored import UNCLUSTERED, StoredClustering

#: style.css has the classes c0 to c11, and `grey`.
COLOURS = 12
GREY = "grey"


@dataclass(frozen=True)
class Group:
    name: str
    size: int
    colour: str
    #: None for the groups that gather what is left.
    cluster: Cluster | None = None


def colour(rank: int) -> str:
    return f"c{rank % COLOURS}"


def noun_for(clustering: StoredClustering | None) -> str:
    """What one cluster is."""
    if clustering is None:
        return "template"
    return clustering.result.level if clustering.result.method == "auto" else "cluster"


class Legend:
    """The `most` largest clusters that have pages, then the smaller ones as one, outliers, and the rest."""

    def __init__(self, clustering: StoredClustering | None, labels: Labels, most: int) -> None:
        self.noun = noun_for(clustering)
        ids, at, counts = np.unique(labels, return_inverse=True, return_counts=True)
        sizes: dict[int, int] = dict(zip(ids.tolist(), counts.tolist(), strict=True))
        known = clustering.clusters if clustering else ()
        present = [(rank, cluster) for rank, cluster in enumerate(known) if cluster.id in sizes]
        self.cluster_count = len(present)
        self.groups = [Group(clipped(c.name, 80), sizes[c.id], colour(rank), c) for rank, c in present[:most]]
        numbers = {cluster.id: number for number, (_, cluster) in enumerate(present[:most])}
        smaller = [cluster.id for _, cluster in present[most:]]
        for name, members in (
            (f"{len(smaller):,} more", smaller),
            ("outliers", [NOISE]),
            ("not clustered yet" if clustering else "all pages", [UNCLUSTERED]),
        ):
            if size := sum(sizes.get(member, 0) for member in members):
                numbers |= dict.fromkeys(members, len(self.groups))
                self.groups.append(Group(name, size, GREY if clustering else colour(0)))
        #: For each label given, its group's position.
        self.group_of: Labels = np.array([numbers[label] for label in sizes], np.int64)[at]
