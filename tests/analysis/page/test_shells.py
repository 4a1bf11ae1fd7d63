import pytest

from tests.readings import read_page

FRAME = "<nav>" + "".join(f"<a href='/{n}'>Section number {n}</a>" for n in range(12)) + "</nav>"
WORDS = "<p>" + "Real words. " * 30


@pytest.mark.parametrize(
    "body",
    [
        f'{FRAME}<div id="root"></div><footer>{WORDS}</footer>',
        f'{FRAME}<main>\n<div class="spinner"></div>\n</main>',
        f"{FRAME}<p>Loading your orders…",
        f'{FRAME}<div id="catalogue"></div>',
        '<app-root><img src="logo.svg">Loading...</app-root>',
        '<div id="app">\n  <!-- drawn here -->\n</div><p>' + "Our shop since 1850. " * 8,
        '<div id="app"><h1>{{ title }}</h1><p>{{ item.text }}</p></div>',
        '<redoc spec-url="api.json"></redoc>',
        "<my-element></my-element>",
        "<div>This site does not work without JavaScript. Turn it on in your browser's settings, and come back.</div>",
        "<svg><title>" + "Icon " * 50 + '</title></svg><div id="__next"></div>',
    ],
)
def test_a_shell_is_flagged_whatever_stands_around_it(body):
    assert read_page("http://a.test/", f"<body>{body}<script src=a.js></script>".encode()).shell


@pytest.mark.parametrize(
    "body",
    [
        f'{FRAME}<div id="root">{WORDS}</div>',
        f'{FRAME}<div id="app"></div>{WORDS}',
        f'{FRAME}<div id="fb-root"></div><h1>Sunset</h1><img src="a.jpg">',
        f'{FRAME}<main><figure><img src="a.jpg"></figure></main>',
        f"{FRAME}<h1>Index</h1><a href='/a'>Apples</a><a href='/b'>Beans</a><div id='advert'></div>",
        f"{FRAME}<p>Write <code>{{{{ a }}}}</code> or <code>{{{{ b }}}}</code>.",
        f"{FRAME}<noscript>Enable JavaScript to comment.</noscript>{WORDS}",
    ],
)
def test_a_page_with_content_of_its_own_is_not(body):
    assert not read_page("http://a.test/", f"<body>{body}<script src=a.js></script>".encode()).shell
