"""Finding a URL by any of its spellings.

A URL is stored as it was first spelled, with its key (`urls.key_of`) only where that differs. So a workspace
without odd escapes has no key at all, and needs no look-up.
"""

import json
from collections.abc import Iterable

from analysis.page.urls import has_odd_escapes, key_of
from crawler.model.outcomes import Outcome
from crawler.storage.connection import json_rows

HAS_KEYS = "SELECT 1 FROM urls WHERE key IS NOT NULL LIMIT 1"

# One URL may have two rows: format 1 told spellings apart, and two workers can find two at the same moment.
_COUNTS = f"outcome IS NOT '{Outcome.RESPELLED}'"
#: Takes a `question`. Gives one JSON object, from each spelling that is known under another to that other.
KNOWN_AS = f"""
SELECT json_group_object(spelling, known) FROM (
    SELECT spelling, coalesce(
        (SELECT url FROM urls WHERE url = spelling AND {_COUNTS}),
        (SELECT url FROM urls WHERE (url = its_key OR key = its_key) AND {_COUNTS} ORDER BY page IS NULL, id)
    ) AS known
    FROM {json_rows("spelling", "its_key")}
    WHERE spelling != its_key OR EXISTS (SELECT 1 FROM urls WHERE key = its_key) LIMIT -1 OFFSET 0
) WHERE known != spelling"""
#: Of a JSON list of ids, those without a page whose other row has one, or stands before them in the queue.
SPARE_ROWS = f"""
SELECT own.id FROM json_each(?) CROSS JOIN urls AS own ON own.id = value WHERE own.page IS NULL AND EXISTS (
    SELECT 1 FROM urls WHERE (url = own.key OR key = coalesce(own.key, own.url)) AND id != own.id
    AND (page IS NOT NULL OR outcome = '{Outcome.ELSEWHERE}' OR (outcome IS NULL AND id < own.id))
)"""


def question(urls: Iterable[str], *, has_keys: bool) -> str | None:
    """None if none of them can be known under another spelling."""
    urls = list(urls)
    if not has_keys and not has_odd_escapes(" ".join(urls)):
        return None
    return json.dumps([(url, key_of(url)) for url in set(urls)])


def stored_key(url: str) -> str | None:
    return key if (key := key_of(url)) != url else None
