"""A page's visible text in lines, and the boxes that hold them.

The compiled walk runs without the GIL, so it hands over plain bytes. Each list is made when first asked for.
"""

from array import array
from collections.abc import Collection, Iterable
from itertools import chain, count
from struct import Struct
from typing import NamedTuple, Self

from analysis.once import once

#: A tag's id, the first line, the line after the last, and the first box inside it.
Box = tuple[int, int, int, int]
_BOX = Struct("4q")


class Draft(NamedTuple):
    """The lists of a Layout, as the walk in Python fills them."""

    lines: list[str]
    link_lengths: list[int]
    inlines: list[str]
    pictures: list[int]
    links: list[tuple[str, str]]
    targets: list[tuple[int, str]]
    boxes: list[Box]
    names: list[str]
    places: list[tuple[int, int, int]]  # an element's `mem_id`, its first line and the line after its last


class Packed(NamedTuple):
    """Numbers take 64 bits. Texts are UTF-8, each with a NUL after it: the parser leaves none inside them."""

    link_lengths: bytes = b""
    inlines: bytes = b""
    pictures: bytes = b""
    links: bytes = b""  # of each link that has a text: the href without its fragment, and the text
    target_lines: bytes = b""
    target_ids: bytes = b""
    boxes: bytes = b""
    names: bytes = b""
    places: bytes = b""


class Layout:
    """A box is an element that covers whole lines. Boxes are listed as they end, so <body> comes last."""

    def __init__(self, lines: list[str], packed: Packed) -> None:
        self.lines = lines  # none is empty
        self.packed = packed

    @classmethod
    def of(cls, draft: Draft) -> Self:
        packed = Packed(
            _pack_numbers(draft.link_lengths),
            _pack_texts(draft.inlines),
            _pack_numbers(draft.pictures),
            pack_pairs(draft.links),
            _pack_numbers(line for line, _ in draft.targets),
            _pack_texts(target for _, target in draft.targets),
            _pack_numbers(chain(*draft.boxes)),
            _pack_texts(draft.names),
            _pack_numbers(chain(*draft.places)),
        )
        return cls(draft.lines, packed)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and (self.lines, self.packed) == (other.lines, other.packed)

    @once
    def link_lengths(self) -> list[int]:
        """For each line, its characters inside links."""
        return _numbers(self.packed.link_lengths)

    @once
    def inlines(self) -> list[str]:
        """For each line, the tags and classes of the first inline elements that lead up to it."""
        return unpack_texts(self.packed.inlines)

    @once
    def pictures(self) -> list[int]:
        """The lines that are an image's alt text."""
        return _numbers(self.packed.pictures)

    @once
    def targets(self) -> list[tuple[int, str]]:
        """The line at which each element with an id begins, and the id."""
        return list(
            zip(_numbers(self.packed.target_lines), unpack_texts(self.packed.target_ids), strict=True)
        )

    @once
    def boxes(self) -> list[Box]:
        return list(_BOX.iter_unpack(self.packed.boxes))

    @once
    def names(self) -> list[str]:
        """For each box, its role, class, id, itemprop and aria-hidden, with tabs between them."""
        return unpack_texts(self.packed.names)

    def boxes_of(self, tags: Collection[int]) -> list[Box]:
        """Those that have one of the tags."""
        return [box for box in self.boxes if box[0] in tags]

    def lines_of(self, mem_id: int) -> range | None:
        """Those that an element is on, or None if it is not visible."""
        at = self._places.get(mem_id)
        return None if at is None else range(*_numbers(self.packed.places[at + 8 : at + 24]))

    @once
    def _places(self) -> dict[int, int]:
        return dict(zip(memoryview(self.packed.places).cast("q")[::3], count(0, 24)))


def unpack_texts(packed: bytes) -> list[str]:
    texts = packed.decode(errors="replace").split("\0")
    texts.pop()
    return texts


def unpack_pairs(packed: bytes) -> list[tuple[str, str]]:
    texts = iter(unpack_texts(packed))
    return list(zip(texts, texts, strict=True))


def pack_pairs(pairs: Iterable[tuple[str, str]]) -> bytes:
    return _pack_texts(chain.from_iterable(pairs))


def _pack_texts(texts: Iterable[str]) -> bytes:
    return "\0".join([*texts, ""]).encode()


def _numbers(packed: bytes) -> list[int]:
    return array("q", packed).tolist()


def _pack_numbers(numbers: Iterable[int]) -> bytes:
    return array("q", numbers).tobytes()
