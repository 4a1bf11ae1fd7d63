"""The search page's server in a thread of the test's process, and pages to put behind it."""

import asyncio
import http.client
import json
import threading
from concurrent.futures import Future
from contextlib import closing, contextmanager
from html import escape
from typing import NamedTuple
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser

from analysis.progress import no_progress
from pagekin._web.library import View
from pagekin._web.serving import listen, running

#: Would close an attribute, an element or a script, and reverse the text after it.
MARKUP = (
    "\"'></title></script><img src=/planted onerror=alert(1)><script>alert(1)</script>{{7*7}}\u202e\x1b[31m"
)


def shop(origin="https://shop.test"):
    """Twelve products and eight recipes, as (url, html, label)."""
    fruits = "apple pear plum cherry quince fig lime melon peach mango grape lemon".split()  # noqa: SIM905
    for number, fruit in enumerate(fruits):
        body = f"""<header><nav><a href="/recipe/0">Recipes</a></nav></header><main class="product">
            <img class="photo"><h1>{fruit}</h1><p class="blurb">A crate of ripe {fruit} fruit.</p>
            <form class="buy"><input><button>Buy</button></form></main><footer>Shop</footer>"""
        yield f"{origin}/product/{number}", f'<title>Fresh {fruit}</title><body class="buy">{body}', "product"
    for number, fruit in enumerate(fruits[:8]):
        body = f"""<aside class="contents">Recipes</aside><article class="recipe"><h1>{fruit} jam</h1>
            <ol class="steps"><li>Boil the {fruit} fruit<li>Add sugar</ol><table class="amounts"><tr><td>1<td>2
            <tr><td>3<td>4</table><a href="/product/{number}">Buy {fruit}</a></article>"""
        yield f"{origin}/recipe/{number}", f'<title>{fruit} jam</title><body class="cook">{body}', "recipe"


def marked_up_pages():
    """Pages with MARKUP in every place that we show, some under addresses that are not for the web."""
    text = escape(MARKUP)
    html = f"""<title>odd {text}</title><meta name=description content="{text}"><body class="{text}">
        <h1>odd {text}</h1><p>odd {text} NUMBER</p><a href="javascript:alert(1)">{text}</a>
        <a href='/gone?"><b>'>{text}</a><script>alert(1)</script><img src="/planted">"""
    urls = [f"https://odd.test/{number}?{MARKUP}" for number in range(4)]
    urls += ["javascript:alert(1)", "data:text/html,<script>alert(1)</script>", "//odd.test/", "http://[odd/"]
    return [(url, html.replace("NUMBER", str(number)), MARKUP) for number, url in enumerate(urls)]


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def tree(self):
        return LexborHTMLParser(self.text)


class Server(NamedTuple):
    url: str
    port: int

    def ask(self, method, path, body=None, headers=None):
        """Follows no redirect."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(
                method, path, json.dumps(body) if isinstance(body, dict) else body, headers or {}
            )
            answer = connection.getresponse()
            return Answer(answer.status, answer.headers, answer.read().decode())

    def get(self, path, headers=None, **query):
        return self.ask("GET", f"{path}?{urlencode(query)}" if query else path, headers=headers)


@contextmanager
def served(folder, port=0):
    started = Future()

    async def run(listener, view):
        stop = asyncio.Event()
        async with running(listener, view, "127.0.0.1") as address:
            started.set_result((address, asyncio.get_running_loop(), stop))
            await stop.wait()

    with closing(listen("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=asyncio.run, args=[run(listener, View(folder, no_progress))])
        thread.start()
        address, loop, stop = started.result(timeout=60)
        try:
            yield Server(address.rstrip("/"), listener.getsockname()[1])
        finally:
            loop.call_soon_threadsafe(stop.set)
            thread.join()
