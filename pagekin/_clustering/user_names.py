"""The names that a user gave to clusters. Only another name for the same cluster replaces one."""

from collections import Counter
from pathlib import Path
from typing import Any, TypedDict

from analysis.arrays import NOISE, Indices
from analysis.errors import UsageError
from crawler.storage.workspace import Workspace
from pagekin._clustering.options import AUTO, Options
from pagekin._clustering.stored import ENTRY, StoredClustering, required_clustering, save_clustering
from pagekin._clustering.user_lists import anchors_of, positions_of, read_list, rows_of, write_list
from pagekin._defaults import WORKSPACE, StrPath

_FILE = "cluster-names.json"
_FEWEST_VOTES = 0.1  # of a name's pages, for a cluster to be called by it


class _Name(TypedDict):
    name: str
    level: str
    settings: str  # of the run in which it was given
    pages: int
    urls: list[str]  # some of the pages that it was given to


def rename_cluster(cluster: int, *, name: str, workspace: StrPath = WORKSPACE) -> None:
    """Give a cluster a name of your own. It stays with those pages through later runs."""
    name = checked_name(name)
    with Workspace.open(Path(workspace)) as opened:
        required_clustering(opened)  # a damaged one is made again here, which takes the lock
        with opened.derived.lock(ENTRY):
            stored = required_clustering(opened)
            rows = rows_of(stored, cluster)
            if other := next((c for c in stored.clusters if c.name == name and c.id != cluster), None):
                raise UsageError(f"Cluster {other.id} is called {name!r} already: choose another name.")
            old = next(c.name for c in stored.clusters if c.id == cluster)
            _write_name(opened, name, rows, Options(**stored.options), instead_of=old)
            save_clustering(opened, stored.renamed({cluster: name}))


def checked_name(name: str) -> str:
    if not (name := " ".join(name.encode(errors="replace").decode().split())):
        raise UsageError("A cluster's name cannot be empty: give it a word or two.")
    return name


def add_name(workspace: Workspace, name: str, rows: Indices, options: Options) -> None:
    """For a cluster that the next run will make."""
    with workspace.derived.lock(ENTRY):
        if name in (
            entry["name"] for entry in _read(workspace) if entry["urls"] != anchors_of(workspace, rows)
        ):
            raise UsageError(f"You have called other pages {name!r} already: choose another name.")
        _write_name(workspace, name, rows, options, instead_of=name)


def save_with_names(workspace: Workspace, stored: StoredClustering) -> StoredClustering:
    """Store a new run, with each of the user's names on the cluster that has most of its pages now.

    Where several want one cluster, a name given under these settings comes first, then the closest in size.
    """
    settings, sizes = Options(**stored.options).settings, {c.id: c.size for c in stored.clusters}
    with workspace.derived.lock(ENTRY):
        claims = []
        for age, entry in enumerate(e for e in _read(workspace) if e["level"] == stored.result.level):
            labels = stored.result.labels[positions_of(workspace, entry["urls"], stored.rows)]
            for choice, (cluster, votes) in enumerate(
                Counter(labels[labels != NOISE].tolist()).most_common()
            ):
                if (share := votes / len(labels)) >= _FEWEST_VOTES:
                    closeness = (
                        share * min(entry["pages"], sizes[cluster]) / max(entry["pages"], sizes[cluster])
                    )
                    claims.append(
                        (entry["settings"] == settings, -choice, closeness, age, cluster, entry["name"])
                    )
        names: dict[int, str] = {}
        for *_, cluster, name in sorted(claims, reverse=True):
            if name not in names.values():
                names.setdefault(cluster, name)
        stored = stored.renamed(names)
        save_clustering(workspace, stored)
    return stored


def _write_name(workspace: Workspace, name: str, rows: Indices, options: Options, *, instead_of: str) -> None:
    level, settings = options.level, options.settings
    replaced = {(old, level, settings) for old in (name, instead_of)}
    kept = [e for e in _read(workspace) if (e["name"], e["level"], e["settings"]) not in replaced]
    entry = _Name(
        name=name, level=level, settings=settings, pages=len(rows), urls=anchors_of(workspace, rows)
    )
    write_list(workspace, _FILE, [*kept, entry])


def _read(workspace: Workspace) -> list[_Name]:
    def checked(entry: dict[str, Any]) -> _Name:
        return _Name(
            name=str(entry["name"]),
            level=str(entry["level"]),
            settings=str(entry.get("settings", AUTO)),
            pages=int(entry["pages"]),
            urls=list(map(str, entry["urls"])),
        )

    return read_list(workspace, _FILE, checked)
