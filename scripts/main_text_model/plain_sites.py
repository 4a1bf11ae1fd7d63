"""Made-up sites of small, plainly written pages, which the labelled data lacks. `data-truth` brackets the content."""

import random

SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in ("a", "e", "i", "o", "u", "an", "or")]
COMMON = ["the", "of", "and", "a", "to", "in", "is", "for", "it", "that", "with", "on"]


class Writer:
    def __init__(self, seed):
        self.chance = random.Random(seed)

    def words(self, fewest, most):
        def word():
            kind = self.chance.random()
            if kind < 0.25:
                return self.chance.choice(COMMON) if kind > 0.05 else str(self.chance.randrange(300))
            return "".join(self.chance.choices(SYLLABLES, k=self.chance.randint(1, 3)))

        return " ".join(word() for _ in range(self.chance.randint(fewest, most))).capitalize()

    def some(self, make, fewest, most):
        return "".join(make() for _ in range(self.chance.randint(fewest, most)))

    def link(self, most=2):
        return f"<a href=/x>{self.words(1, most)}</a> "

    def sentence(self):
        return self.words(2, self.chance.choice([5, 20])) + self.chance.choice(
            [". ", ". ", ", ", f" {self.link()}. "]
        )

    def paragraph(self):
        return f"<p>{self.some(self.sentence, 1, self.chance.choice([1, 4]))}</p>"

    def block(self, label):
        """`label` gives words that other pages have too."""
        cells = self.chance.randint(1, 4)
        own = self.chance.choice([lambda: self.words(1, 2), lambda: self.words(1, 6), lambda: self.link(5)])
        name = self.chance.choice(
            ["", "", " id=social", " id=cookies", " id=share", " id=menu", " class=note"]
        )
        tag = self.chance.choice(["div", "section"])

        def row(make, tag="td"):
            return "<tr>" + self.some(lambda: f"<{tag}>{make()}", cells, cells)

        return self.chance.choice(
            [
                *[self.paragraph] * 4,
                lambda: f"<h2>{label()}</h2>{self.paragraph()}",
                lambda: f"<{tag}{name}><h2>{self.words(1, 4)}</h2>{self.some(self.paragraph, 1, 2)}</{tag}>",
                lambda: f"<p>{self.words(1, 3)}</p>",
                lambda: (
                    f"<ul><li>{own()}{self.some(lambda: '<li>' + self.chance.choice([own, own, label])(), 1, 6)}</ul>"
                ),
                lambda: f"<ul>{self.some(lambda: f'<li>{label()}: {own()}', 2, 4)}</ul>",
                lambda: f"<table>{row(label, 'th')}{self.some(lambda: row(own), 1, 4)}</table>",
                lambda: f"<dl>{self.some(lambda: f'<dt>{label()}<dd>{own()}', 1, 3)}</dl>",
                lambda: (
                    f"<h2>{label()}</h2><pre>{self.chance.choice([own, label])()}</pre>{self.paragraph()}"
                ),
                lambda: f"<table>{self.some(lambda: row(lambda: self.chance.randrange(12)), 3, 6)}</table>",
                lambda: f"<blockquote>{self.paragraph()}</blockquote>",
                lambda: (
                    f"<div>{self.some(lambda: f'<div><h3>{self.link(7)}</h3><p>{self.words(2, 9)}</div>', 2, 8)}</div>"
                ),
                lambda: f"<figure><img alt=x><figcaption>{self.words(2, 9)}</figcaption></figure>",
            ]
        )()

    def annex(self, labels):
        """Cards that lead to other pages, or facts with their labels."""
        if len(labels[0]) % 2:
            return self.some(
                lambda: f"<div><h3>{self.link(7)}</h3><p><a href=/x>{labels[1]}</a></div>", 6, 12
            )
        facts = f"<li>{labels[1]}: {labels[0]}<li>{labels[2]}: {self.some(lambda: self.link(4) + ', ', 1, 8)}"
        return f"<h3>{labels[0]}</h3><ul>{facts}</ul>"


def plain_site(seed, count):
    site = Writer(seed)
    pick, is_named = site.chance.choice, site.chance.random() < 0.5
    labels = [site.words(1, 2) for _ in range(3)]

    def box(tag, inner):
        return f"<{tag}>{inner}</{tag}>" if is_named else f"<div>{inner}</div>"

    def links(writer, most):
        return "<ul>" + writer.some(lambda: f"<li>{writer.link(most)}", 2, 7) + "</ul>"

    menu = box("nav", pick([site.some(site.link, 2, 6), links(site, 2)]))
    notice = f"<div class={'cookie-bar' if is_named else 'c'}>{site.words(8, 25)}.</div>"
    top = pick([menu, menu, menu + notice, box("header", site.words(1, 3) + menu)])
    foot = box(
        "footer", pick(["Copyright ", "© ", ""]) + site.words(2, pick([3, 12])) + pick(["", links(site, 2)])
    )
    foot = pick(["", foot, foot, foot + notice])
    tag = pick(["main", "article", "div"]) if is_named else "div"
    wrap = pick(["{}", f"<{tag}>{{}}</{tag}>", f"<{tag}>{{}}</{tag}>"])
    frames = ["{top}{body}{foot}", "{top}<div>{side}{body}</div>{foot}", "{top}{body}{side}{foot}"]
    tables = [
        "<table><tr><td>{top}<td>{body}<tr><td>{foot}</table>",
        "<table><tr><td>{body}<tr><td>{foot}</table>",
    ]
    frame = pick(["{body}", "{body}{foot}", *tables, *frames, *frames])
    side_title, is_titled, most_blocks = site.words(1, 2), pick([0, 1]), pick([1, 2, 4, 10])
    level, is_split = pick(["h1", "h1", "h1", "h2", "p", "div", "div"]), pick([0, 0, 1])
    shared = pick(["", "", "", site.paragraph()])  # as the variants of a product have
    pager_labels = pick([None, None, ("Previous", "Next"), (site.words(1, 1), site.words(1, 1))])
    has_annex = pick([0, 0, 1])  # the content goes on in a second box
    menu_inside = pick([None] * 4 + ["navbar", "menu", "sidebar"]) if is_named else None
    for number in range(count):
        page = Writer(f"{seed} {number}")
        title, blocks = page.words(1, 6), page.chance.randint(not shared, most_blocks)
        head = marked(f"<{level}>{title}</{level}>")
        pieces = [marked(page.block(lambda: pick(labels))) for _ in range(blocks)]
        cut = page.chance.randint(1, 3) if has_annex else len(pieces)
        text, annex = marked(shared) + "".join(pieces[:cut]), "".join(pieces[cut:])
        if menu_inside:
            text = f"<div class={menu_inside}>{links(page, 3)}{links(page, 3)}{links(page, 3)}</div>{text}"
        body = f"<div>{head}</div><div>{text}</div>" if is_split else head + text
        if has_annex:
            body = f"<div>{body}</div><div>{annex}{marked(page.annex(labels))}</div>"
        if pager_labels:
            form = "<a href=/x><p>{}</p><p>{}</p></a>" if seed % 2 else "<p>{}: <a href=/x>{}</a></p>"
            pager = "".join(form.format(each, page.words(1, 7)) for each in pager_labels)
            body = f"<div>{body}</div><div>{pager}</div>"
        side = "" if wrap == "{}" else box("aside", f"<h3>{side_title}</h3>{links(page, 5)}")
        parts = {"top": top, "body": wrap.format(body), "side": side, "foot": foot}
        yield f"<title>{title * is_titled}</title>" + frame.format(**parts)


def marked(content):
    return f"<i data-truth></i>{content}<i data-truth></i>"
