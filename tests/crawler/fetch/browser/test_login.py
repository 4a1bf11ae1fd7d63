import json

import pytest

import pagekin
from tests.crawling import everything_in
from tests.loopback_site import response
from tests.members_site import FORM, LOGIN, PASSWORD, Members

TOKEN = "hush-token-0123456789"
# Two steps, drawn by a script, with no <form>.
DRAWN = """<meta charset=utf-8><div id=app></div><script>
app.innerHTML = "<input type=search><input id=username><button id=next>Next</button>";
next.onclick = () => {
    const user = username.value;
    app.innerHTML = "<input type=password id=pw><button>Show</button><button id=go>Sign in</button>";
    app.innerHTML += "<p role=alert id=says>";
    go.onclick = async () => {
        const body = new URLSearchParams({csrf: "c1", user, pw: pw.value});
        const answer = await fetch("/login", {method: "POST", body});
        if (answer.redirected) app.innerHTML = "Welcome"; else says.textContent = "Not known";
    };
};</script>"""
APPLICATION = """<meta charset=utf-8><div id=app></div><script>
const draw = async () => {
    const answer = await fetch("/api" + location.pathname, {headers: {"X-Token": localStorage.token}});
    app.innerHTML = answer.ok ? await answer.text() : "<form><input name=user><input type=password><button>Go</form>";
};
app.onsubmit = async event => {
    event.preventDefault();
    localStorage.token = await (await fetch("/token")).text();
    draw();
};
draw();</script>"""


def test_a_form_that_scripts_draw_is_filled_in_and_again_when_the_session_ends(site, crawl):
    members = Members(site, pages=4, lasts=3)
    members.form = DRAWN
    assert crawl(**LOGIN).stored == members.paths
    assert [sent["pw"] for sent in members.sent] == [PASSWORD] * 2


def test_its_failure_is_told(site, crawl):
    Members(site).form = DRAWN
    with pytest.raises(pagekin.PagekinError, match='shows its form again and says "Not known"'):
        crawl(**{**LOGIN, "login_password": "wrong"})


def test_a_plain_form_that_a_script_completes(site, crawl):
    members = Members(site, pages=1)
    members.form = (
        f"<meta charset=utf-8>{FORM.replace('c1', 'no')}<script>document.forms[0].csrf.value = 'c1'</script>"
    )
    with pytest.raises(pagekin.PagekinError, match="add --render auto"):
        crawl(**LOGIN)
    assert crawl(**LOGIN, render="auto").stored == members.paths


@pytest.mark.parametrize("way", ["login", "storage state"])
def test_a_token_in_local_storage(site, crawl, tmp_path, way):
    def answer(request):
        if not request.path.startswith("/api"):
            return APPLICATION
        is_known = request.headers["x-token"] == TOKEN
        return f"<a href=/more>Members only</a> {TOKEN}" if is_known else response(status=401)

    site.fallback = answer
    site.routes |= {"/token": TOKEN, "/robots.txt": None}
    state = {
        "cookies": [],
        "origins": [{"origin": site.url, "localStorage": [{"name": "token", "value": TOKEN}]}],
    }
    (file := tmp_path / "state.json").write_text(json.dumps(state))
    crawled = crawl(render="always", **(LOGIN if way == "login" else {"cookie_file": file}))
    assert ["Members only" in crawled.html[path] for path in ("/", "/more")] == [True, True]
    assert b"hush" not in everything_in(crawled.folder)


def test_without_a_browser_it_says_how_to_get_one(site, crawl):
    Members(site).form = DRAWN
    with pytest.raises(pagekin.PagekinError, match=r"no login form that works without scripts.*Chromium"):
        crawl(**LOGIN, browser="no-such-browser")
