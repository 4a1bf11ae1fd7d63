"""A PDF as simple HTML, so that all that reads pages reads it too.

pdfium runs in processes of its own: it is not thread-safe, and a file may crash it or hold it for ever.
"""

import atexit
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import xxhash

from analysis.errors import PagekinError
from analysis.page.limits import Excess, PastLimit

SIGNATURE = b"%PDF-"
MEDIA_TYPES = ("application/pdf", "application/x-pdf")
#: Of processor time, for one file.
MOST_SECONDS = 20.0
_WAITING = 6  # times that, by the clock: the machine may be busy, and Windows has no other limit
_MOST_HTML_BYTES = 32 * 1024 * 1024

_idle: list["subprocess.Popen[bytes]"] = []
_recent: dict[bytes, bytes] = {}  # the steps of a command that ends in an analysis each read the file


def is_pdf(body: bytes, content_type: str) -> bool:
    return body.startswith(SIGNATURE) or content_type.lower().startswith(MEDIA_TYPES)


def require_pdfium() -> None:
    if not find_spec("pypdfium2"):
        raise PagekinError("Reading PDFs needs pypdfium2: install it with `pip install 'pagekin[pdf]'`.")


def html_of(body: bytes, patience: float = 1) -> bytes:
    """In UTF-8. Raises PastLimit if the file is broken, is encrypted, or takes too long."""
    key = xxhash.xxh3_128_digest(body)
    if (html := _recent.get(key)) is None:
        html = _converted(body, patience * MOST_SECONDS)
        if sum(map(len, list(_recent.values()))) > _MOST_HTML_BYTES:
            _recent.clear()
        _recent[key] = html
    return html


def _converted(body: bytes, seconds: float) -> bytes:
    from analysis.page.pdf_worker import ANSWER, BROKEN, ENCRYPTED, REQUEST

    worker, html = _take_worker(), b""
    assert worker.stdin
    assert worker.stdout
    deadline = threading.Timer(_WAITING * seconds, worker.terminate)
    deadline.daemon = True
    deadline.start()
    try:
        with suppress(OSError):  # it has died
            worker.stdin.write(REQUEST.pack(seconds, len(body)) + body)
            worker.stdin.flush()
            if len(head := worker.stdout.read(ANSWER.size)) == ANSWER.size:
                [length] = ANSWER.unpack(head)
                answer = worker.stdout.read(min(length, _MOST_HTML_BYTES))
                html = answer if len(answer) == length else b""
    finally:
        is_late = deadline.finished.is_set()
        deadline.cancel()
        if html and not is_late:
            _idle.append(worker)
        else:
            _end(worker)
    if not html and (is_late or -worker.returncode in (getattr(signal, "SIGPROF", None), signal.SIGTERM)):
        raise PastLimit(Excess.TOO_SLOW_TO_PARSE)
    if html in (b"", BROKEN, ENCRYPTED):
        raise PastLimit(Excess.ENCRYPTED_DOCUMENT if html == ENCRYPTED else Excess.BROKEN_DOCUMENT)
    return html


def _take_worker() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _end(worker)
        return worker
    require_pdfium()
    command = [sys.executable, "-P", str(Path(__file__).with_name("pdf_worker.py"))]
    # pypdfium2 may import numpy, whose threads would use up the worker's allowance of memory.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    # In a session of its own, Ctrl-C does not make a good file look broken.
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
    )


def _end(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), worker:
        worker.kill()
    worker.wait()


@atexit.register
def _end_idle_workers() -> None:
    while _idle:
        _end(_idle.pop())


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)
