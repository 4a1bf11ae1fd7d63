import pytest
from hypothesis import given
from hypothesis import strategies as st

from ranking.languages import language_of, stem
from ranking.query import Query, parse_query, query_key, query_words
from ranking.snippets import snippet
from ranking.synonyms import synonyms, wordnet_synonyms
from ranking.words import camel_names, fold, split_chunk, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The e-mail, SENT.", ["the", "e", "mail", "sent"]),
        ("C++ or c# or C, not a+b", ["c++", "or", "c#", "or", "c", "not", "a", "b"]),
        ("it's Anna’s l'été, don't", ["it", "anna", "l", "ete", "don't"]),
        ("Café cafe\u0301 STRAẞE Łódź İzmir", ["cafe", "cafe", "strasse", "lodz", "izmir"]),
        ("ﬁne Ｗｉｄｅ hy\u00adphen non\u00a0break", ["fine", "wide", "hyphen", "non", "break"]),
        ("Ελλάδα ёлка Йод हिन्दी", ["ελλαδα", "елка", "йод", "हिन्दी"]),
        ("東京でPython、ｶﾞｽ", ["東", "京", "で", "python", "ガ", "ス"]),
        ("🙂 — ❤️ ___ \ud800", []),
    ],
)
def test_words_are_folded_and_split(text, words):
    assert list(map(fold, split_words(text))) == words


def test_identifiers_and_unspaced_scripts_also_give_compounds():
    assert split_chunk(b"pg_dump") == (["pg", "dump"], ["pg_dump"])
    assert split_chunk("東京都".encode()) == (["東", "京", "都"], ["東京", "京都"])
    assert split_chunk(b"os.path.join.") == (["os", "path", "join"], ["os.path", "path.join"])
    assert split_chunk(b"--Dry-run") == (["dry", "run"], ["--dry-run"])
    assert split_chunk(b"e-mail") == (["e", "mail"], [])


def test_camel_case_names_have_parts():
    assert camel_names("Plain URLs x.getURL HTTPServer") == [
        ("geturl", ["get", "url"]),
        ("httpserver", ["http", "server"]),
    ]


def test_stems_follow_the_language():
    assert stem("running", "en") == "run"
    assert stem("hauser", "de") == stem("haus", "de") != stem("hauser", "en")


@pytest.mark.parametrize(
    ("declared", "text", "language"),
    [
        ("de-AT", "", "de"),
        (" PT_br", "", "pt"),
        ("nb", "", "no"),
        ("ja", "", "en"),
        ("{{ lang }}", "", "en"),
        ("", "Die Häuser stehen an der Straße und sind nicht mit dem Auto zu erreichen.", "de"),
        ("", "The houses stand by the road, as in Los Angeles or La Paz.", "en"),
        (None, "a e i o y", "en"),
    ],
)
def test_a_page_is_stemmed_in_its_declared_or_evident_language(declared, text, language):
    assert language_of(declared, text) == language


def test_operators_are_taken_out_of_a_query():
    query = parse_query('tea “green leaf” -milk -"iced tea" site:a.org -SITE:b.org')
    assert query.text.split() == ["tea", "green", "leaf"]
    assert query == Query(
        query.text, (("green", "leaf"),), (("milk",), ("iced", "tea")), ("a.org",), ("b.org",)
    )


@pytest.mark.parametrize(
    "typed", ['a lone " quote', "e-mail", "-1", "--verbose", "a - b", "site:", "website:x"]
)
def test_other_punctuation_is_no_operator(typed):
    assert parse_query(typed) == Query(typed)


def test_stop_words_are_dropped_unless_there_is_nothing_else():
    assert query_words("the cat and the cat", "en") == {"cat": 2}
    assert query_words("the who", "en") == {"the": 1, "who": 1}


def test_stop_words_follow_the_language():
    assert query_words("the art of war", "en") == {"art": 1, "war": 1}
    assert query_words("die Kunst war", "de") == {"kunst": 1}


def test_a_query_is_the_same_however_it_is_worded():
    assert query_key("Green TEAS site:a.org") == query_key('"tea green"') != query_key("green")


def test_wordnet_gives_synonyms_for_any_form_of_a_word():
    assert "automobile" in wordnet_synonyms("car")
    assert wordnet_synonyms("cars") == wordnet_synonyms("car")
    assert wordnet_synonyms("zzyzx") == []


def test_an_entry_of_several_words_needs_them_all():
    groups = [["machine learning", "ML"]]
    assert synonyms(["machines", "learning"], ["en"], groups, wordnet=False) == ["ml"]
    assert synonyms(["ml"], ["en"], groups, wordnet=False) == ["machine", "learning"]
    assert synonyms(["machine"], ["en"], groups, wordnet=False) == []


def marked(text, query, language="en"):
    line, spans = snippet(text, query_words(query, language), language)
    return [line[start:end] for start, end in spans]


@pytest.mark.parametrize(
    ("text", "query", "found"),
    [
        ("He STUDIES at the studio.", "study", ["STUDIES"]),
        ("A cat, not a category or a bobcat.", "cats", ["cat"]),
        ("İİİ the Café, the cafe\u0301.", "cafe", ["Café", "café"]),
        ("Die Straße", "strasse", ["Straße"]),
        ("Run pg_dump in C++.", "pg_dump c++", ["pg_dump", "C++"]),
        ("明日は東京都でPythonを学ぶ", "東京都 python", ["東京都", "Python"]),
    ],
)
def test_snippets_mark_every_form_of_the_words(text, query, found):
    assert marked(text, query) == found


def test_a_snippet_shows_where_the_words_meet():
    text = "Apples first. " + "Filler goes here. " * 200 + "Then apples and pears. " + "More filler. " * 200
    line, _ = snippet(text, {"apples": 1, "pears": 1}, "en")
    assert line.startswith("Then apples and pears.")
    assert line.endswith("…")
    assert len(line) < 250


@given(st.text(), st.text())
def test_any_text_and_query_give_a_sound_snippet(text, typed):
    line, spans = snippet(f"{text} {typed}", query_words(parse_query(typed).text, "en"), "en")
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(line) for edge in edges)
    assert "\n" not in line
