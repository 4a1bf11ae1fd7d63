"""Guess what a URL leads to from its cues, which are the columns of a sparse table of zeros and ones."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from analysis.arrays import Labels

Chances = NDArray[np.float64]


def chances(tried: csr_array, hits: NDArray[np.bool_], rows: csr_array) -> Chances:
    """The chance of a hit for each of `rows`, by logistic regression with a standard normal prior."""
    cues = np.unique(tried.indices)
    tried, outcomes = tried[:, cues], hits.astype(np.float64)
    columns = tried.T

    def loss(weights: Chances) -> tuple[float, Chances]:
        odds = tried @ weights
        cost = np.logaddexp(0, odds).sum() - odds @ outcomes + weights @ weights / 2
        return cost, columns @ (expit(odds) - outcomes) + weights

    weights = np.zeros(rows.shape[1])
    if len(cues):
        options = {"maxiter": 30, "maxcor": 5}
        weights[cues] = minimize(loss, weights[cues], jac=True, method="L-BFGS-B", options=options).x
    return np.asarray(expit(rows @ weights))


def label_chances(tried: csr_array, labels: Labels, rows: csr_array) -> tuple[Labels, NDArray[np.float32]]:
    """The tried rows' labels, and for each of them the chance that each of `rows` has it."""
    names = np.unique(labels)
    return names, np.array([chances(tried, labels == name, rows) for name in names], np.float32)
