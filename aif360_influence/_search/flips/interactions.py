"""Forecast how the labels depend on a protected column times each other column.

A network has only a few uses for a protected column, and another seed finds others. On a large
table few seeds are affordable, so a ridge regression stands in for the rest. It adds
``(s − e(x)) xᵀβ`` to the blind logits, where ``s`` is the protected column and ``e(x)`` is the part
of it that the other columns predict. One Newton step, with blind chances ``p``, gives

    β = M⁻¹ Σ w (y − p) z,    z = (s − e(x)) x,    M = Σ w p (1 − p) z zᵀ + ridge.

The sum is linear in the doses, so this forecast is made once and needs no retraining.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from ..._utils.arrays import Floats, blocks, rows_per_block, systematic_sample
from . import tuning
from .forecast import Forecast, Gaps
from .leans import leans_of
from .search import Search
from .twins import space_of

# It only keeps the regression of a protected column solvable where columns repeat each other.
_JITTER = 1e-5


def interactions(search: Search, gaps: Gaps) -> Forecast:
    """The forecast from the search's first doses, with ``‖u‖`` on the scale of a soft flip rate."""
    problem, numbers = search.problem, search.problem.table.numbers
    logits = gaps.model.logits(problem.table)
    leans = sum(leans_of(gaps.model, logits, problem, each) for each in space_of(problem).protected)
    p, shares = expit(logits - leans), problem.weights / problem.weights.sum()
    rows, c = systematic_sample(shares * p * (1 - p) + 1e-300, tuning.INTERACTION_ROWS, search.rng)
    split = _splitter(search, numbers[rows], c)
    X, S = split(numbers[rows])
    predicting = np.linalg.solve(_gram(X, c) + _JITTER * np.eye(X.shape[1]), (X.T * c) @ S)

    pairs, mass = systematic_sample(gaps.nearness(), tuning.FORECAST_PAIRS, search.rng)
    near, _ = split(gaps.twins.members.numbers[pairs])
    spread = _gram(near, mass) * mass.sum() / S.shape[1]
    ridge = tuning.INTERACTION_RIDGE * max(1, tuning.INTERACTION_ROWS / len(problem)) ** 2
    count = tuning.DIRECTIONS // S.shape[1]
    gauges = [_gauge(_gram(X, c * s**2), ridge, spread, count) for s in (S - X @ predicting).T]

    responses = np.empty((sum(map(len, gauges)), len(problem)), np.float32)
    for part in blocks(len(problem), rows_per_block(X.shape[1], tuning.HELD_VALUES)):
        X, S = split(numbers[part])
        unpredicted = (S - X @ predicting).T * shares[part]
        responses[:, part] = np.vstack(
            [gauge @ X.T * s for gauge, s in zip(gauges, unpredicted, strict=True)]
        )
    edits = search.edits(search.first.doses)
    errors = edits.factors * (problem.labels.favored[edits.codes] - p)
    u = np.asarray(responses @ errors.astype(np.float32), np.float64)
    responses *= search.task.action.push(problem.labels.favorable, p)
    return Forecast(u, responses)


def _splitter(
    search: Search, sample: Floats, weights: Floats
) -> Callable[[Floats], tuple[Floats, Floats]]:
    """Splits rows into a constant beside the other columns, and the protected ones, all scaled."""
    from ..._models.keras.scaling import Scaling

    scaling = Scaling.learn(sample, weights, "standard")
    protected = np.concatenate([each.columns for each in space_of(search.problem).protected])
    variances = weights @ scaling.apply(sample, np.float32)[:, protected] ** 2
    widest = protected[np.argsort(-variances, kind="stable")[: tuning.INTERACTING_COLUMNS]]

    def split(numbers: Floats) -> tuple[Floats, Floats]:
        X = scaling.apply(numbers, np.float32)
        S = X[:, widest]
        X[:, protected] = 0
        X[:, protected[0]] = 1
        return X, S

    return split


def _gauge(curvature: Floats, ridge: float, spread: Floats, count: int) -> Floats:
    """Maps ``Σ w (y − p) z`` to the ``count`` components of the gaps that vary most.

    ``spread`` is such that the gaps' squared length is ``βᵀ spread β``.
    """
    sizes, axes = np.linalg.eigh(spread)
    root = axes * np.sqrt(sizes.clip(0))
    to_gaps = np.linalg.solve(curvature + ridge * np.eye(len(curvature)), root).T
    components = np.linalg.eigh(to_gaps @ curvature @ to_gaps.T)[1][:, -count:]
    return np.asarray(components.T @ to_gaps, np.float32)


def _gram(X: Floats, weights: Floats) -> Floats:
    return np.asarray((X.T * weights) @ X)
