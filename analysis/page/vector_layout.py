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

#: A structure row is a set of tokens (`parent>child`, `tag.class`, `parent.class>child`) hashed into this
#: many bits, packed as `numpy.packbits(..., bitorder="little")` does.
STRUCTURE_BITS = 4096
STRUCTURE_BYTES = STRUCTURE_BITS // 8

#: Tokens fall into four parts, from what only a template writes to what any author may write. Each part
#: has its own range of bits, so that clustering can weigh them apart.
ROOT, LAYOUT, BLOCK, TEXT = range(4)
PART_STARTS = (0, 192, 1472, 2752, STRUCTURE_BITS)

#: The elements of running text, and the blocks that hold it. All others are layout.
TEXT_TAGS = frozenset(
    """
    a abbr acronym b big br cite code del dfn em font i ins kbd mark q s samp small span strike strong sub
    sup tt u var wbr
    """.split()  # noqa: SIM905
)
BLOCK_TAGS = frozenset(
    """
    blockquote caption col colgroup dd dl dt figcaption figure h2 h3 h4 h5 h6 hr img li ol p pre table tbody
    td tfoot th thead tr ul
    """.split()  # noqa: SIM905
)

#: Elements whose id names them when they have no class. On others an id is mostly a link's target.
NAMED_BY_ID = frozenset({"aside", "body", "div", "footer", "form", "header", "main", "nav", "table", "ul"})


def structure_bit(part: int, token: str) -> int:
    """The bit that stands for a token, the same in every process."""
    start, width = PART_STARTS[part], PART_STARTS[part + 1] - PART_STARTS[part]
    # CRC-32 is linear, so similar tokens would collide in step; the multiplication breaks that up.
    return start + (((crc32(token.encode()) * 0x9E3779B1) & 0xFFFFFFFF) * width >> 32)
