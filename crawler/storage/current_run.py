"""The writer's side of the history: which run this is, and how it ends.

While a run lasts, a page keeps its copy whatever the server says. Only at the end can it be told whether
a page that answered 404 is gone, or its whole site is down.
"""

import json
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple

from crawler.model.outcomes import FAILED, Outcome
from crawler.model.runs import Command, Outage, Stage
from crawler.model.targets import Kind
from crawler.model.visits import Visit
from crawler.policy.unreadable_sites import Alike, outages
from crawler.storage.connection import Connection
from crawler.storage.earlier_state import ENDING, SAVE_ENDING
from crawler.storage.schema import LISTED, REAL_URLS

_SAVE = """
INSERT INTO history_runs (run, command, stage, started_at, committed_at, visited, stored, errors)
VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (run) DO UPDATE SET
    stage = excluded.stage, committed_at = excluded.committed_at, visited = visited + excluded.visited,
    stored = stored + excluded.stored, errors = errors + excluded.errors"""
# The running counts have a URL twice if it failed in passing and was tried again.
_RECOUNT = f"""
UPDATE history_runs SET (visited, errors) = (
    SELECT count(*), count(*) FILTER (WHERE outcome IN (SELECT value FROM json_each(?2)))
    FROM urls WHERE run = ?1 AND {REAL_URLS}
) WHERE run = ?1"""
_EARLIER_COPY = "(SELECT page FROM history_visits WHERE url = urls.id AND run < ?1 ORDER BY run DESC LIMIT 1)"
_HAD_A_COPY = f"""(
    SELECT * FROM (SELECT *, {_EARLIER_COPY} AS earlier FROM urls WHERE page IS NOT NULL AND (run = ?1 OR ?2))
    WHERE earlier IS NOT NULL
) AS urls JOIN hosts ON hosts.id = host"""
_TOTALS = f"""
SELECT name, count(*), sum(run = ?1 AND (outcome != '{Outcome.STORED}' OR page != earlier))
FROM {_HAD_A_COPY} GROUP BY host"""
# A login page is told where to go back to, so the query is no part of the place.
_PLACE = "substr(redirect, 1, instr(redirect || '?', '?') - 1)"
_ALIKE = f"""
SELECT name, outcome, coalesce({_PLACE}, min(detail)), count(*), count(DISTINCT old.digest),
    count(DISTINCT old.size), count(DISTINCT new.digest), new.size
FROM {_HAD_A_COPY} LEFT JOIN pages AS old ON old.row = earlier
LEFT JOIN pages AS new ON new.row = page AND page != earlier AND outcome = '{Outcome.STORED}'
WHERE run = ?1 AND (outcome != '{Outcome.STORED}' OR page != earlier)
GROUP BY host, outcome, urls.status, {_PLACE}, new.size HAVING count(*) > 1 OR outcome != '{Outcome.STORED}'"""
_RETIRE = f"""
UPDATE urls SET page = NULL, change = iif(?2, 'gone', change), run = run
WHERE run = ?1 AND page IS NOT NULL
    AND host NOT IN (SELECT id FROM hosts WHERE name IN (SELECT value FROM json_each(?3)))
    AND (status IN (404, 410) OR outcome IN ('{Outcome.REDIRECT}', '{Outcome.NOT_HTML}'))"""
_RETIRE_OTHERS = f"""
UPDATE urls SET page = NULL, depth = 1, run = ?2, status = iif(run = ?2, status, 404),
    outcome = iif(run = ?2, outcome, '{Outcome.HTTP_ERROR}'), detail = iif(run = ?2, detail, 'no such file')
WHERE page IS NOT NULL AND url NOT IN (SELECT value FROM json_each(?1))"""
_UNDO_NOTICES = f"""
UPDATE urls SET page = {_EARLIER_COPY}, outcome = '{Outcome.BAD_RESPONSE}', detail = ?4, change = NULL, run = run
WHERE run = ?1 AND host = (SELECT id FROM hosts WHERE name = ?2) AND (SELECT size FROM pages WHERE row = page) = ?3
    AND page != {_EARLIER_COPY} AND {_EARLIER_COPY} IN (SELECT row FROM pages)"""
# A sitemap that could not be read, or that another worker read, may still list them.
_UNLIST = f"""
UPDATE urls SET in_sitemap = 0 WHERE in_sitemap AND listed_in IS NOT ?1 AND NOT EXISTS (
    SELECT 1 FROM urls WHERE kind != {Kind.PAGE} AND (
        run IS NOT ?1 OR outcome IS NULL OR (outcome IN (SELECT value FROM json_each(?2)) AND status IS NOT 404)
    )
) AND EXISTS (SELECT 1 FROM urls WHERE kind != {Kind.PAGE})"""


