import pagekin
from crawler.storage.workspace import Workspace
from tests.crawling import add_tree
from tests.loopback_site import page, response


def test_a_refresh_finds_what_is_new_changed_and_gone(site, crawl):
    def conditional(header, validator, value):
        fresh = response(page(), headers={validator: value})
        return lambda request: response(status=304) if request.headers.get(header) == value else fresh

    site.add_page("/", "/etag", "/dated", "/edited", "/removed", "/failing")
    site.routes["/etag"] = conditional("if-none-match", "ETag", '"v1"')
    site.routes["/dated"] = conditional("if-modified-since", "Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
    for path in "/edited", "/removed", "/failing", "/added":
        site.add_page(path, text=f"original{path[1:]}")
    first = crawl()
    assert pagekin.search("originalremoved", workspace=first.folder).hits
    site.routes["/edited"] = "<h1>rewritten</h1>" + page("/added")
    del site.routes["/removed"]
    site.add("/failing", status=500)
    site.requests.clear()

    crawled = crawl(refresh=True)
    assert {path: visit.change for path, visit in crawled.visits.items()} == {
        **dict.fromkeys(["/", "/etag", "/dated"], "unchanged"),
        **{"/edited": "changed", "/removed": "gone", "/added": "new", "/failing": None},
    }
    assert crawled.stored == first.stored - {"/removed"} | {"/added"}
    assert (crawled.rows, crawled.visits["/etag"].status) == (first.rows + 2, 200)
    assert next(r for r in site.requests if r.path == "/etag").headers["if-none-match"] == '"v1"'
    with Workspace.open(crawled.folder) as workspace:
        assert (
            workspace.tag_counts()[crawled.pages["/edited"].row].sum()
            > workspace.tag_counts()[first.pages["/edited"].row].sum()
        )
    assert [hit.url for hit in pagekin.search("rewritten", workspace=crawled.folder)] == [
        f"{site.url}/edited"
    ]
    assert not pagekin.search("originalremoved originaledited", workspace=crawled.folder).hits


def test_an_interrupted_refresh_goes_on_where_it_stopped(site, crawl, tmp_path):
    paths = add_tree(site, 30)
    crawl()
    site.requests.clear()
    assert crawl(refresh=True, delay=0.05, stop_at=3).stored == paths
    assert pagekin.status(workspace=tmp_path / "crawl").stored == len(paths)
    crawl(refresh=True)
    assert len(paths) <= len(site.asked()) <= len(paths) + 1


def test_a_refresh_that_breaks_off_keeps_the_whole_copy(site, crawl):
    site.add_page("/", text="whole " * 500)
    before = crawl().html
    site.routes["/"] = [response(page(text="newer " * 500))[:2000]]
    assert crawl(refresh=True).html == before
