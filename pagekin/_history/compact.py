"""`compact`: give back the space of old copies."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from analysis.arrays import Indices
from analysis.errors import PagekinError, UsageError
from analysis.progress import Progress, no_progress
from crawler.storage import compacting
from crawler.storage.folder import Folder
from crawler.storage.shadows import STORAGE_ERRORS
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import StoredClustering, load_clustering, save_clustering
from pagekin._defaults import WORKSPACE, StrPath


@dataclass(frozen=True)
class CompactResult:
    removed: int  # copies
    size_before: int  # in bytes
    size: int


def compact(
    *, keep: int = 1, workspace: StrPath = WORKSPACE, progress: Progress = no_progress
) -> CompactResult:
    """Remove all but the `keep` newest copies of each page, here and in the shadows. The list of runs stays."""
    if keep < 1:
        raise UsageError(f"--keep {keep} would remove the pages themselves: give 1 or more.")
    folder = Folder(Path(workspace))
    with Workspace.open(folder.path) as opened:
        clustering, copies, size = load_clustering(opened), opened.row_count, folder.size()
    try:
        with folder.locked():
            kept = compacting.compact(folder, keep, progress)
    except STORAGE_ERRORS as error:
        raise PagekinError(
            f"{folder} could not be compacted ({getattr(error, 'strerror', None) or error}), and nothing is lost: "
            "it needs room for the copies that stay, so free some space or mend the disk, and try again."
        ) from error
    with Workspace.open(folder.path) as opened:
        if clustering and opened.row_count < copies:
            _carry_over(clustering, np.array(kept), opened)
        return CompactResult(copies - opened.row_count, size, folder.size())


def _carry_over(clustering: StoredClustering, kept: Indices, workspace: Workspace) -> None:
    stays = np.isin(clustering.rows, kept)
    if stays.any():
        result = replace(clustering.result, labels=clustering.result.labels[stays])
        rows = kept.searchsorted(clustering.rows[stays])
        save_clustering(
            workspace, replace(clustering, result=result, rows=rows, row_count=workspace.row_count)
        )
