"""A shared crawl from the outside: finding it, agreeing to its terms, and queueing its URLs again."""

import uuid
from collections.abc import Iterable
from typing import NamedTuple

from analysis.errors import UsageError
from crawler.frontier.shared.census import CENSUS, Census
from crawler.frontier.shared.database import Database
from crawler.frontier.shared.terms import Terms
from crawler.model.outcomes import FAILED, POSTPONED, REFUSED, Outcome

_REQUEUE_BATCH = 20_000


class Found(NamedTuple):
    id: int
    token: str
    terms: Terms
    census: Census


async def find(database: Database, name: str) -> Found | None:
    if not await database.has_schema():
        return None
    query = f"SELECT id, token, terms, {CENSUS} FROM pagekin.crawls WHERE name = %(name)s"
    for number, token, terms, census in await database.rows(query, name=name):
        return Found(number, token, Terms.of(terms), Census.of(census))
    return None


async def require(database: Database, name: str) -> Found:
    if found := await find(database, name):
        return found
    query = "SELECT name FROM pagekin.crawls ORDER BY id DESC LIMIT 5"
    names = [repr(other) for (other,) in await database.rows(query)] if await database.has_schema() else []
    others = f", or choose {' or '.join(names)} with --crawl-name" if names else ""
    raise UsageError(
        f"This database has no crawl named {name!r}: start it with `pagekin crawl URL --frontier ...`{others}."
    )


async def agree(
    database: Database, name: str, terms: Terms, *, token: str | None, workspace: str, retry_failed: bool
) -> Terms:
    """Create the crawl, or set its terms unless other workers are at it. Returns the terms that then hold."""
    await database.create_schema()
    before = await database.value(
        "SELECT pagekin.agree(%(name)s, %(token)s, %(terms)s, %(workspace)s)",
        name=name,
        token=token or uuid.uuid4().hex,
        terms=terms.to_json(),
        workspace=workspace,
    )
    earlier = Terms.of(before["terms"])
    if before["running"] and earlier.shared() != terms.shared():
        return earlier
    # As when a local crawl resumes.
    again = set(FAILED if retry_failed else () if before["running"] else POSTPONED)
    if retry_failed or not before["running"]:
        again.add(Outcome.NEEDS_LOGIN)
    if not terms.options.has_rules_of(earlier.options):
        again |= REFUSED
    if again:
        await _requeue(database, before["id"], again)
    return terms


async def requeue_pages(database: Database, crawl: int, worker: str) -> int:
    query = """
        UPDATE pagekin.workers SET session = NULL, hosts = 0
        WHERE crawl = %(crawl)s AND name = %(name)s RETURNING id"""
    return await _requeue(
        database, crawl, [Outcome.STORED], await database.value(query, crawl=crawl, name=worker)
    )


async def _requeue(database: Database, crawl: int, outcomes: Iterable[str], worker: int | None = None) -> int:
    """In batches, between which the workers get their turn."""
    last = await database.value("SELECT version FROM pagekin.crawls WHERE id = %(crawl)s", crawl=crawl)
    total, after = 0, 0
    while after is not None and after < last:
        count, after = await database.value(
            "SELECT pagekin.requeue(%(crawl)s, %(worker)s, %(outcomes)s, %(failed)s, %(after)s, %(limit)s)",
            crawl=crawl,
            worker=worker,
            outcomes=list(map(str, outcomes)),
            failed=list(map(str, FAILED)),
            after=after,
            limit=_REQUEUE_BATCH,
        )
        total += count
    return total
