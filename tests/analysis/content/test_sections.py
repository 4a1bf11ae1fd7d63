from analysis.content.sections import sections_of
from analysis.page import Page


def sections(html, dropped=()):
    page = Page.from_html(html, "http://a.test/")
    kept = bytes(line not in dropped for line in page.layout.lines)
    text = "\n".join(line for line in page.layout.lines if line not in dropped)
    return [
        (text[start:].split("\n")[0], path, anchor) for start, path, anchor in sections_of(page, kept, kept)
    ]


def test_each_section_has_its_path_and_the_anchor_that_scrolls_to_it():
    html = """<h2>Menu</h2><p>Before<h1 id=top>Top<a href=#top>¶</a></h1>
    <section id=fares><span id=index-0></span><h2>Fares</h2><h4>Plain</h4>
    <dl><dt id=pay>pay()<dd>Pays.<dt>Term<dd>No id.</dl></section><a name=old></a><h2><img alt=Icon> Old</h2>"""
    assert sections(html, dropped=["Menu", "Icon"]) == [
        ("Before", (), ""),
        ("Top", ("Top",), "top"),
        ("Fares", ("Top", "Fares"), "fares"),
        ("Plain", ("Top", "Fares", "Plain"), "fares"),
        ("pay()", ("Top", "Fares", "Plain", "pay()"), "pay"),
        ("Old", ("Top", "Old"), "old"),
    ]


def test_the_first_section_starts_the_text():
    assert sections("<p>Menu<h1>Top</h1>", dropped=["Menu"]) == [("Top", ("Top",), "")]
    assert sections("") == [("", (), "")]
