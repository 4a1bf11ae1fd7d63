"""The one place where markup becomes a tree. The parser is lexbor, which follows the HTML standard."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

Tree = LexborHTMLParser
Node = LexborNode
SelectorError = SelectolaxError


def parse(markup: str | bytes) -> Tree:
    """Bytes must be UTF-8. Without events the parser does not copy each chosen <option>, which is slow."""
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def without(tree: Tree, *tags: str) -> Tree:
    """A copy that lacks these elements. A page's own tree is shared by its readers, so none may change it."""
    copy = tree.clone()
    copy.strip_tags(list(tags))
    return copy


_NAMES = parse("")


def tag_ids(tags: str) -> frozenset[int]:
    """The parser's numbers for some standard tags, given with spaces between them."""
    return frozenset(_NAMES.create_node(tag).tag_id for tag in tags.split())


def is_selector(css: str) -> bool:
    try:
        parse("").css_first(css)
    except (SelectolaxError, UnicodeEncodeError):
        return False
    return True


def one_line(text: str) -> str:
    return " ".join(text.split())
