"""A workspace's `urls` table as the shadow of the shared frontier: taking in what the others have done."""

import json
import socket
import sqlite3
import time
from contextlib import closing, suppress
from dataclasses import astuple, dataclass
from typing import Any

from analysis.page.urls import has_odd_escapes
from crawler.frontier.shared import journal
from crawler.frontier.shared.journal import Event
from crawler.model.outcomes import Outcome
from crawler.model.targets import Kind
from crawler.storage import schema
from crawler.storage.connection import json_rows
from crawler.storage.folder import Folder
from crawler.storage.store import Store

_TABLES = (
    journal.TABLE,
    "CREATE TABLE versions (url INTEGER PRIMARY KEY, version INTEGER NOT NULL)",  # as last pulled
    "CREATE TABLE membership (crawl, worker, token, server, acknowledged, pulled, census, census_at)",
)
_IS_MEMBER = "SELECT 1 FROM sqlite_master WHERE name = 'membership'"

#: Of each URL that is pulled. `worker` is a name, and only for a stored page.
COLUMNS = (
    *("version", "url", "host", "depth", "kind", "hops", "suspect", "in_sitemap"),
    *("outcome", "status", "detail", "redirect", "worker"),
)
_INCOMING = f"CREATE TEMP TABLE IF NOT EXISTS incoming ({', '.join(COLUMNS)})"
_RECEIVE = f"INSERT INTO incoming SELECT * FROM {json_rows(*COLUMNS)}"
_IS_STORED = f"incoming.outcome IS '{Outcome.STORED}'"
_IS_OURS = f"({_IS_STORED} AND incoming.worker IS ?2)"
_UNSENT = f"(SELECT url FROM journal WHERE entry > ?1 AND event = {Event.VISITED})"
_ENDING = "outcome, status, detail, redirect, hops"
_THEIR_ENDING = ", ".join(f"excluded.{column}" for column in _ENDING.split(", "))
# Our pages stay, as does an outcome that the server has yet to hear of.
_TAKES_ENDING = f"(page IS NULL AND ({_ENDING}) IS NOT ({_THEIR_ENDING}) AND id NOT IN {_UNSENT})"
_APPLY = f"""
INSERT INTO urls (url, host, depth, kind, suspect, in_sitemap, {_ENDING})
SELECT
    url, hosts.id, depth, kind, suspect, in_sitemap,
    CASE WHEN {_IS_OURS} THEN NULL WHEN {_IS_STORED} THEN '{Outcome.ELSEWHERE}' ELSE outcome END,
    iif({_IS_STORED}, NULL, status), iif({_IS_STORED}, nullif(worker, ?2), detail), redirect, hops
FROM incoming CROSS JOIN hosts ON hosts.name = incoming.host WHERE true
ON CONFLICT (url) DO UPDATE SET
    depth = min(depth, excluded.depth),
    in_sitemap = max(in_sitemap, excluded.in_sitemap),
    kind = iif(excluded.kind = {Kind.GUESSED_SITEMAP}, kind, excluded.kind),
    {", ".join(f"{c} = iif({_TAKES_ENDING}, excluded.{c}, {c})" for c in _ENDING.split(", "))}
WHERE excluded.depth < depth OR excluded.in_sitemap > in_sitemap OR excluded.kind != kind OR {_TAKES_ENDING}"""
_KNOWN = "incoming CROSS JOIN urls ON urls.url = incoming.url"
# The server lacks a page that we have, or counts on one that we lost when an older copy was restored.
_OBJECT = f"""
INSERT INTO journal (url, event) SELECT id, {Event.VISITED} FROM {_KNOWN}
WHERE iif(page IS NULL, {_IS_OURS}, NOT {_IS_STORED}) AND id NOT IN {_UNSENT}"""
_NOTE_VERSIONS = f"INSERT OR REPLACE INTO versions SELECT id, version FROM {_KNOWN}"
_SEED_REDIRECTED = "SELECT 1 FROM incoming WHERE depth = 0 AND (redirect IS NOT NULL OR hops) LIMIT 1"


