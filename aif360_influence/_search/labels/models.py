"""The search's two models, a smooth additive one and boosted trees, and the bins that they read."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier

from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Ints, Mask, blocks, rows_per_block
from ..._utils.isolation import single_blas_thread
from .logistic import fit_logistic
from .tuning import BINS, DUMMY_SPREAD, GREATEST_LOGIT, MOST_TERMS, TERM_SPREAD, TREE_COLUMNS

Codes = NDArray[np.uint8]


@dataclass(frozen=True)
class Bins:
    """``codes`` has a column for each feature that varies, and none for a protected one.

    ``values[column][code]`` is a typical value in that bin, so no wild value reaches a model.
    """

    codes: Codes
    values: list[Floats]

    @classmethod
    def of(cls, problem: Problem, sample: Ints) -> Bins:
        numbers = problem.table.numbers
        protected = problem.space.protected if problem.space else ()
        hidden = {column for attribute in protected for column in attribute.columns}
        hidden |= problem.space.copies if problem.space else set()
        cuts = {
            column: _cut(numbers[sample, column])
            for column in range(numbers.shape[1])
            if column not in hidden
        }
        cuts = {column: cut for column, cut in cuts.items() if len(cut[0])}
        # Without any feature, one constant column lets the models compare plain rates.
        codes = np.zeros((len(numbers), len(cuts) or 1), np.uint8)
        for rows in blocks(len(numbers), rows_per_block(numbers.shape[1])):
            for place, (column, (edges, _)) in enumerate(cuts.items()):
                codes[rows, place] = np.searchsorted(edges, numbers[rows, column])
        return cls(codes, [values for _, values in cuts.values()] or [np.zeros(1)])


def _cut(column: Floats) -> tuple[Floats, Floats]:
    """The greatest value of each bin but the last, and the median of each bin."""
    ordered = np.sort(column)
    tops = np.unique(ordered)
    if len(tops) > BINS:
        shares = np.arange(1, BINS + 1) / BINS
        tops = np.unique(np.quantile(ordered, shares, method="inverted_cdf"))
    ends = np.searchsorted(ordered, tops, side="right")
    return tops[:-1], ordered[(np.r_[0, ends[:-1]] + ends) // 2].astype(float)


@dataclass(frozen=True)
class Examples:
    """Rows to learn from. ``dummies`` say which group a row is in."""

    codes: Codes
    dummies: Mask
    y: Mask
    weights: Floats


def fit_and_predict(rows: Examples, asked: Bins, dummies: Mask, seed: int) -> Floats:
    """Both models' logits with the dummies and without, in the shape (2, asked rows, models)."""
    if rows.y.all() or not rows.y.any():
        return np.full((2, len(dummies), 2), GREATEST_LOGIT * (2 * rows.y[0] - 1))
    with single_blas_thread():
        intercept, slopes, scores = _fit_additive(rows, asked)
    strong, weak = np.split(np.array(list(scores)), [TREE_COLUMNS])

    def summed(codes: Codes, columns: Ints) -> Floats:
        return sum((scores[column][codes[:, column]] for column in columns), np.zeros(len(codes)))

    edges, root = np.quantile(summed(rows.codes, weak), np.arange(1, 32) / 32), len(rows.y) ** 0.5

    def for_trees(codes: Codes, dummies: Mask) -> Codes:
        rest = np.searchsorted(edges, summed(codes, weak)).astype(np.uint8)
        return np.c_[codes[:, strong], rest, dummies]

    trees = HistGradientBoostingClassifier(
        max_iter=int(np.clip(0.7 * root, 15, 100)),
        learning_rate=0.15,
        max_leaf_nodes=int(np.clip(root / 8, 4, 16)),
        l2_regularization=5.0,
        max_features=0.4,
        early_stopping=False,
        random_state=seed,
    )
    unequal = rows.weights if np.ptp(rows.weights) else None
    trees.fit(for_trees(rows.codes, rows.dummies), rows.y, unequal)
    smooth = intercept + summed(asked.codes, np.r_[strong, weak])
    logits = [
        np.c_[smooth + each @ slopes, trees.decision_function(for_trees(asked.codes, each))]
        for each in ([dummies, np.zeros_like(dummies)] if dummies.any() else [dummies])
    ]
    return np.clip([logits[0], logits[-1]], -GREATEST_LOGIT, GREATEST_LOGIT)


def _fit_additive(rows: Examples, bins: Bins) -> tuple[float, Floats, dict[int, Floats]]:
    """The intercept, the dummies' slopes, and the score of each column's bins, strongest first."""
    curves = _screened_curves(rows, bins)
    terms = [curve[rows.codes[:, column]] for column, curve in curves.items()]
    design = np.hstack([np.ones((len(rows.y), 1)), rows.dummies, *terms])
    widths = [1, rows.dummies.shape[1], *(term.shape[1] for term in terms)]
    scales = np.ones(len(curves))
    for _ in range(2):
        spreads = np.repeat(np.r_[100, DUMMY_SPREAD, TERM_SPREAD * scales], widths)
        theta, _ = fit_logistic(design, 1.0 * rows.y, rows.weights, 0.0, spreads)
        intercept, of_dummies, *slopes = np.split(theta, np.cumsum(widths)[:-1])
        sizes = np.array([np.std(term @ slope) for term, slope in zip(terms, slopes, strict=True)])
        # The second fit penalises strong columns less and weak ones more, which helps few rows.
        scales = np.sqrt(0.2 + 0.8 * sizes / (np.sqrt(np.mean(sizes**2)) or 1))
    columns = list(curves)
    scores = {columns[i]: curves[columns[i]] @ slopes[i] for i in np.argsort(-sizes, kind="stable")}
    return intercept[0], of_dummies, scores


def _screened_curves(rows: Examples, bins: Bins) -> dict[int, Floats]:
    """The terms of as many columns as ``MOST_TERMS`` allows, those that tell most alone first."""
    residuals = rows.weights * (rows.y - np.average(rows.y, weights=rows.weights))
    curves, strengths = [], []
    for codes, values in zip(rows.codes.T, bins.values, strict=True):
        curves.append(_curve(codes, values))
        sums, variances = np.bincount(codes, residuals), np.bincount(codes, residuals**2)
        # A chi-squared statistic, standardised so that many bins give no advantage.
        seen = variances > 0
        strengths.append(np.sum(sums[seen] ** 2 / variances[seen] - 1) / math.sqrt(seen.sum()))
    order = np.argsort(strengths, kind="stable")[::-1]
    fits = np.cumsum([curves[column].shape[1] for column in order]) <= MOST_TERMS
    return {int(column): curves[column] for column in np.sort(order[fits])}


def _curve(codes: Codes, values: Floats) -> Floats:
    """A column's terms, with a row for each bin: a line, a parabola, and a few ramps."""
    if len(values) <= 2:
        return np.arange(len(values), dtype=float)[:, None]
    line = (values - values[codes].mean()) / (values[codes].std() or 1)
    ramps = min(len(values) - 1, 6)
    place = np.linspace(0, ramps, len(values))[:, None]
    # The penalty flattens ramps, and a bend that is missed can pass for an effect of the group.
    bends = np.c_[line.clip(-3, 3) ** 2, np.clip(place - np.arange(ramps), 0, 1)]
    return np.c_[line.clip(-5, 5), 0.5 * bends]
