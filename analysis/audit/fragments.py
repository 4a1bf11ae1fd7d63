"""Links to a #place that their target lacks, judged as the HTML standard finds "the indicated part"."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import unquote

from analysis.audit.inventory import Inventory
from analysis.audit.kinds import Finding, Kind
from analysis.audit.marks import Marks
from analysis.page import urls
from analysis.page.links import LinkResolver

_TEXT_DIRECTIVE = ":~:"
#: What authors write for a link that a script handles, and that must not scroll.
_NOWHERE = "0", "_", "#", "nogo", "void"


class Anchors:
    """The ids of all pages. `add` them in order, and then ask for the `findings`."""

    def __init__(self, pages: Inventory) -> None:
        self._pages = pages
        self._unreadable = (pages.facts["shell"] | pages.facts["truncated"]).tolist()
        self._packed: list[bytes | None] = []  # None where they cannot be known
        self._has_scripts: list[bool] = []
        self._ids = lru_cache(maxsize=4096)(lambda place: frozenset(_strings(self._packed[place] or b"")))

    def add(self, marks: Marks) -> None:
        is_known = marks.has_content and not self._unreadable[len(self._packed)]
        self._packed.append(marks.ids if is_known else None)
        self._has_scripts.append(marks.has_scripts)

    def findings(self, all_marks: Iterable[Marks]) -> Iterator[Finding]:
        for place, (url, marks) in enumerate(zip(self._pages.urls, all_marks, strict=True)):
            for target in dict.fromkeys(self._broken(url, marks)):
                yield Finding(Kind.BROKEN_FRAGMENT, place, url, target, "no such id")

    def _broken(self, url: str, marks: Marks) -> Iterator[str]:
        links = [href.partition("#") for href in dict.fromkeys(_strings(marks.fragment_links))]
        hrefs = list({href for href, _, _ in links})
        resolved = LinkResolver(marks.base_url, None, marks.encoding).resolve_all(hrefs) if hrefs else []
        targets = {
            href: (target, place, self._ids(place))
            for href, target in zip(hrefs, resolved, strict=True)
            if target
            and (place := self._pages.place_of(target)) is not None
            and self._packed[place] is not None
        }
        for href, _, written in links:
            if href in targets and written not in targets[href][2]:
                target, place, ids = targets[href]
                parsed = urls.parse(f"http://any/#{written}")
                fragment = parsed.hash[1:].partition(_TEXT_DIRECTIVE)[0] if parsed else ""
                if not (fragment in ids or unquote(fragment) in ids or self._needs_no_id(fragment, place)):
                    yield f"{target}#{fragment}"

    def _needs_no_id(self, fragment: str, place: int) -> bool:
        """The top of the page needs none, nor what a script reads as a route or as its state."""
        is_for_a_script = fragment.startswith(("!", "/", "?")) or "=" in fragment or fragment in _NOWHERE
        return unquote(fragment).lower() in ("", "top") or (is_for_a_script and self._has_scripts[place])


def _strings(packed: bytes) -> list[str]:
    return packed.decode(errors="replace").split("\0")[:-1]
