"""The writer's side of the URLs: adding them, handing them out, and queueing them again."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from analysis.page.urls import has_odd_escapes, host_of, key_of
from crawler.model.outcomes import SETS_COOKIE, Outcome
from crawler.model.targets import Discovery, Kind, Target
from crawler.storage import redirects, spellings
from crawler.storage.connection import Connection, json_rows
from crawler.storage.redirects import Redirects
from crawler.storage.schema import LISTED, REAL_URLS

_DISCOVERY = "host", "url", "depth", "kind", "hops", "suspect", "in_sitemap"
_ADD = f"""
INSERT INTO urls ({", ".join(_DISCOVERY)}) SELECT * FROM {json_rows(*_DISCOVERY)} WHERE true
ON CONFLICT (url) DO UPDATE SET
    depth = min(depth, excluded.depth),
    in_sitemap = max(in_sitemap, excluded.in_sitemap),
    kind = iif(kind = {Kind.GUESSED_SITEMAP}, min(excluded.kind, kind), kind),
    outcome = iif(outcome = '{Outcome.BEYOND_MAX_DEPTH}' AND excluded.depth < depth, NULL, outcome)
WHERE excluded.depth < depth OR excluded.in_sitemap > in_sitemap OR kind = {Kind.GUESSED_SITEMAP}"""
# Most rows are queued or stored, and counting those two apart spares a sort of the whole table.
_COUNT_OUTCOMES = f"""
SELECT NULL, count(*) FROM urls INDEXED BY queue WHERE outcome IS NULL
UNION ALL SELECT '{Outcome.STORED}', count(*) FROM urls WHERE outcome = '{Outcome.STORED}'
UNION ALL SELECT outcome, count(*) FROM urls WHERE outcome != '{Outcome.STORED}' AND {REAL_URLS} GROUP BY 1"""
_BEFORE_ALL = 1e15  # an urgency above any time
_TARGETS = """SELECT json_group_array(
    json_array(next.id, next.url, depth, kind, hops, suspect, digest, etag, modified, row, header_digest))"""
_AGAIN = """
UPDATE urls SET outcome = NULL, status = (SELECT status FROM pages WHERE row = page), detail = NULL, redirect = NULL"""
_NOTE_KEYS = f"""
UPDATE urls SET key = new.its_key FROM {json_rows("url", "its_key")} AS new WHERE urls.url = new.url AND key IS NULL"""
_RESPELL_REDIRECTS = f"""
UPDATE urls SET redirect = new.known, run = run FROM {json_rows("url", "known")} AS new WHERE urls.url = new.url"""
_AT_GATES = f"""
SELECT source.url, gate.url, gate.hops, gate.outcome IS NOT NULL FROM json_each(?1)
CROSS JOIN urls AS source ON source.url = value CROSS JOIN urls AS gate ON gate.url = source.redirect
WHERE source.hops = 0 AND gate.detail = '{SETS_COOKIE}' AND gate.id <= ?2 AND gate.id != source.id"""


class QueueEntry(NamedTuple):
    id: int
    url: str
    is_queued: bool
    is_sitemap: bool


class Queue:
    def __init__(self, sql: Connection, host_ids: dict[str, int], *, has_keys: bool) -> None:
        self.host_ids = host_ids
        self._sql = sql
        self._has_keys = has_keys

    @classmethod
    async def load(cls, sql: Connection) -> "Queue":
        host_ids = dict(await sql.select("SELECT name, id FROM hosts"))
        return cls(sql, host_ids, has_keys=bool(await sql.value(spellings.HAS_KEYS)))

    async def add(self, discoveries: Sequence[Discovery]) -> int:
        """Queue the URLs that are not known yet, and return how many those were."""
        if not discoveries:
            return 0
        discoveries = await self._respelled(discoveries)
        hosts = [host_of(found.url) for found in discoveries]
        await self.add_hosts(hosts)
        rows = [(self.host_ids[host], *found[:6]) for host, found in zip(hosts, discoveries, strict=True)]
        before = await self.url_count()
        await self._sql.change_all(_ADD, rows)
        await self.note_keys([found.url for found in discoveries])
        return await self.url_count() - before

    async def spelled(self, urls: Sequence[str]) -> Sequence[str]:
        """Each as it is stored. Of the spellings of a URL that is not known yet, the first stands for all."""
        if not (question := spellings.question(urls, has_keys=self._has_keys)):
            return urls
        known = json.loads(await self._sql.value(spellings.KNOWN_AS, question))
        urls, first = [known.get(url, url) for url in urls], dict[str, str]()
        if not has_odd_escapes(" ".join(urls)):
            return urls
        stored = {entry.url for entry in await self.look_up(urls)}
        return [url if url in stored else first.setdefault(key_of(url), url) for url in urls]

    async def _respelled(self, discoveries: Sequence[Discovery]) -> Sequence[Discovery]:
        pairs = zip(discoveries, await self.spelled([found.url for found in discoveries]), strict=True)
        return [found if found.url == url else found._replace(url=url) for found, url in pairs]

    async def note_keys(self, urls: Sequence[str]) -> None:
        """Of URLs that have just been inserted."""
        if has_odd_escapes(" ".join(urls)):
            rows = [(url, key) for url in urls if (key := spellings.stored_key(url))]
            self._has_keys |= bool(rows)
            await self._sql.change_all(_NOTE_KEYS, rows)

    async def respell_redirects(self, steps: Sequence[tuple[str, str]]) -> None:
        """Make each source lead to its target as that is stored."""
        ends = await self.spelled([end for _, end in steps])
        rows = [(source, known) for (source, end), known in zip(steps, ends, strict=True) if known != end]
        await self._sql.change_all(_RESPELL_REDIRECTS, rows)

    async def add_hosts(self, names: Iterable[str]) -> None:
        unknown = [name for name in dict.fromkeys(names) if name not in self.host_ids]
        rows = list(enumerate(unknown, len(self.host_ids) + 1))
        await self._sql.change_all(
            f"INSERT INTO hosts (id, name) SELECT * FROM {json_rows('id', 'name')}", rows
        )
        self.host_ids.update((name, number) for number, name in rows)

    async def url_count(self) -> int:
        return int(await self._sql.value("SELECT coalesce(max(id), 0) FROM urls"))

    async def outcome_counts(self) -> dict[str | None, int]:
        """With the queued URLs under None."""
        return dict(await self._sql.select(_COUNT_OUTCOMES))

    async def hosts_with_work(self) -> list[str]:
        query = "SELECT name FROM hosts WHERE EXISTS (SELECT 1 FROM urls WHERE host = hosts.id AND outcome IS NULL)"
        return [name for (name,) in await self._sql.select(query)]

    async def hosts_to_refresh(self) -> list[str]:
        """Those with stored pages that are queued."""
        queued = "FROM urls WHERE host = hosts.id AND outcome IS NULL AND page IS NOT NULL"
        return [
            name
            for (name,) in await self._sql.select(f"SELECT name FROM hosts WHERE EXISTS (SELECT 1 {queued})")
        ]

    async def take(
        self, hosts: list[str], each: int, in_hand: list[int], *, level_by_level: bool
    ) -> list[Target]:
        """For each host, so many queued URLs whose ids are not in hand: the urgent ones, or those nearest to a seed."""
        queued = "FROM urls INDEXED BY queue WHERE host = wanted.value AND outcome IS NULL"
        urgent = "FROM urls INDEXED BY urgent WHERE host = wanted.value AND outcome IS NULL AND urgency IS NOT NULL"
        free = "AND id NOT IN (SELECT value FROM json_each(?3))"
        same_level = f"AND depth = (SELECT min(depth) {queued})" if level_by_level else ""
        # While a host has a sitemap to read its pages wait, since that tells which of them are urgent.
        least = f"iif((SELECT max(urgency) {urgent}) = {_BEFORE_ALL}, {_BEFORE_ALL}, -{_BEFORE_ALL})"
        choices = (
            (f"SELECT id {urgent} AND urgency >= {least} {free} ORDER BY urgency DESC", "EXISTS"),
            (f"SELECT id {queued} {same_level} {free} ORDER BY depth, id", "NOT EXISTS"),
        )
        rows = " UNION ALL ".join(
            f"""SELECT next.* FROM json_each(?1) AS wanted CROSS JOIN urls AS next ON next.id IN ({chosen} LIMIT ?2)
            WHERE {has_any} (SELECT 1 {urgent})"""
            for chosen, has_any in choices
        )
        host_ids = [self.host_ids[host] for host in hosts]
        source = f"(SELECT * FROM ({rows}) ORDER BY urgency DESC, host, id LIMIT -1) AS next"
        return await self._targets(source, "true", json.dumps(host_ids), each, json.dumps(in_hand))

    async def take_these(self, urls: list[str]) -> list[Target]:
        """Those of them that are queued."""
        return await self._targets("urls AS next", f"next.url {LISTED} AND outcome IS NULL", json.dumps(urls))

    async def _targets(self, source: str, condition: str, *parameters: object) -> list[Target]:
        query = f"{_TARGETS} FROM {source} LEFT JOIN pages ON pages.row = next.page WHERE {condition}"
        targets = [Target(*row) for row in json.loads(await self._sql.value(query, *parameters))]
        if not (self._has_keys and targets):
            return targets
        spare = set(
            await self._sql.select(spellings.SPARE_ROWS, json.dumps([target.id for target in targets]))
        )
        return [target._replace(is_spare=True) if (target.id,) in spare else target for target in targets]

    async def look_up(self, urls: Sequence[str]) -> list[QueueEntry]:
        return await self._entries(f"urls WHERE url {LISTED}", json.dumps(urls))

    async def queued_after(self, last_id: int, at_most: int) -> list[QueueEntry]:
        rows = "(SELECT * FROM urls NOT INDEXED WHERE id > ? AND outcome IS NULL ORDER BY id LIMIT ?)"
        return await self._entries(rows, last_id, at_most)

    async def _entries(self, rows: str, *parameters: object) -> list[QueueEntry]:
        query = (
            f"SELECT json_group_array(json_array(id, url, outcome IS NULL, kind != {Kind.PAGE})) FROM {rows}"
        )
        return list(map(QueueEntry._make, json.loads(await self._sql.value(query, *parameters))))

    async def again(
        self, outcomes: Iterable[Outcome], *, among: Iterable[str] | None = None, only_unasked: bool = False
    ) -> int:
        """Queue the URLs that ended so, and return how many they are."""
        statement, lists = f"{_AGAIN} WHERE outcome {LISTED}", [list[str](outcomes)]
        if among is not None:
            statement, lists = f"{statement} AND url {LISTED}", [*lists, list(among)]
        return await self._sql.change(
            statement + " AND status IS NULL" * only_unasked, *map(json.dumps, lists)
        )

    async def all_again(self, *, only_own: bool) -> None:
        """For a refresh, with the sitemaps first. A worker of a shared crawl takes only what it visited itself."""
        own = f"AND outcome != '{Outcome.ELSEWHERE}' AND id IN (SELECT url FROM history_visits)" * only_own
        await self._sql.change(
            f"""{_AGAIN}, change = NULL, urgency = iif(kind = {Kind.PAGE}, NULL, {_BEFORE_ALL})
            WHERE outcome IS NOT NULL AND url LIKE 'http%' {own}"""
        )

    async def note_listed(self, discoveries: Iterable[Discovery], run: int, known_before: int) -> None:
        """In a refresh, the pages that were changed last go first. URLs left from a limited crawl keep their place."""
        statement = f"""
            UPDATE urls SET listed_in = ?2, urgency = iif(page IS NULL AND id <= ?3, NULL, lastmod)
            FROM {json_rows("url", "lastmod")} AS listed WHERE urls.url = listed.url AND kind = {Kind.PAGE}"""
        listed = await self._respelled([found for found in discoveries if found.in_sitemap])
        rows = [(found.url, found.lastmod) for found in listed]
        await self._sql.change_all(statement, rows, run, known_before)

    async def again_as_seeds(self, urls: Sequence[str]) -> None:
        """Unless they gave a page or a redirect."""
        unfruitful = f"page IS NULL AND outcome IS NOT '{Outcome.REDIRECT}'"
        await self._sql.change(f"{_AGAIN}, depth = 0 WHERE url {LISTED} AND {unfruitful}", json.dumps(urls))

    async def again_from_worker(self, worker: str) -> int:
        """Queue the pages that another worker of a shared crawl stored, and return how many they are."""
        return await self._sql.change(f"{_AGAIN} WHERE outcome = ? AND detail = ?", Outcome.ELSEWHERE, worker)

    async def redirect_again(self, url: str, hops: int) -> None:
        statement = "UPDATE urls SET outcome = NULL, status = NULL, redirect = NULL, hops = ? WHERE url = ?"
        await self._sql.change(statement, hops, url)

    async def set_outcome(self, url: str, outcome: Outcome) -> None:
        await self._sql.change("UPDATE urls SET outcome = ?, run = run WHERE url = ?", outcome, url)

    async def redirects(self, starts: Iterable[str]) -> Redirects:
        return Redirects(await self._sql.value(redirects.AS_ANSWERED, json.dumps(list(starts))))

    async def forwarded_seeds(self) -> list[str]:
        """Where seeds sent the crawl by a refresh: a hop from a seed, though no redirect leads there."""
        query = """
            SELECT url FROM urls WHERE depth = 0 AND hops
            AND url NOT IN (SELECT redirect FROM urls WHERE depth = 0 AND redirect IS NOT NULL)"""
        return [url for (url,) in await self._sql.select(query)]

    async def redirect_circles(self, urls: list[str]) -> list[tuple[str, str, int]]:
        """Those of them whose redirects lead back to themselves, each with its target and its hops."""
        circles = list(filter((await self.redirects(urls)).is_circle, urls))
        query = f"SELECT url, redirect, hops FROM urls WHERE url {LISTED}"
        return await self._sql.select(query, json.dumps(circles)) if circles else []

    async def at_gates(self, urls: list[str], known_before: int) -> list[tuple[str, str, int, bool]]:
        """Those that lead to a gate whose cookie is gone, each with the gate, its hops, and if it is visited."""
        return await self._sql.select(_AT_GATES, json.dumps(urls), known_before)

    async def note_rest(self, host: str, until: float) -> None:
        await self._sql.change("UPDATE hosts SET rest_until = ? WHERE name = ?", until, host)

    async def rests(self, now: float) -> list[tuple[str, float]]:
        """The hosts whose pauses last beyond `now`, and until when."""
        return await self._sql.select("SELECT name, rest_until FROM hosts WHERE rest_until > ?", now)
