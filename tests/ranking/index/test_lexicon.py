from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from ranking.index.segment import Document
from ranking.index.store import index_in_memory

WORDS = st.text("abcdя", min_size=1, max_size=6)


def lexicon_of(text):
    return index_in_memory([Document(0, "u", "h", "", text)]).lexicon


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(WORDS, max_size=40), WORDS)
def test_look_ups_agree_with_trying_every_word(words, typed):
    lexicon = lexicon_of(" ".join(words))
    assert lexicon.completions(typed, 99) == {
        word: words.count(word) for word in words if word.startswith(typed)
    }
    assert set(lexicon.near(typed, 1)) == {word for word in words if OSA.distance(word, typed) <= 1}
    assert set(lexicon.near(typed, 2)) == {
        w for w in words if OSA.distance(w, typed) <= 2 and w[0] == typed[0]
    }


def test_spellings_with_and_without_accents_are_one_word():
    lexicon = lexicon_of("côté cote côte côte cotes")
    assert (lexicon.count("cote"), lexicon.accented("coté")) == (4, ["côte", "côté"])