class CurrentRun:
    """A run that asks for nothing leaves no trace, unless it is a refresh."""

    def __init__(self, sql: Connection, number: int, command: Command, stage: Stage | None) -> None:
        self.number = number
        self.command = command
        self.is_resumed = stage is not None
        self._sql = sql
        self._stage = stage or Stage.FETCHING
        self._started_at = time.time()
        self._unsaved = Counter[str]()
        self._counts = self.is_resumed or self.is_refresh
        self._earlier_ending: tuple[object, ...] = ()  # until it is saved

    @classmethod
    async def begin(cls, sql: Connection, command: Command) -> "CurrentRun":
        """Or resume the last one, if it was interrupted at the same work. A plain crawl resumes a refresh too."""
        last = await sql.select("SELECT run, command, stage FROM history_runs ORDER BY run DESC LIMIT 1")
        number, its_command, stage = last[0] if last else (0, command, Stage.FINISHED)
        is_same_work = its_command == command or (its_command, command) == (Command.REFRESH, Command.CRAWL)
        if stage != Stage.FINISHED and is_same_work:
            return cls(sql, number, Command(its_command), Stage(stage))
        run = cls(sql, number + 1, command, None)
        run._earlier_ending = (number, *(await sql.select(ENDING))[0]) if number else ()
        return run

    @property
    def is_refresh(self) -> bool:
        return self.command is Command.REFRESH

    def count(self, visits: Iterable[Visit]) -> None:
        for visit in visits:
            if visit.target.kind != Kind.GUESSED_SITEMAP or visit.outcome is Outcome.SITEMAP:
                self._unsaved["visited"] += 1
                self._unsaved["stored"] += visit.copy is not None
                self._unsaved["errors"] += visit.outcome in FAILED
            self._counts, self._stage = True, Stage.FETCHING

    async def uncount(self, urls: Iterable[str]) -> int:
        """These are about to be tried again. Returns how many of them counted as errors."""
        query = f"SELECT count(*) FROM urls WHERE url {LISTED} AND outcome {LISTED} AND {REAL_URLS}"
        errors = int(await self._sql.value(query, json.dumps(list(urls)), json.dumps(list(FAILED))))
        self._unsaved.subtract({"visited": errors, "errors": errors})
        return errors

    async def save(self) -> None:
        if self._counts:
            counts = (self._unsaved.pop(name, 0) for name in ("visited", "stored", "errors"))
            times = self._started_at, time.time()
            await self._sql.change(_SAVE, self.number, self.command, self._stage, *times, *counts)
            if self._earlier_ending:
                await self._sql.change(SAVE_ENDING, *self._earlier_ending)
                self._earlier_ending = ()

    async def settle(self) -> None:
        """All is fetched: retire the pages that are gone, unless their sites are down."""
        if not self._counts or self._stage is Stage.FETCHED:
            return
        self._stage = Stage.FETCHED if self.is_refresh else Stage.FINISHED
        await self.save()
        await self._sql.change(_RECOUNT, self.number, json.dumps(list(FAILED)))
        if self.command is Command.IMPORT or self.number == 1:
            return
        if down := await self._outages():
            listed = json.dumps(list(map(astuple, down)))
            await self._sql.change("UPDATE history_runs SET outages = ? WHERE run = ?", listed, self.number)
        await self._sql.change(
            _RETIRE, self.number, self.is_refresh, json.dumps([outage.host for outage in down])
        )
        if self.is_refresh and not down:
            await self._sql.change(_UNLIST, self.number, json.dumps(list(FAILED)))

    async def retire_others(self, kept: Iterable[str]) -> None:
        """These are all the pages that a build folder holds. Its sitemap, too, is read anew."""
        await self._sql.change("UPDATE urls SET in_sitemap = 0 WHERE in_sitemap")
        await self._sql.change(_RETIRE_OTHERS, json.dumps(list(kept)), self.number)

    async def finish(self, same_in_content: Iterable[str]) -> None:
        """A refresh's result has been told. These URLs have new copies that say nothing new."""
        statement = f"UPDATE urls SET change = 'unchanged' WHERE url {LISTED} AND change = 'changed'"
        await self._sql.change(statement, json.dumps(list(same_in_content)))
        self._stage = Stage.FINISHED
        await self.save()

    async def _outages(self) -> list[Outage]:
        """A refresh is judged by the pages that it asked for, and a retry of a few pages by all."""
        totals = await self._sql.select(_TOTALS, self.number, not self.is_refresh)
        if not any(2 * (differing or 0) > pages for _, pages, differing in totals):
            return []
        groups = map(Alike._make, await self._sql.select(_ALIKE, self.number, False))
        found = outages(groups, {host: pages for host, pages, _ in totals})
        for outage, its_groups in found.items():
            for size in (group.size for group in its_groups if group.size is not None):
                await self._sql.change(
                    _UNDO_NOTICES, self.number, outage.host, size, "a notice in place of the page"
                )
        return list(found)
