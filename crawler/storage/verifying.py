"""Reading all that a workspace stores, naming what is wrong, and mending it."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from analysis.errors import PagekinError
from analysis.progress import Progress
from crawler.storage import generations, mending, recovery, schema, seals, shadows, user_data
from crawler.storage.block_checks import BlockChecks
from crawler.storage.derived.cache import Derived
from crawler.storage.errands import Errand, Pulse
from crawler.storage.folder import Folder, read_json, write_json
from crawler.storage.page_files import Extent, Part, Placed
from crawler.storage.saved_options import load_options

_CHECKING = "Checking blocks"
QUEUED_AGAIN = "queued again"
_COPIED_AGAIN = "copied again"


@dataclass(frozen=True)
class Fault:
    """Something that is wrong with a stored file."""

    path: Path
    problem: str
    #: The pages that cannot be read because of it.
    urls: tuple[str, ...] = ()
    #: What was done about it. None if no repair was asked for, or none was possible.
    repair: str | None = None


#: A fault, and how to mend it: that returns what it did, or None.
_Found = tuple[Fault, Callable[[], str | None]]


def find_faults(folder: Folder, progress: Progress) -> list[Fault]:
    """Changes nothing, and works beside a crawl."""
    if generations.is_half_replaced(folder):
        with folder.locked(patience=2):
            generations.settle(folder)
    return _faults(folder, progress, repair=False)


def mend_faults(folder: Folder, progress: Progress) -> list[Fault]:
    """A repair counts only if a second reading no longer finds the fault."""
    if not _was_a_workspace(folder):
        folder.identity()
    with folder.locked():
        recovery.roll_back(folder)
        faults = _faults(folder, progress, repair=True)
        if not faults or not seals.is_sound(folder.frontier):
            return faults
        with closing(schema.open_read_only(folder.frontier)) as frontier:
            mending.fill_out(folder, Extent.of(frontier))
        recovery.sync_and_mark(folder)
        remaining = find_faults(folder, progress)
    unmended = {fault.path for fault in remaining}
    return [fault for fault in faults if fault.path not in unmended] + remaining


def _faults(folder: Folder, progress: Progress, *, repair: bool) -> list[Fault]:
    def handled(found: Iterator[_Found]) -> list[Fault]:
        return [replace(fault, repair=mend()) if repair else fault for fault, mend in found]

    def of_shadow(shadow: Folder, pulse: Pulse) -> list[Fault]:
        return handled(_in_shadow(shadow, folder, pulse))

    faults = handled(_in_workspace(folder, progress))
    named = shadows.named_shadows(folder)
    for shadow, errand in [(shadow, Errand(partial(of_shadow, shadow))) for shadow in named]:
        try:
            faults += errand.result()
        except (PagekinError, *shadows.STORAGE_ERRORS) as error:
            reason = str(getattr(error, "strerror", None) or error).rstrip(".")
            faults.append(Fault(shadow.path, f"cannot be used as a shadow ({reason})"))
    return faults


def _in_workspace(folder: Folder, progress: Progress) -> Iterator[_Found]:
    """Each step may rely on the repairs before it."""
    yield from _marker(folder, None)
    has_identity = _has_identity(folder)
    donors = shadows.within_reach(folder) if has_identity else []
    yield from _options(folder, donors)
    if folder.synced.exists() and not read_json(folder.synced):
        yield Fault(folder.synced, "is damaged"), partial(_remove, folder.synced)
    yield from _frontiers(folder)
    frontier = folder.frontier if seals.is_sound(folder.frontier) else folder.frontier_shadow
    if seals.is_sound(frontier):
        lost: list[Placed] = []
        yield from _pages(folder, frontier, donors, lost, progress)
        if lost:
            mending.give_up(folder, lost)
    yield from _user_files(folder, donors)
    derived = Derived(folder.derived)
    for path in derived.damaged_files():
        yield Fault(path, _state_of(path)), partial(_discard, derived, path)


def _in_shadow(shadow: Folder, folder: Folder, pulse: Pulse) -> Iterator[_Found]:
    """What is not mended here is by the sync that follows."""
    if shadow.is_vacant():
        yield Fault(shadow.path, "is missing"), lambda: _COPIED_AGAIN
        return
    identity = read_json(folder.marker).get("id") or _sealed_marker(folder).get("id")
    yield from _marker(shadow, folder)
    if _has_identity(shadow) and identity not in (None, shadow.identity()):
        raise PagekinError("it holds another crawl")
    yield from _options(shadow, [folder])
    if seals.is_seal_damaged(shadow.frontier):
        yield Fault(shadow.verified, "is damaged"), lambda: _COPIED_AGAIN
    if seals.is_sound(shadow.frontier, thorough=True, pulse=pulse):
        yield from _pages(shadow, shadow.frontier, [folder], [], lambda *_: pulse())
    else:
        yield Fault(shadow.frontier, _state_of(shadow.frontier)), lambda: _COPIED_AGAIN
    for name in sorted(user_data.names_in(shadow)):
        if not user_data.is_whole(path := shadow.user_data / name):
            yield Fault(path, "is damaged"), partial(user_data.restore, shadow, name, [folder])


def _marker(folder: Folder, original: Folder | None) -> Iterator[_Found]:
    """A shadow has its `original`."""
    is_readable = {"pagekin_format", "id"} <= read_json(folder.marker).keys()
    if not _was_a_workspace(folder) or (is_readable and folder.marker not in seals.altered_files(folder)):
        folder.identity()  # raises if it is no workspace, or of a later format
        return

    def mend() -> str:
        relatives = [original] if original else shadows.named_shadows(folder)
        markers = shadows.ask(relatives, lambda relative: read_json(relative.marker))
        new = {"pagekin_format": 1, "id": uuid.uuid4().hex}  # a migration finds out what is left to do
        write_json(folder.marker, _sealed_marker(folder) or next((m for _, m in markers if m), new))
        return "written again"

    yield Fault(folder.marker, _state_of(folder.marker)), mend


def _options(folder: Folder, donors: list[Folder]) -> Iterator[_Found]:
    with suppress(PagekinError, ValueError):
        load_options(folder)
        is_missing = not folder.options.exists() and any(donor.options.exists() for donor in donors)
        if not is_missing and folder.options not in seals.altered_files(folder):
            return

    def mend() -> str:
        sealed = seals.sealed_files(folder.frontier).get(folder.options.name)
        copies = [sealed, *(read_json(donor.options) for donor in donors)]
        whole = next((copy for copy in copies if copy and copy != read_json(folder.options)), None)
        aside = folder.set_aside(folder.options)
        if whole is None:
            return f"moved to {aside}; give the next crawl its URLs and options again"
        write_json(folder.options, whole)
        return "restored as the last crawl saved it"

    state = "is not as the last crawl saved it" if read_json(folder.options) else _state_of(folder.options)
    yield Fault(folder.options, state), mend


def _frontiers(folder: Folder) -> Iterator[_Found]:
    def restore() -> str | None:
        return recovery.restore_frontier(folder) if recovery.sound_copy_of_frontier(folder) else None

    def copy_again() -> str | None:
        if not seals.is_sound(folder.frontier):
            return None
        folder.set_aside(folder.frontier_shadow)
        return _COPIED_AGAIN

    for frontier in folder.frontier, folder.frontier_shadow:
        if seals.is_seal_damaged(frontier):
            yield Fault(seals.seal_of(frontier), "is damaged"), partial(_remove, seals.seal_of(frontier))
    if not seals.is_sound(folder.frontier, thorough=True):
        yield Fault(folder.frontier, _state_of(folder.frontier)), restore
    elif seals.differs_from_unsealed_copy(folder):
        yield (
            Fault(folder.frontier_shadow, "differs from the frontier, so one of them is damaged"),
            copy_again,
        )
        return
    is_expected = folder.frontier_shadow.exists() or folder.verified.exists()
    if is_expected and not seals.is_sound(folder.frontier_shadow, thorough=True):
        yield Fault(folder.frontier_shadow, _state_of(folder.frontier_shadow)), copy_again


def _pages(
    folder: Folder, frontier: Path, donors: list[Folder], lost: list[Placed], progress: Progress
) -> Iterator[_Found]:
    """Blocks that no donor has are added to `lost`."""

    def restore(block: Placed, has_current_pages: bool) -> str:
        if donor := mending.restore_block(checks, block, donors):
            return f"taken from {donor}"
        lost.append(block)
        return QUEUED_AGAIN if has_current_pages else "given up"

    with closing(schema.open_read_only(frontier)) as connection:
        checks, rows = mending.checks_on(folder, connection), Extent.of(connection).rows
        bad_vectors: dict[Part, list[Placed]] = {Part.TAGS: [], Part.STRUCTURE: []}
        for block in checks.blocks():
            if checks.is_damaged(block, Part.BODIES, block.checksum(Part.BODIES)):
                path, urls = folder.segment(block.segment), [url for _, url in checks.current_pages(block)]
                problem = f"{_state_of(path)} at byte {block.offset:,}"
                yield Fault(path, problem, tuple(urls)), partial(restore, block, bool(urls))
            for part, damaged in bad_vectors.items():
                if checks.is_damaged(block, part, block.checksum(part)):
                    damaged.append(block)
            progress(_CHECKING, block.rows.stop, rows)
        for part, damaged in bad_vectors.items():
            if damaged:
                path = part.vector_file(folder)
                yield Fault(path, _state_of(path)), partial(_rebuild, checks, damaged, part, progress)


def _rebuild(checks: BlockChecks, damaged: list[Placed], part: Part, progress: Progress) -> str:
    for done, block in enumerate(damaged, 1):
        mending.rebuild_vectors(checks, block, part)
        progress("Rebuilding vectors", done, len(damaged))
    return "rebuilt from the pages"


def _user_files(folder: Folder, donors: list[Folder]) -> Iterator[_Found]:
    for name in sorted(user_data.names_in(folder).union(*map(user_data.names_in, donors))):
        path, restore = folder.user_data / name, partial(user_data.restore, folder, name, donors)
        copies = [copy for donor in donors if user_data.is_whole(copy := donor.user_data / name)]
        if not user_data.is_whole(path):
            yield Fault(path, _state_of(path)), restore
        elif any(user_data.lacks_some_of(path, copy) for copy in copies):
            yield Fault(path, "lacks some of what a shadow holds"), restore


def _discard(derived: Derived, path: Path) -> str:
    derived.discard_damage(path)
    return "removed, to be made again"


def _remove(path: Path) -> str:
    path.unlink()
    return "written again"


def _was_a_workspace(folder: Folder) -> bool:
    return any(
        path.is_file() for path in (folder.verified, folder.frontier_shadow, *folder.bodies.glob("*.seg"))
    )


def _has_identity(folder: Folder) -> bool:
    with suppress(PagekinError):
        return bool(folder.identity())
    return False


def _sealed_marker(folder: Folder) -> dict[str, object]:
    return seals.sealed_files(folder.frontier).get(folder.marker.name) or {}


def _state_of(path: Path) -> str:
    return "is damaged" if path.exists() else "is missing"
