"""Splitting and merging templates, and declaring a kind. Each saves a correction and finds the templates again."""

from pathlib import Path

import numpy as np

from analysis.arrays import at_most
from analysis.clustering.template_fitting import two_parts
from analysis.clustering.templates import SAMPLE_PAGES
from analysis.errors import UsageError
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.corrections import FILE, Correction, read_corrections
from pagekin._clustering.label_files import url_test
from pagekin._clustering.options import Options
from pagekin._clustering.results import Clustering
from pagekin._clustering.running import cluster as run_cluster
from pagekin._clustering.stored import ENTRY, StoredClustering, required_clustering
from pagekin._clustering.user_lists import anchors_of, rows_of, write_list
from pagekin._clustering.user_names import add_name, checked_name
from pagekin._clustering.wordings import wordings_in
from pagekin._defaults import WORKSPACE, StrPath


def split_cluster(
    cluster: int, *, workspace: StrPath = WORKSPACE, progress: Progress = no_progress
) -> Clustering:
    """Split a template in two, where its markup or fixed words differ most. Later runs keep the split."""
    with Workspace.open(Path(workspace)) as opened:
        rows = at_most(SAMPLE_PAGES, rows_of(_templates(opened), cluster))
        side = two_parts(opened.structure()[rows], wordings_in(opened)(rows))
        if not side.any():
            raise UsageError(
                f"Nothing in their markup or fixed words sets three or more pages of template {cluster} apart: "
                "name some by their URLs, with --kind PATTERN NAME."
            )
        sides = [anchors_of(opened, rows[~side]), anchors_of(opened, rows[side])]
        _add(opened, Correction(action="split", sides=sides, pattern=""))
    return run_cluster(workspace=workspace, progress=progress)


def merge_clusters(
    first: int, second: int, *, workspace: StrPath = WORKSPACE, progress: Progress = no_progress
) -> Clustering:
    """Make two templates one. Later runs keep them so."""
    if first == second:
        raise UsageError(f"Template {first} cannot be merged with itself: give two different ids.")
    with Workspace.open(Path(workspace)) as opened:
        stored = _templates(opened)
        sides = [anchors_of(opened, rows_of(stored, cluster)) for cluster in (first, second)]
        _add(opened, Correction(action="merge", sides=sides, pattern=""))
    return run_cluster(workspace=workspace, progress=progress)


def define_kind(
    pattern: str, *, name: str, workspace: StrPath = WORKSPACE, progress: Progress = no_progress
) -> Clustering:
    """Make the pages whose URLs match a pattern a template of their own, in this run and later ones.

    A pattern is written as in a file of labels, such as `/questions/{id}/{slug}` or `*/blog/*`.
    """
    name, matches = checked_name(name), url_test(pattern)
    with Workspace.open(Path(workspace)) as opened:
        opened.require_pages()
        rows = np.array([page.row for page in opened.pages() if matches(page.url)], np.int64)
        if not len(rows):
            raise UsageError(
                f"No stored URL matches {pattern!r}: write a path such as /shop/{{slug}}, or one with *, as */blog/*."
            )
        add_name(opened, name, rows, Options())
        _add(opened, Correction(action="kind", sides=[], pattern=pattern))
    return run_cluster(workspace=workspace, progress=progress)


def undo_correction(*, workspace: StrPath = WORKSPACE, progress: Progress = no_progress) -> Clustering:
    """Take back the latest split, merger or kind."""
    with Workspace.open(Path(workspace)) as opened, opened.derived.lock(ENTRY):
        if not (corrections := read_corrections(opened)):
            raise UsageError("There is no correction to undo: --split, --merge and --kind make them.")
        write_list(opened, FILE, corrections[:-1])
    return run_cluster(workspace=workspace, progress=progress)


def _templates(workspace: Workspace) -> StoredClustering:
    stored = required_clustering(workspace)
    if not Options(**stored.options).finds_templates:
        raise UsageError(
            "The latest clustering is by another method, and only templates can be corrected: "
            "run `pagekin cluster` with no options first."
        )
    return stored


def _add(workspace: Workspace, correction: Correction) -> None:
    with workspace.derived.lock(ENTRY):
        write_list(workspace, FILE, [*read_corrections(workspace), correction])
