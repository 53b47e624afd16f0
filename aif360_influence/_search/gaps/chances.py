"""What the unrepaired model knows of each row, with and without its protected columns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler

from ..._models.protocols import Trained
from ..._tables.pairs import ObservedPool
from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Ints
from ..tuning import FOLDS
from . import tuning

# Scores are squeezed into this many log-odds, in their order, so that no certain row sets a slope.
_GREATEST_SCORE = 10.0
# A model that knows nothing must still have its rows in order.
_LEAST_SLOPE = 0.05


@dataclass(frozen=True)
class Chances:
    """Each row's calibrated chance of a favourable label, and its ``merit``: the same, without
    the direct effect of the protected columns whose ``levels`` (rows, levels) it has."""

    recorded: Floats
    merit: Floats
    levels: Floats

    @classmethod
    def of(cls, problem: Problem, scores: Floats, effects: Floats | None, seed: int) -> Chances:
        """From the ``scores`` of models that did not train on the rows, and their ``effects``."""
        if len(np.unique(scores[: tuning.PLANNING_ROWS])) <= 2:
            # The model gives only decisions, so small trees stand in for it.
            trees = HistGradientBoostingClassifier(**tuning.TREES, random_state=seed)
            data = problem.table.numbers, problem.labels.favorable
            scores = cross_val_predict(trees, *data, cv=FOLDS, method="decision_function")
        recorded = _calibrated(problem, scores)
        if effects is None:
            return cls(recorded, recorded, np.zeros((len(problem), 0)))
        return cls(recorded, _calibrated(problem, scores - effects.sum(axis=1)), levels_of(problem))

    def take(self, rows: Ints | slice) -> Chances:
        return Chances(self.recorded[rows], self.merit[rows], self.levels[rows])


def _calibrated(problem: Problem, scores: Floats) -> Floats:
    squeezed = _GREATEST_SCORE * np.tanh(scores / _GREATEST_SCORE)
    some = slice(None, None, 1 + len(problem) // tuning.SAMPLE_ROWS)
    favorable, weights = problem.labels.favorable[some], problem.weights[some]
    fit = LogisticRegression().fit(squeezed[some, None], favorable, weights / weights.mean())
    return np.asarray(expit(fit.intercept_ + max(fit.coef_.item(), _LEAST_SLOPE) * squeezed))


def direct_effects(trained: Trained, problem: Problem) -> Floats:
    """For each protected attribute, how far a row's log-odds lie above their mean over the row and
    its twins: shape (rows, attributes)."""
    assert problem.space is not None
    table, own = problem.table, trained.logits(problem.table)
    pool = ObservedPool(problem.space, 0.0, 0, table.numbers, problem.weights)
    sums, counts = np.zeros((2, len(problem), len(problem.space.protected)))
    for k, attribute in enumerate(problem.space.protected):
        for pairs in pool.pairs(attribute):
            rows = pairs.individual
            sums[rows, k] += own[rows] - trained.logits(table.altered(rows, pairs.second))
            counts[rows, k] += 1
    return np.asarray(sums / (counts + 1))


def levels_of(problem: Problem) -> Floats:
    """A column of 0 and 1 for each level of each protected attribute."""
    assert problem.space is not None
    numbers = problem.table.numbers
    return np.hstack([np.eye(len(each))[each.codes(numbers)] for each in problem.space.protected])


def effects_by_level(problem: Problem, effects: Floats) -> Floats:
    """A line through each level's ``direct_effects``: shape (levels, 1 + columns).

    A mean would not do, as a network can favour a group in one region and not in another.
    """
    assert problem.space is not None
    some = slice(None, None, 1 + len(problem) // tuning.PLANNING_ROWS)
    X, weights = problem.table.numbers[some], (levels_of(problem) * problem.weights[:, None])[some]
    centred = (effects - np.average(effects, axis=0, weights=problem.weights))[some]
    by_level = np.repeat(centred, [len(each) for each in problem.space.protected], axis=1)
    scaler, lines = StandardScaler().fit(X), np.zeros((weights.shape[1], 1 + X.shape[1]))
    for level in np.flatnonzero(weights.any(axis=0)):
        fit = Ridge(tuning.RIDGE).fit(scaler.transform(X), by_level[:, level], weights[:, level])
        slopes = fit.coef_ / scaler.scale_
        lines[level] = fit.intercept_ - slopes @ scaler.mean_, *slopes
    return lines
