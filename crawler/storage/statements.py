"""The writer's SQL. Each statement takes a whole batch as one JSON array.

`executemany` would take the GIL back after every row, and wait for the busy event loop each time.
"""

from crawler.model.outcomes import SETS_COOKIE, Outcome
from crawler.model.records import Kind
from crawler.storage.schema import REAL_URLS


def json_rows(*columns: str) -> str:
    fields = ", ".join(f"json_extract(value, '$[{index}]') AS {name}" for index, name in enumerate(columns))
    # The LIMIT keeps SQLite from inlining the fields, which would parse them again at every use.
    return f"(SELECT {fields} FROM json_each(?1) LIMIT -1 OFFSET 0)"


ADD_HOSTS = f"INSERT INTO hosts (id, name) SELECT * FROM {json_rows('id', 'name')}"

ADD_BLOCKS = (
    f"INSERT INTO blocks SELECT * FROM {json_rows('first_row', 'pages', 'segment', 'start', 'length')}"
)

_DISCOVERY = "host", "url", "depth", "kind", "hops", "suspect", "in_sitemap"
ADD_URLS = f"""
INSERT INTO urls ({", ".join(_DISCOVERY)}) SELECT * FROM {json_rows(*_DISCOVERY)} WHERE true
ON CONFLICT (url) DO UPDATE SET
    depth = min(depth, excluded.depth),
    in_sitemap = max(in_sitemap, excluded.in_sitemap),
    kind = iif(kind = {Kind.GUESSED_SITEMAP}, min(excluded.kind, kind), kind),
    outcome = iif(outcome = '{Outcome.BEYOND_MAX_DEPTH}' AND excluded.depth < depth, NULL, outcome)
WHERE excluded.depth < depth OR excluded.in_sitemap > in_sitemap OR kind = {Kind.GUESSED_SITEMAP}"""

# `row` is a new copy, if any. `keep` says that the stored copy, if any, stays current. A refresh that
# fails leaves the page as it was.
_KEPT = "page IS NOT NULL AND new.keep"
RECORD_VISITS = f"""
UPDATE urls SET
    outcome = iif({_KEPT}, '{Outcome.STORED}', new.outcome),
    status = iif({_KEPT}, urls.status, new.status),
    detail = new.detail,
    redirect = new.redirect,
    page = iif(new.keep, page, new.row),
    change = CASE
        WHEN NOT ?2 THEN change
        WHEN new.row IS NOT NULL THEN iif(page IS NULL, 'new', 'changed')
        WHEN page IS NULL THEN NULL
        WHEN NOT new.keep THEN 'gone'
        WHEN new.outcome = '{Outcome.STORED}' THEN 'unchanged'
    END
FROM {json_rows("url", "outcome", "status", "detail", "redirect", "row", "keep")} AS new
WHERE urls.url = new.url"""

_PAGE = (
    *("status", "size", "digest", "label", "doc_id", "canonical", "noindex", "nofollow", "shell"),
    *("truncated", "unusable_links", "session_links", "seconds", "fetched_at", "etag", "modified"),
)
ADD_PAGES = f"""
INSERT INTO pages SELECT new.row, urls.id, {", ".join(f"new.{column}" for column in _PAGE)}
FROM {json_rows("row", "url", *_PAGE)} AS new CROSS JOIN urls ON urls.url = new.url"""

# Of the given URLs, those whose redirects lead back to themselves.
REDIRECT_LOOPS = f"""
WITH RECURSIVE chain (start, url) AS (
    SELECT url, redirect FROM urls WHERE url IN (SELECT value FROM json_each(?1))
    UNION
    SELECT start, redirect FROM chain JOIN urls USING (url)
    WHERE outcome IN ('{Outcome.REDIRECT}', '{Outcome.REDIRECT_LOOP}')
)
SELECT json_group_array(json_array(url, redirect, hops)) FROM chain JOIN urls USING (url) WHERE start = url"""

QUEUE_AGAIN = "UPDATE urls SET outcome = NULL, status = NULL, redirect = NULL, hops = ? WHERE url = ?"
# Of the given redirecting URLs, those that lead to a gate whose cookie is gone with an earlier run, and the gate.
AT_A_GATE = f"""
SELECT source.url, gate.url, gate.hops, gate.outcome IS NOT NULL FROM json_each(?1)
CROSS JOIN urls AS source ON source.url = value CROSS JOIN urls AS gate ON gate.url = source.redirect
WHERE source.hops = 0 AND gate.detail = '{SETS_COOKIE}' AND gate.id <= ?2 AND gate.id != source.id"""
SET_OUTCOME = "UPDATE urls SET outcome = ? WHERE url = ?"

# Most rows are queued or stored, and counting those two apart spares a sort of the whole table.
COUNT_OUTCOMES = f"""
SELECT NULL, count(*) FROM urls INDEXED BY queue WHERE outcome IS NULL
UNION ALL SELECT '{Outcome.STORED}', count(*) FROM urls WHERE outcome = '{Outcome.STORED}'
UNION ALL SELECT outcome, count(*) FROM urls WHERE outcome != '{Outcome.STORED}' AND {REAL_URLS} GROUP BY 1"""

HOSTS_WITH_WORK = """
SELECT name FROM hosts WHERE EXISTS (SELECT 1 FROM urls WHERE host = hosts.id AND outcome IS NULL)"""


def take(*, level_by_level: bool) -> str:
    """For each host in ?1, up to ?2 queued URLs whose ids are not in ?3, nearest to a seed first."""
    queued = "FROM urls WHERE host = wanted.value AND outcome IS NULL"
    same_level = f"AND depth = (SELECT min(depth) {queued})" if level_by_level else ""
    return f"""
    SELECT json_group_array(json_array(next.id, next.url, depth, kind, hops, suspect, digest, etag, modified))
    FROM json_each(?1) AS wanted
    CROSS JOIN urls AS next ON next.id IN (
        SELECT id {queued} {same_level} AND id NOT IN (SELECT value FROM json_each(?3))
        ORDER BY depth, id LIMIT ?2
    )
    LEFT JOIN pages ON pages.row = next.page"""


COMMIT_RUN = """
INSERT INTO runs (token, commits, rows, fetched, started_at, committed_at) VALUES (?, 1, ?, ?, ?, ?)
ON CONFLICT (token) DO UPDATE SET
    commits = commits + 1, rows = excluded.rows, fetched = excluded.fetched,
    committed_at = excluded.committed_at"""
