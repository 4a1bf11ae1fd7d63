"""Walks trees in C where that was built and works with the installed lexbor, and in Python elsewhere."""

import ctypes
from collections.abc import Callable, Iterable
from importlib import import_module
from types import ModuleType
from typing import Any, Generic, NamedTuple, TypeVar

import selectolax.lexbor

from analysis.page import page_walk, text_walk
from analysis.page.label_walk import LabelWalk, walk_labels
from analysis.page.layout import Layout, Packed, unpack_texts
from analysis.page.limits import Excess, PageLimits
from analysis.page.marking import Marker, Rules
from analysis.page.markup_walk import MarkupWalk, walk_markup
from analysis.page.page_walk import COLUMNS, LINK_ATTRIBUTES, NOTED_ATTRIBUTES, Walk
from analysis.page.parsing import Node, Tree, parse
from analysis.page.spelling import SPELLED_TAGS, Spelling, spelling_of
from analysis.page.structure import ROOT_TAGS, level_of, packed_tokens
from analysis.page.text_walk import INLINE, KINDS, Walker
from analysis.page.vector_layout import NAMED_BY_ID, PART_STARTS, TAGS

Walked = TypeVar("Walked")

#: A document that is parsed into again keeps its quirks mode, so it must begin without one.
_BLANK_PAGE = b"<!doctype html>"
_KNOWN_PAGE = b"""<base href=/b/><body class="a b1"><div id=c role=main>one <a href=d#e>two</a><!-- f -->
<p hidden>no</p><pre> three</pre><svg><a xlink:href=g>four</a></svg></div>"""


def walk_pages(pages: list[bytes], limits: PageLimits) -> list[Walk | Excess]:
    """Parse and walk each UTF-8 page, or name the limit that it breaks. The GIL is given up once for all."""
    if ROUTINE is None:
        return [page_walk.parse_and_walk(html, limits) for html in pages]
    return list(map(_unpacked, ROUTINE.walk_pages(tuple(pages), limits.max_nesting, limits.max_elements)))


def walk_tree(tree: Tree) -> Walk:
    """Walk a page that is already parsed, and so is past the limits on what parsing may cost."""
    walk = _unpacked(ROUTINE.walk_tree(tree.root.mem_id)) if ROUTINE and tree.root else page_walk.walk(tree)
    assert isinstance(walk, Walk)
    return walk


def run_jobs(name: str, arguments: Iterable[tuple[object, ...]]) -> list[Any]:
    """One of the compiled jobs for each of the arguments. The GIL is given up once for all."""
    assert ROUTINE is not None
    results: list[Any] = ROUTINE.run_jobs(tuple((name, each) for each in arguments))
    return results


class TreeWalk(NamedTuple, Generic[Walked]):
    """A compiled job on a whole page, and its twin."""

    job: str
    twin: Callable[[Tree], Walked]
    unpack: Callable[..., Walked]
    more_arguments: Callable[[Tree], tuple[object, ...]] = lambda tree: ()

    def of(self, tree: Tree) -> Walked:
        if ROUTINE is None:
            return self.twin(tree)
        return self.unpack(*run_jobs(self.job, [(_document_of(tree), *self.more_arguments(tree))])[0])


def _layout_walk(*, noscript: bool) -> TreeWalk[Layout]:
    """With its images' alt texts. A frameset has no lines."""
    return TreeWalk(
        "lay out",
        lambda tree: (
            Walker(noscript=noscript, pictures=True).walk(tree.body) if tree.body else Layout([], Packed())
        ),
        lambda lines, packed: Layout(lines, Packed(*packed)),
        lambda tree: (noscript, True, _speller(tree)),
    )


LAYOUT, LAYOUT_WITH_NOSCRIPT = _layout_walk(noscript=False), _layout_walk(noscript=True)
MARKUP = TreeWalk("walk markup", walk_markup, MarkupWalk)
LABELS = TreeWalk("walk labels", walk_labels, LabelWalk)
TOKENS = TreeWalk("list tokens", packed_tokens, bytes)


