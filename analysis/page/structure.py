"""The tokens that describe a page's structure. Part of the workspace format, and mirrored in c/page_walk.c.

An element's names are `tag.class` for each class, or else `tag#id`. Its tokens are those names,
`parent>tag` and `parent's first name>tag`. Each token goes to the part of the vector that says how much
it tells about a template: a page's frame tells much, the markup inside its sentences little.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from analysis.page.parsing import Tree
from analysis.page.vector_layout import BLOCK, BLOCK_TAGS, LAYOUT, NAMED_BY_ID, ROOT, TEXT, TEXT_TAGS

Token = tuple[int, str]

ROOT_TAGS = ("html", "body")
# `post-17` and `post-4` come from one template, and so do generated hexadecimal names.
_SERIAL = re.compile(r"[0-9a-f]{8,}|[0-9]+")
_CLASS_NAME = re.compile(r"[^ \t\n\f\r]+")


def level_of(tag: str) -> int:
    return TEXT if tag in TEXT_TAGS else BLOCK if tag in BLOCK_TAGS else LAYOUT


def packed_tokens(tree: Tree) -> bytes:
    """Each element's tokens: the part's digit, the text and a NUL. c/tokens.c gives the same, less repeats."""
    return "".join(f"{part}{text}\0" for *_, tokens in elements_of(tree) for part, text in tokens).encode()


def unpack_tokens(packed: bytes) -> set[Token]:
    return {(int(token[0]), token[1:]) for token in set(packed.decode().split("\0")) if token}


def elements_of(tree: Tree) -> Iterator[tuple[str, dict[str, str | None], int, tuple[Token, ...]]]:
    """The tag, attributes, depth (from 1) and tokens of each element, in document order."""
    root = tree.root
    if root is None or root.parent is None:
        return
    parents = {root.parent.mem_id: ("", "", 1)}  # the tag, the name, and the children's depth
    for node in root.traverse():
        if node.is_element_node and (above := node.parent) is not None:
            parent, parent_name, depth = parents[above.mem_id]
            tag, attributes = node.tag or "", node.attributes
            tag = tag.lower() if tag.isascii() else tag  # SVG's names come in camel case
            identifier = attributes.get("id") if tag in NAMED_BY_ID else None
            name, tokens = _tokens_of(parent, parent_name, tag, attributes.get("class"), identifier)
            parents[node.mem_id] = tag, name, depth + 1
            yield tag, attributes, depth, tokens


@lru_cache(maxsize=4096)
def _tokens_of(
    parent: str, parent_name: str, tag: str, classes: str | None, identifier: str | None
) -> tuple[str, tuple[Token, ...]]:
    """The name by which an element's children know it, and its tokens."""
    level = level_of(tag)
    lesser = BLOCK if level == LAYOUT else TEXT
    names = [f"{tag}.{name}" for name in _CLASS_NAME.findall(_SERIAL.sub("0", classes or ""))]
    if identifier and not names:
        names = [f"{tag}#{_SERIAL.sub('0', identifier)}"]
    parts = [ROOT if tag in ROOT_TAGS else level, lesser] + [TEXT] * len(names)
    tokens = list(zip(parts, names, strict=False))
    if parent:
        tokens.append((LAYOUT if level == LAYOUT else TEXT, f"{parent}>{tag}"))
    if parent_name:
        tokens.append((lesser, f"{parent_name}>{tag}"))
    return names[0] if names and tag not in ROOT_TAGS else "", tuple(tokens)
