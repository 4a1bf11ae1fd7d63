"""How assets and outside links answered. A result stands until the next refresh."""

import json
from collections.abc import Iterable, Sequence

from crawler.model.checks import Check
from crawler.model.outcomes import Outcome
from crawler.model.runs import Command
from crawler.storage.connection import Connection, json_rows
from crawler.storage.reader import Reader
from crawler.storage.schema import LISTED

_LAST_REFRESH = f"(SELECT coalesce(max(run), 0) FROM history_runs WHERE command = '{Command.REFRESH}')"
_LAST_RUN = "(SELECT max(run) FROM history_runs)"
_SAVE = f"""
INSERT OR REPLACE INTO checks SELECT *, {_LAST_REFRESH}
FROM {json_rows("url", "outcome", "status", "detail", "redirect", "loads")}"""


def current_checks(reader: Reader) -> dict[str, Check]:
    query = (
        f"SELECT url, outcome, status, detail, redirect, loads FROM checks WHERE refresh = {_LAST_REFRESH}"
    )
    return {
        url: Check(url, Outcome(outcome), status, detail, redirect, loads and json.loads(loads))
        for url, outcome, status, detail, redirect, loads in reader.select(query)
    }


async def save_checks(sql: Connection, checks: Sequence[Check]) -> None:
    await sql.change_all(_SAVE, checks)


async def finish_checks(sql: Connection, names: Iterable[str], kept: Iterable[str]) -> None:
    """The answers of URLs that are not `kept` go, since no page points to them any more."""
    await sql.change(f"DELETE FROM checks WHERE url NOT {LISTED}", json.dumps(list(kept)))
    await sql.change("DELETE FROM finished_checks")
    await sql.change(f"INSERT INTO finished_checks VALUES (?, {_LAST_RUN})", " ".join(names))


def finished_checks(reader: Reader) -> list[str]:
    return str(reader.value(f"SELECT names FROM finished_checks WHERE run IS {_LAST_RUN}") or "").split()
