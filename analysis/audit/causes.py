"""Findings grouped into causes: each is one thing to mend, however many pages show it."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from analysis.arrays import NOISE
from analysis.audit.inventory import Inventory
from analysis.audit.kinds import ALARMS, COPIES, DETAIL, SEVERITIES, TARGET, TEMPLATE, Finding, Kind
from analysis.phrases import counted

#: Fewer pages than this may share a link by chance.
_FEWEST_FOR_A_FRAME = 3
_TEMPLATES_NAMED = 3
_NO_PAGE = -1
_KIND_ORDER = {kind: number for number, kind in enumerate(Kind)}


@dataclass(eq=False)
class Cause:
    """Iterating gives all its findings."""

    kind: Kind
    _pages: Inventory
    _names: Mapping[int, str]
    #: Its templates repeat the target on most of their pages, as a menu, footer or <head> does.
    in_frame: bool = False
    # Columns, since a million findings as tuples would take ten times the memory.
    _places: "array[int]" = field(default_factory=lambda: array("i"))
    _said: list[tuple[str, str | None, str | None]] = field(default_factory=list)

    def add(self, finding: Finding) -> None:
        said = finding.url if finding.place is None else "", finding.target, finding.detail
        self._places.append(_NO_PAGE if finding.place is None else finding.place)
        self._said.append(self._said[-1] if self._said and self._said[-1] == said else said)

    def __iter__(self) -> Iterator[Finding]:
        for place, (url, target, detail) in zip(self._places, self._said, strict=True):
            if place == _NO_PAGE:
                yield Finding(self.kind, None, url, target, detail)
            else:
                yield Finding(self.kind, place, self._pages.urls[place], target, detail)

    def __len__(self) -> int:
        return len(self._places)

    @property
    def target(self) -> str | None:
        """The one that all its findings have."""
        return self._said[0][1] if self.kind.grouped_by == TARGET else None

    @property
    def detail(self) -> str | None:
        """The one that all its findings have."""
        first = self._said[0][2]
        return first if all(detail == first for *_, detail in self._said) else None

    @cached_property
    def places(self) -> list[int]:
        """Its stored pages, each once."""
        return [place for place in dict.fromkeys(self._places) if place != _NO_PAGE]

    @cached_property
    def other_urls(self) -> int:
        """How many of its URLs are not stored pages, such as the dead entries of a sitemap."""
        return self._places.count(_NO_PAGE)

    @cached_property
    def clusters(self) -> dict[int, int]:
        """How many of its pages each cluster has, the most first."""
        return dict(Counter(map(self._pages.cluster_list.__getitem__, self.places)).most_common())

    @cached_property
    def where(self) -> str:
        """Such as "in the frame of 2 templates (Article, Index), on 4,100 pages"."""
        if not self.places:
            is_link = self.kind.grouped_by == TARGET
            return "named by a seed or a sitemap" if is_link else f"at {counted(self.other_urls, 'URL')}"
        pages = counted(len(self.places), "page")
        names = [self._names[cluster] for cluster in self.clusters if cluster in self._names]
        if self.in_frame and not names:
            return f"in the site's frame, on {pages}"
        if self.in_frame:
            listed = ", ".join(names[:_TEMPLATES_NAMED]) + ", …" * (len(names) > _TEMPLATES_NAMED)
            return f"in the frame of {counted(len(names), 'template')} ({listed}), on {pages}"
        if self.kind.grouped_by == TEMPLATE and names:
            size = self._pages.cluster_sizes[next(iter(self.clusters))]
            return f"on {len(self.places):,} of the {counted(size, 'page')} of the template {names[0]}"
        is_noise = (
            self.kind.grouped_by == TEMPLATE and NOISE in self.clusters and self.kind is not Kind.OUTLIER
        )
        return f"on {pages}" + " of no template" * is_noise

    @cached_property
    def sentence(self) -> str:
        """What is wrong and where, to be read under the kind's title."""
        detail = self.detail
        if self.target:
            subject = f"{'Like ' * (self.kind in COPIES)}{self.target}{f' ({detail})' if detail else ''}"
        elif self.kind in (Kind.REPEATED_TITLE, Kind.REPEATED_DESCRIPTION):
            subject = f"“{detail}”"
        else:
            subject = f"{self.kind.title}{f' ({detail})' if detail else ''}"
        return subject if self.kind in ALARMS else f"{subject}, {self.where}"


def causes_of(findings: Iterable[Finding], pages: Inventory, names: Mapping[int, str]) -> list[Cause]:
    """The alarms, then the gravest, and among those the ones on most pages. `names` are the templates'."""
    grouped: dict[tuple[str, object], Cause] = {}
    clusters, hosts = pages.cluster_list, pages.facts["host"].tolist()
    for finding in findings:
        kind, place = finding.kind, finding.place
        shared: object
        if kind.grouped_by == TARGET:
            shared = finding.target, place is None
        elif kind.grouped_by == DETAIL:
            shared = finding.detail, None if place is None else hosts[place]
        else:
            shared = None if place is None else clusters[place]
        if (cause := grouped.get((kind.word, shared))) is None:
            cause = grouped[kind.word, shared] = Cause(kind, pages, names)
        cause.add(finding)
    frames = _Frames(pages, names)
    return sorted((part for cause in grouped.values() for part in frames.split(cause)), key=_rank)


class _Frames:
    """A frame is what most pages of one template on one host repeat."""

    def __init__(self, pages: Inventory, names: Mapping[int, str]) -> None:
        self._pages, self._names = pages, names
        self._group_of = list(zip(pages.facts["host"].tolist(), pages.cluster_list, strict=True))
        self._sizes = Counter(self._group_of)

    def split(self, cause: Cause) -> list[Cause]:
        if cause.kind.grouped_by != TARGET or cause.kind in COPIES or len(cause.places) < _FEWEST_FOR_A_FRAME:
            return [cause]
        holders = Counter(map(self._group_of.__getitem__, cause.places))
        framed = {group for group, count in holders.items() if 2 * count > self._sizes[group]}
        if sum(holders[group] for group in framed) < _FEWEST_FOR_A_FRAME:
            return [cause]
        if len(framed) == len(holders):
            cause.in_frame = True
            return [cause]
        frame, content = (Cause(cause.kind, self._pages, self._names, in_frame) for in_frame in (True, False))
        for finding in cause:
            (frame if self._group_of[finding.place or 0] in framed else content).add(finding)
        return [frame, content]


def _rank(cause: Cause) -> tuple[bool, int, int, int, str]:
    kind, size = cause.kind, len(cause.places) + cause.other_urls
    return kind not in ALARMS, SEVERITIES.index(kind.severity), -size, _KIND_ORDER[kind], cause.target or ""
