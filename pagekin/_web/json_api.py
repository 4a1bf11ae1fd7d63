"""The JSON API. Its routes and fields are public: add to them, but change none."""

from dataclasses import asdict
from typing import Any

from aiohttp import web

from analysis.errors import UsageError
from pagekin._search.results import SearchHit
from pagekin._search.usage import record_click
from pagekin._web.legend import Group
from pagekin._web.library import View
from pagekin._web.questions import LIBRARY, Search, page_facts, rename, stored_page

PREFIX = "/api/"
_HIT_FIELDS = ("rank", "url", "title", "score", "snippet", "highlights", "cluster", "duplicates")

routes = web.RouteTableDef()


@routes.get("/api/search")
async def search(request: web.Request) -> web.Response:
    found = await request.app[LIBRARY].ask(Search.of(request.query).run)
    return web.json_response(
        {
            "query": found.query,
            "ranker": found.ranker,
            "total": found.total,
            "notice": found.notice,
            "hits": [_hit(hit) for hit in found],
            "topics": [asdict(topic) for topic in found.topics],
            "stages": [asdict(stage) for stage in found.stages],
        }
    )


@routes.get("/api/page")
async def page(request: web.Request) -> web.Response:
    facts = await request.app[LIBRARY].ask(lambda view: page_facts(view, request.query.get("url", "")))
    texts = ("title", "description", "language", "text", "main_text")
    return web.json_response(
        {
            "url": facts.page.url,
            "cluster": facts.cluster,
            **{field: getattr(facts.text, field) for field in texts},
            "links": [{"url": url, "text": words} for url, words in facts.links],
            "similar": [_hit(hit) for hit in facts.similar],
        }
    )


@routes.get("/api/clusters")
async def clusters(request: web.Request) -> web.Response:
    groups = await request.app[LIBRARY].ask(lambda view: list(view.groups.values()))
    return web.json_response({"clusters": [_cluster(group) for group in groups]})


@routes.patch("/api/clusters/{id:[0-9]{1,9}}")
async def rename_cluster(request: web.Request) -> web.Response:
    [name] = await _fields(request, "name")
    cluster = int(request.match_info["id"])
    return web.json_response(
        _cluster(await request.app[LIBRARY].ask(lambda view: rename(view, cluster, name)))
    )


@routes.post("/api/clicks")
async def click(request: web.Request) -> web.Response:
    query, url = await _fields(request, "query", "url")

    def record(view: View) -> None:
        record_click(query, url=stored_page(view, url).url, workspace=view.workspace.folder)

    await request.app[LIBRARY].ask(record)
    return web.Response(status=204)


async def _fields(request: web.Request, *names: str) -> list[str]:
    try:
        body = await request.json()
    except (ValueError, LookupError, RecursionError):
        body = None
    if not isinstance(body, dict) or not all(isinstance(body.get(name), str) for name in names):
        example = ", ".join(f'"{name}": "..."' for name in names)
        raise UsageError(f"The request's body cannot be used: send JSON such as {{{example}}}.")
    return [body[name].encode(errors="replace").decode() for name in names]


def _hit(hit: SearchHit) -> dict[str, Any]:
    return {field: getattr(hit, field) for field in _HIT_FIELDS} | {"parts": dict(hit.parts)}


def _cluster(group: Group) -> dict[str, Any]:
    assert group.cluster
    return asdict(group.cluster)
