"""Walks pages with the compiled routine where it was built and can reach lexbor, and in Python elsewhere."""

from types import ModuleType

from analysis.page.compiled_routines import lexbor_addresses, load_routine
from analysis.page.limits import Excess, PageLimits
from analysis.page.page_walk import COLUMNS, LINK_ATTRIBUTES, NOTED_ATTRIBUTES, Walk, walk_in_python
from analysis.page.structure import ROOT_TAGS, level_of
from analysis.page.vector_layout import NAMED_BY_ID, PART_STARTS, TAGS

_FUNCTIONS = (
    *("lxb_html_document_create", "lxb_html_document_destroy", "lxb_html_document_dom_opt_set_noi"),
    *(
        "lxb_html_document_parse_chunk_begin",
        "lxb_html_document_parse_chunk",
        "lxb_html_document_parse_chunk_end",
    ),
    *("lxb_dom_node_first_child_noi", "lxb_dom_node_next_noi", "lxb_dom_node_parent_noi"),
    *("lxb_dom_node_type_noi", "lxb_dom_element_qualified_name"),
    *("lxb_dom_element_first_attribute_noi", "lxb_dom_element_next_attribute_noi"),
    *("lxb_dom_attr_qualified_name", "lxb_dom_attr_value_noi"),
)
_REFUSALS = {
    1: Excess.TOO_DEEPLY_NESTED,
    2: Excess.TOO_MANY_ELEMENTS,
    3: Excess.TOO_SLOW_TO_PARSE,
}


def _load() -> ModuleType | None:
    routine, addresses = load_routine("_page_walk"), lexbor_addresses(_FUNCTIONS)
    if routine is None or addresses is None:
        return None
    rules = tuple(
        (
            *(tag, LINK_ATTRIBUTES.get(tag, ""), NOTED_ATTRIBUTES.get(tag, ("", "", "")), COLUMNS[tag]),
            *(level_of(tag), tag in NAMED_BY_ID, tag in ROOT_TAGS),
        )
        for tag in TAGS
    )
    routine.configure(addresses, PART_STARTS, len(TAGS), rules)
    return routine


ROUTINE = _load()


def walk_pages(pages: list[bytes], limits: PageLimits) -> list[Walk | Excess]:
    """Walk each UTF-8 page, or name the limit that it breaks."""
    if ROUTINE is None:
        return [walk_in_python(html, limits) for html in pages]
    return [
        _REFUSALS[walk]
        if isinstance(walk, int)
        else Walk(walk[0], walk[1], _strings(walk[2]), _strings(walk[3]))
        for walk in ROUTINE.walk(tuple(pages), limits.max_nesting, limits.max_elements)
    ]


def _strings(packed: bytes) -> list[str]:
    return packed.decode(errors="replace").split("\0")[:-1]
