"""Where a shared crawl stands, and who works on it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

#: Of the row `crawls`, as JSON for `Census.of`.
CENSUS = """json_build_array(
    name, urls, queued, stored, errors, hosts, hosts_with_work, (
        SELECT coalesce(json_agg(json_build_array(
            name, folder, CASE
                WHEN session IS NULL THEN 'left'
                WHEN seen_at > pagekin.in_seconds(-lease) THEN 'working' ELSE 'silent' END,
            extract(epoch FROM now() - seen_at), stored, hosts, capacity
        ) ORDER BY id), '[]') FROM pagekin.workers WHERE crawl = crawls.id
    )
)"""


class Worker(NamedTuple):
    name: str
    folder: str
    state: str  # working, left, or silent for longer than a lease
    age: float  # seconds since it was last heard from
    stored: int
    hosts: int
    capacity: int


@dataclass(frozen=True)
class Census:
    name: str
    urls: int
    queued: int
    stored: int
    errors: int
    hosts: int
    hosts_with_work: int
    workers: tuple[Worker, ...]

    @classmethod
    def of(cls, fields: list[Any]) -> "Census":
        return cls(*fields[:-1], tuple(map(Worker._make, fields[-1])))  # type: ignore[call-arg]
