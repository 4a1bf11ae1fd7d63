import os
import random

import numpy as np
import pytest

from analysis.content.boilerplate import Boilerplate
from analysis.content.main_text import evidence_on
from analysis.content.model.features import table_of
from analysis.content.model.trained import shipped_model
from analysis.content.page_text import read_text
from analysis.page import Page, native
from scripts.main_text_model.plain_sites import plain_site
from tests.analysis.page.test_native import mutated


def reading(html, repeated):
    page, boilerplate = Page.from_html(html, "http://a.test/"), Boilerplate(repeated)
    evidence = evidence_on(page, boilerplate, shipped_model().lexicon)
    return (
        evidence.packed(),
        table_of(evidence),
        shipped_model().chances([evidence])[0],
        read_text(page, boilerplate),
    )


def assert_twins_agree(html, chance):
    if lines := Page.from_html(html, "http://a.test/").layout.lines:
        repeated = frozenset(chance.sample(lines, chance.choice([0, len(lines) // 2])))
        measures, table, chances, text = reading(html, repeated)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(native, "ROUTINE", None)
            twins = reading(html, repeated)
        assert (measures, text) == (twins[0], twins[3]), html
        np.testing.assert_allclose(table, twins[1], rtol=1e-6, atol=1e-9)
        np.testing.assert_allclose(chances, twins[2], rtol=1e-9)


@pytest.mark.skipif(native.ROUTINE is None, reason="needs a C compiler when pagekin is installed")
def test_pages_read_the_same_without_the_compiled_code():
    chance = random.Random(1)
    for seed in range(int(os.environ.get("PAGEKIN_FUZZ_ROUNDS", "200")) // 5):
        assert_twins_agree(mutated(chance), chance)
        assert_twins_agree(next(plain_site(seed, 1)), chance)
