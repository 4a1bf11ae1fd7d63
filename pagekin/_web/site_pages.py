"""The server's HTML pages."""

import logging
import secrets
from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

import numpy as np
from aiohttp import web

from analysis.arrays import NOISE
from analysis.errors import PagekinError, UsageError
from analysis.page.urls import host_of
from pagekin._search.results import SearchHit, link_to
from pagekin._search.usage import record_click
from pagekin._web.guards import refuse_other_sites
from pagekin._web.legend import GREY, Group, noun_for
from pagekin._web.library import View
from pagekin._web.questions import (
    LIBRARY,
    LONGEST_NAME,
    Search,
    group_of,
    number,
    page_facts,
    rename,
    stored_page,
)
from pagekin._web.rendering import is_on_the_web, render
from pagekin._web.schematic import schematic_of
from ranking.options import RANKERS
from ranking.query import query_key

log = logging.getLogger("pagekin")

#: Stands in the links of results, so that no other site can make up a click.
TICKET = web.AppKey("ticket", str)
_CHOICES = 200
_CARDS = 24
_LISTED_PAGES = 50
_LINKS = 300

routes = web.RouteTableDef()


def ticket_of(view: View) -> str:
    """It is kept, so that a click on results that were shown before a restart still counts."""
    return str(
        view.workspace.derived.entry("ticket", "1", lambda: {"ticket": secrets.token_urlsafe(12)})["ticket"]
    )


async def _show(
    request: web.Request, template: str, values: Callable[[View], dict[str, Any]], *, slow: bool = False
) -> web.Response:
    def page(view: View) -> web.Response:
        shown = {"noun": noun_for(view.clustering), "groups": view.groups, "problem": None} | values(view)
        text = render(template, **shown)
        return web.Response(text=text, content_type="text/html", status=400 if shown["problem"] else 200)

    return await request.app[LIBRARY].ask(page, slow=slow)


@routes.get("/")
@routes.get("/search")
async def search(request: web.Request) -> web.Response:
    asked, library = Search.of(request.query), request.app[LIBRARY]
    await library.look_for_pages()
    pending = await library.unsearchable()

    def values(view: View) -> dict[str, Any]:
        results = problem = None
        try:
            if asked.q or asked.cluster is not None or asked.site:
                results = asked.run(view)
        except UsageError as error:
            problem = str(error)
        return _choices(view, asked) | {
            "asked": asked,
            "results": results,
            "problem": problem,
            "pending": pending,
            "page_count": len(view.workspace.rows()),
            "search_link": lambda **changes: _search_link(asked, changes),
            "hit_link": lambda hit: _hit_link(hit, asked, request.app[TICKET]),
        }

    return await _show(request, "search.html", values, slow=asked.is_slow)


def _choices(view: View, asked: Search) -> dict[str, Any]:
    """The largest clusters and sites, and always the one that is chosen."""
    sites = [name for name, _ in view.sites[:_CHOICES]]
    return {
        "rankers": {name: RANKERS[name] for name in view.searcher.rankers()},
        "clusters": [id for rank, id in enumerate(view.groups) if rank < _CHOICES or id == asked.cluster],
        "has_outliers": bool(view.clustering and view.clustering.result.noise),
        "sites": sites if asked.site in (None, *sites) else [*sites, asked.site],
    }


def _search_link(asked: Search, changes: dict[str, Any]) -> str:
    plain = asdict(Search.of({"topics": str(asked.topics)})) | {"topics": False}
    wanted = asdict(asked) | changes
    return "/search?" + urlencode({name: value for name, value in wanted.items() if value != plain[name]})


def _hit_link(hit: SearchHit, asked: Search, ticket: str) -> str:
    # A browser keeps the fragment across the redirect.
    return link_to("/go?" + urlencode({"q": asked.q, "url": hit.url, "ticket": ticket}), hit.anchor)


@routes.get("/go", allow_head=False)
async def go(request: web.Request) -> web.Response:
    """Record a click, and lead on to the page: only ever to one that is stored."""
    refuse_other_sites(request)
    query, url = request.query.get("q", ""), request.query.get("url", "")
    ticket = request.query.get("ticket", "").encode(errors="replace")
    is_prefetch = "prefetch" in request.headers.get("Sec-Purpose", "")
    counts = secrets.compare_digest(ticket, request.app[TICKET].encode()) and not is_prefetch

    def destination(view: View) -> str:
        stored = stored_page(view, url).url
        try:
            if counts and query_key(query):
                record_click(query, url=stored, workspace=view.workspace.folder)
        except PagekinError as error:
            log.warning(f"A click was not recorded: {error}")
        is_live = is_on_the_web(stored) and stored.isascii() and host_of(stored) not in view.gone_hosts
        return stored if is_live else "/page?" + urlencode({"url": stored})

    return web.Response(status=303, headers={"Location": await request.app[LIBRARY].ask(destination)})


@routes.get("/page")
async def page(request: web.Request) -> web.Response:
    def values(view: View) -> dict[str, Any]:
        facts = page_facts(view, request.query.get("url", ""))
        links = [(url, words, view.workspace.find(url) is not None) for url, words in facts.links[:_LINKS]]
        anchors = {
            section.headings[-1]: section.anchor
            for section in reversed(facts.text.sections)
            if section.headings
        }
        return {"facts": facts, "links": links, "anchors": anchors}

    return await _show(request, "page.html", values)


@routes.get("/templates")
async def templates(request: web.Request) -> web.Response:
    offset = max(number(request.query, "offset") or 0, 0)

    def values(view: View) -> dict[str, Any]:
        shown = list(view.groups.values())[offset : offset + _CARDS]
        return {
            "cards": [
                (group, schematic_of(view.workspace, group.cluster)) for group in shown if group.cluster
            ],
            "outliers": view.clustering.result.noise if view.clustering else 0,
            "with_host": len(view.sites) > 1,
            "offset": offset,
            "step": _CARDS,
        }

    return await _show(request, "templates.html", values)


@routes.get("/templates/{id:[0-9]{1,9}|-1}")
async def template(request: web.Request) -> web.Response:
    return await _template(request, {})


@routes.post("/templates/{id:[0-9]{1,9}}")
async def rename_template(request: web.Request) -> web.Response:
    try:
        name = str((await request.post()).get("name", ""))
    except (ValueError, LookupError):
        raise UsageError("The form cannot be read: send it as UTF-8.") from None
    try:
        await request.app[LIBRARY].ask(lambda view: rename(view, int(request.match_info["id"]), name))
    except UsageError as error:
        return await _template(request, {"problem": str(error), "typed": name})
    request.app[LIBRARY].look_again()
    return web.Response(status=303, headers={"Location": request.path})


async def _template(request: web.Request, more: dict[str, Any]) -> web.Response:
    cluster, offset = int(request.match_info["id"]), max(number(request.query, "offset") or 0, 0)

    def values(view: View) -> dict[str, Any]:
        rows = view.workspace.rows()
        rows = rows[view.clustering.labels[rows] == cluster] if view.clustering else np.empty(0, np.int64)
        group = Group("outliers", len(rows), GREY) if cluster == NOISE else group_of(view, cluster)
        shown = rows[offset : offset + _LISTED_PAGES]
        return {
            "id": cluster,
            "group": group,
            "shapes": group.cluster and schematic_of(view.workspace, group.cluster),
            "pages": list(zip(view.workspace.pages(shown), view.texts.iterate(shown), strict=True)),
            "typed": group.name,
            "longest_name": LONGEST_NAME,
            "offset": offset,
            "step": _LISTED_PAGES,
        } | more

    return await _show(request, "template.html", values)
