"""How numbers and lists are put into words, the same on the terminal, in the report and in errors."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") and noun[-2] not in "aeou" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def percent(share: float) -> str:
    """Never 0% for something, nor 100% for less than all."""
    if 0 < share < 0.005:
        return "<1%"
    return "99%" if 0.99 < share < 1 - 1e-9 else f"{share:.0%}"


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"


def either(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}" if len(words) > 1 else words[0]
