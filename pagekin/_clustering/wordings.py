"""The wordings of a workspace's pages: read from their bodies when first asked for, and then kept."""

import numpy as np

from analysis.clustering.wording import VERSION, ReadWordings, wording_of
from analysis.page import Page
from analysis.parallel import read_in_threads
from crawler.storage.derived.records import Records
from crawler.storage.workspace import StoredPage, Workspace


def wordings_in(workspace: Workspace) -> ReadWordings:
    records: Records[StoredPage] = workspace.derived.records(
        "wordings",
        key=lambda page: (page.row, f"{VERSION} {page.digest}"),
        make=lambda pages: read_in_threads(_packed_wording, map(workspace.parsed, pages)),
        batch=2048,
    )
    return lambda rows: [np.frombuffer(record, "<u4") for record in records.each(workspace.pages(rows))]


def _packed_wording(page: Page) -> bytes:
    return wording_of(page).astype("<u4").tobytes()
