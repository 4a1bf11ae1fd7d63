import dataclasses
import subprocess
import sys

import pytest

from analysis.page import Page, page, reading
from analysis.page.outline import outline_of
from tests.readings import read_page

URL = "http://a.test/b/c.html"


def test_a_page_is_parsed_once_and_never_changed(monkeypatch):
    parsed, parse = [], page.parse
    for module in page, reading:
        monkeypatch.setattr(module, "parse", lambda markup: parsed.append(markup) or parse(markup))
    one = Page(URL, b"<title>T</title><script>x</script><div id=app></div><h1><a href=d>D</a></h1>")
    assert not parsed
    assert (one.title, one.reading.shell, one.headings[0].text) == ("T", True, "D")
    assert one.anchors == [("http://a.test/b/d", "D")]
    assert all([one.tokens, one.layout.lines, outline_of(one).blocks, one.css("script")])
    assert len(parsed) == 1


def test_a_page_reads_as_the_crawl_does():
    body = (
        b"<base href=/z/><link rel=canonical href=y><meta name=robots content=noindex><a href='x?sid=1'>x</a>"
    )
    found = Page(URL, body).reading
    assert found == read_page(URL, body)
    assert (found.canonical, found.noindex) == ("http://a.test/z/y", True)
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.noindex = False


def test_every_link_is_resolved_in_the_encoding_of_its_page():
    body = '<a href="/s?q=да&utm_source=x#top">Да</a>'.encode("cp1251")
    one = Page(URL, body, [("Content-Type", "text/html; charset=windows-1251")])
    assert one.anchors == [("http://a.test/s?q=%E4%E0", "Да")]
    assert one.reading.links == (one.resolve("/s?q=да"),) == ("http://a.test/s?q=%E4%E0",)
    assert one.absolute("/s?q=да&utm_source=x#да") == "http://a.test/s?q=%E4%E0&utm_source=x#%D0%B4%D0%B0"
    assert (one.resolve("mailto:a@b.test"), one.absolute("mailto:a@b.test")) == (None, "mailto:a@b.test")


def test_decoded_text_is_not_decoded_again():
    assert Page.from_html("\ufeff<meta charset=windows-1251><title>é\ud800", URL).title == "é?"


def test_importing_it_loads_no_numpy():
    check = "import sys; from analysis.page import Page; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
