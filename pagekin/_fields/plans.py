"""Which template each page is read with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from analysis.arrays import NOISE
from analysis.errors import UsageError
from analysis.fields.rules import Reader
from analysis.fields.templates import Template, best_fit
from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import StoredClustering, load_clustering
from pagekin._exchange.selection import Clusters, Selection
from pagekin._fields.example_files import Examples, read_examples
from pagekin._fields.finding import Found, TemplateFinder
from pagekin._fields.samples import Sampler

_FEWEST_TO_CLUSTER = 10


@dataclass
class Plan:
    templates: list[Template]
    #: Templates that were found here know their pages. Only outliers are then told by their signs.
    by_cluster: dict[int, Template] | None = None
    by_row: dict[int, Template] = field(default_factory=dict)

    @classmethod
    def of(cls, found: Sequence[Found]) -> "Plan":
        return cls(
            [own.template for own in found],
            {cluster: own.template for own in reversed(found) for cluster in own.group.clusters},
            {row: own.template for own in reversed(found) for row in own.group.outliers},
        )

    def passes_over(self, cluster: int | None) -> bool:
        return self.by_cluster is not None and cluster not in (None, NOISE) and cluster not in self.by_cluster

    def template_for(self, row: int, cluster: int | None, reader: Reader) -> Template | None:
        if self.by_cluster is None:
            return best_fit(self.templates, reader)
        if known := self.by_row.get(row) or self.by_cluster.get(NOISE if cluster is None else cluster):
            return known
        return best_fit([template for template in self.templates if template.signs], reader)


class ChosenPages:
    """The chosen pages of an open workspace."""

    def __init__(
        self, workspace: Workspace, cluster: Clusters, match: str | None, progress: Progress
    ) -> None:
        workspace.require_pages()
        self.workspace, self.progress, self._match = workspace, progress, match
        self.selection = Selection(workspace, cluster, match)
        self.clustering = load_clustering(workspace)
        if not len(self.selection.rows):
            raise UsageError(
                "No stored page is in that cluster and has such a URL: widen --cluster or --match."
            )

    @cached_property
    def sampler(self) -> Sampler:
        if self.clustering is None and len(self.workspace.rows()) >= _FEWEST_TO_CLUSTER:
            self.clustering = _cluster(self.workspace, self.progress)
        # A pattern may pick out a kind that the clustering missed. A cluster shares its group's fields.
        rows = self.selection.rows if self._match else self.workspace.rows()
        return Sampler(self.workspace, self.clustering, rows, self.progress)

    @cached_property
    def finder(self) -> TemplateFinder:
        return TemplateFinder(self.sampler)

    def find(self, examples: Examples | None, *, records: bool) -> list[Found]:
        if examples is None:
            return list(self._own_fields(records))
        if records:
            raise UsageError(
                "--examples finds a page's fields, not a list's: leave out --records, or use --field."
            )
        given = read_examples(examples, self.workspace)
        if not np.isin([example.row for example in given], self.sampler.rows).all():
            self.sampler = Sampler(self.workspace, self.clustering, self.workspace.rows(), self.progress)
        return self.finder.from_examples(given)

    def _own_fields(self, records: bool) -> Iterator[Found]:
        sampler, chosen = self.sampler, self.selection.clusters
        wanted = [
            own for own in sampler.groups if not chosen or NOISE in chosen or chosen & set(own.clusters)
        ]
        # One page alone does not show which of its text is the template's, but it does show its list.
        several = [own for own in wanted if records or len(sampler.rows_of(own)) > 1]
        for done, group in enumerate(several or wanted):
            self.progress("Finding fields", done, len(several or wanted))
            if (found := self.finder.own_fields(group, records=records)).template.fields:
                yield found


def _cluster(workspace: Workspace, progress: Progress) -> StoredClustering | None:
    from pagekin._clustering.running import cluster

    cluster(workspace=Path(workspace.folder), progress=progress)
    return load_clustering(workspace)
