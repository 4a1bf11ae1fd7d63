"""Text into words: folding case and accents, and splitting, in any script.

Scripts written without spaces are split into single characters. Neighbouring characters, like the parts of
`snake_case`, also form a *compound*, which is indexed beside the words but takes no position in the text.
"""

import re
import unicodedata
from itertools import pairwise

#: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul (which joins particles to its words).
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U0003134f"
)
_LONGEST_WORD = 64
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
# After folding, whatever is not ASCII is a letter, a digit or a mark.
_LETTER = "[a-z0-9\x80-\U0010ffff]"
_WORD = re.compile(rf"[a-z](?:\+\+|#)(?![a-z+#])|{_LETTER}+(?:'(?:s|t|m|d|re|ve|ll)(?!{_LETTER}))?")
_JOINED = re.compile(rf"(?:{_LETTER}|_)+")
_SPELLED_OUT = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "ё": "е", "’": "'"}
_ASCII_KEPT = "abcdefghijklmnopqrstuvwxyz0123456789_+#'"
_ASCII_FOLD = bytes(
    byte if byte > 127 else ord(chr(byte).lower() if chr(byte).lower() in _ASCII_KEPT else " ")
    for byte in range(256)
)


def _is_optional_mark(mark: str) -> bool:
    """Accents, Hebrew and Arabic vowel points, and variation selectors. Other scripts spell with marks."""
    return unicodedata.category(mark) == "Mn" and (mark < "\u0700" or "\ufe00" <= mark <= "\ufe0f")


def _fold_character(character: str) -> str:
    lower = character.casefold()
    if lower in _SPELLED_OUT:
        return _SPELLED_OUT[lower]
    if lower == "й" or character in _ASCII_KEPT:
        return lower
    category = unicodedata.category(character)
    if category == "Cf" and character != "\u200b":  # soft hyphens and joiners stand inside words
        return ""
    if category[0] not in "LMN":
        return " "
    parts = unicodedata.normalize("NFKD", character).casefold()
    bare = unicodedata.normalize("NFC", "".join(part for part in parts if not _is_optional_mark(part)))
    return "".join(part if unicodedata.category(part)[0] in "LMN" else " " for part in bare)


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = _fold_character(chr(code))
        return self[code]


_FOLDS = _Folds()


def fold(text: str) -> str:
    """Lower case, without accents, with a space for each symbol that no word can hold."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFC", text).translate(_FOLDS))


def chunks(text: str) -> list[bytes]:
    """A rough and very fast split, at ASCII spaces and punctuation. `split_chunk` finishes the job."""
    return text.encode(errors="replace").translate(_ASCII_FOLD).split()


def split_chunk(chunk: bytes) -> tuple[list[str], list[str]]:
    """The words of a chunk in order, and its compounds."""
    if chunk.isalnum():
        return [chunk[:_LONGEST_WORD].decode()], []
    words: list[str] = []
    compounds: list[str] = []
    for place, piece in enumerate(_UNSPACED_RUN.split(fold(chunk.decode()))):
        if place % 2:
            words += piece
            compounds += map("".join, pairwise(piece))
            continue
        words += [word.removesuffix("'s")[:_LONGEST_WORD] for word in _WORD.findall(piece)]
        if "_" in piece:
            compounds += [name for name in _JOINED.findall(piece) if "_" in name and name.strip("_")]
    return words, compounds


def split_words(text: str) -> list[str]:
    """The folded words of a text, in order."""
    return [word for chunk in chunks(text) for word in split_chunk(chunk)[0]]


def is_unspaced(word: str) -> bool:
    """Whether the word is in a script that has no spaces between words."""
    return _UNSPACED_RUN.match(word) is not None
