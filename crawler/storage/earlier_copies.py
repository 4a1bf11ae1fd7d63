"""Stored copies, for the writer's reading threads."""

import threading

from crawler.model.outcomes import Outcome
from crawler.model.visits import Response
from crawler.storage.blocks import DamagedBlock
from crawler.storage.folder import Folder
from crawler.storage.workspace import Workspace


class EarlierCopies:
    """Few visits need one, so the workspace is opened only when the first does."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._workspace: Workspace | None = None
        self._lock = threading.Lock()

    def get(self, row: int) -> Response | None:
        """None if it is damaged, or not yet committed."""
        with self._lock:
            self._workspace = workspace = self._workspace or Workspace(self._folder)
            try:
                for page in workspace.pages([row] if row < workspace.row_count else []):
                    stored = Response(Outcome.STORED, None, workspace.body(page), page.truncated)
                    return stored._replace(status=page.status, headers=workspace.headers(page))
            except DamagedBlock:
                pass
        return None

    def close(self) -> None:
        if self._workspace:
            self._workspace.close()
