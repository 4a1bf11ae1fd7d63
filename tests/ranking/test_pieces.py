from hypothesis import given, settings
from hypothesis import strategies as st

from ranking.pieces import PIECE_CHARACTERS, pieces


def test_each_piece_stands_under_its_title_and_headings():
    text = "Guide\nFares\nTwo pounds.\nPets\nWelcome."
    headings = [("Guide",), ("Guide", "Fares"), ("Guide", "Pets")]
    assert pieces("Guide", text, [0, 6, 24], headings) == [
        (1, "Guide\nFares\nTwo pounds."),
        (2, "Guide\nPets\nWelcome."),
    ]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["word ", "end. ", "\n", "x" * 700, "字" * 90]), min_size=1, max_size=60))
def test_no_text_is_lost_and_no_piece_is_too_long(parts):
    text = f"a{''.join(parts)}z"
    found = [piece for _, piece in pieces("", text, (), ())]
    assert "".join(found) == text
    assert max(map(len, found)) <= PIECE_CHARACTERS
