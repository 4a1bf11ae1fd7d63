"""--render auto on a site whose templates share one script."""

import pagekin
from tests.loopback_site import response

SCRIPT = """
document.body.insertAdjacentHTML("beforeend", `<p>It is ${new Date().toISOString()}</p>
    <div class="cookie-bar">Agree to everything <a href="/privacy">here</a></div>`);
const price = document.querySelector(".price");
if (price) fetch("/api" + location.pathname).then(answer => answer.text()).then(text => price.append(text));
"""


def framed(content):
    markup = (
        f"<nav><a href='/'>Home</a></nav><main><h1>Title</h1>{content}</main><script src='/site.js'></script>"
    )
    return lambda request: (
        response("", 304) if "if-none-match" in request.headers else response(markup, headers={"ETag": '"1"'})
    )


def test_only_the_template_that_changes_is_rendered_also_in_a_refresh(site, crawl, cli):
    articles, products = [f"/news/{n}" for n in range(14)], [f"/shop/{n}" for n in range(4)]
    site.routes["/"] = framed("".join(f"<a href='{path}'>on</a>" for path in articles + products))
    site.routes |= {path: framed(f"<p>News of {path}</p>") for path in articles}
    site.routes |= {path: framed(f"<p>About {path}</p><span class='price'></span>") for path in products}
    site.routes |= {f"/api{path}": "$5" for path in products}
    site.add("/site.js", SCRIPT, headers={"Content-Type": "text/javascript"})

    crawled = crawl(render="auto", per_host=4)
    assert {path for path, page in crawled.pages.items() if page.rendered} == set(products)
    assert all("$5" in crawled.html[path] for path in products)
    browser, plain = pagekin.status(workspace=crawled.folder).verdicts
    assert (browser.needs_browser, browser.visits, browser.reason) == (True, 4, 'adds "$5"')
    assert (plain.needs_browser, plain.visits, plain.rendered) == (False, 15, 2)
    assert 'yes: adds "$5"' in cli("status", "-w", crawled.folder)[1]

    site.routes["/api/shop/1"] = "$6"
    refreshed = crawl(refresh=True)
    assert "$6" in refreshed.html["/shop/1"]
    assert pagekin.status(workspace=crawled.folder).verdicts[1].rendered == 3  # its 16th visit, on a 304


def test_pages_that_went_plain_are_visited_again_when_a_later_check_finds_a_change(site, crawl):
    paths = [f"/{n}" for n in range(16)]
    script = "<script>if (location.pathname.length > 2) document.body.append('Sold' + ' out')</script>"
    site.routes |= {path: f"<p>Item {path}</p>{script}" for path in paths}
    site.routes = {path: site.routes[path] for path in [*paths[:2], *paths[10:15], *paths[2:10], paths[15]]}
    crawled = crawl(*site.routes, render="auto")
    assert {path for path, html in crawled.html.items() if "Sold out" in html} == set(paths[10:])
    assert len(pagekin.runs(workspace=crawled.folder)) == 1
