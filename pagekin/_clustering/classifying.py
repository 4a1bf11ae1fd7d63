"""`classify`: the cluster of a page that was not clustered, or none."""

import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Points, at_most, members_by_label
from analysis.clustering.neighbours import Vote, distances_between, vote, widest_gap
from analysis.clustering.sites import fits_site
from analysis.clustering.structure_bits import Bits, structure_distances
from analysis.clustering.template_model import fits_template
from analysis.clustering.template_neighbours import with_wording
from analysis.clustering.wording import Wording, wording_of
from analysis.errors import PagekinError, UsageError
from analysis.page import Page
from analysis.page.limits import PastLimit
from analysis.page.urls import host_of, parse_seed
from crawler.model.limits import Limits
from crawler.model.outcomes import Outcome
from crawler.storage.workspace import Workspace
from pagekin._clustering.corrections import read_corrections
from pagekin._clustering.label_files import url_test
from pagekin._clustering.options import AUTO, Options
from pagekin._clustering.results import Classification
from pagekin._clustering.spaces import page_space
from pagekin._clustering.stored import StoredClustering, required_clustering
from pagekin._clustering.wordings import wordings_in
from pagekin._defaults import WORKSPACE, StrPath

_KNOWN_PAGES = 2000  # of each cluster
_NOWHERE = "http://page.invalid/"
_REACH = 1.5  # times the widest gap between a cluster's own pages
# A bare name such as `page.php` is a mistyped file, and must not be asked of the network.
_WEB_ADDRESS = re.compile(r"https?://|[\w.-]+:\d+(?:/|$)|(?:[\w-]+\.)+\w+/", re.IGNORECASE)


class Evidence(NamedTuple):
    """All that placing a page needs of it. The arrays have one row."""

    tag_counts: NDArray[np.uint32]
    bits: Bits
    wording: Wording

    @classmethod
    def of(cls, page: Page) -> "Evidence":
        counts, bits = (
            np.frombuffer(page.reading.tag_counts, np.uint32),
            np.frombuffer(page.reading.structure, np.uint8),
        )
        return cls(counts[None], bits[None], wording_of(page))


def classify(
    pages: StrPath | Iterable[StrPath],
    *,
    workspace: StrPath = WORKSPACE,
    neighbours: int = 5,
    delay: float = 1.0,
) -> tuple[Classification, ...]:
    """Place URLs and HTML files in the workspace's clusters, by the vote of their nearest neighbours.

    A URL that the workspace holds is read from there; others are fetched, `delay` seconds apart on a host.
    """
    given = [
        str(page)
        for page in ([pages] if isinstance(pages, str) or not isinstance(pages, Iterable) else pages)
    ]
    if neighbours < 1:
        raise UsageError(f"--neighbours is {neighbours}: make it 1 or more.")
    with Workspace.open(Path(workspace)) as opened:
        judge = Judge(opened, required_clustering(opened), neighbours)
        readings = dict(_read(opened, given, delay))
        return tuple(
            Classification(page, None, error=reading)
            if isinstance(reading, str)
            else judge.place(page, reading)
            for page, reading in ((page, readings[page]) for page in given)
        )


def _read(workspace: Workspace, pages: list[str], delay: float) -> Iterator[tuple[str, Evidence | str]]:
    """Each page's evidence, or why there are none."""
    remote = {}
    for page in pages:
        if not (url := _url_of(page)):
            yield page, _read_file(page)
        elif stored := workspace.find(page) or workspace.find(url):
            yield page, _evidence(workspace.parsed(stored))
        else:
            remote[page] = url
    if remote:
        from crawler.fetch_list import fetch_pages

        for page, fetched in zip(remote, fetch_pages(list(remote.values()), delay=delay), strict=True):
            if fetched.html is None:
                yield page, f"not fetched ({fetched.detail or fetched.outcome})"
            else:
                yield page, _evidence(Page.from_html(fetched.html, _NOWHERE))


