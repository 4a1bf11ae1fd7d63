"""The labelled page collections as arrays. Unless asked, the clusterers get only what the HTML holds."""

import gzip
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Labels, Points
from analysis.clustering.addresses import traits_of
from analysis.clustering.clusterers import CLUSTERERS, Parameters, kmeans_of_groups
from analysis.clustering.evaluation import ClusterEvaluation, evaluate_clusters
from analysis.clustering.scaling import RangeScaling
from analysis.clustering.structure_embedding import StructureEmbedding
from analysis.clustering.tag_ratios import chosen_tags, tag_ratios
from analysis.clustering.template_odds import COEFFICIENTS
from analysis.clustering.templates import find_templates
from analysis.clustering.wording import with_address, wording_of
from analysis.page import Page
from analysis.progress import no_progress

DATA = Path(os.environ.get("PAGEKIN_TEST_DATA", "../shared/data"))


@dataclass(frozen=True)
class LabelledPages:
    counts: NDArray[np.uint32]
    bits: NDArray[np.uint8]
    wordings: NDArray[np.object_]
    sites: NDArray[np.str_]
    #: Empty for a page of no known kind.
    labels: NDArray[np.str_]

    @classmethod
    def read(
        cls, name: str, data: Path = DATA, draw: str | None = None, *, with_urls: bool = False
    ) -> "LabelledPages":
        """`draw` is one of those that `labelled_sites` marks."""
        path = data / (name if "/" in name else f"pages/{name}")
        if not (path := path.with_suffix(".jsonl.gz")).exists():
            raise SystemExit(f"{path} is missing: set PAGEKIN_TEST_DATA to the folder of test data.")
        with gzip.open(path) as lines:
            pages = [page for page in map(json.loads, lines) if draw is None or page[draw]]
        read = cls.of((page["html"], page["site"], page.get("label") or "") for page in pages)
        for row, page in enumerate(pages if with_urls else []):
            read.wordings[row] = with_address(read.wordings[row], chain(*traits_of(page["url"])))
        return read

    @classmethod
    def of(cls, pages: Iterable[tuple[str, str, str]]) -> "LabelledPages":
        """From (html, site, label) triples."""
        rows = []
        for html, site, label in pages:
            page = Page.from_html(html, "http://page.invalid/")
            counts = np.frombuffer(page.reading.tag_counts, np.uint32)
            rows.append(
                (counts, np.frombuffer(page.reading.structure, np.uint8), wording_of(page), site, label)
            )
        tags, bits, wordings, sites, labels = zip(*rows, strict=True)
        return cls(
            np.array(tags), np.array(bits), np.fromiter(wordings, object), np.array(sites), np.array(labels)
        )

    def __len__(self) -> int:
        return len(self.bits)

    def __getitem__(self, rows: Indices | NDArray[np.bool_]) -> "LabelledPages":
        return LabelledPages(*(getattr(self, field.name)[rows] for field in fields(self)))

    def by_site(self) -> dict[str, "LabelledPages"]:
        return {str(site): self[self.sites == site] for site in np.unique(self.sites)}

    def kinds(self) -> dict[str, Indices]:
        return {str(label): np.flatnonzero(self.labels == label) for label in np.unique(self.labels) if label}

    def templates(self, count: int | None = None, coefficients: Points = COEFFICIENTS) -> Labels:
        found = find_templates(
            self.bits, wordings=lambda rows: list(self.wordings[rows]), count=count, coefficients=coefficients
        )
        return found.labels

    def with_k_given(self, k: int | None = None) -> Labels:
        """As `pagekin cluster -k` does it, by default with the number of kinds."""
        k, rows = k or len(self.kinds()), np.arange(len(self))
        points = StructureEmbedding(self.bits, rows)(self.bits, rows)
        return kmeans_of_groups(points, self.templates(k), Parameters(k=k), no_progress).labels

    def cluster(self, method: str, features: str, parameters: Parameters) -> Labels:
        rows = np.arange(len(self))
        if features == "structure":
            points = StructureEmbedding(self.bits, rows)(self.bits, rows)
        else:
            ratios = tag_ratios(self.counts, rows, chosen_tags(features))
            points = RangeScaling.fit(ratios)(ratios)
        return CLUSTERERS[method](points, parameters, no_progress).labels

    def score(self, clusters: Labels, *, by_site: bool = False) -> ClusterEvaluation:
        evaluation = evaluate_clusters(
            [str(name) or None for name in (self.sites if by_site else self.labels)], clusters
        )
        assert evaluation is not None
        return evaluation

    def f1_by_kind(self, clusters: Labels) -> float:
        """The mean, over kinds of ten pages or more, of a kind's F1 with its best cluster."""
        sizes = np.bincount(clusters[self.labels != ""] + 1)
        scores = []
        for rows in self.kinds().values():
            if len(rows) >= 10:
                shared = np.bincount(clusters[rows] + 1, minlength=len(sizes))
                scores.append((2 * shared / (sizes + len(rows)))[1:].max(initial=0))
        return float(np.mean(scores))
