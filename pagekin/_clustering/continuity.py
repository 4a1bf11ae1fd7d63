"""Cluster ids carry over from one run to the next. They hang on URLs, since a refresh moves a page to a new row."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from analysis.arrays import NOISE, Labels
from analysis.clustering.stable_ids import carry_ids
from crawler.storage.workspace import Workspace
from pagekin._clustering.options import AUTO, Options

_VERSION = "1"


def with_stable_ids(workspace: Workspace, urls: Sequence[str], labels: Labels, options: Options) -> Labels:
    """The labels under the ids of the last run with the same options."""
    # The default's ids outlast experiments with other methods, which share one entry.
    settings = options.settings
    name = f"cluster-ids-{options.level if settings == AUTO else 'other'}"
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
