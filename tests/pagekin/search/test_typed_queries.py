"""Typos, half words, code and stop words."""

import json

import pytest

import pagekin
from tests.pagekin.search.search_pages import html

PAGES = {
    "asyncio": html(
        "asyncio", "Coroutines run in the event loop. The loop runs each task, and a loop can stop."
    ),
    "dataclasses": html("dataclasses", "A decorator adds methods."),
    "for": html("Control flow", "A for loop walks a list. Leave a for loop with break."),
    "with": html("Cleaning up", "Use the with statement to close a file."),
    "statements": html(
        "Statements", "A statement is a line. Each statement runs with care, statement by statement."
    ),
    "venv": html("Environments", "Run python -m venv to make one. Try --dry-run first."),
    "python": html("Python", "Python has a venv folder, and a dry run. Then run it dry."),
    "milk": html("Tea", "Tea, milk and sugar."),
    "tea": html("Tea", "Tea with lemon."),
    "teapot": html("Teapot", "A teapot, a teapot, a teapot."),
    "booking": html("API", "Call getBookingReference() for the code, or JavaScript."),
    "java": html("Coffee", "Grown in Java, by hand."),
    "path": html("Files", "Call os.path.join for that, and autovacuum after."),
    "paths": html("Walks", "Join the path. An os path join is no such thing."),
    "locks": html("Locks", "An advisory lock is cheap. Take the advisory lock, then drop the advisory lock."),
    "logs": html("Logs", "The log is a log of the log of each log. It has space, space and space."),
    "sparse": html("Checkouts", "A sparse checkout has a foreign key."),
    "null": html("Tests", "Write x IS NOT NULL to see whether it is known."),
    "nulls": html("Values", "A null, a null and a null."),
}


@pytest.fixture
def searcher(make_workspace):
    with pagekin.Searcher(
        make_workspace({f"http://a.test/{name}": page for name, page in PAGES.items()})
    ) as opened:
        yield opened


def names(results):
    return [hit.url.rpartition("/")[2] for hit in results]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]


def test_typos_and_half_words_are_mended_and_the_result_says_so(searcher):
    for typed, meant, page in [
        ("asyncoi", "asyncio", "asyncio"),
        ("datacla", "dataclasses", "dataclasses"),
        ("corutiens", "coroutines", "asyncio"),
        ("Sparce checkout site:a.test", "sparse checkout site:a.test", "sparse"),
        ("foreignkey", "foreign key", "sparse"),
        ("advisory lo", "advisory lock", "locks"),
        ("decora methods", "decorator methods", "dataclasses"),
        ("referenceBooking", "reference booking", "booking"),
    ]:
        results = searcher.search(typed)
        assert (results.query, results.searched_for, names(results)[0]) == (typed, meant, page)
    assert marked(searcher.search("corutines")[0]) == ["Coroutines"]


def test_what_exists_is_quoted_or_is_english_is_never_corrected(searcher):
    for typed in "lock", "logs", '"asyncoi"', "lemon look", "12345", "zzqqxx":
        assert searcher.search(typed).searched_for is None, typed
    assert not searcher.search("asyncoi", ranker="bm25")


def test_the_last_word_is_a_prefix_but_the_word_itself_comes_first(searcher):
    assert names(searcher.search("tea"))[2:] == ["teapot"]
    assert "teapot" not in names(searcher.search("tea lemon")) + names(searcher.search('"tea"'))


def test_words_of_replaced_pages_are_not_offered(make_workspace):
    pages = {f"http://a.test/{number}": html("Note", f"filler {number}") for number in range(9)}
    workspace = make_workspace(pages | {"http://a.test/x": html("Note", "marzipan")})
    assert pagekin.search("marzipna", workspace=workspace).searched_for == "marzipan"
    make_workspace({"http://a.test/x": html("Note", "nougat")}, workspace)
    with pagekin.Searcher(workspace) as searcher:
        assert (searcher.search("marzipna").searched_for, searcher.suggest("marz")) == (None, [])


def test_code_matches_whole_and_by_its_parts(searcher):
    for typed, page in [
        ("booking reference", "booking"),
        ("getbookingreference", "booking"),
        ("os.path.join", "path"),
        ("--dry-run", "venv"),
        ("auto vacuum", "path"),
    ]:
        assert names(searcher.search(typed))[0] == page, typed
    assert marked(searcher.search("booking references")[0]) == ["BookingReference"]
    assert names(searcher.search("java")) == ["java", "booking"]
    assert "booking" in names(searcher.search("code -java"))


def test_a_minus_excludes_unless_the_pages_have_that_command_line(searcher):
    assert names(searcher.search("python -m venv"))[0] == "venv"
    assert names(searcher.search('python -"m" venv')) == ["python"]
    assert "milk" not in names(searcher.search("tea -milk"))


def test_stop_words_count_where_they_are_the_point(searcher):
    for typed, page in (
        ("for loop", "for"),
        ("with statement", "with"),
        ("IS NOT NULL", "null"),
        ("loop", "asyncio"),
    ):
        assert names(searcher.search(typed))[0] == page, typed
    assert set(names(searcher.search("with statement"))) == {"with", "statements"}


def test_suggestions_finish_the_last_word(searcher):
    assert searcher.suggest("lo")[0] in ("log", "loop")
    assert searcher.suggest("Advisory lo")[0] == "Advisory lock"
    assert searcher.suggest("os.path.j") == ["os.path.join"]
    assert searcher.suggest("venv --d") == ["venv --dry-run"]
    assert searcher.suggest("use asyncoi") == ["use asyncio"]
    assert searcher.suggest("") == searcher.suggest("tea ") == searcher.suggest("site:te") == []


@pytest.mark.parametrize(
    ("language", "written", "typed"),
    [
        ("pt", "estações", "estação"),
        ("pt", "estações", "estacoes"),
        ("fr", "créée", "créer"),
        ("fr", "creee", "créée"),
    ],
)
def test_words_are_stemmed_before_their_accents_fold(make_workspace, language, written, typed):
    workspace = make_workspace({"http://a.test/": html("Texto", f"Aqui {written}.", lang=language)})
    results = pagekin.search(typed, workspace=workspace, options=pagekin.RankerOptions(exact=True))
    assert marked(results[0]) == [written]


def test_the_command_keeps_the_order_of_words_and_tells_what_it_searched_for(cli, make_workspace):
    workspace = make_workspace({f"http://a.test/{name}": page for name, page in PAGES.items()})
    _, out, _ = cli("search", "pyhton", "-m", "-w", workspace, "venv", "--format", "json")
    assert {name: json.loads(out)[0][name] for name in ("title", "searched_for")} == {
        "title": "Environments",
        "searched_for": "python -m venv",
    }
    assert cli("search", "asyncoi", "-w", workspace)[1].startswith("Searched for: asyncio\n")
    assert cli("search", "asyncoi", "--exact", "-w", workspace)[1] == ""
