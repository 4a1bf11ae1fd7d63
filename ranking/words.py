"""Text into words: folding case and accents, and splitting, in any script.

Scripts written without spaces are split into single characters. Beside the words, a text has *compounds*, which
take no position in it: neighbouring characters of those scripts, `snake_case` names, the neighbours in
`os.path.join`, and options such as `--dry-run`. A `camelCase` name is one word, and also has *parts*.
"""

import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise

#: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul (which joins particles to its words).
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U0003134f"
)
#: Stands before a word to make it the part of a name, so that `java` and `JavaScript` can be told apart.
PART = "~"
_LONGEST_WORD = 64
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
# After lowering, whatever is not ASCII is a letter, a digit or a mark.
_LETTER = "[a-z0-9\x80-\U0010ffff]"
_WORD = re.compile(rf"[a-z](?:\+\+|#)(?![a-z+#])|{_LETTER}+(?:'(?:s|t|m|d|re|ve|ll)(?!{_LETTER}))?")
_JOINED = re.compile(rf"(?:{_LETTER}|_)+")
_DOTTED = re.compile(r"[a-z0-9_]+(?:\.[a-z0-9_]+)+")
_OPTION = re.compile(r"'?(--?[a-z][a-z0-9_]*(?:-[a-z0-9_]+)*)")
_NAME = re.compile(r"[A-Za-z0-9]+")
_HUMP = re.compile(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")
NAME_PART = re.compile(r"[A-Z]{2,}(?![a-z]{2})|[A-Za-z][a-z]+")
_SPELLED_OUT = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "ё": "е", "й": "й"}
_ASCII_KEPT = "abcdefghijklmnopqrstuvwxyz0123456789_+#'.-"
#: A table for `bytes.translate`, with a space for all ASCII that no word or compound can hold.
ASCII_SPACES = bytes(
    byte if byte > 127 or chr(byte).lower() in _ASCII_KEPT else ord(" ") for byte in range(256)
)


def _is_optional_mark(mark: str) -> bool:
    """Accents, Hebrew and Arabic vowel points, and variation selectors. Other scripts spell with marks."""
    return unicodedata.category(mark) == "Mn" and (mark < "\u0700" or "\ufe00" <= mark <= "\ufe0f")


def _lower_character(character: str) -> str:
    if character in _ASCII_KEPT:
        return character
    if character == "’":
        return "'"
    category = unicodedata.category(character)
    if category == "Cf" and character != "\u200b":  # soft hyphens and joiners stand inside words
        return ""
    if category[0] not in "LMN":
        return " "
    parts = unicodedata.normalize("NFC", unicodedata.normalize("NFKC", character).casefold())
    spelled = (part for part in parts if not _is_optional_mark(part))
    return "".join(part if unicodedata.category(part)[0] in "LMN" else " " for part in spelled)


def _bare_character(character: str) -> str:
    parts = unicodedata.normalize("NFD", character)
    bare = "".join(part for part in parts if not _is_optional_mark(part))
    return _SPELLED_OUT.get(character) or unicodedata.normalize("NFC", bare)


class _Translation(dict[int, str]):
    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, code: int) -> str:
        self[code] = self._translate(chr(code))
        return self[code]


_LOWER, _BARE = _Translation(_lower_character), _Translation(_bare_character)


def lower(text: str) -> str:
    """Lower case, with a space for each symbol that no word or compound can hold. Accented letters stay."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFC", text).translate(_LOWER))


def fold(word: str) -> str:
    """A lowered word without its accents."""
    return word if word.isascii() else word.translate(_BARE)


def chunks(text: str) -> list[bytes]:
    """A rough and very fast split, at ASCII spaces and punctuation. `split_chunk` finishes the job."""
    return text.encode(errors="replace").translate(ASCII_SPACES).split()


def split_chunk(chunk: bytes) -> tuple[list[str], list[str]]:
    """The words of a chunk in order, and its compounds."""
    chunk = chunk.rstrip(b".").lower()
    if chunk.isalnum():
        return [chunk[:_LONGEST_WORD].decode()], []
    words: list[str] = []
    compounds: list[str] = []
    pieces = [chunk.decode()] if chunk.isascii() else _UNSPACED_RUN.split(lower(chunk.decode()))
    for place, piece in enumerate(pieces):
        if place % 2:
            words += piece
            compounds += map("".join, pairwise(piece))
        else:
            words += [word.removesuffix("'s")[:_LONGEST_WORD] for word in _WORD.findall(piece)]
            compounds += _code_in(piece)
    return words, compounds


def _code_in(piece: str) -> list[str]:
    code = (
        [name for name in _JOINED.findall(piece) if "_" in name and name.strip("_")] if "_" in piece else []
    )
    if "." in piece:
        pairs = (pair for name in _DOTTED.findall(piece) for pair in pairwise(name.split(".")))
        code += [f"{left}.{right}" for left, right in pairs if len(left + right) > 2 or left.isdigit()]
    if "-" in piece:
        code += [option[1] for token in piece.split() if (option := _OPTION.match(token))]
    return code


def camel_names(text: str) -> list[tuple[str, list[str]]]:
    """Each name like `getUserName` or `HTTPServer` as a word, with its parts of two letters or more."""
    if not _HUMP.search(text):
        return []
    return [
        (name[:_LONGEST_WORD].lower(), [part.lower() for part in NAME_PART.findall(name[:_LONGEST_WORD])])
        for name in _NAME.findall(text)
        if _HUMP.search(name)
    ]


def split_words(text: str) -> list[str]:
    """The lowered words of a text, in order."""
    return [word for chunk in chunks(text) for word in split_chunk(chunk)[0]]


def is_unspaced(word: str) -> bool:
    """Whether the word is in a script that has no spaces between words."""
    return _UNSPACED_RUN.match(word) is not None
