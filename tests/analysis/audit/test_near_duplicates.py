from random import Random

import numpy as np
import pytest

from analysis.audit.near_duplicates import near_duplicates, resemblance, sketch
from analysis.page import native

LATIN, CHINESE = "abcdefghijklmnopqrstuvwxyz", [chr(0x4E00 + n) for n in range(2000)]


def words(random, count, letters=LATIN, longest=9):
    return ["".join(random.choices(letters, k=random.randint(2, longest))) for _ in range(count)]


def pairs_in(texts):
    copies, originals, _ = near_duplicates(sketch(texts), np.arange(len(texts)))
    return dict(zip(copies.tolist(), originals.tolist(), strict=True))


@pytest.mark.parametrize(
    ("letters", "longest", "gap"), [(LATIN, 9, " "), ("абвгдежзик", 9, " "), (CHINESE, 3, "")]
)
def test_a_text_with_a_word_changed_is_found_and_half_a_text_is_not(letters, longest, gap):
    random = Random(1)
    texts = [words(random, 200, letters, longest) for _ in range(100)]
    edited = [[*text[:90], "changed", *text[91:]] for text in texts]
    halves = [text[:100] + words(random, 100, letters, longest) for text in texts]
    assert pairs_in([gap.join(text) for text in texts + edited + halves]) == {100 + n: n for n in range(100)}


def test_the_estimate_follows_the_true_share_of_shingles():
    random = Random(2)
    text = words(random, 1000)

    def shingles(parts):
        joined = " " + " ".join(parts)
        return {joined[at : at + 24] for at, letter in enumerate(joined) if letter == " "}

    others = [text[:kept] + words(random, 1000 - kept) for kept in range(0, 1001, 20)]
    true = [len(shingles(text) & shingles(other)) / len(shingles(text) | shingles(other)) for other in others]
    errors = resemblance(sketch([" ".join(text)] * len(others)), sketch(list(map(" ".join, others)))) - true
    assert np.abs(errors).mean() < 0.05
    assert np.abs(errors).max() < 0.15


def test_a_sketch_depends_on_neither_its_neighbours_nor_case_nor_line_ends():
    text = " ".join(words(Random(3), 50))
    assert (sketch(["", "x" * 99, text, "\ud800"])[2] == sketch([text.upper().replace(" ", "\n")])[0]).all()


def test_short_and_empty_texts_are_never_alike():
    assert pairs_in(["", "", "No results.", "No results."]) == {}
    assert pairs_in([]) == {}


def test_many_copies_all_name_the_first_and_only_chosen_rows_count():
    sketches = sketch([" ".join(words(Random(4), 60))] * 5000)
    copies, originals, shares = near_duplicates(sketches, np.arange(7, 5000))
    assert copies.tolist() == list(range(8, 5000))
    assert set(originals) == {7}
    assert set(shares) == {1}


@pytest.mark.skipif(native.ROUTINE is None, reason="needs the compiled extension")
def test_the_compiled_sketch_is_its_twin(monkeypatch):
    random = Random(5)
    sizes = 0, 1, 23, 24, 500, 4095, 4096, 4097, 20_000
    texts = ["".join(random.choices("aZ@[ \n\x00é漢😀" if size % 2 else "abcXYZ ", k=size)) for size in sizes]
    compiled = sketch(texts)
    monkeypatch.setattr(native, "ROUTINE", None)
    assert (compiled == sketch(texts)).all()
