"""AIF360's LFR, fitted until it converges.

Its own ``fit`` takes the gradient numerically, at one evaluation for each parameter, so SciPy's
limit on evaluations ends it after a few iterations. It also passes ``disp``, which SciPy 1.18
refuses. The objective, the starting point and ``transform`` are unchanged here.
"""

from __future__ import annotations

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from .._aif360.datasets import BinaryLabelDataset
from .._utils.arrays import Floats
from .._utils.isolation import root_logger_untouched

with root_logger_untouched():
    from aif360.algorithms.preprocessing import LFR
    from aif360.algorithms.preprocessing.lfr_helpers.helpers import get_xhat_y_hat

# AIF360's default.
MAX_ITERATIONS = 5_000
EPSILON = np.finfo(float).eps


class ConvergedLFR(LFR):
    """For a dataset with labels 1/0 and one 0/1 protected attribute."""

    def fit(self, dataset: BinaryLabelDataset) -> Self:
        k, width = self.k, dataset.features.shape[1]
        found = minimize(
            Objective(self, dataset),
            np.random.RandomState(self.seed).uniform(size=k + k * width),
            method="L-BFGS-B",
            jac=True,
            bounds=[(0, 1) if place < k else (None, None) for place in range(k + k * width)],
            options={"maxiter": MAX_ITERATIONS},
        )
        self.w, self.prototypes = found.x[:k], found.x[k:].reshape(k, width)
        return self

    def represent(self, features: Floats) -> Floats:
        """The features that ``transform`` gives, without the cost of copying a dataset."""
        return np.asarray(get_xhat_y_hat(self.prototypes, self.w, features)[1])


class Objective:
    """AIF360's ``LFR_optim_objective``, and its exact gradient.

    Row x belongs to the prototypes P by M = softmax(−‖x − P‖). The objective adds Ax times the
    squared error of MP, Ay times the log loss of Mw, and Az times the groups' gap in mean M.
    """

    def __init__(self, lfr: LFR, dataset: BinaryLabelDataset) -> None:
        self.k, self.X, self.y = lfr.k, dataset.features, dataset.labels.ravel()
        self.norms = np.einsum("ij,ij->i", self.X, self.X)
        privileged = dataset.protected_attributes[:, 0] == 1
        self.contrast = np.where(privileged, -1 / privileged.sum(), 1 / (~privileged).sum())
        self.error_weights = lfr.Ax * np.abs(self.contrast) / self.X.shape[1]
        self.label_weight, self.gap_weight = lfr.Ay / len(self.y), lfr.Az / lfr.k

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        # Arrays have a row for each prototype and a column for each individual.
        w, P = parameters[: self.k], parameters[self.k :].reshape(self.k, -1)
        products, gram = P @ self.X.T, P @ P.T
        squares = self.norms - 2 * products + np.diag(gram)[:, None]
        distances = np.sqrt(np.maximum(squares, EPSILON))
        M = softmax(-distances, axis=0)

        residuals = gram @ M - products
        errors = self.norms + (M * (residuals - products)).sum(axis=0)
        chances = np.clip(w @ M, EPSILON, 1 - EPSILON)
        likelihoods = np.where(self.y == 1, chances, 1 - chances)
        gaps = M @ self.contrast
        value = (
            self.error_weights @ errors
            - self.label_weight * np.log(likelihoods).sum()
            + self.gap_weight * np.abs(gaps).sum()
        )

        by_chance = self.label_weight * (1 - 2 * self.y) / likelihoods
        by_M = 2 * self.error_weights * residuals + np.outer(w, by_chance)
        by_M += np.outer(self.gap_weight * np.sign(gaps), self.contrast)
        pulls = M * ((M * by_M).sum(axis=0) - by_M) / distances
        weighted = 2 * self.error_weights * M
        by_P = pulls.sum(axis=1)[:, None] * P + weighted @ M.T @ P - (pulls + weighted) @ self.X
        return float(value), np.concatenate([M @ by_chance, by_P.ravel()])
