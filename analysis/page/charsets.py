"""Which encoding a page is in, decided as browsers do: byte-order mark, header, meta element, then a guess."""

import codecs
import re
from functools import lru_cache

import webencodings

from analysis.page import native
from analysis.page.legacy_codecs import decode_as
from analysis.page.parsing import parse

_MARKS = ((codecs.BOM_UTF8, "utf-8-sig"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;,"'][^\s;,]*))""", re.IGNORECASE)
_FIRST_LABEL = re.compile(rb"""(?:charset|CHARSET|Charset|charSet|encoding)\s*=\s*["']?([\w-]*)""")
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w-]+)""")
# Browsers read these labels as a larger set than Python's codec of the same name.
_WIDER = {"gbk": "gb18030", "iso2022_jp": "iso2022_jp_ext"}
#: The encodings that Firefox guesses among, by the detector's name for each and by ours.
_GUESSES = {
    **{
        name: name for name in ("cp874", "cp932", "cp949", "big5hkscs", "gb18030", "iso2022_jp_ext", "koi8-u")
    },
    **{name: name for name in ("iso8859-2", "iso8859-5", "iso8859-7", "cp866", "utf-8")},
    **{f"cp{number}": f"cp{number}" for number in range(1250, 1259)},
    "euc_jis_2004": "euc_jp",
    "iso2022_jp_2": "iso2022_jp_ext",
}
_META_SEARCH_BYTES = 64 * 1024
_SELF_CLOSING = re.compile(
    rb"<(?!(?:area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)[\s/])([a-z][\w:-]*+)([^<>]*)/>"
)


def markup_of(body: bytes, content_type: str) -> tuple[bytes, str]:
    """A body as UTF-8 for the HTML parser, and the encoding that it came in."""
    markup, encoding = as_utf8(body, content_type)
    if "xml" in content_type.partition(";")[0].lower():
        # In XHTML `<script src="a.js"/>` is a whole element. To an HTML parser it would swallow the page.
        markup = _SELF_CLOSING.sub(rb"<\1\2></\1>", markup)
    return markup, encoding


def as_utf8(body: bytes, content_type: str = "") -> tuple[bytes, str]:
    """The page as valid UTF-8, and the encoding that it came in."""
    is_utf8 = _is_utf8(body)
    encoding = _encoding_of(body, content_type, is_utf8)
    if encoding == "utf-8" and is_utf8:
        return body, encoding
    return decode_as(body, encoding).encode(), encoding


def _encoding_of(body: bytes, content_type: str, is_utf8: bool) -> str:
    for mark, codec in _MARKS:
        if body.startswith(mark):
            return codec
    if in_header := _codec_in(content_type):
        return in_header
    start = body[:1024]
    first = _FIRST_LABEL.search(start) if b"charset" in start.lower() or b"encoding" in start else None
    if first and first[1].lower() == b"utf-8" and is_utf8:
        return "utf-8"  # nearly every page, without a second parse
    if body.startswith((b"<\x00", b"\x00<")):
        return "utf-16-le" if body[0] else "utf-16-be"
    if body.isascii() and b"\x1b" not in body and not first:
        return "utf-8"
    return declared_encoding(body) or ("utf-8" if is_utf8 and b"\x1b" not in body else _guess(body))


def declared_encoding(body: bytes) -> str | None:
    """What the markup says. The parser finds it, so that comments cannot mislead."""
    labels = []
    start = body[:_META_SEARCH_BYTES].decode("latin-1")
    # Failing a real element, browsers go by their scan of the first bytes, which looks into scripts too.
    scanned = re.sub("(?i)<(script|style|title)", "<b", start[:1024])
    for meta in parse(start).css("meta") or parse(scanned).css("meta"):
        attributes = meta.attributes
        labels.append(attributes.get("charset"))
        if (attributes.get("http-equiv") or "").lower() == "content-type":
            labels.append(_charset_in(attributes.get("content") or ""))
    if declaration := _XML_DECLARATION.match(body):
        labels.append(declaration[1].decode())
    codec = next(filter(None, map(_codec, labels)), None)
    # Markup that could be read as ASCII is not UTF-16, whatever it says.
    return "utf-8" if codec and codec.startswith("utf-16") else codec


@lru_cache(maxsize=64)
def _codec_in(content_type: str) -> str | None:
    return _codec(_charset_in(content_type))


def _charset_in(content_type: str) -> str | None:
    found = _CHARSET.search(content_type)
    return found[found.lastindex or 0] if found else None


def _codec(label: str | None) -> str | None:
    encoding = webencodings.lookup(label) if label else None
    if encoding is None or encoding.name == "replacement":
        return None
    if encoding.name == "x-user-defined":
        return "cp1252"
    name: str = encoding.codec_info.name
    return _WIDER.get(name, name)


def _is_utf8(body: bytes) -> bool:
    if native.ROUTINE:
        return bool(native.ROUTINE.is_utf8(body))
    try:
        return body.isascii() or bool(body.decode())
    except UnicodeDecodeError:
        return False


def _guess(body: bytes) -> str:
    if b"\x1b" not in body:
        text = body.decode("utf-8", "replace")
        broken = text.count("\ufffd")
        # Legacy text is almost never valid UTF-8 by chance, so a stray bad byte does not rule UTF-8 out.
        if len(text) - len(text.encode("ascii", "ignore")) >= 10 * broken:
            return "utf-8"
    import chardet  # few pages need it

    found = chardet.detect(body, include_encodings=_GUESSES, compat_names=False)
    return _GUESSES.get(found["encoding"] or "", "cp1252")
