"""What has been learned about each site of a workspace, as one entry of its derived data."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from analysis.arrays import Indices, Labels, members_by_label
from analysis.content.boilerplate import Boilerplate
from analysis.content.site_learning import Site, is_due
from analysis.page import Page
from analysis.page.urls import host_of
from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import load_clustering
from pagekin._texts.records import pack_boilerplate, unpack_boilerplate

#: Raise this when a change to the code makes it read a page differently.
VERSION = "7"
_ENTRY = "sites"
_SITE = "site "

#: Gives a template for each row, during a crawl, when no clustering covers the latest pages.
Draft = Callable[[], Labels]


@dataclass
class Sites:
    #: Changes whenever the text of a row that was already listed does.
    stamp: str = field(default_factory=lambda: secrets.token_hex(8))
    #: Boilerplate has been learned with a clustering at hand.
    clustered: bool = False
    #: The rows below this have had their texts made.
    rows_read: int = 0
    #: Each host, and how many pages it had when it was last studied.
    learned_from: dict[str, int] = field(default_factory=dict)
    #: By row, the place of its host in `learned_from`, or -1 if it was retired before it was listed.
    site_of_row: Indices = field(default_factory=lambda: np.empty(0, np.int32))
    packed: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def load(cls, workspace: Workspace) -> "Sites":
        entry = workspace.derived.load(_ENTRY, VERSION) or {}
        names = [name for name in entry if name.startswith(_SITE)]
        packed = {name.removeprefix(_SITE): entry.pop(name).tobytes() for name in names}
        return cls(**entry, packed=packed)

    def save(self, workspace: Workspace) -> None:
        entry = dict(vars(self))
        packed = {_SITE + host: np.frombuffer(lines, np.uint8) for host, lines in entry.pop("packed").items()}
        workspace.derived.save(_ENTRY, VERSION, entry | packed)

    def boilerplate(self, host: str) -> Boilerplate:
        return unpack_boilerplate(self.packed[host]) if host in self.packed else Boilerplate()

    def is_current(self, workspace: Workspace) -> bool:
        if len(self.site_of_row) > workspace.row_count:  # kept by a process with a later view of a crawl
            return True
        return self.rows_read == workspace.row_count and (self.clustered or not load_clustering(workspace))

    def learn(self, workspace: Workspace, progress: Progress, draft: Draft | None = None) -> None:
        """Study the sites that are new, have grown, or are clustered for the first time."""
        listed = len(self.site_of_row)
        self._list_new_pages(workspace)
        clustering = load_clustering(workspace)
        first_clustering = clustering is not None and not self.clustered
        hosts = list(self.learned_from)
        due = {
            hosts[number]: rows
            for number, rows in members_by_label(self.site_of_row).items()
            if is_due(len(rows), self.learned_from[hosts[number]], first_clustering=first_clustering)
        }
        labels = draft() if draft and due else clustering.labels if clustering else None
        current = np.zeros(workspace.row_count, bool)
        current[workspace.rows()] = True
        for done, (host, rows) in enumerate(due.items()):
            progress("Learning what repeats", done, len(due))
            site = _site(workspace, rows[current[rows]])
            learned = site.learn(labels)
            if not self.learned_from[host] or site.is_worth_rereading(self.boilerplate(host), learned):
                self.packed[host] = pack_boilerplate(learned)
                self.rows_read = min(self.rows_read, int(rows[0]))
                if rows[0] < listed:
                    self.stamp = secrets.token_hex(8)
            self.learned_from[host] = len(rows)
        self.clustered |= first_clustering

    def _list_new_pages(self, workspace: Workspace) -> None:
        listed, rows = len(self.site_of_row), workspace.rows()
        self.site_of_row = np.pad(self.site_of_row, (0, workspace.row_count - listed), constant_values=-1)
        numbers = {host: number for number, host in enumerate(self.learned_from)}
        for page in workspace.pages(rows[rows >= listed]):
            self.site_of_row[page.row] = numbers.setdefault(host_of(page.url), len(numbers))
        self.learned_from = dict.fromkeys(numbers, 0) | self.learned_from


def _site(workspace: Workspace, rows: Indices) -> Site:
    def pages(chosen: Indices) -> Iterator[Page]:
        return (workspace.parsed(page) for page in workspace.pages(chosen))

    return Site(rows, lambda chosen: (page.url for page in workspace.pages(chosen)), pages)
