"""From a run's options, its cookie file and the environment, to its Credentials."""

import os
import time

from analysis.errors import PagekinError, UsageError
from analysis.page.urls import absolute, host_of, parse_seed
from crawler.fetch.credentials import Credentials, Login, login_header, secret_headers
from crawler.model.options import OPTIONS, RunOptions
from crawler.policy.scope import domain_of
from pagekin._crawling.cookie_files import read_cookies


def credentials_for(run: RunOptions, seeds: list[str], typed: list[tuple[str, str | None]]) -> Credentials:
    """`typed` holds addresses with the `user:password` that stood in them."""
    credentials = Credentials(run.proxy)
    credentials.proxies.check(seeds)
    credentials.grant(seeds, secret_headers(run.headers or {}, run.cookies or {}, run.auth))
    homes, given = list(seeds), {name: _given(run, name) for name in ("login_user", "login_password")}
    if run.login is not None:
        typed = [*typed, address := _login_address(run.login, seeds[0])]
        credentials.login = Login(
            address[0], given["login_user"], given["login_password"], dict(run.login_fields or {})
        )
        if given["login_password"] is None and not run.login_fields:
            raise UsageError(
                "--login needs a password: set PAGEKIN_LOGIN_PASSWORD, or give --login-password."
            )
        homes.append(address[0])
    elif run.login_fields or any(value != _from_environment(name) for name, value in given.items()):
        raise UsageError(
            "--login-user and its like are for a login form: add --login with its page's address."
        )
    for url, login in typed:
        if login:
            credentials.grant([url], login_header(login))
    if run.cookie_file is not None:
        _load_cookies(credentials, run.cookie_file, homes)
    if run.cookie_file is not None or run.login is not None:
        credentials.cookies.keep_to(map(host_of, homes))
    return credentials


def _from_environment(name: str) -> str | None:
    return os.environ.get(OPTIONS[name].variable or "") or None


def _given(run: RunOptions, name: str) -> str | None:
    value: str | None = getattr(run, name)
    return _from_environment(name) if value is None else value


def _login_address(text: str, seed: str) -> tuple[str, str | None]:
    try:
        url, login = parse_seed(absolute(text, seed) or "" if text.startswith("/") else text)
    except UsageError:  # its message would quote what may be a password
        raise UsageError("--login takes the address of the login page, such as /accounts/login/.") from None
    return url + "".join(text.strip().partition("#")[1:]), login  # a script may draw the form at #/login


def _load_cookies(credentials: Credentials, path: str, homes: list[str]) -> None:
    """A browser's file holds the sessions of all its sites, and those of the others stay unused."""
    state, domains = read_cookies(path), {domain_of(host_of(url)) for url in homes}
    cookies = [
        c for c in state.cookies if domain_of(f"[{c.domain}]" if ":" in c.domain else c.domain) in domains
    ]
    storage = {
        origin: kept for origin, kept in state.local_storage.items() if domain_of(host_of(origin)) in domains
    }
    expired = [cookie for cookie in cookies if cookie.expires <= time.time()]
    site, remedy = host_of(homes[0]), "log in there with a browser, and save the cookies again"
    if len(cookies) == len(expired) and not (storage or credentials.login):
        fault = (
            f"The cookies for {site} in {path} have expired"
            if cookies
            else f"{path} has no cookie for {site}"
        )
        raise PagekinError(f"{fault}: {remedy}.")
    for cookie in cookies:
        if cookie not in expired:
            credentials.cookies.add(cookie)
    credentials.local_storage.update(storage)
    credentials.has_saved_state = True
