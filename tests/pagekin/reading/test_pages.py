import json

import pytest

import pagekin

HTML = """<html lang=en><title>Fares</title><meta name=author content="Ann Lee"><h1 id=top>Fares</h1>
<p>A single <a href="/zones#one">fare</a> is valid for ninety minutes on every bus, tram and ferry in the city."""


def test_a_loose_page_and_a_stored_one_have_the_same_parts(cli, make_workspace):
    folder = make_workspace({"http://a.test/fares": HTML})
    [stored] = pagekin.pages(workspace=folder)
    row = json.loads(cli("export", "-w", folder)[1])
    for page in stored, pagekin.read(HTML, row["url"]), pagekin.read(HTML.encode("utf-16"), row["url"]):
        assert (page.html, page.links) == (HTML, ["http://a.test/zones"])
        assert all(
            getattr(page, name) == row[name] for name in ("url", "title", "text", "main_text", "markdown")
        )
        assert page.metadata == {name: row[name] or None for name in page.metadata}
        assert page.metadata["author"] == "Ann Lee"
        assert [chunk.id for chunk in page.chunks()] == [
            json.loads(cli("export", "chunks", "-w", folder)[1])["id"]
        ]


def test_changing_what_css_gives_leaves_the_page_alone():
    page = pagekin.read(HTML + " " * 2_000_000)
    [link] = page.css("p > a")
    assert (link.text(), link.attributes["href"]) == ("fare", "/zones#one")
    link.decompose()
    assert "single fare is" in page.markdown
    with pytest.raises(pagekin.UsageError, match="not a CSS selector"):
        page.css("p >> [")


def test_a_page_is_found_through_redirects_and_a_missing_one_is_explained(site, tmp_path):
    site.add_page("/", "/old", "/gone")
    site.add_redirect("/old", "/new")
    site.add_page("/new")
    pagekin.crawl(site.url, workspace=tmp_path, delay=0, analysis=False)
    assert pagekin.page(f"{site.url}/old", workspace=tmp_path).url == f"{site.url}/new"
    assert [page.status for page in pagekin.pages(tmp_path, match="new$")] == [200]
    with pytest.raises(pagekin.PagekinError, match="HTTP 404"):
        pagekin.page(f"{site.url}/gone", workspace=tmp_path)
    with pytest.raises(pagekin.UsageError, match="regular expression"):
        pagekin.pages(tmp_path, match="(")
