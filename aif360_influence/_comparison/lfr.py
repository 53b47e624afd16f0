"""AIF360's LFR, fitted until it converges.

Its own ``fit`` takes the gradient numerically, at one evaluation for each parameter, so SciPy's
limit on evaluations ends it after a few iterations. It also passes ``disp``, which SciPy 1.18
refuses. The objective, the starting point and the representation are unchanged here.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.preprocessing import StandardScaler

from .._aif360.datasets import derived, features_of
from .._utils.arrays import Floats, Mask
from .split import Prepared, Split

# AIF360's defaults.
PROTOTYPES, AY, MAX_ITERATIONS = 5, 1.0, 5_000
# Its defaults for these make every label the same on German credit.
AX, AZ = 0.1, 2.0
EPSILON = np.finfo(float).eps


def learn_fair_representation(most_rows: int | None, split: Split) -> Prepared:
    X, y, columns = features_of(split.train), split.train.labels.ravel(), split.other_columns
    # Dummies are standardised too: on 0/1 columns it finds a single label.
    scaler = StandardScaler().fit(X[:, columns])

    def inputs(X: Floats) -> Floats:
        group = [] if split.terms.blind else [split.privileged(X)]
        return np.column_stack([scaler.transform(X[:, columns]), *group])

    rows = np.random.default_rng(split.seed).permutation(len(X))[:most_rows]
    objective = Objective(inputs(X[rows]), y[rows], split.privileged(X[rows]) > 0)
    size = PROTOTYPES * (1 + objective.X.shape[1])
    start = np.random.RandomState(split.seed).uniform(size=size)
    bounds = [(0, 1) if place < PROTOTYPES else (None, None) for place in range(size)]
    found = minimize(objective, start, jac=True, bounds=bounds, options={"maxiter": MAX_ITERATIONS})
    w, prototypes = found.x[:PROTOTYPES], found.x[PROTOTYPES:].reshape(PROTOTYPES, -1)

    def memberships(X: Floats) -> Floats:
        return np.asarray(softmax(-cdist(inputs(X), prototypes), axis=1))

    def represent(X: Floats) -> Floats:
        new = np.zeros_like(X)
        new[:, columns] = scaler.inverse_transform(memberships(X) @ prototypes[:, : len(columns)])
        return new

    return derived(split.train, labels=(memberships(X) @ w > 0.5)[:, None] * 1.0), represent


class Objective:
    """AIF360's ``LFR_optim_objective``, and its exact gradient.

    Row x belongs to the prototypes P by M = softmax(−‖x − P‖). The objective adds Ax times the
    squared error of MP, Ay times the log loss of Mw, and Az times the groups' gap in mean M.
    """

    def __init__(self, X: Floats, y: Floats, privileged: Mask) -> None:
        self.X, self.y, self.norms = X, y, np.einsum("ij,ij->i", X, X)
        self.contrast = np.where(privileged, -1 / privileged.sum(), 1 / (~privileged).sum())
        self.error_weights = AX * np.abs(self.contrast) / X.shape[1]
        self.label_weight, self.gap_weight = AY / len(y), AZ / PROTOTYPES

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        # Arrays have a row for each prototype and a column for each individual.
        w, P = parameters[:PROTOTYPES], parameters[PROTOTYPES:].reshape(PROTOTYPES, -1)
        products, gram = P @ self.X.T, P @ P.T
        squares = self.norms - 2 * products + np.diag(gram)[:, None]
        distances = np.sqrt(np.maximum(squares, EPSILON))
        M = softmax(-distances, axis=0)

        residuals = gram @ M - products
        errors = self.norms + (M * (residuals - products)).sum(axis=0)
        probabilities = np.clip(w @ M, EPSILON, 1 - EPSILON)
        likelihoods = np.where(self.y == 1, probabilities, 1 - probabilities)
        gaps = M @ self.contrast
        value = (
            self.error_weights @ errors
            - self.label_weight * np.log(likelihoods).sum()
            + self.gap_weight * np.abs(gaps).sum()
        )

        by_probability = self.label_weight * (1 - 2 * self.y) / likelihoods
        by_M = 2 * self.error_weights * residuals + np.outer(w, by_probability)
        by_M += np.outer(self.gap_weight * np.sign(gaps), self.contrast)
        pulls = M * ((M * by_M).sum(axis=0) - by_M) / distances
        weighted = 2 * self.error_weights * M
        by_P = pulls.sum(axis=1)[:, None] * P + weighted @ M.T @ P - (pulls + weighted) @ self.X
        return float(value), np.concatenate([M @ by_probability, by_P.ravel()])
