import math
import threading

import pagekin
from pagekin._crawling import meanwhile
from pagekin._search import indexing
from tests.loopback_site import response


def test_an_idle_crawl_reads_its_pages_meanwhile_and_ends_with_the_same_results(site, tmp_path, monkeypatch):
    paths = [f"/{number}" for number in range(30)]
    site.add_page("/", *paths, "/last")
    for path in paths:
        site.add_page(path, title=f"Plum {path}", text=f"A page about the plum that is called {path}.")
    site.add_page("/last", title="Pear")
    at_the_end = pagekin.crawl(site.url, workspace=tmp_path / "after", delay=0)

    indexed, current_index = threading.Event(), indexing.current_index
    monkeypatch.setattr(indexing, "current_index", lambda *given: (current_index(*given), indexed.set())[0])
    for name, value in {"_FEWEST_PAGES": 31, "_LOOK_SECONDS": 0.05, "_IDLE_SHARE": math.inf}.items():
        monkeypatch.setattr(meanwhile, name, value)
    last = site.routes["/last"]
    site.routes["/last"] = lambda _: last if indexed.wait(25) else response(status=404)
    during = pagekin.crawl(site.url, workspace=tmp_path / "during", delay=0)

    def texts(name):
        return {page.url: page.main_text for page in pagekin.pages(tmp_path / name)}

    assert texts("during") == texts("after")
    assert during.clustering.clusters == at_the_end.clustering.clusters
    assert [hit.title for hit in pagekin.search("pear", workspace=tmp_path / "during")] == ["Pear"]
    assert not list((tmp_path / "during").glob("*-wal"))
