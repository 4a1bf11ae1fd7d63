"""What a worker has changed in its `urls` table, in order, so that it can be sent as often as need be.

Triggers write it, in the transaction of the change itself. So it survives whatever the pages survive, and
it takes in what `crawl --alone` does.
"""

import re
from enum import IntEnum

from crawler.model.outcomes import Outcome
from crawler.storage.store import Store


class Event(IntEnum):
    FOUND = 0
    DOUBTED = 1  # the server may have lost what it told us of the URL, and is to tell it again
    VISITED = 2  # its outcome changed, also back to queued


TABLE = "CREATE TABLE journal (entry INTEGER PRIMARY KEY, url INTEGER NOT NULL, event INTEGER NOT NULL)"
START = (
    f"""INSERT INTO journal (url, event)
    SELECT id, iif(outcome IS NULL, {Event.FOUND}, {Event.VISITED}) FROM urls ORDER BY id""",
    f"""CREATE TRIGGER journal_insert AFTER INSERT ON urls BEGIN
        INSERT INTO journal (url, event) VALUES (new.id, {Event.FOUND});
    END""",
    f"""CREATE TRIGGER journal_update AFTER UPDATE ON urls BEGIN
        INSERT INTO journal (url, event)
        VALUES (new.id, iif(new.outcome IS old.outcome, {Event.FOUND}, {Event.VISITED}));
    END""",
)
#: A page that is gone loses its copy some time after its outcome changed. Workers of format 1 lack this one.
RETIREMENTS = f"""
CREATE TRIGGER IF NOT EXISTS journal_retire AFTER UPDATE OF page ON urls WHEN new.page IS NULL AND old.page IS NOT NULL
BEGIN INSERT INTO journal (url, event) VALUES (new.id, {Event.VISITED}); END"""

_CHANGES = f"""
SELECT json_group_array(json_object(
    'event', min(event, ?3, iif(outcome = '{Outcome.ELSEWHERE}', {Event.DOUBTED}, event)),
    'url', urls.url, 'host', hosts.name, 'depth', depth, 'kind', kind, 'hops', hops, 'suspect', suspect,
    'in_sitemap', in_sitemap, 'outcome', iif(page IS NULL, outcome, '{Outcome.STORED}'), 'status', status,
    'detail', detail, 'redirect', redirect
))
FROM (SELECT url, max(event) AS event FROM journal WHERE entry > ?1 AND entry <= ?2 GROUP BY +url) AS changed
CROSS JOIN urls ON urls.id = changed.url CROSS JOIN hosts ON hosts.id = urls.host"""
_NUL = re.compile(r"(\\\\)|\\u0000")  # PostgreSQL's text cannot hold one


async def last_entry(store: Store) -> int:
    return int((await store.sql.select("SELECT coalesce(max(entry), 0) FROM journal"))[0][0])


async def changes(store: Store, after: int, through: int, at_most: Event = Event.VISITED) -> str:
    """The URLs in a range of entries, as they now stand, as JSON for `pagekin.merge`."""
    [(listed,)] = await store.sql.select(_CHANGES, after, through, int(at_most))
    return _NUL.sub(lambda found: found[1] or "?", listed) if "\\u0000" in listed else str(listed)
