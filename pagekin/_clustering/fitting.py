"""Running a method: on a workspace's pages, or on the rows of a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.arrays import NOISE, Indices, Labels, Points, at_most, members_by_label
from analysis.clustering.clusterers import CLUSTERERS, Fit, kmeans_of_groups
from analysis.clustering.describing import host_numbers
from analysis.clustering.evaluation import SILHOUETTE_POINTS, silhouette
from analysis.clustering.sites import find_sites
from analysis.clustering.structure_bits import used_columns, weighted_points
from analysis.clustering.tag_ratios import chosen_tags, tag_ratios
from analysis.clustering.templates import Templates, find_templates
from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.corrections import corrected, read_corrections
from pagekin._clustering.options import AUTO, STRUCTURE, Options
from pagekin._clustering.spaces import page_space
from pagekin._clustering.wordings import wordings_in, wordings_with_addresses

_MOST_TEMPLATES_AS_K = 100


@dataclass(frozen=True)
class Columns:
    """Named values of the pages, in their own units."""

    names: Sequence[str]
    at: Callable[[Indices], Points]

    def centroids(self, labels: Labels, *, medians: bool) -> dict[int, dict[str, float]]:
        middle = np.median if medians else np.mean
        return {
            label: dict(zip(self.names, middle(self.at(members), axis=0).tolist(), strict=True))
            for label, members in members_by_label(labels).items()
        }


@dataclass(frozen=True)
class Fitted:
    fit: Fit
    #: The points that the method saw, at some positions.
    points_at: Callable[[Indices], Points]
    columns: Columns | None = None

    def silhouette(self) -> float | None:
        scored = at_most(SILHOUETTE_POINTS, np.flatnonzero(self.fit.labels != NOISE))
        return silhouette(self.points_at(scored), self.fit.labels[scored])


def tag_columns(workspace: Workspace, rows: Indices, features: str) -> Columns:
    tags = chosen_tags(features)
    return Columns(tags, lambda at: tag_ratios(workspace.tag_counts(), rows[at], tags))


def fit_points(points: Points, columns: Columns, options: Options, progress: Progress) -> Fitted:
    fit = CLUSTERERS[options.method](points, options.parameters(), progress)
    if options.project:
        fit = replace(fit, figures=fit.figures | {f"{options.project} dimensions": points.shape[1]})
    return Fitted(fit, points.__getitem__, columns)


def fit_pages(
    workspace: Workspace, rows: Indices, urls: Sequence[str], options: Options, progress: Progress
) -> Fitted:
    if options.method == AUTO and options.k is None:
        return _by_default(workspace, rows, urls, options, progress)
    if options.features != STRUCTURE:
        columns = tag_columns(workspace, rows, options.features)
        return fit_points(page_space(workspace, rows, options).points, columns, options, progress)
    notes: tuple[str, ...] = ()
    if options.method in ("kmeans", "kmedians") and options.k is None:
        found = int(_templates_or_sites(workspace, rows, urls, None, options, progress).labels.max()) + 1
        options = replace(options, k=min(max(found, 1), _MOST_TEMPLATES_AS_K))
        notes = (f"k = {options.k} is the default method's count of {options.level}s; -k sets another.",)
    points = page_space(workspace, rows, options).points
    columns = Columns([f"svd{number + 1}" for number in range(points.shape[1])], points.__getitem__)
    if options.method == AUTO:
        groups = _templates_or_sites(workspace, rows, urls, None, options, progress).labels
        fit = kmeans_of_groups(points, groups, options.parameters(), progress)
        notes = ("The pages of a template were kept together; --method kmeans places each page alone.",)
    else:
        fit = fit_points(points, columns, options, progress).fit
    return Fitted(replace(fit, notes=notes + fit.notes), points.__getitem__, columns)


def _by_default(
    workspace: Workspace, rows: Indices, urls: Sequence[str], options: Options, progress: Progress
) -> Fitted:
    found = _templates_or_sites(workspace, rows, urls, host_numbers(urls)[1], options, progress)
    labels, notes = found.labels, []
    if found.sample:
        notes.append(
            f"Fitted on a sample of {found.sample:,} pages, which takes in those that fitted no template; "
            f"then all {len(urls):,} were placed."
        )
    is_whole = len(rows) == len(workspace.rows())
    if options.finds_templates and is_whole and (corrections := read_corrections(workspace)):
        labels = corrected(workspace, urls, labels, corrections, wordings_in(workspace))
        count = f"{len(corrections)} corrections were" if corrections[1:] else "correction was"
        notes.append(f"Your {count} applied; `pagekin cluster --undo` takes back the latest.")

    def points_at(positions: Indices) -> Points:
        bits = np.asarray(workspace.structure()[rows[positions]])
        return weighted_points(bits, used_columns(bits)).astype(np.float64)

    return Fitted(Fit(labels, notes=tuple(notes)), points_at)


def _templates_or_sites(
    workspace: Workspace,
    rows: Indices,
    urls: Sequence[str],
    hosts: Labels | None,
    options: Options,
    progress: Progress,
) -> Templates:
    bits, seed = workspace.structure(), options.seed
    if options.level == "site":
        return find_sites(bits, rows, seed=seed, progress=progress)
    wordings = wordings_with_addresses(workspace, rows, urls)
    return find_templates(
        bits,
        rows,
        hosts,
        wordings=wordings,
        read_ahead=wordings_in(workspace),
        count=options.k,
        seed=seed,
        progress=progress,
    )