@dataclass
class Membership:
    """A workspace's place in a shared crawl. The server's address is no part of it."""

    crawl: str
    worker: str
    token: str | None = None  # the crawl's, once a server has been reached
    server: str | None = None  # in the crawl's history
    acknowledged: int = 0  # the journal has reached that server up to this entry
    pulled: int = 0  # and the shadow has that server's changes up to this version
    census: str | None = None
    census_at: float = 0.0


def membership_of(folder: Folder) -> Membership | None:
    for path in folder.frontier, folder.frontier_shadow:  # the first may be damaged
        with suppress(sqlite3.Error, UnicodeDecodeError), closing(schema.open_read_only(path)) as frontier:
            return Membership(*frontier.execute("SELECT * FROM membership").fetchone())
    return None


class Shadow:
    """Its calls share the store's transaction, and must not overlap with any other use of it."""

    def __init__(self, store: Store, membership: Membership) -> None:
        self.membership = membership
        self._store = store

    @classmethod
    async def open(cls, store: Store, crawl: str) -> "Shadow":
        """A workspace that joins for the first time brings along all that it holds."""
        if not await store.sql.select(_IS_MEMBER):
            name = f"{socket.gethostname().partition('.')[0]}-{store.folder.identity()[:6]}"
            await store.commit()
            for statement in "BEGIN", *_TABLES, *journal.START:
                await store.sql.change(statement)
            await store.sql.change(
                "INSERT INTO membership VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *astuple(Membership(crawl, name))
            )
            await store.commit()
        await store.sql.change(journal.RETIREMENTS)
        await store.sql.change(_INCOMING)
        [fields] = await store.sql.select("SELECT * FROM membership")
        return cls(store, Membership(*fields))

    async def save(self) -> None:
        await self._store.sql.change(
            "UPDATE membership SET (token, server, acknowledged, pulled, census, census_at) = (?, ?, ?, ?, ?, ?)",
            *astuple(self.membership)[2:],
        )

    async def follow(self, token: str, history: list[list[Any]], acknowledged: int) -> None:
        """Go back to where this server's past and ours part, so that all since is exchanged again."""
        member, servers = self.membership, [server for _, _, server in history]
        if member.server != servers[-1]:
            known = member.server in servers
            parted = history[servers.index(member.server) + 1][1] if known else 0
            await self._store.sql.change(
                f"INSERT INTO journal (url, event) SELECT url, {Event.DOUBTED} FROM versions WHERE version > ?",
                parted,
            )
            member.pulled = min(member.pulled, parted)
        member.token, member.server = token, servers[-1]
        member.acknowledged = min(member.acknowledged, acknowledged)
        await self.save()

    async def take_in(self, urls: str, hosts: list[str], version: int) -> bool:
        """Apply the server's changes, given as JSON. Returns whether a seed's redirect may be among them."""
        store, member = self._store, self.membership
        await store.queue.add_hosts(hosts)
        await store.sql.change("DELETE FROM incoming")
        await store.sql.change(_RECEIVE, urls)
        last_entry = await journal.last_entry(store)
        await store.sql.change(_APPLY, member.acknowledged, member.worker)
        if has_odd_escapes(urls):
            await store.queue.note_keys(
                [url for (url,) in await store.sql.select("SELECT url FROM incoming")]
            )
        await store.sql.change("DELETE FROM journal WHERE entry > ?", last_entry)  # these are not our changes
        await store.sql.change(_OBJECT, member.acknowledged, member.worker)
        await store.sql.change(_NOTE_VERSIONS)
        member.pulled = version
        await self.save()
        return bool(await store.sql.select(_SEED_REDIRECTED))

    async def note_rests(self, rests: dict[str, float]) -> None:
        """The seconds left of each host's pause, for `crawl --alone` to keep."""
        await self._store.sql.change_all(
            f"""UPDATE hosts SET rest_until = rest.until FROM {json_rows("name", "until")} AS rest
            WHERE hosts.name = rest.name AND rest.until > rest_until + 1""",
            [(name, time.time() + seconds) for name, seconds in rests.items()],
        )

    async def note_census(self, fields: list[Any]) -> None:
        self.membership.census, self.membership.census_at = json.dumps(fields), time.time()
        await self.save()
