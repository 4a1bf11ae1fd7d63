import traceback

import pytest

import pagekin
from tests.loopback_site import response
from tests.members_site import FORM, LOGIN, PASSWORD, Members

FIELDS = "<input type=hidden name=csrf value=c1><input name=user><input type=password name=pw>"
FORMS = {
    "among others": f"""<form action=/search><input name=q></form>
        <form method=post action=/join><input name=mail><input name=nick><input type=password name=a></form>
        <form method=post><input type=password name=a><input type=password name=b></form>{FORM}""",
    "in a table": f"<table><form method=POST><tr><td>{FIELDS}</td></tr></form></table>",
    "fields outside": f"<form id=f method=post></form><p>{FIELDS.replace('<input', '<input form=f')}",
    "with a bait for robots": f"<form method=post>{FIELDS.replace('<input type=p', '<input name=url><input type=p')}",
    "by its button": f"<base href=/x/><form action=no>{FIELDS}<button formaction=../login formmethod=post>",
}


@pytest.mark.parametrize("form", FORMS)
def test_the_login_form_is_found(site, crawl, form):
    members = Members(site, pages=1)
    members.form = FORMS[form]
    assert crawl(**LOGIN).stored == members.paths


def test_it_is_sent_as_a_browser_sends_it(site, crawl):
    members = Members(site, pages=1)
    members.form = f"""<form method=post>{FIELDS}<input type=checkbox name=stay checked><input type=checkbox name=no>
        <select name=realm><option>A<option value=b selected>B</select><input name=off disabled><input name=firm>
        <input type=submit name=do value=in><input type=submit name=cancel value=1></form>"""
    crawl(**LOGIN, login_fields={"firm": "x y"})
    usual = {"csrf": "c1", "user": "ann", "pw": PASSWORD}
    assert members.sent == [{**usual, "stay": "on", "realm": "b", "firm": "x y", "do": "in"}]
    [post] = [request for request in site.requests if request.body]
    assert (post.headers["origin"], post.headers["referer"]) == (site.url, f"{site.url}/login")


def test_as_multipart_too(site, crawl):
    site.add_page("/")
    site.add("/login", f"<form method=post action=/in enctype=multipart/form-data>{FIELDS}")
    site.add("/in", "Welcome", headers={"Set-Cookie": "sid=1"})
    crawl(**LOGIN)
    assert site.requests[1].headers["content-type"].startswith("multipart/form-data; boundary=")
    assert f'name="pw"\r\n\r\n{PASSWORD}\r\n'.encode() in site.requests[1].body


def test_the_name_and_the_password_on_two_pages_of_another_host(site, make_site, crawl, monkeypatch):
    provider, members = make_site(), Members(site, pages=1)
    site.add_redirect("/start", f"{provider.url}/1", 302)
    provider.add("/1", "<form method=post action=/2><input name=id autocomplete=username></form>")
    provider.add("/2", "<form method=post action=/3><input type=password name=secret></form>")
    provider.add("/3", f'<meta http-equiv=refresh content="0; {site.url}/back">')
    site.add("/back", "Welcome", headers={"Set-Cookie": f"sid={members.new_session()}"})
    monkeypatch.setenv("PAGEKIN_LOGIN_USER", "ann")
    monkeypatch.setenv("PAGEKIN_LOGIN_PASSWORD", "pw")
    assert crawl(login=f"{site.url}/start").stored == members.paths
    assert [request.body for request in provider.requests] == [b"", b"id=ann", b"secret=pw"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, 'shows its form again and says "No such pair: …"'),
        (response("<p class=error>Bad token</p>", 403), 'HTTP 403 and says "Bad token"'),
        (response("Wrong password."), "sets no cookie"),
        (
            response("<form method=post><input name=otp></form>", headers={"Set-Cookie": "a=1"}),
            "asks for 'otp'",
        ),
        (response(status=307, headers={"Location": "http://localhost:1/"}), "would go to http://localhost:1"),
        (b"nonsense\r\n\r\n", "not valid HTTP"),
    ],
)
def test_a_failed_login_says_so_and_names_no_secret(site, crawl, tmp_path, answer, cause):
    Members(site)
    if answer:
        site.routes["/login?key=hush"] = FORM.replace("/login", "/in")
        site.routes["/in"] = answer
    given = {**LOGIN, "login": "/login?key=hush", "login_password": "hush-wrong"}
    with pytest.raises(pagekin.PagekinError, match=r"The login at .*/login failed") as failed:
        crawl(**given)
    assert cause in str(failed.value)
    assert "hush" not in "".join(traceback.format_exception(failed.value))
    assert not (tmp_path / "crawl").exists()


def test_a_password_is_not_sent_to_another_site(site, make_site, crawl):
    other = make_site()
    Members(site).form = FORM.replace("/login", other.url)
    with pytest.raises(pagekin.PagekinError, match="it was not sent there"):
        crawl(**LOGIN)
    assert not other.requests


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--login", "/login"], "PAGEKIN_LOGIN_PASSWORD"),
        (["--login", "/login", "--login-password", "hush"], "asks for 'user': give --login-user"),
        (["--login-password", "hush"], "add --login"),
        (["--login", "ann:hush"], "takes the address of the login page"),
        (["--login", "/login", "--login-field", "hush"], "takes name=value"),
        (["--cookies", "sid=hush"], "write --cookie"),
        (["--cookie", "hush.txt"], "--cookies a file"),
    ],
)
def test_options_that_cannot_work(site, cli, options, remedy):
    members = Members(site)
    code, _, errors = cli("crawl", site.url, *options)
    assert (code, members.sent) == (2, [])
    assert remedy in errors
    assert "hush" not in errors
