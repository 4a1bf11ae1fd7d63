import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from analysis.clustering.cue_models import label_chances
from analysis.page import Page
from crawler.frontier.steered.cues import Family, link_cues, url_cues
from crawler.frontier.steered.pool import NOBODY, Pool, State

SITE = "http://site.test"


def of_family(cues, family):
    return [text for kind, text in cues if kind is family]


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("/post/17", "/post/20456", True),
        ("/p/0a1b2c3d4e5f", "/p/99ffe0d1c2b3", True),
        ("/view?topic=1&page=2", "/view?page=7&topic=33", True),
        ("/view?topic=1", "/view?user=1", False),
        ("/post/17", "/user/17", False),
        ("/a/List.html", "/a/List-members.html", False),
    ],
)
def test_urls_have_one_shape_when_only_their_numbers_differ(one, other, alike):
    shapes = [of_family(url_cues(SITE + path), Family.SHAPE) for path in (one, other)]
    assert (shapes[0] == shapes[1]) is alike


def test_links_are_told_apart_by_their_place():
    cues = link_cues(
        Page.from_html(
            """<base href="/shop/"><nav><a href="help#top">Help</a><a href="mailto:a@site.test">Mail</a></nav>
        <h2>Goods</h2><ul class="row-1"><li><a href="a">A</a></ul><ul class="row-2"><li><a href="b">B</a></ul>
        <h2>Makers</h2><ul class="row-3"><li><a href="c">C</a><a>no target</a><a href="/x/">self</a></ul>""",
            f"{SITE}/x/",
        )
    )
    assert list(cues) == [f"{SITE}/shop/{name}" for name in ("help", "a", "b", "c")]
    menu, a, b, c = cues.values()
    assert of_family(menu, Family.POSITION) != of_family(a, Family.POSITION) == of_family(c, Family.POSITION)
    assert of_family(a, Family.LIST) == of_family(b, Family.LIST) != of_family(c, Family.LIST)


def test_a_deeply_nested_link_has_a_place():
    assert list(link_cues(Page.from_html("<div class=a>" * 3000 + "<a href=/deep>", SITE))) == [
        f"{SITE}/deep"
    ]


@given(st.text())
def test_any_path_has_cues(path):
    assert url_cues(f"{SITE}/{path}")


def test_a_pool_that_forgets_keeps_the_rest_as_it_was():
    pool = Pool(hosts_apart=True)
    urls = [f"{SITE}/{name}" for name in ("gone/x-y.php", "list", "old", "older", "item/1", "item/2")]
    gone, listing, old, older, first, second = (pool.add(url, State.WAITING) for url in urls)
    pool.link(listing, first, [(Family.POSITION, "ul.goods")])
    pool.link(gone, older, [(Family.POSITION, "ul.goods")])
    pool.redirect(older, old)
    pool.redirect(old, second)
    before = pool.table_of([urls[1], *urls[4:]])

    pool.keep(np.isin(np.arange(6), [listing, first, second]))

    after = pool.table()
    assert (after @ after.T).toarray().tolist() == (before @ before.T).toarray().tolist()
    assert after.shape[1] < before.shape[1]
    assert [pool.find(url) for url in urls] == [None, 0, 2, 2, 1, 2]
    assert pool.rows["source"].tolist() == [NOBODY, 0, NOBODY]


def test_sizes_follow_the_cues_and_not_the_sample():
    tried = csr_array(np.array([[1, 1, 0]] * 10 + [[1, 0, 1]] * 10, float))
    queued = csr_array(np.array([[1, 1, 0]] * 990 + [[1, 0, 1]] * 10, float))
    names, chances = label_chances(tried, np.repeat([4, 7], 10), queued)
    assert names[chances.argmax(axis=0)].tolist() == [4] * 990 + [7] * 10
