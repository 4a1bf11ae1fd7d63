"""Searching a workspace through the API."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pagekin
from ranking.options import RANKERS
from tests.pagekin.search.search_pages import html, urls

OFFLINE_RANKERS = [name for name in RANKERS if name != "hybrid"]


PAGES = {
    "http://tea.test/green": html("Green tea", "Green tea is steamed soon after picking. Brew it cool."),
    "http://tea.test/black": html("Black tea", "Black tea is oxidised, and many take it with milk."),
    "http://tea.test/guide/pots": html("Pots", "A green glaze suits a pot for tea.", [("/green", "sencha")]),
    "http://shop.tea.test:8080/": html(
        "Shop", "We sell tea and coffee.", [("http://tea.test/green", "leaves")]
    ),
    "http://cars.test/car": html("Car care", "Wash the car often. Written in C++, it's said."),
    "http://cars.test/auto": html("Automobile history", "The automobile replaced the horse."),
    "http://de.test/": html("Wohnen", "Die alten Häuser stehen am Fluss.", lang="de"),
    "http://fr.test/": html("Paris", "Les chevaux attendent devant le café.", lang="fr"),
    "http://ja.test/1": html("天気", "明日の東京は晴れでしょう。猫も喜ぶ。", lang="ja"),
    "http://ja.test/2": html("旅行", "京都の東にある寺を訪ねる。", lang="ja"),
    "http://zh.test/": html("新闻", "北京大学发布了新的搜索引擎。", lang="zh"),
}


@pytest.fixture
def workspace(make_workspace):
    return make_workspace(PAGES)


@pytest.fixture
def searcher(workspace):
    with pagekin.Searcher(workspace) as opened:
        yield opened


def test_the_page_about_the_query_comes_first_with_its_words_marked(workspace):
    results = pagekin.search("green teas", workspace=workspace)
    best = results[0]
    assert (best.rank, best.url, best.title, best.cluster) == (1, "http://tea.test/green", "Green tea", None)
    assert [best.snippet[start:end] for start, end in best.highlights] == ["Green", "tea"]
    assert results.total == len(results) == 4


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"green tea"', {"tea.test/green"}),
        ('"pot for tea"', {"tea.test/guide/pots"}),
        ('"tea green"', {}),
        ("tea -milk -green", {"shop.tea.test:8080/"}),
        ('green -"green tea"', {"tea.test/guide/pots"}),
        ("tea site:shop.tea.test", {"shop.tea.test:8080/"}),
        ("coffee site:TEA.test", {"shop.tea.test:8080/"}),
        ("coffee site:ea.test", {}),
        ("coffee site:shop.tea.test:9", {}),
        ("tea site:http://tea.test/guide", {"tea.test/guide/pots"}),
        ("tea -site:tea.test", {}),
        ("site:cars.test", {"cars.test/car", "cars.test/auto"}),
        ("haus", {"de.test/"}),
        ("cheval", {"fr.test/"}),
        ("CAFE", {"fr.test/"}),
        ("東京", {"ja.test/1"}),
        ("猫", {"ja.test/1"}),
        ("搜索引擎", {"zh.test/"}),
        ('"北京大学"', {"zh.test/"}),
        ("c++", {"cars.test/car"}),
        ("sencha", {"tea.test/green", "tea.test/guide/pots"}),
    ],
)
def test_which_pages_match(searcher, query, expected):
    results = searcher.search(query)
    assert set(urls(results)) == set(expected)
    assert (results.notice is None) == bool(expected)


@pytest.mark.parametrize("ranker", OFFLINE_RANKERS)
def test_every_ranker_answers_awkward_queries_with_results_or_a_sentence(searcher, ranker):
    long = " ".join(f"tea{number} tea" for number in range(1000))
    for query in [
        "it's",
        '"',
        '""',
        "the of and",
        "🙂",
        "",
        "-",
        "-tea",
        "a\0b\udc80",
        "(tea OR",
        "x" * 10_000,
        long,
    ]:
        results = searcher.search(query, ranker=ranker, explain=True, topics=True)
        assert bool(results.hits) != bool(results.notice)
        assert [hit.score for hit in results] == sorted((hit.score for hit in results), reverse=True)
    assert searcher.search("the of and", ranker=ranker).hits


def test_no_query_raises(searcher):
    pieces = st.sampled_from(
        ["tea", "green", '"', "-", " ", "site:", "tea.test", "/", "東", "_", "\u0301", "é"]
    )

    @settings(max_examples=150)
    @given(st.lists(pieces | st.text(max_size=3)).map("".join))
    def check(query):
        results = searcher.search(query)
        assert bool(results.hits) != bool(results.notice)

    check()


@pytest.mark.parametrize("ranker", OFFLINE_RANKERS)
def test_pages_of_results_follow_on(make_workspace, ranker):
    pages = {
        f"http://a.test/{n}": html(f"Note {n}", "tea " * (n % 7 + 1) + f"w{n % 5} " * (n % 11))
        for n in range(130)
    }
    with pagekin.Searcher(make_workspace(pages)) as searcher:
        whole = searcher.search("tea", limit=200, ranker=ranker)
        parts = [
            searcher.search("tea", limit=size, offset=at, ranker=ranker)
            for at, size in ((0, 5), (5, 90), (95, 90))
        ]
        assert [hit for part in parts for hit in part] == list(whole)
        assert len(whole) == 130
        assert "end at number 130" in searcher.search("tea", offset=130, ranker=ranker).notice


def test_a_default_score_is_the_sum_of_its_parts(searcher):
    results = searcher.search("green tea", explain=True)
    assert [sum(dict(hit.parts).values()) for hit in results] == pytest.approx([hit.score for hit in results])
    assert dict(results[0].parts)["word pairs"] > dict(results[1].parts)["word pairs"]


def test_a_page_like_the_best_one_passes_an_unrelated_match(make_workspace):
    pages = {
        "http://a.test/best": html("Jaguar", "jaguar rainforest predator spotted cat"),
        "http://a.test/other": html("Garage", "jaguar engine saloon leather"),
        "http://a.test/kin": html("Hunters", "jaguar rainforest predator spotted prey"),
    }
    with pagekin.Searcher(make_workspace(pages)) as searcher:
        assert urls(searcher.search("jaguar", ranker="bm25")) == ["a.test/best", "a.test/other", "a.test/kin"]
        assert urls(searcher.search("jaguar")) == ["a.test/best", "a.test/kin", "a.test/other"]


def test_duplicates_are_one_result_but_all_stand_in_a_run(make_workspace):
    copy = PAGES["http://tea.test/black"].replace("<p>", '<p class="print">')
    with pagekin.Searcher(make_workspace(PAGES | {"http://mirror.test/black": copy})) as searcher:
        results = searcher.search("milk")
        assert (urls(results), results.total) == (["tea.test/black"], 1)
        assert results[0].duplicates == ("http://mirror.test/black",)
        assert urls(searcher.search("milk", site="mirror.test")) == ["mirror.test/black"]
        assert len(searcher.run("milk")) == 2


def test_a_word_in_the_menu_does_not_match_every_page(make_workspace):
    menu = '<nav><a href="/0">Home</a> <a href="/1">Recipes</a></nav>'
    pages = {
        f"http://a.test/{n}": f"<title>Page {n}</title>{menu}<main>{f'Sentence {n} is here. ' * 12}</main>"
        for n in range(8)
    }
    assert urls(pagekin.search("recipes", workspace=make_workspace(pages))) == ["a.test/1"]


def test_results_are_grouped_by_subject(make_workspace):
    subjects = {"cat": "rainforest predator spotted", "car": "engine saloon leather"}
    pages = {
        f"http://a.test/{name}{n}": html(f"Jaguar {n}", f"jaguar {words} extra{name}{n}")
        for n in range(3)
        for name, words in subjects.items()
    }
    results = pagekin.search("jaguar", workspace=make_workspace(pages), topics=True)
    groups = {
        frozenset(topic.label.split(", ")): {results[rank - 1].url[-4:-1] for rank in topic.ranks}
        for topic in results.topics
    }
    assert groups == {frozenset(words.split()): {name} for name, words in subjects.items()}


def test_similar_pages_and_sites(searcher):
    [black] = searcher.search("milk")
    assert urls(searcher.similar(black.row))[0] == "tea.test/green"
    assert searcher.sites()[:2] == [("tea.test", 3), ("cars.test", 2)]


def test_clicks_are_a_ranker_and_a_signal_and_outlive_the_index(workspace, searcher):
    pagekin.record_click("Teas, green", url="http://tea.test/black", workspace=workspace)
    assert urls(searcher.search("green tea", ranker="usage"))[:2] == ["tea.test/black", "tea.test/green"]
    assert urls(searcher.search("green tea"))[0] == "tea.test/green"
    assert "tea.test/black" not in urls(searcher.search("green tea -milk", ranker="usage"))
    for _ in range(30):
        pagekin.record_click("green tea", url="http://tea.test/black", workspace=workspace)
    shutil.rmtree(workspace / "derived")
    assert urls(pagekin.search("green tea", workspace=workspace))[0] == "tea.test/black"
    assert urls(pagekin.search("green", workspace=workspace))[0] == "tea.test/green"


def test_a_click_needs_a_stored_page(workspace):
    with pytest.raises(pagekin.PagekinError, match="is not stored"):
        pagekin.record_click("tea", url="http://elsewhere.test/", workspace=workspace)


def test_refreshing_takes_in_new_and_changed_pages(make_workspace, workspace, searcher):
    changed = {
        "http://tea.test/black": html("Black tea", "Now with lemon."),
        "http://tea.test/new": html("Lemon", "Zest"),
    }
    make_workspace(changed, workspace)
    assert len(pagekin.search("lemon", workspace=workspace)) == 2
    assert not searcher.search("lemon")
    searcher.refresh()
    assert len(searcher.search("lemon")) == 2
    assert not searcher.search("milk")


def test_several_searches_may_build_the_index_at_once(workspace):
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: urls(pagekin.search("milk", workspace=workspace)), range(4)))
    assert answers == [["tea.test/black"]] * 4


def test_an_index_that_cannot_be_kept_is_made_elsewhere(workspace, caplog):
    (workspace / "derived").mkdir(exist_ok=True)
    (workspace / "derived" / "index").write_text("in the way")
    assert urls(pagekin.search("milk", workspace=workspace)) == ["tea.test/black"]
    assert "a temporary one" in caplog.text


@pytest.mark.parametrize("ranker", OFFLINE_RANKERS)
def test_an_empty_workspace_says_so(make_workspace, ranker):
    assert "no pages yet" in pagekin.search('"green tea"', workspace=make_workspace({}), ranker=ranker).notice


def test_a_description_is_searched_and_shown(make_workspace):
    page = '<meta name="description" content="All about oolong."><title>Leaves</title>Half oxidised.'
    [hit] = pagekin.search("oolong", workspace=make_workspace({"http://tea.test/": page}))
    assert (hit.snippet, hit.highlights) == ("All about oolong.", ((10, 16),))


def test_a_page_marked_noindex_is_not_found(make_workspace):
    hidden = '<meta name="robots" content="noindex"><title>Milk</title>milk'
    workspace = make_workspace(PAGES | {"http://tea.test/hidden": hidden})
    assert urls(pagekin.search("milk", workspace=workspace)) == ["tea.test/black"]
