"""The language that a text is written in, whatever its page declares."""

_SAMPLE = 1000
_FEWEST_LETTERS = 20


def detect_language(text: str) -> str:
    """An ISO 639 code, or "" if there is too little to go by. Long lines are the likeliest to be prose."""
    sample = " ".join(sorted(text[: 20 * _SAMPLE].split("\n"), key=len, reverse=True)[:20])[:_SAMPLE]
    if len("".join(filter(str.isalpha, sample[:300])).encode()) < _FEWEST_LETTERS:
        return ""
    import py3langid  # its model takes a second to load

    language: str = py3langid.classify(sample)[0]
    return "" if language == "zxx" else language
