"""Decode as browsers do where Python's codec of the same name knows fewer characters, or other ones."""

import codecs

#: What the WHATWG Encoding standard has in place of each of Python's characters.
_RESPELLED = {
    "euc_jp": str.maketrans("〜‖−¢£¬", "～∥－￠￡￢"),
    "big5hkscs": str.maketrans("•､‾∼♁☉¥¢£", "‧﹑¯～⊕⊙￥￠￡"),
    "gb18030": str.maketrans("\ue5e5\ue7c7", "\u3000ḿ"),
    "koi8-u": str.maketrans("╝╬", "ўЎ"),
}
_SINGLE_BYTES = {("gb18030", 0x80): "€", ("charmap", 0xCA): "\u05ba"}


def decode_as(body: bytes, codec: str) -> str:
    text = body.decode(codec, "replace" if codec.startswith("utf") else "pagekin-web")
    return text.translate(_RESPELLED[codec]) if codec in _RESPELLED else text


def _widen(error: UnicodeError) -> tuple[str, int]:
    """Windows' code pages have the characters that the standard adds to EUC-JP, ISO-2022-JP and Big5."""
    assert isinstance(error, UnicodeDecodeError)
    pair = error.object[error.start : error.start + 2]
    if error.encoding == "euc_jp" and len(pair) == 2 and min(pair) >= 0xA1 and max(pair) < 0xFF:
        return _one_character(_as_shift_jis(*pair), "cp932"), error.start + 2
    if (
        error.encoding.startswith("iso2022_jp")
        and error.end - error.start == 2
        and 0x20 < min(pair) <= max(pair) < 0x7F
    ):
        return _one_character(_as_shift_jis(pair[0] | 0x80, pair[1] | 0x80), "cp932"), error.end
    if error.encoding == "big5hkscs" and len(pair) == 2 and 0x80 < pair[0] < 0xFF and pair[1] >= 0x80:
        return _one_character(pair, "cp950"), error.start + 2
    if error.encoding == "charmap" and pair[0] < 0xA0:  # the gaps in Windows' code pages are control codes
        return chr(pair[0]), error.end
    if single := _SINGLE_BYTES.get((error.encoding, pair[0])):
        return single, error.start + 1
    return "\ufffd", error.end


def _as_shift_jis(row: int, cell: int) -> bytes:
    lead, trail = divmod((row - 0xA1) * 94 + cell - 0xA1, 188)
    return bytes([lead + (0x81 if lead < 0x1F else 0xC1), trail + (0x40 if trail < 0x3F else 0x41)])


def _one_character(pair: bytes, codec: str) -> str:
    return pair.decode(codec, "replace")[0]


codecs.register_error("pagekin-web", _widen)
