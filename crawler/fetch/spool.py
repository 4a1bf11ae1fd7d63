"""Where a large body waits until it is whole, so that many endless streams cannot fill the memory."""

import io
import logging
import tempfile
from functools import cache

log = logging.getLogger("pagekin")

_IN_MEMORY_BYTES = 1024 * 1024


class Spool:
    """Its file has no name, so not even a kill leaves it behind. If the disk refuses, the bytes stay in memory."""

    def __init__(self) -> None:
        self.size = 0
        self._held = bytearray()
        self._file: io.FileIO | None = None
        self._has_disk = True

    def write(self, piece: bytes) -> None:
        self._held += piece
        self.size += len(piece)
        if self._has_disk and len(self._held) > _IN_MEMORY_BYTES:
            try:
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                del self._held[: self._file.write(self._held)]
            except OSError as error:
                self._has_disk = False
                _tell_once(tempfile.tempdir or "", error.strerror)

    def read(self) -> bytes:
        if self._file is None:
            return bytes(self._held)
        self._file.seek(0)
        return self._file.read() + self._held

    def close(self) -> None:
        if self._file:
            self._file.close()


@cache
def _tell_once(folder: str, reason: str | None) -> None:
    log.warning(
        f"The temporary folder {folder} cannot be written to ({reason}), so large pages wait in memory: "
        "free some space there, or name another folder in TMPDIR."
    )
