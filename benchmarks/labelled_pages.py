"""The labelled page collections as arrays. The clusterers get nothing from them but the HTML's vectors."""

import gzip
import json
import os
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Labels
from analysis.clustering.clusterers import CLUSTERERS, Parameters
from analysis.clustering.evaluation import ClusterEvaluation, evaluate_clusters
from analysis.clustering.scaling import RangeScaling
from analysis.clustering.structure_embedding import StructureEmbedding
from analysis.clustering.tag_ratios import chosen_tags, tag_ratios
from analysis.page.reading import read_page
from analysis.progress import no_progress

DATA = Path(os.environ.get("PAGEKIN_TEST_DATA", "../shared/data"))


@dataclass(frozen=True)
class LabelledPages:
    counts: NDArray[np.uint32]
    bits: NDArray[np.uint8]
    sites: NDArray[np.str_]
    labels: NDArray[np.str_]

    @classmethod
    def read(cls, name: str, data: Path = DATA) -> "LabelledPages":
        path = data / "pages" / f"{name}.jsonl.gz"
        if not path.exists():
            raise SystemExit(f"{path} is missing: set PAGEKIN_TEST_DATA to the folder of test data.")
        with gzip.open(path) as lines:
            return cls.of([(page["html"], page["site"], page["label"]) for page in map(json.loads, lines)])

    @classmethod
    def of(cls, pages: list[tuple[str, str, str]]) -> "LabelledPages":
        """From (html, site, label) triples."""
        sources, sites, labels = zip(*pages, strict=True)
        content_type = "text/html; charset=utf-8"
        read = [
            read_page("http://page.invalid/", html.encode(errors="replace"), content_type) for html in sources
        ]
        counts = np.array([np.frombuffer(page.tag_counts, np.uint32) for page in read])
        bits = np.array([np.frombuffer(page.structure, np.uint8) for page in read])
        return cls(counts, bits, np.array(sites), np.array(labels))

    def __len__(self) -> int:
        return len(self.bits)

    def __getitem__(self, rows: Indices | NDArray[np.bool_]) -> "LabelledPages":
        return LabelledPages(*(getattr(self, field.name)[rows] for field in fields(self)))

    def by_site(self) -> dict[str, "LabelledPages"]:
        return {str(site): self[self.sites == site] for site in np.unique(self.sites)}

    def kinds(self) -> dict[str, Indices]:
        return {str(label): np.flatnonzero(self.labels == label) for label in np.unique(self.labels)}

    def cluster(self, method: str, features: str, parameters: Parameters) -> Labels:
        rows = np.arange(len(self))
        if features == "structure":
            points = StructureEmbedding(self.bits, rows)(self.bits, rows)
        else:
            ratios = tag_ratios(self.counts, rows, chosen_tags(features))
            points = RangeScaling.fit(ratios)(ratios)
        return CLUSTERERS[method](points, parameters, no_progress).labels

    def score(self, clusters: Labels, *, by_site: bool = False) -> ClusterEvaluation:
        evaluation = evaluate_clusters((self.sites if by_site else self.labels).tolist(), clusters)
        assert evaluation is not None
        return evaluation
