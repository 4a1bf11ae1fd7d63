"""All the findings of a workspace, grouped into causes, and what could not be looked for."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from analysis.arrays import NOISE, Indices, Labels, members_by_label
from analysis.audit.causes import Cause, causes_of
from analysis.audit.fragments import Anchors
from analysis.audit.inventory import Inventory
from analysis.audit.kinds import Finding, Kind
from analysis.audit.link_findings import LinkEvidence, LinkWatcher, link_findings
from analysis.audit.marks import Marks
from analysis.audit.markup_findings import Assets, markup_findings, one_way_translations
from analysis.audit.page_findings import alarms, page_findings
from analysis.audit.text_findings import Wordings
from analysis.progress import Progress
from crawler.model.checks import ASSETS, EXTERNAL, FRAGMENTS
from crawler.model.outcomes import Outcome
from crawler.storage.folder import Folder
from crawler.storage.saved_options import load_options
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import UNCLUSTERED, load_clustering
from pagekin._findings.answers import Answers
from pagekin._findings.page_marks import page_marks

_NEED_A_SERVER = Kind.REDIRECT_CHAIN, Kind.REDIRECTED_LINK, Kind.TRAP, Kind.SLOW
_NEED_A_SITE = Kind.BROKEN_LINK, Kind.BAD_CANONICAL, Kind.BAD_SITEMAP_ENTRY, Kind.ORPHAN


class StoredInventory(Inventory):
    """Of a workspace's current pages. `clusters` are theirs, if not those of the stored clustering."""

    def __init__(self, workspace: Workspace, clusters: Labels | None = None) -> None:
        self.workspace, urls = workspace, workspace.urls
        self.rows = rows = workspace.rows()
        self.clustering = load_clustering(workspace)
        if clusters is None:
            clusters = self.clustering.labels[rows] if self.clustering else np.full(len(rows), UNCLUSTERED)
        self.names = {found.id: found.name for found in self.clustering.clusters} if self.clustering else {}
        options = load_options(Folder(workspace.folder))
        #: What --check asked for. Only a build folder has that, and no seeds.
        self.checks, self.is_build = options.check, bool(options.check and not options.seeds)
        #: False while some of the site's pages are unread: queued, failing, left out, or with another worker.
        self.has_every_link = not (urls.has_queued() or urls.has_unread_pages())
        redirects = urls.redirects()
        aliases = {known.url for known in urls.ended_as([Outcome.REDIRECT]) if known.status is None}
        super().__init__(
            workspace.pages(), clusters, {url: redirects.path(url) for url in redirects}, aliases
        )

    def group_by_markup(self, progress: Progress) -> None:
        """In place of a clustering, which also reads pages: these templates are rougher, and named by a page."""
        from analysis.clustering.templates import find_templates

        labels = find_templates(
            self.workspace.structure(), self.rows, self.facts["host"], progress=progress
        ).labels
        self.group(np.where(labels == NOISE, UNCLUSTERED, labels))
        members = members_by_label(labels)
        self.names = {
            label: f"like /{self.urls[at[len(at) // 2]].split('/', 3)[-1]}" for label, at in members.items()
        }

    def marks_at(self, places: Indices | slice = slice(None)) -> Iterator[Marks]:
        return page_marks(self.workspace, self.workspace.pages(self.rows[places]))


class Survey(NamedTuple):
    #: In the order in which to mend them.
    causes: list[Cause]
    #: The kinds that were not looked for, or only in part, each with a sentence that says why.
    not_checked: dict[Kind, str]


def survey(
    pages: StoredInventory,
    progress: Progress,
    watch_links: LinkWatcher | None = None,
    *,
    keep: Callable[[Finding], bool] | None = None,
    compare_texts: bool = True,
) -> Survey:
    """Without `compare_texts` no page's text is read, and so near-duplicates are not found."""
    found = _findings(pages, progress, watch_links, compare_texts)
    causes = causes_of(filter(keep, found) if keep else found, pages, pages.names)
    return Survey(causes, _not_checked(pages))


