"""A shop of seven templates whose URLs say nothing, so that only the places of links tell them apart."""

from collections import Counter
from hashlib import md5

_PER_LIST = 20


def path(kind, number=0):
    return "/" if kind == "home" else "/" + md5(f"{kind}{number}".encode()).hexdigest()


def _links(name, kind, numbers):
    items = "".join(
        f'<li><a href="{path(kind, n)}">{path("title", n)[1:].translate(_LETTERS)}</a>' for n in numbers
    )
    return f'<ul class="{name}">{items}</ul>' if items else ""


_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def _page(kind, number, content):
    parts = "".join(
        f'<div class="{kind}-{part}"><p>{part}</p></div>' for part in ("top", "text", "side", "end")
    )
    menu = f'<a href="/">Home</a><a href="{path("news")}">News</a>'
    text = path(kind, number).translate(_LETTERS)
    return (
        f'<!doctype html><title>{kind}</title><body class="{kind}"><nav class="menu">{menu}</nav>'
        f'<main>{parts}<p>{text}</p>{content}</main><footer class="foot">Shop</footer>'
    )


class Shop:
    """Brands are linked only from every fourth product, and authors only from articles, behind the news."""

    def __init__(self, site, products=1200, articles=60):
        self.site, self.kinds = site, {}
        lists = products // _PER_LIST
        self._add("home", 0, _links("shelves", "list", range(0, lists, 3)))
        for n in range(lists):
            onward = _links("pager", "list", [n + 1] if (n + 1) % 3 and n + 1 < lists else [])
            self._add(
                "list", n, _links("goods", "product", range(n * _PER_LIST, (n + 1) * _PER_LIST)) + onward
            )
        for n in range(products):
            related = _links("related", "product", [(n * 7 + 1) % products])
            self._add("product", n, related + _links("maker", "brand", [] if n % 4 else [n // 4 % 15]))
        for n in range(15):
            self._add("brand", n, "")
            self._add("author", n, "")
        for n in range(articles // 10):
            onward = _links("older", "news", [n + 1] if n + 1 < articles // 10 else [])
            self._add("news", n, _links("stories", "article", range(n * 10, n * 10 + 10)) + onward)
        for n in range(articles):
            self._add("article", n, _links("byline", "author", [n % 15]))

    def _add(self, kind, number, content):
        self.kinds[path(kind, number)] = kind
        self.site.routes[path(kind, number)] = _page(kind, number, content)

    def url(self, kind, number=0):
        return self.site.url + path(kind, number)

    def asked(self):
        """How many pages of each kind were requested."""
        return Counter(self.kinds.get(asked) for asked in self.site.asked())

    def add_sitemap(self):
        entries = "".join(f"<url><loc>{self.site.url}{page}</loc></url>" for page in self.kinds)
        self.site.add("/sitemap.xml", f"<urlset>{entries}</urlset>", headers={"Content-Type": "text/xml"})

    def move_everything(self):
        """Each page but the home page now redirects to its path with a slash."""
        for old in [page for page in self.kinds if page != "/"]:
            self.site.routes[old + "/"] = self.site.routes[old]
            self.site.add_redirect(old, old + "/")
            self.kinds[old + "/"] = self.kinds.pop(old)
