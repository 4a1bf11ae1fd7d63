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
_HIT_FIELDS = (
    "rank",
    "url",
    "title",
    "score",
    "snippet",
    "highlights",
    "cluster",
    "duplicates",
    "duplicate_count",
    "heading",
    "anchor",
    "link",
)

routes = web.RouteTableDef()


@routes.get("/api/search")
async def search(request: web.Request) -> web.Response:
    asked, library = Search.of(request.query), request.app[LIBRARY]
    found = await library.ask(asked.run, slow=asked.is_slow)
    return web.json_response(
        {
            "query": found.query,
            "ranker": found.ranker,
            "total": found.total,
            "notice": found.notice,
            "searched_for": found.searched_for,
            "pending_pages": await library.unsearchable(),
            "hits": [_hit(hit) for hit in found],
            "topics": [asdict(topic) for topic in found.topics],
            "stages": [asdict(stage) for stage in found.stages],
        }
    )


@routes.get("/api/chunks")
async def chunks(request: web.Request) -> web.Response:
    asked = Search.of(request.query)
    found = await request.app[LIBRARY].ask(asked.chunks, slow=True)
    return web.json_response({"query": asked.q, "ranker": asked.ranker, "chunks": list(map(asdict, found))})


@routes.get("/api/suggest")
async def suggest(request: web.Request) -> web.Response:
    typed = request.query.get("q", "")
    found = await request.app[LIBRARY].ask_at_once(lambda view: view.searcher.suggest(typed))
    return web.json_response({"query": typed, "suggestions": found})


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
    group = await request.app[LIBRARY].ask(lambda view: rename(view, cluster, name))
    request.app[LIBRARY].look_again()
    return web.json_response(_cluster(group))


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
