"""Blogs made by real static site generators with their stock themes. The posts are cut from Python's manual."""

import json
import random
import re
import subprocess
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.reference_web import MANUALS

_POSTS = 240


class Post(NamedTuple):
    title: str
    day: date
    category: str
    tags: list[str]
    markdown: str


def posts() -> Iterator[Post]:
    """Prose of any length, some of it with headings, lists, code, quotations, pictures or tables."""
    sources = sorted(Path(MANUALS["python"][1], "_sources").glob("[hft]*/*.txt"))
    blocks = [" ".join(block.split()) for source in sources for block in source.read_text().split("\n\n")]
    prose = [re.sub(r":\w+:|[{}<>%#]", "", block) for block in blocks if re.match(r"[A-Z].{150}", block)]
    words = sorted(set(re.findall(r"\b[a-z]{6,12}\b", " ".join(prose))))
    draw = random.Random(0)
    tags, categories = draw.sample(words, 60), draw.sample(words, 16)

    def phrase() -> str:
        return " ".join(draw.sample(words, draw.randint(2, 5))).capitalize()

    extras: list[Callable[[], str]] = [
        lambda: f"## {phrase()}",
        lambda: "\n".join(f"- {phrase()}" for _ in range(4)),
        lambda: f"```python\nimport {draw.choice(words)}\nprint(len('{phrase()}') + 1)\n```",
        lambda: f"> {draw.choice(prose)}",
        lambda: f"![{phrase()}](/{draw.choice(words)}.png)",
        lambda: f"| {phrase()} | {phrase()} |\n| --- | --- |\n| {phrase()} | {phrase()} |",
    ]
    for number in range(_POSTS):
        parts = draw.sample(prose, draw.randint(1, 8))
        parts += [extra() for extra in extras if draw.random() < 0.35]
        text = "\n\n".join([parts[0], "<!-- more -->", *draw.sample(parts[1:], len(parts) - 1)])
        day = date(2004, 1, 1) + timedelta(30 * number)
        yield Post(phrase(), day, draw.choice(categories), draw.sample(tags, draw.randint(1, 4)), text)


def _write_posts(folder: Path, header: Callable[[Post], str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, post in enumerate(posts()):
        (folder / f"post-{number}.md").write_text(f"{header(post)}\n\n{post.markdown}\n")


def _front_matter(post: Post) -> str:
    fields = f"title: {post.title}\ndate: {post.day}\ncategories: [{post.category}]"
    return f"---\n{fields}\ntags: {json.dumps(post.tags)}\n---"


def pelican(folder: Path) -> Path:
    _write_posts(
        folder / "content",
        lambda p: f"Title: {p.title}\nDate: {p.day}\nCategory: {p.category}\nTags: {', '.join(p.tags)}",
    )
    (folder / "pelicanconf.py").write_text(
        "TIMEZONE = 'UTC'\nDEFAULT_PAGINATION = 10\nYEAR_ARCHIVE_SAVE_AS = 'year/{date:%Y}.html'\n"
        "ARTICLE_URL = ARTICLE_SAVE_AS = 'posts/{slug}.html'\n"
    )
    subprocess.run(["pelican", "-q", "content", "-s", "pelicanconf.py"], cwd=folder, check=True)
    return folder / "output"


def mkdocs(folder: Path) -> Path:
    _write_posts(folder / "docs/blog/posts", _front_matter)
    (folder / "docs/guide").mkdir(exist_ok=True)
    for number, post in zip(range(30), posts(), strict=False):
        (folder / f"docs/guide/{number}.md").write_text(f"# {post.title}\n\n{post.markdown}\n")
    (folder / "mkdocs.yml").write_text("site_name: Notes\ntheme: {name: material}\nplugins: [blog]\n")
    subprocess.run(["mkdocs", "build", "-q"], cwd=folder, check=True)
    return folder / "site"


def hexo(folder: Path) -> Path:
    _write_posts(folder / "source/_posts", _front_matter)
    (folder / "package.json").write_text('{"hexo": {"version": "7.3.0"}}')
    plugins = [f"hexo-generator-{name}" for name in ("index", "archive", "category", "tag")]
    plugins += [f"hexo-renderer-{name}" for name in ("ejs", "marked", "stylus")]
    subprocess.run(["npm", "install", "hexo@7.3.0", "hexo-theme-landscape", *plugins], cwd=folder, check=True)
    (folder / "_config.yml").write_text("theme: landscape\narchive_generator: {monthly: false}\n")
    subprocess.run(["npx", "hexo", "generate", "--silent"], cwd=folder, check=True)
    return folder / "public"


#: How each blog is built, and its kinds: paths that one file of the theme writes are one kind.
BLOGS: dict[str, tuple[Callable[[Path], Path], dict[str, str]]] = {
    "hexo": (
        hexo,
        {"post": r"^\d{4}/", "archive": r"^(archives|categories|tags)/", "latest": r"^(page/|index)"},
    ),
    "mkdocs": (mkdocs, {"post": r"^blog/\d{4}/", "list": r"^blog/", "guide": r"^guide/"}),
    "pelican": (
        pelican,
        {"post": r"^posts/", "archive": r"^year/", "list": r"^(tag/|category/|author/|index)"},
    ),
}
