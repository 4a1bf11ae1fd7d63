import os
from functools import partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from crawler.importing import Document, add_documents
from tests import postgres_server
from tests.crawling import crawl_site
from tests.loopback_site import Site

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

PROJECT = Path(__file__).parent.parent
SHARED_DATA = Path(os.environ.get("PAGEKIN_TEST_DATA", PROJECT.parent / "shared" / "data")).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has every program and the outside data, so there a test may not skip for want of either."""
    report = yield
    if report.skipped and os.environ.get("CI") and "Skipped: needs " in str(report.longrepr):
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    for name in "http_proxy", "https_proxy", "all_proxy":
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip(f"needs the outside test data, which is not in {SHARED_DATA}: set PAGEKIN_TEST_DATA")
    return SHARED_DATA


@pytest.fixture(scope="session")
def postgres():
    """One server for all the tests that do it no harm."""
    if not (postgres_server.programs() and find_spec("psycopg")):
        pytest.skip("needs PostgreSQL's server programs and the postgres extra")
    with postgres_server.Postgres() as server:
        yield server


@pytest.fixture
def make_site():
    sites = []

    def make(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
def make_workspace(tmp_path):
    """Takes {url: html}, or (url, html) and (url, html, label) tuples, or Documents. Returns the folder."""
    numbers = count()

    def make(pages, folder=None):
        folder = folder or tmp_path / f"workspace-{next(numbers)}"
        add_documents(folder, map(_document, pages.items() if isinstance(pages, dict) else pages))
        return folder

    return make


def _document(page):
    if isinstance(page, Document):
        return page
    url, html, *label = page
    return Document(url, html.encode(), [("content-type", "text/html; charset=utf-8")], *label)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in a temporary folder. Returns (exit code, stdout, stderr)."""
    from pagekin._cli.main import run

    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return invoke


@pytest.fixture
def crawl(tmp_path, site, monkeypatch):
    """Crawls the `site` fixture into one workspace, with short backoffs. See tests/crawling.py."""
    monkeypatch.setattr("crawler.policy.politeness.FIRST_BACKOFF", 0.02)
    return partial(crawl_site, tmp_path / "crawl", site)


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold the time, and every process of a parallel run must give a test the same id."""
    return argname if isinstance(val, bytes) else None
