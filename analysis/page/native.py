"""Walks trees in C where that was built and works with the installed lexbor, and in Python elsewhere."""

import ctypes
from collections.abc import Callable, Iterable
from importlib import import_module
from types import ModuleType
from typing import Any

import selectolax.lexbor

from analysis.page import markup_walk, page_walk, text_walk
from analysis.page.layout import Layout, Packed, unpack_texts
from analysis.page.limits import Excess, PageLimits
from analysis.page.marking import Marker, Rules
from analysis.page.markup_walk import MarkupWalk
from analysis.page.page_walk import COLUMNS, LINK_ATTRIBUTES, NOTED_ATTRIBUTES, Walk
from analysis.page.parsing import Node, Tree, parse
from analysis.page.spelling import SPELLED_TAGS, Spelling, spelling_of
from analysis.page.structure import ROOT_TAGS, level_of
from analysis.page.text_walk import INLINE, KINDS, Walker
from analysis.page.vector_layout import NAMED_BY_ID, PART_STARTS, TAGS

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


def read_markups(markups: list[bytes]) -> list[tuple[Tree, Layout, MarkupWalk]]:
    """Parse each UTF-8 page, lay it out without its <noscript>, and walk it. The GIL is given up once for all."""
    if ROUTINE is None:
        return [(tree, lay_out_page(tree, noscript=False), walk_markup(tree)) for tree in map(parse, markups)]
    trees, jobs = [parse(_BLANK_PAGE) for _ in markups], list[tuple[str, tuple[object, ...]]]()
    for tree, markup in zip(trees, markups, strict=True):
        document = _document_of(tree)
        jobs += ("parse", (document, markup)), ("walk markup", (document,))
        jobs.append(("lay out", (document, False, True, _speller(tree))))
    results = ROUTINE.run_jobs(tuple(jobs))
    return [
        (tree, Layout(lines, Packed(*packed)), MarkupWalk(*walk))
        for tree, walk, (lines, packed) in zip(trees, results[1::3], results[2::3], strict=True)
    ]


def walk_markup(tree: Tree) -> MarkupWalk:
    assert tree.root is not None
    if ROUTINE is None:
        return markup_walk.walk_markup(tree.root)
    return MarkupWalk(*run_jobs("walk markup", [(_document_of(tree),)])[0])


def lay_out_page(tree: Tree, *, noscript: bool) -> Layout:
    """With its images' alt texts. A frameset has no lines."""
    if ROUTINE is None:
        return Walker(noscript=noscript, pictures=True).walk(tree.body) if tree.body else Layout([], Packed())
    [(lines, packed)] = run_jobs("lay out", [(_document_of(tree), noscript, True, _speller(tree))])
    return Layout(lines, Packed(*packed))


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
