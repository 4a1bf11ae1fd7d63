import asyncio

import pytest

import pagekin

PATHS = [f"/{number}" for number in range(150)]


@pytest.fixture
def options(site, tmp_path):
    site.add_page("/", *PATHS)
    for path in PATHS:
        site.add_page(path, title=path)
    return {"urls": site.url, "workspace": tmp_path / "data", "delay": 0}


def test_every_page_comes_once_and_only_from_this_run(options):
    pagekin.crawl(**options, max_pages=5, analysis=False)
    earlier = {page.url for page in pagekin.pages(options["workspace"])}
    with pagekin.stream(**options, max_pages=1000) as pages:
        urls = [page.url for page in pages]
    assert (len(urls), len(earlier | set(urls)), pages.result.new_pages) == (146, 151, 146)


def test_the_async_form_gives_the_same_and_keep_chooses(options):
    async def titles():
        return {page.title async for page in pagekin.stream(**options, keep=lambda url: url.endswith("/7"))}

    assert asyncio.run(titles()) - {pagekin.page(options["urls"], workspace=options["workspace"]).title} == {
        "/7"
    }
    assert [page.title for page in pagekin.stream(**options, keep=lambda url: url.endswith("/8"))] == ["/8"]


def test_pages_come_during_the_crawl_and_leaving_the_loop_stops_it(options):
    for _ in pagekin.stream(**options | {"delay": 0.2}):
        break
    assert pagekin.status(workspace=options["workspace"]).queued > 50
    assert pagekin.crawl(**options, analysis=False).status.stored == 151


def test_an_exception_in_keep_is_the_callers_and_loses_nothing(options):
    with pytest.raises(ZeroDivisionError):
        list(pagekin.stream(**options, keep=lambda url: 1 / (not url.endswith("/9"))))
    assert pagekin.crawl(**options, analysis=False).status.stored == 151


def test_a_crawl_that_fails_raises(options):
    with pytest.raises(pagekin.PagekinError, match="404"):
        next(pagekin.stream(**options | {"urls": options["urls"] + "/missing"}))
