import random

import numpy as np
import pytest

from analysis.clustering.sites import find_sites
from analysis.clustering.stable_ids import carry_ids
from analysis.clustering.templates import find_templates
from analysis.clustering.wording import wording_of
from analysis.page import Page
from tests.template_pages import CONTENT, bits_of, groups_of, html_of, reports, shop


def templates_of(pages, **options):
    sources = [html for _, html, _ in pages]
    return find_templates(
        bits_of(sources), wordings=lambda rows: [wording(sources[row]) for row in rows], **options
    )


def wording(html):
    return wording_of(Page.from_html(html, "http://shop.test/"))


def test_reports_in_one_frame_are_told_apart_by_their_table_headers():
    assert (
        templates_of(reports(sales=300, staff=30, stock=6)).labels.tolist() == [0] * 300 + [1] * 30 + [2] * 6
    )


def test_words_that_each_article_has_of_its_own_make_no_template():
    draw, words = random.Random(0), [a + b + c for a in "bdgkl" for b in "aeiou" for c in "mnrst"]
    pages = [
        (
            "",
            f"<title>{' '.join(draw.sample(words, 4))}</title>{html_of('article', n)}<h3>{draw.choice(words)}</h3>",
            "",
        )
        for n in range(200)
    ]
    assert set(templates_of(pages).labels) == {0}


def test_a_section_that_the_title_and_a_link_name_makes_no_template():
    sections = ["Garden Tools Outdoors", "Kitchen Pots Cooking", "Winter Coats Clothing"]
    listing = html_of("listing").split("</title>")[1]
    pages = [("", f"<title>{name}</title>{listing}<a href=/up>{name}</a>", "") for name in sections * 30]
    assert set(templates_of(pages).labels) == {0}


def test_wording_leaves_out_numbers_headlines_and_running_text():
    assert (
        wording("<h2>Week 12</h2><p>Rain").tolist()
        == wording("<h2>Week 7</h2><h3><a href=/b>Sun</a></h3>").tolist()
    )
    assert (
        wording("<h2><a href=#top>Week</a></h2>").tolist() == wording("<button>Week</button>").tolist() != []
    )
    assert len(wording("<frameset></frameset>")) == 0


def test_beyond_the_sample_only_pages_that_markup_leaves_open_are_read():
    kinds = [html for _, html, _ in shop(product=1) + reports(sales=1, staff=1)]
    kind_of, read = np.repeat([0, 1, 2], [6000, 1500, 1000]), set()
    known = [wording(html) for html in kinds]

    def wordings(rows):
        read.update(rows.tolist())
        return [known[kind] for kind in kind_of[rows]]

    assert find_templates(bits_of(kinds)[kind_of], wordings=wordings).labels.tolist() == kind_of.tolist()
    assert len(read & set(range(6000))) < 1500


@pytest.mark.parametrize(("count", "sizes"), [(1, [85]), (2, [55, 30]), (3, [40, 30, 15])])
def test_a_count_joins_the_likeliest_templates_first(count, sizes):
    pages = reports(sales=40, staff=15) + shop(product=30)
    assert np.bincount(templates_of(pages, count=count).labels).tolist() == sizes


def test_each_kind_is_one_cluster_and_the_largest_is_first():
    pages = shop(listing=20, article=80, product=50, profile=5)
    assert templates_of(pages).labels.tolist() == [2] * 20 + [0] * 80 + [1] * 50 + [3] * 5


@pytest.mark.parametrize("count", [1, 2, 12, 400])
def test_varied_content_in_one_template_is_one_cluster(count):
    assert set(templates_of(shop(article=count)).labels) == {0}


def test_pages_that_each_have_one_kind_of_content_are_one_cluster():
    page = html_of("listing").replace("</section>", "{}</section>")
    assert set(find_templates(bits_of([page.format(block) for block in CONTENT * 20])).labels) == {0}


def test_an_optional_block_and_category_classes_make_no_template():
    comments = "<section class=comments><div class=comment><div class=who>a</div></div></section></article>"
    pages = [
        html_of("article", n).replace("</article>", comments if n % 2 else "</article>") for n in range(120)
    ]
    pages = [
        page.replace("class=post", f"class='post entry category-{'xyz'[n % 3]}'")
        for n, page in enumerate(pages)
    ]
    assert set(find_templates(bits_of(pages)).labels) == {0}


def test_templates_that_share_nearly_all_markup_are_told_apart():
    tag, archive = (html_of("listing") + end for end in ("<div class=tag><h2>a</h2>", "<form class=year>"))
    assert find_templates(bits_of([tag] * 40 + [archive] * 30)).labels.tolist() == [0] * 40 + [1] * 30


def test_a_bare_page_does_not_join_the_templates_that_contain_it():
    bare = html_of("listing").split("<main>")[0] + "<main></main>"
    pages = shop(article=25, product=25) + [("", bare, "bare")] * 60
    groups = groups_of(templates_of(pages).labels, [kind for *_, kind in pages])
    assert not any({"article", "product"} <= set(group) for group in groups)


def test_a_page_like_no_other_is_an_outlier():
    pages = [*shop(article=30), ("", "<frameset><frame></frameset>", "odd")]
    assert templates_of(pages).labels.tolist() == [0] * 30 + [-1]


def test_an_odd_page_does_not_hide_in_a_small_template():
    login = html_of("listing").split("<main>")[0] + "<main><form class=login><input></form></main>"
    assert templates_of([*shop(article=30, listing=8), ("", login, "odd")]).labels[-1] == -1


def test_rare_templates_survive_sampling():
    common = bits_of([html_of("article", n) for n in range(2000)])
    bits = np.concatenate([np.tile(common, (25, 1)), bits_of([html_of("product", n) for n in range(4)])])
    bits[:50_000, -2:] = np.random.default_rng(0).integers(256, size=(50_000, 2)) & 0x33  # few are alike
    seen = []
    found = find_templates(bits, progress=lambda stage, done, total: seen.append((done, total)))
    assert found.labels.tolist() == [0] * 50_000 + [1] * 4
    assert 1500 < found.sample < 3000
    assert seen[-1] == (50_004, 50_004)


def test_the_order_of_pages_does_not_matter():
    pages = shop(article=60, product=30, listing=10)
    random.Random(1).shuffle(pages)
    assert groups_of(templates_of(pages).labels, [k for *_, k in pages]) == [
        ["article"],
        ["listing"],
        ["product"],
    ]


def test_hosts_share_no_template_unless_they_have_too_few_pages():
    pages = shop(article=26)
    hosts = np.array([0] * 12 + [1] * 10 + [2, 3, 4, 5])
    assert templates_of(pages, hosts=hosts).labels.tolist() == [0] * 12 + [1] * 10 + [2] * 4


def test_sites_are_found_without_their_hosts_and_keep_their_odd_pages():
    pages = shop("north", article=40, listing=9, profile=1) + shop("south", article=20, product=10)
    bits = bits_of([html for _, html, _ in pages])
    assert find_sites(bits, np.arange(80)).labels.tolist() == [0] * 50 + [1] * 30
    assert find_templates(bits).labels.max() == 3


def test_ids_follow_the_most_shared_pages_and_are_never_used_again():
    labels, earlier = np.array([0, 0, 0, 1, 1, 2, 3, -1]), np.array([4, 4, -1, 1, 1, 4, -1, 0])
    assert carry_ids(labels, earlier, next_id=6).tolist() == [4, 4, 4, 1, 1, 6, 7, -1]