def read_markups(markups: list[bytes], walks: list[TreeWalk[Any]]) -> list[list[Any]]:
    """For each UTF-8 page, its tree and then what each walk gives. The GIL is given up once for all."""
    if ROUTINE is None:
        return [[tree, *(walk.twin(tree) for walk in walks)] for tree in map(parse, markups)]
    trees, jobs = [parse(_BLANK_PAGE) for _ in markups], list[tuple[str, tuple[object, ...]]]()
    for tree, markup in zip(trees, markups, strict=True):
        document = _document_of(tree)
        jobs.append(("parse", (document, markup)))
        jobs += [(walk.job, (document, *walk.more_arguments(tree))) for walk in walks]
    results = filter(None, ROUTINE.run_jobs(tuple(jobs)))  # a parse gives None
    return [[tree, *[walk.unpack(*next(results)) for walk in walks]] for tree in trees]


def lay_out(element: Node, *, noscript: bool) -> Layout:
    if ROUTINE is None:
        return Walker(noscript=noscript).walk(element)
    lines, packed = ROUTINE.lay_out(element.mem_id, noscript, False, _speller(element))
    return Layout(lines, Packed(*packed))


def mark(body: Node, rules: Rules, kept: bytes, *, noscript: bool) -> tuple[str, int]:
    """The marked text, and the bytes of all the text, kept or not."""
    if ROUTINE is None:
        return Marker(rules, kept, noscript=noscript).mark(body)
    marked: tuple[str, int] = ROUTINE.mark(body.mem_id, noscript, _speller(body), rules, kept)
    return marked


def _document_of(tree: Tree) -> int:
    document = tree.root and tree.root.parent
    assert document is not None
    return document.mem_id


def _speller(top: Node | Tree) -> Callable[[int, str], Spelling]:
    spelled: dict[int, Node] = {}

    def spell(mem_id: int, preceding: str) -> Spelling:
        if not spelled:
            spelled.update((node.mem_id, node) for node in top.css(SPELLED_TAGS))
        return spelling_of(spelled[mem_id], preceding)

    return spell


def _unpacked(walk: str | tuple[bytes, bytes, bytes, bytes]) -> Walk | Excess:
    if isinstance(walk, str):
        return Excess(walk)
    tag_counts, structure, hrefs, notes = walk
    return Walk(tag_counts, structure, unpack_texts(hrefs), unpack_texts(notes))


def _load() -> ModuleType | None:
    try:
        routine = import_module("analysis.page._native")
        lexbor = ctypes.CDLL(selectolax.lexbor.__file__)
        routine.bind(lambda name: ctypes.cast(lexbor[name], ctypes.c_void_p).value)
    except (ImportError, OSError, AttributeError):  # built without a compiler, or lexbor's symbols are hidden
        return None
    rules = tuple(
        (
            *(tag, LINK_ATTRIBUTES.get(tag, ""), NOTED_ATTRIBUTES.get(tag, ("", "", "")), COLUMNS[tag]),
            *(level_of(tag), tag in NAMED_BY_ID, tag in ROOT_TAGS),
        )
        for tag in TAGS
    )
    routine.set_tag_rules(PART_STARTS, len(TAGS), rules)
    kinds = bytes(KINDS.get(tag, INLINE) for tag in range(max(KINDS) + 1))
    words = text_walk.PERMALINK_SIGNS, text_walk.LINE_NUMBER_CLASSES, text_walk.WORD_IMAGE_CLASSES
    routine.set_text_rules(kinds, *(tuple(map(str.encode, each)) for each in words))
    return routine if _reads_the_known_page(routine) else None


def _reads_the_known_page(routine: ModuleType) -> bool:
    """Another lexbor may keep a function's name and change what it does."""
    tree, again = parse(_KNOWN_PAGE), parse(_BLANK_PAGE)
    assert tree.body is not None
    try:
        routine.run_jobs((("parse", (_document_of(again), _KNOWN_PAGE)),))
        [walk] = routine.walk_pages((_KNOWN_PAGE,), 100, 100)
        layout = routine.lay_out(tree.body.mem_id, False, False, None)
    except (MemoryError, RuntimeError):
        return False
    known = Walker(noscript=False).walk(tree.body)
    is_same = again.html == tree.html and layout == (known.lines, known.packed)
    return is_same and _unpacked(walk) == page_walk.walk(tree)


ROUTINE = _load()
