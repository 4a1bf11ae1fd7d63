"""Writing to a workspace while that works, and to its freshest shadow after that."""

import asyncio
import logging
from collections.abc import Iterable
from typing import Protocol

from analysis.errors import PagekinError
from crawler.storage import recovery, schema
from crawler.storage.folder import Folder
from crawler.storage.shadows import STORAGE_ERRORS, freshest_first
from crawler.storage.sqlite_library import full_temporary_folder

log = logging.getLogger("pagekin")


class Work(Protocol):
    async def __call__(self, folder: Folder, /, *, suspected: bool) -> None:
        """Holds the folder's lock. `suspected` says that the frontier has just shown damage."""


async def with_failover(work: Work, folder: Folder, shadows: Iterable[Folder], pause: float) -> Folder:
    """Returns the folder in which the work ended. It waits for `pause` seconds before it goes on elsewhere."""
    identity, spares = (
        folder.identity(),
        [shadow for shadow in shadows if shadow.path != folder.path.resolve()],
    )
    while True:
        try:
            with folder.locked():
                await _repairing_once(work, folder)
            return folder
        except (*STORAGE_ERRORS, recovery.BeyondRepair) as error:
            if temporary := full_temporary_folder(error, folder.path):
                raise PagekinError(
                    f"The temporary folder {temporary} is full: all that was stored is intact, so free some space "
                    "there or name another folder in TMPDIR, and run the crawl again."
                ) from error
            reason = getattr(error, "strerror", None) or error
            if not (spares := freshest_first(spares, identity)):
                if isinstance(error, PagekinError):
                    raise
                raise PagekinError(
                    f"{folder} cannot be written to ({reason}) and no shadow can take over: all that was "
                    "stored is intact, so free some space or mend the disk, and run the crawl again."
                ) from error
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from error
            log.warning(f"{folder} failed ({reason}); the crawl goes on in the shadow {spares[0]}.")
            folder = spares.pop(0)
            await asyncio.sleep(pause)


async def _repairing_once(work: Work, folder: Folder) -> None:
    try:
        await work(folder, suspected=False)
    except STORAGE_ERRORS as error:
        if not schema.is_corruption(error):
            raise
        await work(folder, suspected=True)
