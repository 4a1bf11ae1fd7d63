"""The index is built in batches, in C where there is a compiler. It must hold what a plain reading would."""

import os
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ranking.index import compiled
from ranking.index.numbering import number
from ranking.index.segment import Document, SegmentBuilder
from ranking.index.store import index_in_memory
from ranking.index.vocabulary import Stems, _all_lists, _lists_of
from ranking.languages import term_key
from ranking.words import ASCII_SPACES, PART, camel_names, chunks, split_chunk, split_words

needs_compiler = pytest.mark.skipif(
    not compiled.ROUTINE, reason="needs a C compiler when pagekin is installed"
)
ROUNDS = int(os.environ.get("PAGEKIN_FUZZ_ROUNDS", "60"))
quickly = settings(max_examples=ROUNDS, derandomize=True, deadline=None)

CODE = [*"abstBCS17_+#'.-", "++", "--", "re", "LL", "URL", "User", "x" * 31, "Y" * 31]
TEXTS = st.lists(st.sampled_from([*CODE, *"  é東京—\0\n", " tea ", "z" * 600]), max_size=25).map("".join)


@st.composite
def documents(draw):
    found, row = [], 0
    for _ in range(draw(st.integers(0, 4))):
        row += draw(st.integers(1, 2))
        sections = [text * draw(st.sampled_from([1, 30])) for text in draw(st.lists(TEXTS, max_size=2))]
        starts = np.cumsum([0, *map(len, sections)])[:-1].tolist()
        links = draw(st.lists(st.tuples(st.sampled_from(["u1", "u2", "%c3%a9"]), TEXTS), max_size=2))
        title, language = draw(TEXTS), draw(st.sampled_from(["en", "pt", "ja"]))
        headings = [section[:9] for section in sections]
        found.append(
            Document(row, f"u{row}", "h", title, "".join(sections), headings, language, links, "", starts)
        )
    return found


def segment_of(pages):
    builder = SegmentBuilder(0)
    for page in pages:
        builder.add(page)
    return vars(builder.finish(10))


def assert_twins_agree(pages):
    ours = segment_of(pages)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiled, "ROUTINE", None)
        for name, twin in segment_of(pages).items():
            np.testing.assert_array_equal(ours[name], twin, name, strict=True)


@needs_compiler
@quickly
@given(documents())
def test_the_compiled_routines_build_the_same_segment_as_their_twins(pages):
    assert_twins_agree(pages)


@needs_compiler
def test_the_twins_agree_on_many_words_and_on_a_count_too_large_to_keep():
    many = " ".join(f"longword{n % 9000}" for n in range(70_000))
    bodies = [many, "tea " * 70_000, many[::-1]]
    assert_twins_agree([Document(row, "u", "h", "", body) for row, body in enumerate(bodies)])


@needs_compiler
def test_compiled_code_splits_a_chunk_as_a_query_is_split():
    chance = np.random.default_rng(0)
    found = [
        "".join(pieces[: 1 + n % 9]).encode()
        for n, pieces in enumerate(chance.choice(CODE, (ROUNDS * 300, 9)))
    ]
    lists = _all_lists(b"\0".join([*found, b""])).replace(b" \0", b"\0").split(b"\0")
    for place, chunk in enumerate(found):
        assert lists[3 * place : 3 * place + 3] == _lists_of(chunk).split(b"\0")[:3], chunk


@needs_compiler
def test_compiled_code_refuses_what_would_take_it_out_of_bounds():
    with pytest.raises(ValueError, match="NUL"):
        number([b"no end"], ASCII_SPACES)
    with pytest.raises(ValueError, match="each chunk"):
        compiled.ROUTINE.chunk_lists("é\0".encode(), ())
    sound = [[1, 0], [0, 3], [0, 0, 0, 1, 0, 0, 0], [1], [0, 5]]
    assert (
        compiled.ROUTINE.invert(*(np.array(each, np.uint32) for each in sound), 1)[0]
        == np.uint32([1, 0]).tobytes()
    )
    for place, wrong in [
        (0, [2, 0]),
        (0, [1]),
        (1, [0, 6]),
        (2, [0, 0, 0, 1, 0]),
        (3, [3]),
        (3, []),
        (4, [0]),
    ]:
        arrays = [*sound[:place], wrong, *sound[place + 1 :]]
        with pytest.raises(ValueError, match="belong"):
            compiled.ROUTINE.invert(*(np.array(each, np.uint32) for each in arrays), 1)


@quickly
@given(TEXTS, TEXTS)
def test_each_word_is_counted_in_its_own_page_and_language(first, second):
    pages = [(first, "pt"), (second, "en"), (first, "pt")]
    index = index_in_memory(
        [Document(n, f"u{n}", "h", "", text, (), code) for n, (text, code) in enumerate(pages)]
    )
    for row, (text, _) in enumerate(pages):
        expected = Counter(word for chunk in chunks(text) for words in split_chunk(chunk) for word in words)
        expected.update(PART + part for _, parts in camel_names(text) for part in parts)
        for word, count in expected.items():
            rows, counts = index.postings(word)
            assert counts[rows == row].sum() >= count
            assert index.lexicon.count(word.removeprefix(PART)) >= count
        assert index.with_phrase(split_words(text))[row] if split_words(text) else not expected


def test_words_of_earlier_segments_keep_their_keys():
    stems = Stems()
    for words, language in [("teas ~cups", "en"), ("cups café teas", "en"), ("teas estações", "pt")]:
        packed = f"{words} ".replace(" ", "\0").encode()
        assert stems.keys(packed, language).tolist() == [term_key(word, language) for word in words.split()]


def test_links_and_canonicals_reach_a_page_by_any_spelling_of_its_url():
    index = index_in_memory(
        [
            Document(0, "http://h/caf%c3%a9", "h", "", "coffee"),
            Document(1, "http://h/", "h", "", "home", anchors=[("http://h/caf%C3%A9", "espresso")]),
            Document(2, "http://h/print", "h", "", "printed", canonical="http://h/%63af%C3%a9"),
        ]
    )
    assert index.anchor_postings("espresso")[0].tolist() == [0]
    assert index.originals.tolist() == [0, 1, 0]
