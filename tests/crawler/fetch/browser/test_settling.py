"""What is stored of pages that draw themselves in awkward ways."""

import time

import pytest

from crawler.storage.workspace import Workspace
from tests.crawling import crawl_site
from tests.loopback_site import Site, response

WORDS = "Enough words for a page to be more than a stub. " * 6


def drawing(script, before="<p>Static words.</p>"):
    return f"<!doctype html><body>{before}<div id=out></div><script>{script}</script>"


SHOW = "out.textContent = 'dra' + 'wn'"
DRAWN = {
    "/late-timer": drawing(f"setTimeout(() => {SHOW}, 4000)"),
    "/by-the-clock": drawing(
        f"const t = Date.now(); setInterval(() => new Date() - t > 2500 && ({SHOW}), 20)"
    ),
    "/slow-data": drawing(
        f"fetch('/slow').then(() => setTimeout(() => fetch('/slow?2').then(() => {SHOW}), 900))"
    ),
    "/late-import": drawing(f"setTimeout(() => import('/module.js').then(() => {SHOW}), 700)"),
    "/ticking": drawing(f"{SHOW}; setInterval(() => tick.textContent = Date.now(), 5)", "<b id=tick></b>"),
    "/animated": drawing(
        f"{SHOW}; (function f(t) {{ b.textContent = t; requestAnimationFrame(f) }})()", "<b id=b></b>"
    ),
    "/polling": drawing(f"{SHOW}; (function f() {{ fetch('/data').then(f) }})()"),
    "/posting": drawing(
        "fetch('/echo', {method: 'POST', body: 'q=1'}).then(a => a.text()).then(t => out.append(t))"
    ),
    "/worker": drawing(f"new Worker('/worker.js').onmessage = () => {SHOW}"),
    "/dialogs": drawing(f"alert(1); confirm(2); onbeforeunload = e => 'stay'; open('/pop-up'); {SHOW}"),
    "/download": drawing(f"file.click(); {SHOW}", "<a id=file download href='/file.zip'>file</a>"),
    "/redirected-script": "<div id=out></div><script src='/moved.js'></script>",
    "/cookie": response(
        drawing(f"if (document.cookie == 'open=1') {SHOW}"), headers={"Set-Cookie": "open=1; Path=/cookie"}
    ),
    "/challenge": lambda request: (
        drawing(SHOW)
        if "proof" in request.headers.get("cookie", "")
        else "<script>document.cookie = 'proof=1; path=/challenge'; location.reload()</script>"
    ),
}
OTHERS = {
    "/shadow": drawing(
        "x.attachShadow({mode: 'open'}).innerHTML = '<h2>In</h2><slot></slot><a href=/from-' + 'shadow>on</a>'",
        "<div id=x>slotted</div>",
    ),
    "/latin": response(
        drawing("out.append('é ' + String.fromCodePoint(0x3b1))").encode("latin-1"),
        203,
        {"Content-Type": "text/html; charset=iso-8859-1", "X-Served": "here"},
    ),
    "/stub": "<script>location = '/from-stub'</script>",
    "/leaving": drawing("setTimeout(() => location = '/from-leaving', 1000)", WORDS),
    "/moved": drawing("history.replaceState(0, '', '/deep/er'); out.innerHTML = '<a href=next>on</a>'"),
    "/routes": drawing("", "<a href='#!/a'>a</a><a href='#top'>top</a><a href='#!'>nothing</a>"),
    "/no-data": drawing("fetch('/busy')", ""),
}


def slow(request):
    time.sleep(0.3)
    return "{}"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    site = Site()
    site.routes |= DRAWN | OTHERS | {"/slow": slow, "/slow?2": slow, "/data": "{}"}
    site.routes["/echo"] = lambda request: response("drawn", headers={"Connection": "close"})
    for path, code in {
        "/module.js": "",
        "/worker.js": "fetch('/data').then(() => postMessage(1))",
        "/a.js": SHOW,
    }.items():
        site.add(path, code, headers={"Content-Type": "text/javascript"})
    site.add_redirect("/moved.js", "/a.js")
    site.add("/busy", status=503)
    folder = tmp_path_factory.mktemp("settling") / "crawl"
    yield site, crawl_site(folder, site, *DRAWN, *OTHERS, render="always", per_host=2, exclude="zip")
    site.close()


@pytest.mark.parametrize("path", DRAWN)
def test_the_page_is_stored_once_it_has_settled(served, path):
    _, crawled = served
    assert '<div id="out">drawn</div>' in crawled.html[path]
    assert crawled.visits[path].detail is None


def test_nothing_pops_up_or_is_downloaded(served):
    assert not {"/pop-up", "/file.zip"} & set(served[0].asked())


def test_a_shadow_root_is_stored_as_it_is_shown(served):
    _, crawled = served
    assert "<h2>In</h2><slot>slotted</slot>" in crawled.html["/shadow"]
    assert "/from-shadow" in crawled.visits


def test_the_servers_status_and_headers_stay_and_its_charset_does_no_harm(served):
    _, crawled = served
    assert ">é α<" in crawled.html["/latin"]
    assert crawled.pages["/latin"].status == 203
    with Workspace.open(crawled.folder) as workspace:
        headers = dict(workspace.headers(crawled.pages["/latin"]))
    assert (headers["x-served"], headers["content-type"]) == ("here", "text/html; charset=iso-8859-1")


def test_a_script_that_leaves_is_a_redirect_or_from_a_full_page_a_link(served):
    site, crawled = served
    assert crawled.visits["/stub"].redirect == f"{site.url}/from-stub"
    assert WORDS in crawled.html["/leaving"]
    assert site.asked().count("/from-stub") == site.asked().count("/from-leaving") == 1


def test_links_start_from_where_the_page_has_moved_to(served):
    assert "/deep/next" in served[1].visits


def test_a_route_is_a_page_and_a_fragment_is_not(served):
    assert {path for path in served[1].visits if "#" in path} == {"/routes#!/a"}


def test_a_blank_page_whose_data_failed_is_not_stored(served):
    assert served[1].outcomes["/no-data"] == "render_failed"


def test_wait_for_and_scroll(site, crawl):
    site.routes["/"] = drawing(
        """let n = 0;
        (function f() { ++n < 30 ? requestAnimationFrame(f) : out.className = 'ready' })();
        let batches = 0;
        new IntersectionObserver(([it]) => it.isIntersecting && fetch('/data').then(() =>
            out.insertAdjacentHTML('beforeend', `<p style="height: 2000px">batch ${++batches}</p>`))).observe(end)""",
        "<style>body { display: flex; flex-direction: column } #end { order: 1 }</style><p id=end>End</p>",
    )
    site.routes["/data"] = "{}"
    crawled = crawl(render="always", wait_for=".ready", scroll=2)
    assert 'class="ready"' in crawled.html["/"]
    assert "batch 3<" in crawled.html["/"]
    assert "batch 4<" not in crawled.html["/"]
