"""The workspace as it stood before its latest run, as views that hide the tables of the same names.

Nearly all of that is in `history_visits`. The rest is noted in `history_endings` when the next run begins, so a
first crawl pays nothing for it.
"""

from crawler.model.runs import Command

_CHECK = "url", "outcome", "status", "detail", "redirect", "loads", "refresh"

#: The columns of `history_endings` that follow `run`.
ENDING = f"""SELECT
    (SELECT max(id) FROM urls), (SELECT json_group_array(id) FROM urls WHERE in_sitemap),
    (SELECT json_group_array(json_array({", ".join(_CHECK)})) FROM checks)"""
SAVE_ENDING = "INSERT OR REPLACE INTO history_endings VALUES (1, ?, ?, ?, ?)"
HAS_ENDING = "SELECT 1 FROM history_endings WHERE run = ?"

# Visits have no history if our own options passed the URL over. `change` only says whether a refresh had seen it.
VIEWS = f"""
PRAGMA temp_store = MEMORY;
CREATE TEMP TABLE ending AS SELECT run, last_url FROM history_endings;
CREATE TEMP TABLE listed (id INTEGER PRIMARY KEY);
INSERT INTO listed SELECT value FROM history_endings, json_each(in_sitemap);
CREATE TEMP TABLE history_runs AS SELECT * FROM main.history_runs WHERE run <= (SELECT run FROM ending);
CREATE TEMP TABLE checks AS
SELECT {", ".join(f"json_extract(value, '$[{at}]') AS {name}" for at, name in enumerate(_CHECK))}
FROM history_endings, json_each(history_endings.checks);
CREATE TEMP VIEW urls AS SELECT
    id, now.url, host, depth, kind, key, id IN listed AS in_sitemap,
    coalesce(visit.outcome, iif(now.run IS NULL, now.outcome, NULL)) AS outcome,
    visit.status, iif(visit.url IS NULL AND now.run IS NULL, now.detail, visit.detail) AS detail,
    visit.redirect, visit.page, visit.run,
    iif(EXISTS (SELECT 1 FROM temp.history_runs WHERE command = '{Command.REFRESH}'), 'unchanged', NULL) AS change
FROM main.urls AS now LEFT JOIN history_visits AS visit ON visit.url = id AND visit.run = (
    SELECT max(run) FROM history_visits WHERE url = id AND run <= (SELECT run FROM ending)
) WHERE id <= (SELECT last_url FROM ending);
"""
MISSING_COPIES = """
SELECT count(*) FROM urls WHERE page IS NOT NULL
AND NOT EXISTS (SELECT 1 FROM pages WHERE row = urls.page AND pages.url = urls.id)"""
