"""The docs' examples run, against the demo's football site in place of example.org."""

import json
import re
import shlex
import shutil

import pytest

import pagekin
from crawler.policy.hosts import Host
from pagekin._cli.main import app
from pagekin._demo.web import demo_sites, serving
from scripts.write_reference import DOCS, KEYWORDS, keywords, regenerated

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
EXAMPLES = re.compile(r"^```(console|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
WITH_EXAMPLES = [page for page in PAGES if EXAMPLES.search(page.read_text())]


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """A folder with a crawl in ./pagekin-data and the files that the examples name; and the site's origin."""
    folder, site = tmp_path_factory.mktemp("docs"), demo_sites()[1]
    with serving([site]) as [home]:
        origin = home.rstrip("/")
        pagekin.crawl(home, workspace=folder / "pagekin-data", delay=0)
        pages = [(origin + path, page) for path, page in site.pages.items()]
        player, html = next((url, page.html) for url, page in pages if page.template == "player")
        name = re.findall("<h1.*?>(.*?)<", html)[0]
        files = {
            "sites.txt": home,
            "page.html": pages[-1][1].html,
            "examples.jsonl": lines([{"url": player, "fields": {"name": name}}]),
            "clicks.csv": f"query,url\nroutine vacuuming,{home}",
            "labels.csv": "\n".join(f"{url},{page.template}" for url, page in pages),
            "labelled.jsonl": lines({"url": url, "html": p.html, "label": p.template} for url, p in pages),
            "corpus.jsonl": lines(
                {"_id": str(n), "title": "", "text": word} for n, word in enumerate(["one", "two"])
            ),
            "queries.jsonl": lines([{"_id": "q", "text": "two"}]),
            "qrels.tsv": "query-id\tcorpus-id\tscore\nq\t1\t1",
        }
        for name, content in files.items():
            (folder / name).write_text(content + "\n")
        yield folder, origin, pages[-1][0]


def lines(objects):
    return "\n".join(map(json.dumps, objects))


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, stage, cli, tmp_path, monkeypatch):
    folder, origin, some_page = stage
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    if "$ pagekin crawl http" in page.read_text():
        shutil.rmtree("pagekin-data")
    monkeypatch.setattr(Host, "rest", lambda *_: None)
    for language, block in EXAMPLES.findall(page.read_text()):
        block = re.sub(r"https://example\.org/[\w-][^\s\"']*", some_page, block)
        block = block.replace("https://example.org", origin).replace("/mnt/", "mnt/")
        if language == "python":
            exec(loopback_only(block, origin), {})
        for command in re.findall(r"^\$ pagekin (.*)", block.replace("\\\n", " "), re.MULTILINE):
            code, _, errors = cli(
                *shlex.split(loopback_only(command, origin).partition(" > ")[0], comments=True)
            )
            assert code == 0, f"{command}: {errors}"


def loopback_only(example, origin):
    assert all(url.startswith(origin) for url in re.findall(r"\w+://\S+", example)), example
    return example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_generated_parts_are_fresh_and_links_lead_somewhere(page):
    text = page.read_text()
    assert text == regenerated(page), "run: python -m scripts.write_reference"
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_keywords_of_crawl_are_fresh():
    assert KEYWORDS.read_text() == keywords(), "run: python -m scripts.write_reference"


def test_every_command_has_an_example_and_every_page_is_listed():
    docs = "".join(page.read_text() for page in PAGES if page.name != "commands.md")
    for command in app.registered_commands:
        assert f"pagekin {command.name or command.callback.__name__.replace('_', '-')}" in docs
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(
        re.findall(r"docs/[\w-]+\.md", PAGES[0].read_text())
    )
