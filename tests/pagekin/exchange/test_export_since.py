import json
from pathlib import Path

import pytest

from pagekin._exchange.markdown_files import file_name

SHARED = "Tickets are sold on board, and cost a little less when they are bought at the kiosk on the quay."


def article(name, first="leaves at noon", note=""):
    return f"""<title>{name}</title><!-- {note} --><article><h1>The {name} ferry</h1>
    <p>The ferry to {name} {first} from the northern quay, and returns in the evening of the same day.
    <h2 id=fares>Fares</h2><p>{SHARED}</article>"""


@pytest.fixture
def refresh(cli, site):
    """After a first crawl. Calling it changes the site, and crawls again."""
    site.add_page("/", "/gone", "/moved", "/changed", "/same", "/new")
    site.routes.update({f"/{name}": article(name) for name in ("gone", "moved", "changed", "same")})
    cli("crawl", site.url, "--delay", 0, "--no-analysis")

    def change():
        site.routes.update({"/changed": article("changed", "is cancelled"), "/new": article("new")})
        site.routes["/same"] = article("same", note="built today")
        site.add_redirect("/moved", "/same")
        del site.routes["/gone"]
        assert cli("crawl", "--refresh", "--no-analysis")[0] == 0

    return change


def rows(cli, *arguments):
    return [json.loads(line) for line in cli("export", *arguments)[1].splitlines()]


def test_only_pages_whose_content_changed_are_given(cli, site, refresh):
    refresh()
    changes = {row["url"].removeprefix(site.url): row["change"] for row in rows(cli, "--since", 1)}
    assert changes == {"/gone": "gone", "/moved": "gone", "/changed": "changed", "/new": "new"}
    assert rows(cli, "--since", 2) == []
    assert "no run 3" in cli("export", "--since", 3)[2]


@pytest.mark.parametrize("unique", [[], ["--unique"]])
def test_the_chunks_since_a_run_turn_its_export_into_todays(cli, refresh, unique):
    store = {row["id"]: row["markdown"] for row in rows(cli, "chunks", *unique)}
    refresh()
    changes = rows(cli, "chunks", "--since", 1, *unique)
    for row in changes:
        if row["change"] == "gone":
            del store[row["id"]]
        else:
            assert row["id"] not in store
            store[row["id"]] = row["markdown"]
    assert store == {row["id"]: row["markdown"] for row in rows(cli, "chunks", *unique)}
    assert {row["change"] for row in changes} == {"new", "changed", "gone"}


def test_a_folder_is_updated_and_only_our_own_files_are_removed(cli, site, refresh):
    cli("export", "--format", "markdown", "-o", "corpus")
    files = {
        name: Path("corpus", file_name(f"{site.url}/{name}")) for name in ("gone", "moved", "changed", "new")
    }
    files["moved"].write_text("My own notes")
    refresh()
    _, _, err = cli("export", "--format", "markdown", "-o", "corpus", "--since", 1)
    assert "Wrote 2 pages to corpus, and removed 1 file" in err
    assert {name for name, file in files.items() if file.exists()} == {"moved", "changed", "new"}
    assert "is cancelled" in files["changed"].read_text()
