"""A site with a login, whose ways a test can change."""

import secrets
from urllib.parse import parse_qsl

from tests.loopback_site import page, response

PASSWORD = "hush-pass 1&é"
LOGIN = {"login": "/login", "login_user": "ann", "login_password": PASSWORD}
FORM = """<title>Log in</title><form method=post action=/login><input type=hidden name=csrf value=c1>
<input name=user><input type=password name=pw><button>Enter</button></form>"""

TURNING_AWAY = {
    "redirect": lambda path: response(status=302, headers={"Location": f"/login?next={path}"}),
    "redirect to an odd name": lambda path: response(status=302, headers={"Location": f"/tor?von={path}"}),
    "redirect to another host": lambda path: response(
        status=302, headers={"Location": "http://localhost:1/sso"}
    ),
    "form in place": lambda path: response(FORM),
    "401": lambda path: response(status=401),
    "403": lambda path: response(status=403),
}


class Members:
    """/ links to /p/1 and so on, and all need a session. `lasts` is the number of pages that one is good for."""

    def __init__(self, site, pages=12, turning_away="redirect", lasts=10_000, menu=""):
        self.site, self.lasts, self.menu = site, lasts, menu
        self.form, self.turn_away = FORM, TURNING_AWAY[turning_away]
        self.sessions, self.sent = {}, []
        self.paths = {"/", *(f"/p/{number}" for number in range(pages))}
        site.fallback = self._answer

    def new_session(self):
        self.sessions[token := f"hush{secrets.token_hex(12)}"] = self.lasts
        return token

    def end_sessions(self, request=None):
        self.sessions.clear()
        return response(status=302, headers={"Location": "/login"})

    def _answer(self, request):
        if request.path.startswith(("/login", "/tor")):
            return self._log_in(request) if request.body else self.form
        if request.path not in self.paths:
            return None
        token = request.headers.get("cookie", "").partition("sid=")[2].partition(";")[0]
        if self.sessions.get(token, 0) <= 0:
            return self.turn_away(request.path)
        self.sessions[token] -= 1
        return page(*sorted(self.paths), text=f"Members only: {request.path}") + self.menu

    def _log_in(self, request):
        self.sent.append(values := dict(parse_qsl(request.body.decode(), keep_blank_values=True)))
        if (values.get("csrf"), values.get("user"), values.get("pw")) != ("c1", "ann", PASSWORD):
            return f"<p role=alert>No such pair: {values.get('pw')}.</p>{self.form}"
        return response(
            status=303, headers={"Location": "/robots.txt", "Set-Cookie": f"sid={self.new_session()}"}
        )
