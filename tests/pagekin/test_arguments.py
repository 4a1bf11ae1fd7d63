import asyncio
import inspect
import pickle
from dataclasses import is_dataclass

import numpy as np
import pytest

import pagekin
from crawler.model.options import OPTIONS

FUNCTIONS = [name for name in pagekin.__all__ if inspect.isfunction(getattr(pagekin, name))]


@pytest.fixture
def folder(make_workspace):
    return make_workspace({f"http://a.test/{n}": f"<p>some words {n}" for n in range(3)})


@pytest.mark.parametrize("name", [*FUNCTIONS, "Searcher", "RankerOptions"])
def test_a_wrong_type_for_any_argument_is_named(name):
    public = getattr(pagekin, name)
    parameters = inspect.signature(public).parameters
    names = [n for n, parameter in parameters.items() if parameter.kind is not parameter.VAR_KEYWORD]
    for argument in names + list(OPTIONS if "settings" in parameters and name.startswith("crawl") else ()):
        with pytest.raises(pagekin.UsageError, match=rf"In {name}\(\), {argument} takes .*, not object"):
            _call(public, **{argument: object()})


def _call(public, **arguments):
    result = public(**arguments)
    return asyncio.run(result) if inspect.iscoroutine(result) else result


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: pagekin.search(b"words"), "query takes text, not bytes"),
        (lambda: pagekin.search("words", limit="10"), "limit takes a whole number, not str"),
        (lambda: pagekin.search("words", explain="no"), "explain takes True or False"),
        (lambda: pagekin.search("w" * 50_001), "query is 50,001 characters long"),
        (lambda: pagekin.search("words", limit=10**30), "limit is too large"),
        (lambda: pagekin.status(workspace=None), "workspace takes text or a path, not None"),
        (lambda: pagekin.status(workspace="a\0b"), "workspace holds a NUL"),
        (lambda: pagekin.import_pages(["a", 7]), "paths takes .* not int"),
        (lambda: pagekin.crawl(headers={"X-Token": 7}), "headers takes a dict"),
        (lambda: pagekin.crawl(b"example.org"), "urls takes .* not bytes"),
        (lambda: pagekin.crawl(jobs=10**9), "give at most 100,000"),
    ],
)
def test_the_message_says_what_is_wanted(call, words):
    with pytest.raises(pagekin.UsageError, match=words):
        call()


def test_what_programs_rightly_pass_is_taken(folder):
    assert len(pagekin.search("words", workspace=folder, limit=np.int64(2), explain=np.True_, topics=0)) == 2
    assert pagekin.import_pages((each for each in [folder]), workspace=folder.with_name("copy")).added == 3
    assert pickle.loads(pickle.dumps(pagekin.search)) is pagekin.search
    assert is_dataclass(pagekin.RankerOptions(link_weight=np.float32(0.5), usage_weight=1))


def test_methods_are_checked_too(folder):
    with pagekin.Searcher(folder) as searcher, pytest.raises(pagekin.UsageError, match="row takes a whole"):
        searcher.similar("0")
