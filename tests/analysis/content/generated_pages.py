"""Random pages, dense with the signs and nestings that Markdown is likely to misread."""

from html import escape

WORDS = [
    *'ab1語é.*_`[]()<>&#;!\\|-+=~:$"\u3000\1',
    *"     ",
    "word",
    "&amp;",
    "1. ",
    "- ",
    "```",
    "<b>",
    "]:",
    "--",
]
SPANS = [
    "b",
    "strong",
    "i",
    "em",
    "del",
    "code",
    "span",
    "span style=text-decoration:LINE-through",
    "sup",
    "a href='x (1)&copy;'",
    "a href=#f",
    "a href=javascript:x",
]


def words(chance):
    return escape("".join(chance.choices(WORDS, k=chance.randint(1, 4))))


def inline(chance, depth=0):
    def part():
        kind = chance.random()
        if kind < 0.5 or depth > 3:
            return words(chance)
        if kind < 0.6:
            formula = f'<math alttext="{words(chance)}x"><mi>x</mi></math>'
            return chance.choice(
                ["<br>", "<br>", f'<img alt="{words(chance)}" src=i.png>', "<img src=j>", formula]
            )
        tag = chance.choice(SPANS)
        return f"<{tag}>{inline(chance, depth + 1)}</{tag.split()[0]}>"

    return "".join(part() for _ in range(chance.randint(1, 3)))


def blocks(chance, depth=0):
    def some(make):
        return "".join(make() for _ in range(chance.randint(1, 3)))

    def inner():
        return blocks(chance, depth + 1) if chance.random() < 0.4 else inline(chance)

    def cell():
        return f"<td{chance.choice(['', '', '', ' rowspan=2', ' colspan=2'])}>{inner()}</td>"

    def block():
        tag = chance.choice(
            ["p", "h3", "pre", "hr", "ul", "ol", "blockquote", "table", "dl", "a", "b"][
                : 3 if depth > 2 else None
            ]
        )
        if tag in ("ul", "ol"):
            return f"<{tag} start={chance.choice([1, 1, 7])}>{some(lambda: f'<li>{inner()}</li>')}</{tag}>"
        if tag == "table":
            return f"<table><tr><th>k<th>v{some(lambda: '<tr>' + some(cell))}</table>"
        if tag == "dl":
            return f"<dl><dt>{inline(chance)}<dd>{inner()}</dl>"
        if tag == "pre":
            return (
                "<pre>"
                + some(lambda: chance.choice(["\n", "\n\n", "\n\t", "\n  "]) + words(chance))
                + "</pre>"
            )
        return f"<{tag} href=y>{inline(chance) if tag in ('p', 'h3', 'hr') else inner()}</{tag}>"

    return some(block)
