"""`verify`: read all that a workspace stores, and mend what is damaged."""

from dataclasses import dataclass, replace
from pathlib import Path

from analysis.errors import PagekinError
from analysis.progress import Progress, no_progress
from crawler.storage.block_checks import forget_checks
from crawler.storage.derived.cache import Derived
from crawler.storage.folder import Folder
from crawler.storage.shadows import STORAGE_ERRORS
from crawler.storage.verifying import Fault, find_faults, mend_faults
from crawler.storage.workspace import Workspace
from pagekin._clustering import stored
from pagekin._defaults import WORKSPACE, StrPath


@dataclass(frozen=True)
class Verification:
    workspace: Path
    faults: tuple[Fault, ...]

    @property
    def ok(self) -> bool:
        """Whether nothing is wrong any more."""
        return all(fault.repair for fault in self.faults)


def verify(
    *, workspace: StrPath = WORKSPACE, repair: bool = False, progress: Progress = no_progress
) -> Verification:
    """Read all that is stored, in the shadows too, and name what is damaged.

    With `repair`, take it from a shadow, rebuild it, or queue its pages for the next crawl.
    """
    folder = Folder(Path(workspace))
    try:
        faults = (mend_faults if repair else find_faults)(folder, progress)
    except STORAGE_ERRORS as error:
        raise PagekinError(
            f"{folder} cannot be {'repaired' if repair else 'read'} ({error}): check the disk and its permissions."
        ) from error
    if faults:  # other commands may have taken those files on trust
        forget_checks(Derived(folder.derived))
    return Verification(folder.path, tuple(_with_clustering(folder, fault, progress) for fault in faults))


def _with_clustering(folder: Folder, fault: Fault, progress: Progress) -> Fault:
    """Other derived data is made when it is next needed, but nothing asks for a clustering that is gone."""
    if not (fault.repair and fault.path.with_suffix("") == folder.derived / stored.ENTRY):
        return fault
    with Workspace.open(folder.path) as opened:
        return replace(fault, repair="clustered again") if stored.cluster_again(opened, progress) else fault
