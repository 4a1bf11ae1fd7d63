"""A user's corrections of the templates, which every run of the default method applies in the order made."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from analysis.arrays import NOISE, Indices, Labels, chunks, numbered_by_size
from analysis.clustering.template_model import TemplateModel
from analysis.clustering.wording import ReadWordings
from crawler.storage.workspace import Workspace
from pagekin._clustering.label_files import url_test
from pagekin._clustering.user_lists import positions_of, read_list

FILE = "cluster-corrections.json"


class Correction(TypedDict):
    action: Literal["split", "merge", "kind"]
    #: For a split or a merger, some URLs of each of the two sides.
    sides: list[list[str]]
    #: For a kind.
    pattern: str


def read_corrections(workspace: Workspace) -> list[Correction]:
    return read_list(workspace, FILE, _checked)


def _checked(entry: dict[str, Any]) -> Correction:
    action, sides = entry["action"], [list(map(str, side)) for side in entry.get("sides", [])]
    if len(sides) != {"split": 2, "merge": 2, "kind": 0}[action]:
        raise ValueError(action)
    return Correction(action=action, sides=sides, pattern=str(entry.get("pattern", "")))


def corrected(
    workspace: Workspace,
    urls: Sequence[str],
    labels: Labels,
    corrections: list[Correction],
    wordings: ReadWordings,
) -> Labels:
    """`urls` and `labels` run beside the workspace's rows. A correction whose pages are gone does nothing."""
    labels, rows = labels.copy(), workspace.rows()
    for correction in corrections:
        sides = [positions_of(workspace, side, rows) for side in correction["sides"]]
        owners = [np.unique(labels[side][labels[side] != NOISE], return_counts=True) for side in sides]
        if correction["action"] == "kind":
            labels[np.fromiter(map(url_test(correction["pattern"]), urls), bool)] = labels.max() + 1
        elif not all(len(found) for found, _ in owners):
            continue
        elif correction["action"] == "merge":
            # A side may since have come apart, and then each of its larger parts joins.
            parts = np.concatenate([found[votes >= votes.max() / 4] for found, votes in owners])
            labels[np.isin(labels, parts)] = parts[0]
        elif len(both := {int(found[votes.argmax()]) for found, votes in owners}) == 1:
            members = np.flatnonzero(labels == both.pop())
            second = _on_second_side(workspace, rows[members], [rows[side] for side in sides], wordings)
            labels[members[second == 1]] = labels.max() + 1
    return numbered_by_size(labels)


def _on_second_side(
    workspace: Workspace, rows: Indices, sides: list[Indices], wordings: ReadWordings
) -> Labels:
    """1 for each of the rows that is more like the second side's pages than the first's, and else 0."""
    bits, known = workspace.structure(), np.concatenate(sides)
    side_of = np.repeat([0, 1], [len(side) for side in sides])
    model = TemplateModel(bits[known], wordings(known), side_of, side_of)
    parts = (rows[part] for part in chunks(len(rows)))
    return np.concatenate([model.place(bits[part], wordings(part)).closest for part in parts])
