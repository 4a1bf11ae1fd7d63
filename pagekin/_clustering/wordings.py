"""The wordings of a workspace's pages: read from their bodies when first asked for, and then kept."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from analysis.arrays import Indices
from analysis.clustering.addresses import sections_linking_to, traits_of
from analysis.clustering.wording import VERSION, ReadWordings, Wording, with_address, wording_of
from analysis.page import Page
from analysis.page.page import PagePart
from analysis.parallel import read_in_threads
from crawler.storage.derived.records import Records
from crawler.storage.folder import Folder
from crawler.storage.saved_options import load_options
from crawler.storage.workspace import StoredPage, Workspace

#: Beyond this, reading every link would take longer than the clustering.
_MOST_LINKED_PAGES = 50_000


def wordings_in(workspace: Workspace) -> ReadWordings:
    records: Records[StoredPage] = workspace.derived.records(
        "wordings",
        key=lambda page: (page.row, f"{VERSION} {page.digest}"),
        make=lambda pages: read_in_threads(
            _packed_wording, map(workspace.parsed, pages), PagePart.MARKUP, PagePart.LABELS
        ),
        batch=2048,
    )
    return lambda rows: [np.frombuffer(record, "<u4") for record in records.each(workspace.pages(rows))]


def wordings_with_addresses(workspace: Workspace, rows: Indices, urls: Sequence[str]) -> ReadWordings:
    """For some of `rows`, which ascend and have these URLs. Only a crawl's count: an import's may be made up."""
    wordings = wordings_in(workspace)
    if not load_options(Folder(workspace.folder)).seeds:
        return wordings
    links = zip(urls, workspace.links(rows), strict=True) if len(rows) <= _MOST_LINKED_PAGES else ()
    sections = sections_linking_to((url, targets) for url, (_, targets) in links)

    def read(wanted: Indices) -> list[Wording]:
        addresses = (urls[at] for at in rows.searchsorted(wanted).tolist())
        return [
            with_address(wording, chain(*traits_of(url), sections.get(url, ())))
            for wording, url in zip(wordings(wanted), addresses, strict=True)
        ]

    return read


def _packed_wording(page: Page) -> bytes:
    return wording_of(page).astype("<u4").tobytes()
