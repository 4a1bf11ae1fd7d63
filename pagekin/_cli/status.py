"""`pagekin status`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

import pagekin
from analysis.phrases import counted
from pagekin._cli.terminal import (
    DEFAULT_WORKSPACE,
    Format,
    WorkspaceOption,
    in_bytes,
    plain,
    print_table,
    suggest,
)
from pagekin._cli.workers import (
    CrawlNameOption,
    FrontierOption,
    print_workers,
    suggest_for_shared,
    with_live_workers,
)

if TYPE_CHECKING:
    from pagekin import Status

_HOSTS_SHOWN = 10
_VERDICTS_SHOWN = 10
_FLAGS = {
    "noindex": "marked noindex, and so left out of search",
    "nofollow": "marked nofollow",
    "shell": "flagged as an empty JavaScript shell",
    "truncated": "truncated: the answer ended early",
    "unusable_links": "with unusable links",
    "session_links": "with links whose session ids were cut",
    "rendered": "rendered in a browser",
}


def status(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    form: Annotated[Format, typer.Option("--format", help="json lists every host.")] = Format.TABLE,
    frontier: FrontierOption = None,
    crawl_name: CrawlNameOption = None,
) -> None:
    """Counts by outcome and host, speed, and the age of each shadow. Works during a crawl."""
    if frontier is not None and not workspace.exists():  # on a machine that is no worker
        shared = pagekin.shared_status(frontier, crawl_name=crawl_name)
        if form is Format.JSON:
            print(json.dumps({"shared": asdict(shared)}, indent=1))
        else:
            print_workers(shared, _age)
        suggest_for_shared(shared.queued, workspace)
        return
    found = pagekin.status(workspace=workspace)
    if frontier is not None:
        found = with_live_workers(found, frontier, crawl_name)
    if form is Format.JSON:
        print(json.dumps(asdict(found), default=str, indent=1))
    else:
        _print_status(found)
    if found.shared and found.shared.this_worker:
        suggest_for_shared(found.shared.queued, workspace)
    elif found.queued and not found.running:
        suggest("crawl", workspace)
    elif found.failing and not found.running:
        suggest("crawl --retry-failed", workspace)
    else:
        suggest("export pages --output pages.csv" if found.stored else "crawl URL", workspace)


def _print_status(found: "Status") -> None:
    from crawler.model.outcomes import Outcome

    ended = "incomplete" if found.failing else "finished"
    state = "being written to" if found.running else "unfinished" if found.queued else ended
    speed = f", at {found.pages_per_second:,.1f} pages/s" if found.pages_per_second else ""
    print(plain(f"{found.workspace}: {counted(found.stored, 'page')} stored; {state}{speed}."))
    copies = counted(found.old_copies, "old copy")
    old = f", with {copies} that `pagekin compact` can remove" if found.old_copies else ""
    print(f"It takes {in_bytes(found.size)} on disk{old}.", end="\n\n")
    print_table(
        ["outcome", "URLs", "meaning"], [(o, n, Outcome(o).meaning) for o, n in found.outcomes.items()]
    )
    _print_flags(found)
    if found.changes:
        print(
            "The latest refresh found "
            + ", ".join(f"{n:,} {change}" for change, n in found.changes.items())
            + "."
        )
    _print_verdicts(found)
    print()
    hosts = [(host.host or "(none)", host.stored, host.queued, host.errors) for host in found.hosts]
    print_table(["host", "stored", "queued", "errors"], hosts[:_HOSTS_SHOWN])
    if len(hosts) > _HOSTS_SHOWN:
        print(f"and {len(hosts) - _HOSTS_SHOWN:,} more")
    print()
    print_table(
        ["shadow", "age"],
        [(s.path, _age(s.age) + (f"; failing: {s.error}" if s.error else "")) for s in found.shadows],
    )
    if found.shared:
        print()
        print_workers(found.shared, _age)


def print_leftovers(found: "Status") -> None:
    """What a crawl did not store, and the pages that it flagged."""
    others = [
        f"{count:,} {outcome}"
        for outcome, count in found.outcomes.items()
        if outcome not in ("stored", "queued")
    ]
    if others:
        print(f"Other URLs: {', '.join(others)}.")
    if found.failing:
        print(
            f"The crawl is incomplete: {counted(found.failing, 'URL')} failed in a way that may pass. "
            "To finish it, run it again with --retry-failed."
        )
    if closed := found.outcomes.get("needs_login"):
        print(f"{counted(closed, 'URL')} gave the login page: a run with a better login asks for them again.")
    _print_flags(found)


def _print_flags(found: "Status") -> None:
    for flag, count in found.flags.items():
        print(f"{counted(count, 'page')} {_FLAGS[flag]}.")
    if "shell" in found.flags and "rendered" not in found.flags:
        print("To see what their scripts draw, crawl again with --render auto.")


def _print_verdicts(found: "Status") -> None:
    rows = [
        (it.example, it.visits, it.rendered, f"yes: {it.reason}" if it.needs_browser else "no")
        for it in found.verdicts
    ]
    if rows:
        print()
        print_table(["pages like", "visits", "rendered", "need a browser"], rows[:_VERDICTS_SHOWN])
    if len(rows) > _VERDICTS_SHOWN:
        print(f"and {len(rows) - _VERDICTS_SHOWN:,} more")


def _age(seconds: float | None) -> str:
    if seconds is None:
        return "never synced"
    unit, size = next(
        (unit, size)
        for unit, size in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))
        if seconds >= 2 * size or size == 1
    )
    return f"{seconds / size:.0f} {unit}"
