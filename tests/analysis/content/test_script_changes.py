import pytest

from analysis.content.script_changes import what_was_added
from analysis.page import Page
from analysis.page.routes import RENDERED_MARK

PAGE = """<nav><a href="/">Home</a>{nav}</nav><main><h1>Kettle</h1><p>It boils water, and then it switches itself off.
</p><pre>{code}</pre>{main}</main>{end}"""


def added(nav="", main="", end="", code="boil(water)"):
    plain = PAGE.format(nav="", main="", end="", code="boil(water)")
    rendered = PAGE.format(nav=nav, main=main, end=end, code=code)
    return what_was_added(
        Page("http://a.test/", plain.encode()), Page("http://a.test/", RENDERED_MARK + rendered.encode())
    )


@pytest.mark.parametrize(
    "change",
    [
        {"main": "<p>Tue Dec 29 2026 04:11:00 GMT+0000 (Coordinated Universal Time)</p>"},
        {"main": "<p>Updated 3 minutes ago</p>"},
        {"main": "<div class='ad-slot'>Buy cheap shoes today <a href='/out?to=shoes'>here</a></div>"},
        {"main": "<div><a href='https://shoes.test/'>Buy cheap shoes today</a></div>"},
        {"main": "<div><b>Sponsored</b><p>Cheap shoes for all the family</p></div>"},
        {"end": "<div id='cookieConsent'><p>Your privacy matters</p><a href='/privacy'>More</a></div>"},
        {"end": "<div><p>We use cookies to improve your visit.</p><a href='/privacy'>Learn more</a></div>"},
        {"end": "<p>This site uses cookies.</p><button>Accept</button>"},
        {"nav": "<div>Dark theme</div>"},
        {"code": "<span>boil</span>(<span>water</span>)<button>Copy</button>"},
        {"main": "<a href='#top'></a>"},
    ],
)
def test_what_does_not_count(change):
    assert added(**change) == ""


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"main": "<span class='price'>€24</span>"}, 'adds "€24"'),
        ({"end": "<aside>€24</aside>"}, 'adds "€24"'),
        ({"end": "<ul class='reviews'><li>10:15</li><li>Too loud</li></ul>"}, 'adds "Too loud"'),
        ({"main": "<p>Serve with cookies</p>"}, 'adds "Serve with cookies"'),
        ({"nav": "<a href='/a'></a><a href='#/b'></a>"}, "adds 2 links"),
    ],
)
def test_what_does(change, told):
    assert added(**change) == told
