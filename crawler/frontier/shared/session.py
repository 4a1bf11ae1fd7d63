"""One worker's conversation with PostgreSQL, for as long as a connection lasts."""

import json
import socket
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from analysis.errors import PagekinError, UsageError
from crawler.frontier.shared.census import CENSUS
from crawler.frontier.shared.database import Away, Database
from crawler.frontier.shared.shadow import COLUMNS, Membership
from crawler.frontier.shared.terms import Terms
from crawler.model.outcomes import FAILED
from crawler.storage.folder import Folder

_ENTER = """SELECT pagekin.enter(
    %(name)s, %(token)s, %(terms)s, %(calm)s, %(is_new)s, %(workspace)s, %(worker)s,
    %(machine)s, %(folder)s, %(session)s
)"""
_PUSH = "SELECT pagekin.push(%(crawl)s, %(worker)s, %(session)s, %(changes)s, %(failed)s, %(through)s)"
_PULL = f"""
SELECT count(*), max(version), json_agg(json_build_array({", ".join(COLUMNS)}))::text, array_agg(DISTINCT host),
    (SELECT {CENSUS} FROM pagekin.crawls WHERE id = %(crawl)s),
    (SELECT json_object_agg(name, pagekin.seconds_to(rest_until)) FROM pagekin.hosts
        WHERE crawl = %(crawl)s AND rest_until > now())
FROM (
    SELECT {", ".join(COLUMNS[:-1])},
        CASE WHEN outcome = 'stored' THEN (SELECT name FROM pagekin.workers WHERE id = worker) END AS worker
    FROM pagekin.urls WHERE crawl = %(crawl)s AND version > 0 AND version > %(after)s
    ORDER BY version LIMIT %(limit)s
) next"""
# The next report makes up for one that is lost, so this one need not wait for the disk.
_REPORT = """
UPDATE pagekin.workers SET seen_at = now(), hosts = %(hosts)s, capacity = %(capacity)s
WHERE id = %(worker)s RETURNING session, set_config('synchronous_commit', 'off', true)"""
_LEAVE = """
UPDATE pagekin.workers SET seen_at = now(), hosts = 0, reserved = 0, session = NULL
WHERE id = %(worker)s AND session = %(session)s"""

# Until it is released, a lease's `ready_at` allows for a request begun at the last moment.
_ACQUIRE = """
WITH free AS (
    SELECT key, name, rest_until, greatest(ready_at, (
        SELECT calm_at + delay * interval '1 second' FROM pagekin.crawls WHERE id = %(crawl)s
    )) AS ready_at
    FROM pagekin.hosts JOIN pagekin.leases USING (crawl, key)
    WHERE crawl = %(crawl)s AND {wanted} AND expires_at <= now()
    ORDER BY first_version LIMIT %(limit)s FOR UPDATE OF leases SKIP LOCKED
)
UPDATE pagekin.leases SET
    holder = %(worker)s, fence = fence + 1, expires_at = pagekin.in_seconds(%(lease)s),
    inherited_at = free.ready_at,
    ready_at = greatest(free.ready_at, pagekin.in_seconds(%(reach)s + greatest(delay, %(delay)s)))
FROM free WHERE crawl = %(crawl)s AND leases.key = free.key
RETURNING name, fence, delay, pagekin.seconds_to(free.ready_at), pagekin.seconds_to(rest_until)"""
_OURS = """
FROM (
    SELECT pagekin.key_of(name) AS key, *
    FROM json_to_recordset(%(held)s) AS (name text, fence bigint, delay double precision, wait double precision)
    OFFSET 0
) held
WHERE leases.key = held.key AND crawl = %(crawl)s AND holder = %(worker)s AND leases.fence = held.fence"""
_RENEW = f"""
UPDATE pagekin.leases SET
    expires_at = pagekin.in_seconds(%(lease)s), delay = held.delay,
    ready_at = pagekin.in_seconds(greatest(held.wait, %(reach)s + held.delay))
{_OURS} AND expires_at > now() RETURNING name"""
_RELEASE = f"""
UPDATE pagekin.leases SET
    holder = NULL, expires_at = '-infinity', delay = held.delay, ready_at = pagekin.in_seconds(held.wait)
{_OURS}"""
_RELEASE_LEFTOVERS = """
UPDATE pagekin.leases SET
    holder = NULL, expires_at = '-infinity',
    ready_at = greatest(inherited_at, pagekin.in_seconds(greatest(delay, %(delay)s)))
WHERE crawl = %(crawl)s AND holder = %(worker)s"""


