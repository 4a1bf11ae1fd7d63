"""Whole-process time and peak memory of a command."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import NamedTuple

PAGEKIN = (sys.executable, "-m", "pagekin")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: Sequence[object], *, may_fail: bool = False) -> Cost:
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package, such as a peer, comes compiled
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        arguments = list(map(str, command))
        with subprocess.Popen(
            arguments, stdout=subprocess.DEVNULL, stderr=errors, env=environment
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status and not may_fail:
            errors.seek(0)
            raise SystemExit(
                f"{' '.join(arguments)} failed:\n{errors.read()[-2000:].decode(errors='replace')}"
            )
    return Cost(seconds, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024))
