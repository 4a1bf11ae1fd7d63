"""What the columns of a page's two stored vectors mean. Part of the workspace format: never reorder."""

from zlib import crc32

#: A row of tag counts is `TAG_COLUMNS` uint32 values: one for each of these, then one for all other
#: elements. A row therefore sums to the number of elements in the page.
TAGS = tuple(
    """
    a abbr address area article aside audio b base bdi bdo big blockquote body br button canvas caption
    center cite code col colgroup data datalist dd del details dfn dialog div dl dt em embed fieldset
    figcaption figure font footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe
    img input ins kbd label legend li link main map mark marquee math menu meta meter nav nobr noframes
    noscript object ol optgroup option output p param picture pre progress q rp rt ruby s samp script search
    section select slot small source span strike strong style sub summary sup svg table tbody td template
    textarea tfoot th thead time title tr track tt u ul var video wbr acronym dir path
    """.split()  # noqa: SIM905
)
TAG_COLUMNS = len(TAGS) + 1

#: A structure row is a set of tokens (`parent>child`, `tag.class`) hashed into this many bits, packed
#: as `numpy.packbits(..., bitorder="little")` does.
STRUCTURE_BITS = 4096
STRUCTURE_BYTES = STRUCTURE_BITS // 8


def structure_bit(token: str) -> int:
    """The bit that stands for a token, the same in every process."""
    # CRC-32 is linear, so similar tokens would collide in step; the multiplication breaks that up.
    return ((crc32(token.encode()) * 0x9E3779B1) & 0xFFFFFFFF) * STRUCTURE_BITS >> 32
