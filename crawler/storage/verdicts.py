"""The verdicts of `--render auto`, which outlast a run."""

import json
from collections.abc import Iterable
from typing import Any

from crawler.model.verdicts import Verdict
from crawler.storage.connection import Connection, json_rows

ALL = f"SELECT {', '.join(Verdict._fields)} FROM render_verdicts ORDER BY number"
_SAVE = (
    f"REPLACE INTO render_verdicts ({', '.join(Verdict._fields)}) SELECT * FROM {json_rows(*Verdict._fields)}"
)


def verdicts_in(rows: Iterable[Any]) -> list[Verdict]:
    return [
        Verdict(*row)._replace(
            layout=int(row[3], 16),
            placeholders=frozenset(json.loads(row[4])),
            needs_browser=bool(row[5]),
            loads_data=bool(row[11]),
        )
        for row in rows
    ]


class StoredVerdicts:
    """`note` may be called at any time. What it was told goes into the store's next commit."""

    def __init__(self, sql: Connection) -> None:
        self._sql = sql
        self._unsaved: dict[int, Verdict] = {}

    async def load(self) -> list[Verdict]:
        return verdicts_in(await self._sql.select(ALL))

    def note(self, verdict: Verdict) -> None:
        self._unsaved[verdict.number] = verdict

    async def save(self) -> None:
        unsaved, self._unsaved = self._unsaved.values(), {}
        rows = [(*it[:3], f"{it.layout:x}", json.dumps(sorted(it.placeholders)), *it[5:]) for it in unsaved]
        await self._sql.change_all(_SAVE, rows)