class Grant(NamedTuple):
    host: str
    fence: int
    delay: float
    wait: float  # seconds until the last holder's requests and the delay are surely over
    rest: float  # seconds left of a pause that the host asked for


class Held(NamedTuple):
    """A lease, with what its next holder would need to know."""

    name: str
    fence: int
    delay: float
    wait: float


class Pull(NamedTuple):
    size: int
    version: int
    urls: str  # JSON, which goes to SQLite as it is
    hosts: list[str]
    census: list[Any]
    rests: dict[str, float] | None


@dataclass(frozen=True)
class Session:
    database: Database
    terms: Terms
    crawl: int
    worker: int
    session: str
    token: str
    history: list[list[Any]]
    acknowledged: int
    is_in_same_place: bool  # as in its last session: the same folder on the same machine

    @classmethod
    async def begin(cls, database: Database, terms: Terms, member: Membership, folder: Folder) -> "Session":
        await database.connect()
        await database.create_schema()
        session = uuid.uuid4().hex
        entry = await database.value(
            _ENTER,
            name=member.crawl,
            token=member.token or session,
            terms=terms.to_json(),
            calm=terms.reach,
            is_new=member.token is None,
            workspace=folder.identity(),
            worker=member.worker,
            machine=socket.gethostname(),
            folder=str(folder.path.resolve()).encode(errors="replace").decode(),
            session=session,
        )
        refuse_namesake(member, entry["token"], folder)
        if "worker" not in entry:
            raise terms.conflict_with(Terms.of(entry["terms"]), member.crawl) or UsageError(
                "This crawl was started by another release of pagekin: run the same one on every machine."
            )
        return cls(database, **{**entry, "terms": terms, "session": session})

    async def _rows(self, statement: str, **parameters: Any) -> list[Any]:
        ours = {"crawl": self.crawl, "worker": self.worker, "session": self.session}
        return await self.database.rows(
            statement, **ours, lease=self.terms.lease, reach=self.terms.reach, **parameters
        )

    def _check(self, current: list[Any]) -> None:
        if not current or current[0][0] is None:
            raise Away("PostgreSQL has ended this worker's session.")
        if current[0][0] != self.session:
            raise PagekinError(
                "Another worker has joined from a copy of this workspace: give each worker a new, empty one."
            )

    async def push(self, changes: str, through: int) -> None:
        self._check(await self._rows(_PUSH, changes=changes, failed=list(map(str, FAILED)), through=through))

    async def pull(self, after: int, limit: int) -> Pull:
        """The census is of the same moment as the URLs."""
        [fields] = await self._rows(_PULL, after=after, limit=limit)
        if (pull := Pull(*fields)).census is None:
            raise Away("PostgreSQL no longer has this crawl.")
        return pull

    async def report(self, hosts: int, capacity: int) -> None:
        self._check(await self._rows(_REPORT, hosts=hosts, capacity=capacity))

    async def acquire(self, limit: int, also: list[str]) -> list[Grant]:
        """Hosts with queued URLs, and `also` those whose pages this worker is refreshing."""
        statement = _ACQUIRE.format(wanted="(queued > 0 OR name = ANY (%(also)s))" if also else "queued > 0")
        rows = await self._rows(statement, limit=limit, delay=self.terms.options.delay, also=also)
        return list(map(Grant._make, rows))

    async def renew(self, held: Iterable[Held]) -> list[str]:
        """The hosts that are still ours."""
        return [name for (name,) in await self._rows(_RENEW, held=_as_json(held))]

    async def release(self, held: Iterable[Held]) -> None:
        await self._rows(_RELEASE, held=_as_json(held))

    async def release_leftovers(self) -> None:
        """Those of a run that was killed. We hold its workspace's lock, so its requests have ended."""
        await self._rows(_RELEASE_LEFTOVERS, delay=self.terms.options.delay)

    async def reserve(self, held: int, more: int) -> int:
        statement = "SELECT pagekin.reserve(%(crawl)s, %(worker)s, %(held)s, %(more)s)"
        return int((await self._rows(statement, held=held, more=more))[0][0])

    async def note_rests(self, rests: dict[str, float]) -> None:
        await self._rows("SELECT pagekin.note_rests(%(crawl)s, %(rests)s)", rests=json.dumps(rests))

    async def leave(self) -> None:
        await self._rows(_LEAVE)


def refuse_namesake(member: Membership | None, token: str, folder: Folder) -> None:
    if member and member.token not in (None, token):
        raise UsageError(
            f"{folder} belongs to another crawl than the {member.crawl!r} in this database: check "
            "--frontier, or join from a new workspace with -w."
        )


def _as_json(held: Iterable[Held]) -> str:
    return json.dumps([lease._asdict() for lease in held])
