"""Out-of-fold chances, from a blend of boosted trees and a smooth additive model."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from joblib import delayed
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from ..._utils.arrays import Floats, Ints, Mask, blocks, rows_per_block
from ..._utils.isolation import single_blas_thread
from ..._utils.workers import parallel
from .bins import Bins, Codes

# A chance is held within about 1 in 1,000 of certainty.
GREATEST_LOGIT = 7.0


@dataclass(frozen=True)
class CrossFit:
    """Predicts each row by models that were trained on the other folds."""

    bins: Bins
    folds: list[Ints]
    seed: int
    n_jobs: int | None

    def logits(
        self, outcome: Floats, weights: Floats, wanted: Mask, marks: Mask | None = None
    ) -> Floats:
        """The log-odds of ``outcome``, which may be a fraction, for the ``wanted`` rows.

        Rows of weight zero are not learnt from. ``marks`` are more columns to learn from, and
        each row is predicted as if it had none of them.
        """
        marks = np.zeros((len(outcome), 0), bool) if marks is None else marks
        learnt, codes = weights > 0, self.bins.codes
        asked = [fold[(wanted | learnt)[fold]] for fold in self.folds]
        known = [np.setdiff1d(np.flatnonzero(learnt), fold) for fold in self.folds]
        parts = parallel(self.n_jobs)(
            delayed(_predict_fold)(
                Bins(codes[rest], self.bins.values),
                marks[rest],
                outcome[rest],
                weights[rest] / weights[learnt].mean(),
                codes[fold],
                marks[fold],
                self.seed + number,
            )
            for number, (rest, fold) in enumerate(zip(known, asked, strict=True))
        )
        rows, (marked, unmarked) = np.concatenate(asked), np.concatenate(parts, axis=1)
        shares = _blend(
            marked[learnt[rows]], outcome[rows][learnt[rows]], weights[rows][learnt[rows]]
        )
        logits = np.zeros(len(outcome))
        logits[rows] = shares[0] + unmarked @ shares[1:]
        return np.clip(logits, -GREATEST_LOGIT, GREATEST_LOGIT)


def _predict_fold(
    known: Bins,
    marks: Mask,
    outcome: Floats,
    weights: Floats,
    asked: Codes,
    asked_marks: Mask,
    seed: int,
) -> Floats:
    """Both models' logits with and without the marks, in the shape (2, rows, models)."""
    logits = np.zeros((2, len(asked), 2))
    # A fraction becomes a row of each class.
    rows = np.r_[np.flatnonzero(outcome > 0), np.flatnonzero(outcome < 1)]
    y = np.arange(len(rows)) < np.count_nonzero(outcome)
    if y.all() or not y.any():
        return logits
    mass = weights[rows] * np.where(y, outcome[rows], 1 - outcome[rows])
    curves = _curves(known)
    with single_blas_thread():
        smooth = LogisticRegression(C=0.2, solver="newton-cholesky", tol=1e-3)
        smooth.fit(np.c_[_expand(known.codes, curves), 3 * marks][rows], y, mass)
        trees = _trees(len(outcome), seed)
        trees.fit(np.c_[known.codes, marks][rows], y, mass if np.ptp(mass) else None)
        for block in blocks(len(asked), rows_per_block(asked.shape[1], 2**21)):
            expanded = _expand(asked[block], curves)
            for view, shown in enumerate((asked_marks[block], asked_marks[block] & False)):
                if view and not marks.size:
                    logits[1, block] = logits[0, block]
                    continue
                logits[view, block, 0] = smooth.decision_function(np.c_[expanded, 3 * shown])
                logits[view, block, 1] = trees.decision_function(np.c_[asked[block], shown])
    return np.clip(logits, -GREATEST_LOGIT, GREATEST_LOGIT)


def _trees(rows: int, seed: int) -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(
        max_iter=int(np.clip(math.sqrt(rows), 20, 120)),
        learning_rate=0.1,
        max_leaf_nodes=int(np.clip(math.sqrt(rows) / 8, 4, 16)),
        l2_regularization=5.0,
        max_features=0.4,
        early_stopping=False,
        random_state=seed,
    )


def _curves(bins: Bins) -> list[Floats]:
    """For each column, what each bin gives the additive model: a line, and a few soft steps."""
    curves = []
    for codes, values in zip(bins.codes.T, bins.values, strict=True):
        if len(values) <= 2:
            curves.append(np.arange(len(values), dtype=float)[:, None])
            continue
        line = (values - values[codes].mean()) / (values[codes].std() or 1)
        steps = min(len(values) - 1, 6)
        place = np.linspace(0, steps, len(values))[:, None]
        curves.append(np.c_[line.clip(-5, 5), 0.5 * np.clip(place - np.arange(steps), 0, 1)])
    return curves


def _expand(codes: Codes, curves: list[Floats]) -> Floats:
    return np.hstack([curve[column] for column, curve in zip(codes.T, curves, strict=True)])


def _blend(logits: Floats, outcome: Floats, weights: Floats) -> Floats:
    """An intercept and a share for each model, which calibrate their sum."""
    design, weights = np.c_[np.ones(len(logits)), logits], weights / weights.mean()
    count = logits.shape[1]
    # Few rows cannot tell which model is better, so the shares are drawn towards equal ones.
    equal, pull = np.r_[0, np.full(count, 1 / count)], np.r_[0.1, np.full(count, 10.0)]

    def loss(shares: Floats) -> tuple[float, Floats]:
        blended, away = design @ shares, shares - equal
        value = weights @ (np.logaddexp(0, blended) - outcome * blended) + pull @ away**2 / 2
        return value, (weights * (expit(blended) - outcome)) @ design + pull * away

    bounds = [(None, None)] + [(0, None)] * count
    return np.asarray(minimize(loss, equal, jac=True, bounds=bounds).x)
