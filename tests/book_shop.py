"""A made-up shop whose pages do what real ones do to a scraper, with the right values beside them."""

import json
import random

ORIGIN = "https://books.test"
_WORDS = ["Amber", "River", "Winter", "Glass", "Harbour", "Night", "Garden", "Iron", "Paper", "Storm", "Salt"]
_PEOPLE = ["Ann Lee", "Bo Ek", "Cy Young", "Di Marsh", "Ed Pike", "Flo Reed", "Gus Oakes"]
_FRAME = """<!doctype html><html lang="en-GB"><head><title>{title} | Books</title>{head}</head><body>
<nav><a href="/">Home</a> <a href="/shelf/0">Shelves</a> <a href="/help">Help</a></nav>{body}
<footer>Page generated in 0.0{number} s. <span class="visits">{visits} people have been here</span></footer>"""


def _title(number):
    return " ".join(random.Random(number).sample(_WORDS, 3)) + f" {_WORDS[number % 11].lower()}s"


def book(number):
    """None for what its page lacks."""
    chance = random.Random(number)
    return {
        "title": _title(number),
        "author": chance.sample(_PEOPLE, 1 + number % 3 // 2),
        "price": f"£{5 + number}.{chance.randrange(10, 99)}",
        "translator": chance.choice(_PEOPLE) if number % 3 == 0 else None,
        "isbn": f"978{chance.randrange(10**9, 10**10)}",
        "weight": f"{200 + 7 * number} g",
        "shipping_weight": f"{300 + 9 * number} g" if number % 2 else None,
        "pages": str(100 + 13 * number),
        "published": f"{1 + number % 28} March {1990 + number % 30}",
        "sku": f"B-{number * 37}",
        "cover": f"{ORIGIN}/covers/{number}.jpg",
    }


def book_page(number, price_class="price"):
    own = book(number)
    labels = {
        "translator": "Translator",
        "isbn": "ISBN",
        "shipping_weight": "Shipping Weight",
        "weight": "Weight",
    }
    rows = "".join(
        f"<tr><th>{label}</th><td>{own[key]}</td></tr>" for key, label in labels.items() if own[key]
    )
    authors = ", ".join(f'<a href="/author/{name[:2]}">{name}</a>' for name in own["author"])
    story = "".join(
        f"<p>In part {n} of this tale, {own['author'][0]} tells what became of the {_title(n + number)}.</p>"
        for n in range(2 + number % 3)
    )
    related = "".join(
        f'<li><a href="/book/{n}">{_title(n)}</a> <b>£{n}.00</b></li>'
        for n in range(number + 50, number + 54)
    )
    data = json.dumps({"@type": "Book", "name": own["title"], "sku": own["sku"]})
    body = f"""{"<div>Sale this week</div>" * (number % 4 == 0)}<div><h1>{own["title"]}</h1>
        <img class="cover" src="../covers/{number}.jpg"><p class="author">by {authors}</p>
        <span class="{price_class}">{own["price"]}</span><table class="facts">{rows}</table>
        <p>Pages: {own["pages"]} | Published: {own["published"]}</p><div class="story">{story}</div>
        <a href="/print/{number}">Print</a></div><div class="advert">Try {_WORDS[number % 5]} tea</div>
        <h3>Readers also bought</h3><ul>{related}</ul>"""
    head = f'<script type="application/ld+json">{data}</script>'
    return _FRAME.format(title=own["title"], head=head, body=body, number=number, visits=1000 + number)


def shelf_page(number):
    """Six books in a grid of two rows."""

    def card(n):
        offer = '<em class="offer">Signed copy</em>' * (n % 4 == 0)
        return f"""<div class="card"><img src="/covers/{n}.jpg">{offer}<h3><a href="/book/{n}">{_title(n)}</a></h3>
            <span class="cost">{book(n)["price"]}</span><button>Add to basket</button></div>"""

    rows = "".join(
        f'<div class="row">{"".join(card(6 * number + 3 * r + n) for n in range(3))}</div>' for r in (0, 1)
    )
    body = f'<main class="shelf"><h2>Shelf {number}</h2>{rows}</main>'
    return _FRAME.format(title=f"Shelf {number}", head="", body=body, number=number, visits=number)


def shop(books=24, shelves=8, **changes):
    """By URL."""
    pages = {f"{ORIGIN}/book/{number}": book_page(number, **changes) for number in range(books)}
    return pages | {f"{ORIGIN}/shelf/{number}": shelf_page(number) for number in range(shelves)}
