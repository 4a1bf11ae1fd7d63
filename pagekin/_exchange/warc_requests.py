"""Leaving out the answers to POST, HEAD and the like: only a GET's answer is the page at a URL."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain

from pagekin._exchange.warc_records import Record

#: How far a request may stand behind its response.
_RECORDS_AHEAD, _BYTES_AHEAD = 64, 32 << 20
_OTHER_METHOD = re.compile(rb"\s*(?:POST|HEAD|PUT|PATCH|DELETE|OPTIONS|TRACE|CONNECT)\s")
_NOTHING = Record({}, b"")


def answers_to_get(records: Iterator[Record]) -> Iterator[Record]:
    """The records, less all requests and those answers. A request may stand before its response or after."""
    requests, size = _Requests(), 0
    held: deque[tuple[int, Record]] = deque()
    before = record = _NOTHING
    for number, after in enumerate(chain(records, [_NOTHING]), -1):
        if record.get("type") == "request":
            requests.see(number, before, record, after)
        elif record is not _NOTHING:
            held.append((number, record))
            size += len(record.block)
        while held and (
            after is _NOTHING or len(held) > _RECORDS_AHEAD or (len(held) > 1 and size > _BYTES_AHEAD)
        ):
            place, oldest = held.popleft()
            size -= len(oldest.block)
            if requests.allow(place, oldest):
                yield oldest
        before, record = record, after


class _Requests:
    """Pairs requests with responses: by the ids that link them, or else by standing side by side."""

    def __init__(self) -> None:
        self._refused: set[str | int] = set()  # ids, and places in the file
        self._in_doubt: set[int] = set()  # requests between two answers for their URL
        self._step = 1  # from a request to its response, where the file leaves no doubt

    def see(self, number: int, before: Record, request: Record, after: Record) -> None:
        steps = [
            step
            for step, other in ((-1, before), (1, after))
            if other.get("type") in ("response", "revisit")
            and other.get("target-uri") == request.get("target-uri")
        ]
        if len(steps) == 1:
            self._step = steps[0]
        if not _OTHER_METHOD.match(request.block):
            return
        self._refused |= _ids(request)
        if request.get("concurrent-to") or _ids(request) & (_ids(before) | _ids(after)):
            return
        if len(steps) == 1:
            self._refused.add(number + steps[0])
        elif steps:
            self._in_doubt.add(number)

    def allow(self, number: int, record: Record) -> bool:
        return number - self._step not in self._in_doubt and self._refused.isdisjoint([number, *_ids(record)])


def _ids(record: Record) -> set[str]:
    return {record.get("record-id"), record.get("concurrent-to")} - {""}