def _findings(
    pages: StoredInventory, progress: Progress, watch_links: LinkWatcher | None, compare_texts: bool
) -> Iterator[Finding]:
    # The texts come first, since reading them leaves each page's marks behind.
    main_texts = _main_texts(pages, progress) if compare_texts else None
    answers = Answers(pages.workspace, pages.hosts)
    yield from alarms(pages)
    yield from link_findings(pages, _link_evidence(pages, answers), progress, watch_links)
    wordings, anchors, assets = Wordings(pages), Anchors(pages), Assets(answers.faults, answers.loads())
    translations: dict[int, list[str]] = {}
    for place, marks in enumerate(pages.marks_at()):
        if not place % 1000:
            progress("Checking markup", place, len(pages))
        yield from markup_findings(pages, place, marks, lambda at: _words_of(pages, at))
        wordings.add(place, marks)
        if marks.translations:
            translations[place] = marks.translations
        if ASSETS in pages.checks:
            yield from assets.findings(place, pages.urls[place], marks)
        if FRAGMENTS in pages.checks:
            anchors.add(marks)
    if FRAGMENTS in pages.checks:
        yield from anchors.findings(pages.marks_at())
    yield from one_way_translations(pages, translations)
    yield from wordings.findings(pages.marks_at, main_texts, progress)
    yield from page_findings(pages)
    for known in pages.workspace.urls.ended_as([Outcome.TOO_LARGE]):
        yield Finding(
            Kind.HEAVY, None, known.url, detail=f"not stored: {known.detail or known.outcome.meaning}"
        )


def _main_texts(pages: StoredInventory, progress: Progress) -> Iterator[str]:
    from pagekin._texts import PageTexts  # slow to import

    return PageTexts.open(pages.workspace, progress).main_texts(pages.rows)


def _words_of(pages: StoredInventory, place: int) -> int:
    from analysis.content.page_text import main_text_of

    [page] = pages.workspace.pages([pages.rows[place]])
    return len(main_text_of(pages.workspace.parsed(page)).split())


def _link_evidence(pages: StoredInventory, answers: Answers) -> LinkEvidence:
    urls = pages.workspace.urls
    entrances, in_sitemap = set(), []
    for known in urls.entrances():
        if known.is_stale or known.row is None:
            entrances.add(known.url)
        if known.in_sitemap:
            in_sitemap.append(known.url)
    expected = (known.url for known in urls.expected_in_links()) if pages.has_every_link else None
    targets = (targets for _, targets in pages.workspace.links())
    return LinkEvidence(targets, answers.faults, entrances, in_sitemap, expected)


def _not_checked(pages: StoredInventory) -> dict[Kind, str]:
    reasons: dict[Kind, str] = {}
    is_crawled = bool(pages.facts["seconds"].any())
    for check, kind, things in (
        (EXTERNAL, Kind.BROKEN_LINK, "Links to other sites"),
        (ASSETS, Kind.BROKEN_ASSET, "Images, scripts, style sheets, fonts and media"),
        (FRAGMENTS, Kind.BROKEN_FRAGMENT, "Links to a #place"),
    ):
        if check not in pages.checks:
            reasons[kind] = f"{things} were not checked: add {check} to --check."
        elif check != FRAGMENTS and check not in pages.workspace.finished_checks():
            reasons[kind] = "The check did not reach its end: run the same command again."
    if not pages.clustering:
        reasons[Kind.OUTLIER] = "The pages have not been clustered: run `pagekin cluster`."
    if not pages.has_every_link:
        reasons[Kind.ORPHAN] = "Some pages are unread, and may hold the links."
    if pages.is_build:
        reasons |= dict.fromkeys(_NEED_A_SERVER, "That takes a server: check the site's URL.")
    elif not is_crawled:
        unasked = *_NEED_A_SERVER, *_NEED_A_SITE, Kind.BROKEN_ASSET, Kind.BROKEN_FRAGMENT
        reasons |= dict.fromkeys(unasked, "The pages were imported, not crawled: see `pagekin check`.")
    return reasons
