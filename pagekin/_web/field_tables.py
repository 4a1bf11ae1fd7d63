"""A template as a table of its fields, to read and to download."""

import asyncio
import tempfile
from contextlib import suppress
from itertools import islice
from pathlib import Path

from aiohttp import web

from analysis.progress import no_progress
from crawler.storage.workspace import Workspace
from pagekin._exchange.destinations import Destination
from pagekin._fields.plans import ChosenPages, Plan
from pagekin._fields.rows import Rows
from pagekin._web.legend import noun_for
from pagekin._web.questions import LIBRARY, group_of
from pagekin._web.rendering import render

_SHOWN_ROWS = 50
_MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}
_PIECE = 1 << 16

routes = web.RouteTableDef()


def _rows(request: web.Request) -> Rows:
    """From a workspace of its own, so that no search waits for a table."""
    records = request.query.get("rows") == "items"
    with Workspace.open(request.app[LIBRARY].folder) as workspace:
        pages = ChosenPages(workspace, int(request.match_info["id"]), None, no_progress)
        return Rows(pages, Plan.of(pages.find(None, records=records)), records=records)


@routes.get("/templates/{id:[0-9]{1,9}}/table")
async def table(request: web.Request) -> web.Response:
    cluster = int(request.match_info["id"])
    group, groups, noun = await request.app[LIBRARY].ask(
        lambda view: (group_of(view, cluster), view.groups, noun_for(view.clustering))
    )
    rows = await asyncio.to_thread(lambda: list(islice(_rows(request), _SHOWN_ROWS)))
    text = render(
        "template_table.html",
        id=cluster,
        group=group,
        groups=groups,
        noun=noun,
        items=request.query.get("rows") == "items",
        names=list(dict.fromkeys(name for row in rows for name in row["fields"])),
        rows=rows,
        is_cut=len(rows) == _SHOWN_ROWS,
    )
    return web.Response(text=text, content_type="text/html")


@routes.get("/templates/{id:[0-9]{1,9}}/table.{format:csv|jsonl}", allow_head=False)
async def download(request: web.Request) -> web.StreamResponse:
    cluster, format = int(request.match_info["id"]), request.match_info["format"]
    await request.app[LIBRARY].ask(lambda view: group_of(view, cluster))
    with tempfile.TemporaryDirectory() as folder:
        # Written whole first, so that a failure is an error page and never half a table.
        path = Path(folder) / f"template-{cluster}.{format}"
        await asyncio.to_thread(lambda: _rows(request).write(Destination(path, format)))
        response = web.StreamResponse(headers={"Content-Disposition": f'attachment; filename="{path.name}"'})
        response.content_type, response.charset = _MEDIA_TYPES[format], "utf-8"
        response.content_length = path.stat().st_size
        await response.prepare(request)
        with path.open("rb") as file, suppress(ConnectionError):  # the download was cancelled
            while piece := file.read(_PIECE):
                await response.write(piece)
    return response
