"""What carries over from one run to the next: cluster ids, and the names that the user gave.

Both hang on URLs, not on rows or ids, because a refresh stores a changed page in a new row.
"""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from hashlib import blake2b
from pathlib import Path
from typing import TypedDict

import numpy as np

from analysis.arrays import NOISE, Labels, at_most
from analysis.clustering.stable_ids import carry_ids
from analysis.errors import UsageError
from crawler.storage.workspace import Workspace
from pagekin._clustering.options import AUTO, Options
from pagekin._clustering.stored import ENTRY, StoredClustering, required_clustering, save_clustering
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._output_files import open_output

log = logging.getLogger("pagekin")

_NAMES_FILE = "cluster-names.json"
_ANCHORS = 50
_VERSION = "1"


class _Name(TypedDict):
    name: str
    level: str
    pages: int
    urls: list[str]  # some of the pages that it was given to


def with_stable_ids(workspace: Workspace, urls: Sequence[str], labels: Labels, options: Options) -> Labels:
    """The labels under the ids of the last run with the same options."""
    # The default's ids outlast experiments with other methods, which share one entry.
    name = f"cluster-ids-{options.level if options.method == AUTO else 'other'}"
    settings = AUTO if options.method == AUTO else json.dumps(asdict(options))
    keys = np.frombuffer(b"".join(blake2b(url.encode(), digest_size=8).digest() for url in urls), np.int64)
    earlier, next_id = workspace.derived.load(name, _VERSION) or {}, 0
    if str(earlier.get("settings")) == settings and (next_id := int(earlier["next_id"])):
        at = np.searchsorted(earlier["keys"], keys).clip(max=len(earlier["keys"]) - 1)
        labels = carry_ids(
            labels, np.where(earlier["keys"][at] == keys, earlier["labels"][at], NOISE), next_id
        )
    order = np.argsort(keys)
    ids = {"keys": keys[order], "labels": labels[order], "next_id": max(next_id, int(labels.max()) + 1)}
    workspace.derived.save(name, _VERSION, {"settings": settings, **ids}, by_row=False)
    return labels


def save_with_names(workspace: Workspace, stored: StoredClustering) -> StoredClustering:
    """Store a new run, with each of the user's names on the cluster that has most of its pages now."""
    with workspace.derived.lock(ENTRY):
        given = sorted(
            _read_names(workspace), key=lambda entry: entry["pages"]
        )  # in a merger, the larger wins
        owners = {_owner(workspace, stored, entry): entry["name"] for entry in given}
        stored = stored.renamed({cluster: name for cluster, name in owners.items() if cluster is not None})
        save_clustering(workspace, stored)
    return stored


def rename_cluster(cluster: int, *, name: str, workspace: StrPath = WORKSPACE) -> None:
    """Give a cluster a name of your own. It stays with those pages through later runs."""
    name = " ".join(name.encode(errors="replace").decode().split())
    if not name:
        raise UsageError("A cluster's name cannot be empty: give it a word or two.")
    with Workspace.open(Path(workspace)) as opened, ExitStack() as locked:
        required_clustering(opened)  # which makes a damaged one again, and takes the lock for that
        locked.enter_context(opened.derived.lock(ENTRY))
        stored = required_clustering(opened)
        rows = stored.rows[stored.result.labels == cluster]
        if cluster == NOISE or not len(rows):
            raise UsageError(f"There is no cluster {cluster}: `pagekin cluster --show` lists them.")
        if other := next((c for c in stored.clusters if c.name == name and c.id != cluster), None):
            raise UsageError(f"Cluster {other.id} is called {name!r} already: choose another name.")
        level = stored.result.level
        kept = [
            entry
            for entry in _read_names(opened)
            if _owner(opened, stored, entry) != cluster and (entry["name"], entry["level"]) != (name, level)
        ]
        urls = [page.url for page in opened.pages(at_most(_ANCHORS, rows))]
        with open_output(opened.user_data / _NAMES_FILE) as file:
            json.dump([*kept, _Name(name=name, level=level, pages=len(rows), urls=urls)], file, indent=1)
        save_clustering(opened, stored.renamed({cluster: name}))


def _owner(workspace: Workspace, stored: StoredClustering, entry: _Name) -> int | None:
    if entry["level"] != stored.result.level:
        return None
    votes = Counter(stored.cluster_of(page.row) for page in map(workspace.find, entry["urls"]) if page)
    cluster, count = votes.most_common(1)[0] if votes else (None, 0)
    return cluster if cluster != NOISE and 3 * count > votes.total() else None


def _read_names(workspace: Workspace) -> list[_Name]:
    path = workspace.user_data / _NAMES_FILE
    try:
        return [
            _Name(
                name=str(e["name"]), level=e["level"], pages=int(e["pages"]), urls=list(map(str, e["urls"]))
            )
            for e in json.loads(path.read_bytes())
        ]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError, KeyError):
        aside = path.replace(path.with_suffix(".damaged"))
        log.warning(
            f"Your cluster names cannot be read: the file is now {aside}; repair it and move it back."
        )
        return []
