"""Each row's *lean* on each rate: how much approving rows like it would raise that rate.

For the rate among the members m of a group, lean(x) = P(m | x) / P(m). It is also the influence
of a label at x on that rate, in a model flexible enough to follow the label.
"""

from __future__ import annotations

import numpy as np
from scipy import linalg
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..._models.protocols import Trained
from ..._models.training import repeated_rows
from ..._tables.problem import Problem
from ..._types import Contrasts
from ..._utils.arrays import Floats, Ints, blocks, rows_per_block
from . import tuning


def by_influence(trained: Trained, problem: Problem, contrasts: Contrasts, seed: int) -> Floats:
    """From a network's own gradients, for the rows it was trained on: shape (rows, rates)."""
    attributor = trained.attributor(np.random.default_rng(seed))
    chances = expit(trained.logits(problem.table))
    # The slope of each rate of probabilities in each row's logit.
    slopes = contrasts.shares.T.toarray() * chances * (1 - chances)
    return np.asarray(attributor.responses(problem.table, slopes).T / _shares(problem)[:, None])


def is_linear(trained: Trained, problem: Problem) -> bool:
    """Whether a model's scores are linear in the columns, so that it can follow no other lean."""
    table = problem.table.take(slice(None, None, 1 + len(problem) // tuning.PLANNING_ROWS))
    X, scores = StandardScaler().fit_transform(table.numbers), trained.scores(table)
    # Probabilities that were rounded to 0 or 1 hide the line.
    shown = np.abs(scores) < 30
    if shown.sum() <= 2 * X.shape[1]:
        return False
    return bool(
        Ridge(1e-3).fit(X[shown], scores[shown]).score(X[shown], scores[shown]) > tuning.LINEAR_FIT
    )


def by_regression(
    problem: Problem, contrasts: Contrasts, chances: Floats, columns: Ints, linear: bool, seed: int
) -> Floats:
    """From a regression of membership on these ``columns``, for any model: shape (rows, rates)."""

    def inputs(rows: Ints | slice) -> Floats:
        numbers = problem.table.take(rows).numbers[:, columns]
        return np.column_stack([numbers, logit(chances[rows]) if linear else chances[rows]])

    leans, members = np.empty((len(problem), len(contrasts))), contrasts.shares.tocsr()
    for label in dict.fromkeys(contrasts.labels):
        # P(group and label | x) = P(label | x) P(group | x, label)
        counted = problem.weights * (label is None or problem.labels.favorable == label)
        of_label = np.ones(len(problem)) if label is None else chances if label else 1 - chances
        rates = np.flatnonzero([each == label for each in contrasts.labels])
        rows = repeated_rows(counted, problem.groups.codes)
        if len(rows) > tuning.SAMPLE_ROWS:
            rows = np.random.default_rng(seed).choice(rows, tuning.SAMPLE_ROWS, replace=False)
        targets = members[rows][:, rates].toarray() / _shares(problem)[rows, None]
        regression = _Regression(inputs(rows), targets, linear, seed)
        for block in blocks(len(problem), rows_per_block(len(columns) + 1, 2**23)):
            leans[block, rates] = of_label[block, None] * regression.predict(inputs(block))
    return leans


def _shares(problem: Problem) -> Floats:
    return np.asarray(np.where(problem.weights > 0, problem.weights, 1) / problem.weights.sum())


class _Regression:
    """A linear model finds what many columns say faintly, and trees find the rest."""

    def __init__(self, X: Floats, targets: Floats, linear: bool, seed: int) -> None:
        # An attribute's last group follows from its others, and needs no trees of its own.
        self._means = targets.mean(axis=0)
        triangle, order = linalg.qr(targets - self._means, mode="r", pivoting=True)
        sizes = np.abs(np.diag(triangle))
        free = (targets - self._means)[:, order[: max(1, np.sum(sizes > 1e-8 * sizes[0]))]]
        self._mixing = np.linalg.lstsq(free, targets - self._means, rcond=None)[0]
        self._linear = make_pipeline(StandardScaler(), Ridge(tuning.RIDGE)).fit(X, free)
        both = np.column_stack([X, self._linear.predict(X)])
        self._trees = [
            HistGradientBoostingRegressor(**tuning.TREES, random_state=seed).fit(both, column)
            for column in free.T
            if not linear
        ]

    def predict(self, X: Floats) -> Floats:
        found = self._linear.predict(X).reshape(len(X), -1)
        both = np.column_stack([X, found])
        for k, trees in enumerate(self._trees):
            found[:, k] += (1 - tuning.LINEAR_SHARE) * (trees.predict(both) - found[:, k])
        return np.asarray(self._means + found @ self._mixing)
