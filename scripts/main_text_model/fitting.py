"""Fit the lexicon, and then the two forests."""

import math
from collections import Counter, defaultdict

import lightgbm
import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from analysis.content.boilerplate import Boilerplate
from analysis.content.main_text import evidence_on
from analysis.content.model import measures
from analysis.content.model.features import table_of
from analysis.content.model.forest import LEAVES, LEVELS, TREE
from analysis.content.model.lexicon import SLOTS, WEIGHT_UNIT, make_lexicon
from analysis.content.model.trained import Model

FEWEST_SITES = 8  # a rarer word gets no weight
ROWS_PER_PAGE, TREES, INNER_FOLDS = 120, 200, 3
ALONE = {"articles": 3, "whole site": 0.2, "plain": 0.25}  # what a page of each kind weighs, if not 1
WITH_SITE = {"articles": 2, "whole site": 1.5, "plain": 1}
BOOSTING = {
    "objective": "cross_entropy",
    "max_depth": LEVELS,
    "num_leaves": 40,
    "learning_rate": 0.08,
    "feature_fraction": 0.1,
    "max_bin": 63,
    "min_sum_hessian_in_leaf": 80,
    "lambda_l2": 100,
    "use_missing": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


def fit_model(examples):
    """The trees learn from weights that were fitted on other sites, as they will be in use."""
    folds = [each.fold(INNER_FOLDS, "inner") for each in examples]
    lexicons = [
        make_lexicon(*fit_weights([each for each, its in zip(examples, folds, strict=True) if its != fold]))
        for fold in range(INNER_FOLDS)
    ]
    return Model(*fit_weights(examples), *fit_forests(examples, [lexicons[fold] for fold in folds]))


def fit_forests(examples, lexicons):
    chance, alone, with_site = np.random.default_rng(0), [], []
    for example, lexicon in zip(examples, lexicons, strict=True):
        evidence = evidence_on(example.page, Boilerplate(), lexicon)
        rows, weights = sampled_rows(example, evidence.measures, chance)
        alone.append((example, table_of(evidence)[rows], rows, weights))
        evidence = evidence_on(example.page, example.boilerplate, lexicon)
        if evidence.repeated is not None:
            with_site.append((example, table_of(evidence)[rows], rows, weights))
    return fit_forest(alone, ALONE), fit_forest(with_site, WITH_SITE)


def word_samples(example):
    """The slots of each distinct box, line and run of inline elements, with the share that is main text."""
    layout, labels = example.page.layout, example.labels
    sizes = np.array([len(line) for line in layout.lines], float)
    sizes[layout.pictures] = 0
    size, main = (np.concatenate([[0], np.cumsum(each)]) for each in (sizes, sizes * labels))
    found = defaultdict(list)
    for (tag, start, end, _), names in zip(layout.boxes, layout.names, strict=True):
        if size[end] > size[start] and end - start <= 0.9 * len(labels):
            share = (main[end] - main[start]) / (size[end] - size[start])
            found[SLOTS, *measures.box_slots(tag, names)].append(share)
    for line in np.flatnonzero(sizes):
        found[SLOTS + 1, *measures.inline_slots(layout.inlines[line])].append(labels[line])
        length = SLOTS + 2 + min(int(math.log2(sizes[line])), 8)  # so that words need not stand in for length
        found[length, *measures.word_slots(layout.lines[line])].append(labels[line])
    return [(slots, sum(shares) > 0.5 * len(shares)) for slots, shares in found.items()]


def fit_weights(examples):
    """The slots that have a weight, and their weights, by logistic regression."""
    examples = [each for each in examples if each.kind not in ("plain", "whole site")]
    sites, rows, weights = defaultdict(set), [], []
    pages = Counter(each.site for each in examples)
    for example in examples:
        samples = example.word_samples = example.word_samples or word_samples(example)
        sites[example.site].update(slot for slots, _ in samples for slot in slots)
        rows += samples
        weights += [min(1, 150 / (len(samples) + 1)) / pages[example.site]] * len(samples)
    common = np.flatnonzero(np.bincount([slot for slots in sites.values() for slot in slots]) >= FEWEST_SITES)
    columns = np.array([slot for slots, _ in rows for slot in slots])
    starts = np.cumsum([0, *(len(slots) for slots, _ in rows)])
    table = csr_array((np.ones(len(columns)), columns, starts))[:, common]
    fit = LogisticRegression(C=0.1, max_iter=60, tol=1e-3).fit(table, [label for _, label in rows], weights)
    rounded = np.clip(np.round(fit.coef_[0] * WEIGHT_UNIT), -127, 127)
    is_kept = (common < SLOTS) & (abs(rounded) > 1)
    return common[is_kept].astype(np.uint16), rounded[is_kept].astype(np.int8)


def sampled_rows(example, measured, chance):
    """Lines and their weights. A line counts by what it adds to its page's score, short ones a little more."""
    weights = (measured.words + 2) ** 0.8 * measured.is_text
    weights /= max(weights @ example.labels, weights.sum() / 3, 1)
    odds = np.minimum(
        1, weights * ROWS_PER_PAGE * (0.4 if example.kind == "whole site" else 1) / weights.sum()
    )
    rows = np.flatnonzero(chance.random(len(weights)) < odds)
    return rows, weights[rows] / odds[rows]


def fit_forest(cases, page_weights):
    """A case is an example, a table of some of its lines, their numbers and their weights."""
    table = np.concatenate([table for _, table, _, _ in cases])
    labels = np.concatenate([example.labels[rows] for example, _, rows, _ in cases])
    weights = np.concatenate([each * page_weights.get(example.kind, 1) for example, _, _, each in cases])
    data = lightgbm.Dataset(table, labels, weight=weights / weights.mean())
    booster = lightgbm.train(BOOSTING, data, TREES)
    trees = np.zeros(TREES, TREE)
    for tree, info in zip(trees, booster.dump_model()["tree_info"], strict=False):
        _fill(tree, info["tree_structure"], 1)
    return trees


def _fill(tree, branch, node):
    """Below an early leaf, every way leads to the same value."""
    if node >= LEAVES:
        tree["leaves"][node - LEAVES] = np.float16(branch["leaf_value"])
        return
    if "split_feature" in branch:
        tree["columns"][node], tree["thresholds"][node] = branch["split_feature"], branch["threshold"]
    _fill(tree, branch.get("left_child", branch), 2 * node)
    _fill(tree, branch.get("right_child", branch), 2 * node + 1)
