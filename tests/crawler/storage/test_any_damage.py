"""Flip, cut or delete each file of a workspace in turn: no command may give a wrong answer.

PAGEKIN_DAMAGE_ROUNDS=N tries every kind of damage on every file N times, instead of a sample.
"""

import json
import os
import random
import re
import shutil
from fnmatch import fnmatch

import pytest

import pagekin
from crawler.storage import blocks, page_files
from tests.template_pages import html_of

ROUNDS = int(os.environ.get("PAGEKIN_DAMAGE_ROUNDS", 0))
COMMANDS = [
    ("status", "--format", "json"),
    ("export", "pages"),
    ("export", "links"),
    ("export", "vectors"),
    ("export", "vectors", "--features", "tags"),
    ("search", "quince", "--ranker", "usage", "--format", "json"),
    ("search", "quince", "--ranker", "pagerank", "--format", "json"),
    ("cluster", "--show"),
    *[("export", "findings"), ("cluster",), ("diff",), ("runs",)] * bool(ROUNDS),
]
# Any damage to these must be found. Elsewhere a flip may hit a byte that means nothing.
CHECKED_WHOLE = ["*/bodies/*", "*/vectors/*", "*/frontier*.sqlite"]
# Without a shadow, these leave no trace when they are deleted.
TRACELESS = ["crawl/derived/clustering.arrays", "crawl/user/*"]


def flip(path, chance):
    content, times = bytearray(path.read_bytes()), path.stat()
    # Most of a small database is padding.
    at = chance.choice([at for at, byte in enumerate(content) if byte])
    content[at] ^= chance.choice([0xFF, 1 << chance.randrange(8)])
    path.write_bytes(content)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))  # as a failing disk leaves them
    return at


def cut(path, chance):
    os.truncate(path, size := chance.choice([0, chance.randrange(path.stat().st_size - 1)]))
    return size


def delete(path, _):
    path.unlink()


def matches(name, patterns):
    return any(fnmatch(name, pattern) for pattern in patterns)


@pytest.fixture
def answers(cli, tmp_path):
    def answer(command):
        code, out, err = cli(*command, "-w", tmp_path / "live" / "crawl")
        if command[0] == "status" and not code:
            out = str({key: json.loads(out)[key] for key in ("stored", "queued", "outcomes", "hosts")})
        return code, out, err

    return lambda: {command: answer(command) for command in COMMANDS}


def make_workspace(site, crawl, folder, shadows):
    kinds = ["article", "product"] * 8
    site.add_page("/", *(f"/{number}" for number in range(len(kinds))))
    for number, kind in enumerate(kinds):
        site.routes[f"/{number}"] = html_of(kind, number) + f"<p>Quince {number}"
    crawl(workspace=folder, shadows=shadows)
    pagekin.cluster(workspace=folder)
    pagekin.rename_cluster(0, name="Mine", workspace=folder)
    pagekin.record_click("quince", url=f"{site.url}/7", workspace=folder)
    site.routes["/3"] += " and medlar"
    crawl(workspace=folder, refresh=True)
    pagekin.cluster(workspace=folder)


def own_facts(exported):
    rows = map(json.loads, exported.splitlines())
    return {
        (row["url"], row["status"], row["title"], row["text"]) for row in rows if row["outcome"] == "stored"
    }


@pytest.mark.parametrize("has_shadow", [True, False])
def test_every_command_is_right_or_says_what_is_wrong(
    site, crawl, cli, answers, tmp_path, monkeypatch, has_shadow
):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 8000)
    monkeypatch.setattr(page_files, "SEGMENT_BYTES", 200)
    live, whole, chance = tmp_path / "live", tmp_path / "whole", random.Random(ROUNDS + has_shadow)
    make_workspace(site, crawl, live / "crawl", [live / "shadow"] * has_shadow)
    right = answers()
    assert not any(code for code, _, _ in right.values())
    shutil.copytree(live, whole)
    names = sorted(str(p.relative_to(whole)) for p in whole.rglob("*") if p.is_file() and p.stat().st_size)
    cases = [(name, damage) for name in names for damage in (flip, cut, delete)] * ROUNDS
    sampled = [name for name in names if name.startswith("crawl/") != has_shadow or "/derived/" not in name]
    sampled = chance.sample(sampled, 12)
    for name, damage in cases or [(name, chance.choice([flip, cut, delete])) for name in sampled]:
        shutil.rmtree(live)
        shutil.copytree(whole, live)
        case = name, damage.__name__, damage(live / name, chance)
        found = cli("verify", "-w", live / "crawl")[0]
        assert found == 3 or (found == 0 and (not matches(name, CHECKED_WHOLE) or damage is flip)), case
        is_traceless = damage is delete and matches(name, TRACELESS)
        # A changed letter in a name cannot be told from the user's own edit.
        is_traceless |= damage is flip and name.endswith("cluster-names.json") and not found
        for command, (code, out, err) in answers().items():
            if code:
                assert (code, err.count("Error: "), "pagekin " in err) == (1, 1, True), (case, command, err)
                assert found or is_traceless, (case, command)
            elif out != right[command][1] and not is_traceless:
                assert found, (case, command)
                assert re.search("verify --repair|cannot be (read|compared)", err), (case, command, err)
                if command == ("export", "pages"):
                    assert own_facts(out) <= own_facts(right[command][1]), case
        # A crawl syncs the shadow, which must stay able to mend. Changed options could send it anywhere.
        if name != "crawl/options.json" and chance.random() < 0.5:
            assert cli("crawl", "--no-analysis", "-w", live / "crawl")[0] in (0, 1), case
        assert cli("verify", "--repair", "-w", live / "crawl")[0] == 0, case
        assert cli("verify", "-w", live / "crawl")[0] == 0, case
        if "/bodies/" in name and not has_shadow:
            crawl(workspace=live / "crawl")
        exported = cli("export", "pages", "-w", live / "crawl")[1]
        assert own_facts(exported) == own_facts(right["export", "pages"][1]), case
