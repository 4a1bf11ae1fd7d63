"""The hybrid ranker, with the real model."""

import shutil
from pathlib import Path

import pytest

import pagekin
from ranking import embedding
from ranking.options import DEFAULT_OPTIONS

PAGES = {
    "http://a.test/doctor": "<title>Clinic</title>The physician examines patients and prescribes medicine.",
    "http://a.test/boat": "<title>Harbour</title>Sailing boats wait for the tide.",
    "http://a.test/bread": "<title>Bakery</title>Flour, water and yeast make a loaf.",
}


@pytest.fixture(scope="module")
def model_files():
    if not embedding.is_installed():
        pytest.skip("needs the semantic extra")
    try:
        return embedding.model_files(DEFAULT_OPTIONS.model)
    except pagekin.PagekinError:
        pytest.skip("needs the embedding model, from Hugging Face")


def hybrid(workspace, query, **options):
    embedded = []
    results = pagekin.search(
        query,
        workspace=workspace,
        ranker="hybrid",
        options=pagekin.RankerOptions(**options),
        progress=lambda stage, done, total: stage == "Embedding pages" and embedded.append(total),
    )
    return results[0].url.rpartition("/")[2], embedded


def test_meaning_finds_a_page_that_shares_no_word_and_each_page_is_embedded_once(model_files, make_workspace):
    workspace = make_workspace(PAGES)
    with pagekin.Searcher(workspace) as searcher:
        assert not searcher.search("ill doctor")
        assert "hybrid" not in searcher.rankers()
        assert hybrid(workspace, "ill doctor") == ("doctor", [3])
        assert "hybrid" in searcher.rankers()
    assert hybrid(workspace, "yacht") == ("boat", [])
    make_workspace({"http://a.test/cat": "<title>Pets</title>A kitten purrs."}, workspace)
    assert hybrid(workspace, "cat") == ("cat", [1])
    [cache] = workspace.rglob("embeddings-*.records")
    cache.write_text("damaged " * 500)
    assert hybrid(workspace, "cat") == ("cat", [4])


def test_a_section_far_down_a_long_page_is_found_by_its_meaning(model_files, make_workspace):
    timetable = "".join(
        f"<p>Train {number} leaves platform {number % 9} on the hour." for number in range(90)
    )
    long = f'<title>Railway</title><h1>Railway</h1>{timetable}<h2 id="pets">Pets</h2><p>A puppy may ride for free.'
    with pagekin.Searcher(make_workspace(PAGES | {"http://a.test/rail": long})) as searcher:
        hit = searcher.search("bringing my dog", ranker="hybrid")[0]
        assert (hit.link, hit.snippet) == ("http://a.test/rail#pets", "A puppy may ride for free.")
        assert searcher.chunks("bringing my dog", ranker="hybrid")[0].url == "http://a.test/rail#pets"


def test_a_model_may_be_a_folder(model_files, make_workspace, tmp_path, site):
    folder = tmp_path / "model"
    folder.mkdir()
    workspace = make_workspace(PAGES)
    with pytest.raises(pagekin.PagekinError, match="not a model's folder"):
        hybrid(workspace, "yacht", model=folder)
    for path in model_files:
        shutil.copy(path, folder)
    assert hybrid(workspace, "yacht", model=folder)[0] == "boat"

    site.routes |= {f"/{Path(url).name}": html for url, html in PAGES.items()}
    urls = [site.url + path for path in site.routes]
    ranked = pagekin.rank(
        "yacht", urls=urls, ranker="hybrid", delay=0, options=pagekin.RankerOptions(model=folder)
    )
    assert ranked[0].title == "Harbour"

    (folder / model_files[1].name).write_text("damaged")
    with pytest.raises(pagekin.PagekinError, match="no usable embedding model"):
        hybrid(workspace, "yacht", model=folder)


def test_without_the_extra_the_remedy_is_named(make_workspace, monkeypatch):
    monkeypatch.setattr(embedding, "is_installed", lambda: False)
    with pytest.raises(pagekin.PagekinError, match=r"pagekin\[semantic\]"):
        hybrid(make_workspace(PAGES), "yacht")


def test_a_download_that_breaks_off_gets_a_sentence(monkeypatch):
    hub = pytest.importorskip("huggingface_hub", reason="needs the semantic extra")

    def download(name, file, local_files_only):
        raise (
            hub.errors.LocalEntryNotFoundError("") if local_files_only else RuntimeError("peer closed\nmore")
        )

    monkeypatch.setattr(hub, "hf_hub_download", download)
    with pytest.raises(pagekin.PagekinError, match=r"download of some/model stopped \(peer closed\)"):
        embedding.model_files("some/model")