def _url_of(page: str) -> str | None:
    """None for a file."""
    # Unlike pathlib's test, this one does not raise for a URL that is too long for a file name.
    is_file = os.path.isfile(page)  # noqa: PTH113
    return parse_seed(page)[0] if _WEB_ADDRESS.match(page) and not is_file else None


def _read_file(path: str) -> Evidence | str:
    try:
        with Path(path).expanduser().open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file
            body = stream.read(Limits.max_body_bytes + 1)
    except (OSError, EOFError, zlib.error) as error:
        return f"cannot be read ({getattr(error, 'strerror', None) or error})"
    if len(body) > Limits.max_body_bytes:
        return f"over the limit of {Limits.max_body_bytes >> 20} MB"
    if not re.search(rb"<\0{0,3}[A-Za-z!]", body) or body.startswith(
        (b"%PDF", b"\x89PNG", b"\xff\xd8", b"PK\3\4")
    ):
        return "not HTML"
    return _evidence(Page(_NOWHERE, body))


def _evidence(page: Page) -> Evidence | str:
    try:
        return Evidence.of(page)
    except PastLimit as refusal:
        return f"cannot be read ({Outcome(refusal.excess).meaning})"


class Judge:
    """Places one page after another in a stored clustering."""

    def __init__(self, workspace: Workspace, stored: StoredClustering, neighbours: int = 5) -> None:
        if not stored.clusters:
            raise PagekinError("The clustering has no clusters to choose from: run `pagekin cluster` again.")
        self._workspace, self._neighbours = workspace, neighbours
        self._options = Options(**stored.options)
        self._clusters = {cluster.id: cluster for cluster in stored.clusters}
        members = members_by_label(stored.result.labels).values()
        known = np.concatenate([at_most(_KNOWN_PAGES, positions) for positions in members])
        self._rows, self._labels = stored.rows[known], stored.result.labels[known]
        self._bits: Bits = np.asarray(workspace.structure()[self._rows])
        self._wordings = wordings_in(workspace)
        corrections = read_corrections(workspace) if self._options.finds_templates else []
        self._kinds = [url_test(c["pattern"]) for c in reversed(corrections) if c["action"] == "kind"]
        if self._options.method != AUTO:
            self._space = page_space(workspace, stored.rows, self._options)
            self._points = self._space.points[known]

    def place(self, page: str, evidence: Evidence) -> Classification:
        bits = evidence.bits
        if self._options.method == AUTO:
            distances = structure_distances(bits, self._bits)
            # Hosts that run the same software have the same templates, each under its own id.
            url = _url_of(page) or ""
            declared = self._declared_for(url)
            if own := declared or [c.id for c in self._clusters.values() if c.host == host_of(url)]:
                distances[~np.isin(self._labels, own)] = np.inf
            if self._options.level == "template":
                known = self._bits, self._labels, self._rows
                distances = with_wording(distances, evidence.wording, *known, self._wordings)
            winner = vote(distances, self._labels, self._neighbours)
            fits_in = fits_site if self._options.level == "site" else fits_template
            fits = bool(declared) or fits_in(bits, self._bits[self._labels == winner.label])
        else:
            point = self._space.locate(evidence.tag_counts, bits)
            winner = vote(distances_between(point, self._points)[0], self._labels, self._neighbours)
            fits = self._within_reach(winner, self._points[self._labels == winner.label])
        [nearest] = self._workspace.pages([int(self._rows[winner.nearest])])
        return Classification(page, self._clusters[winner.label] if fits else None, winner.share, nearest.url)

    def _declared_for(self, url: str) -> list[int]:
        """The clusters of the latest of the user's kinds whose pattern the URL matches."""
        matches = next((matches for matches in self._kinds if url and matches(url)), None)
        return [c.id for c in self._clusters.values() if matches and all(map(matches, c.examples))]

    def _within_reach(self, winner: Vote, members: Points) -> bool:
        # A cluster of equal pages has no gaps to go by, so a tenth of the whole spread is always near.
        spread = float(np.sqrt(self._points.var(axis=0).sum()))
        return winner.distance <= max(_REACH * widest_gap(members), spread / 10, 1e-6)
