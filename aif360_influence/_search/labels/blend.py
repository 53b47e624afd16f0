"""The audit's two models, a smooth additive one and boosted trees, and how they are blended."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from ..._utils.arrays import Floats, Ints, Mask
from .bins import Bins, Codes
from .tuning import ADDITIVE_TRUST, MARK_SCALE, MOST_TERMS, TREE_COLUMNS


@dataclass(frozen=True)
class Examples:
    """Rows to learn from. ``marks`` say which audited group a row is in, and are never dropped."""

    codes: Codes
    marks: Mask
    y: Mask
    weights: Floats


@dataclass(frozen=True)
class Additive:
    """The log-odds are a sum: ``scores[column][code]`` for each column, and one for each mark."""

    intercept: float
    scores: dict[int, Floats]
    mark_scores: Floats

    @classmethod
    def fit(cls, rows: Examples, bins: Bins) -> Additive:
        curves = _telling_curves(rows, bins)
        edges = np.cumsum([curve.shape[1] for curve in curves.values()])
        terms = [curve[rows.codes[:, column]] for column, curve in curves.items()]

        def fit_scaled(scales: Floats) -> Additive:
            scaled = [scale * term for scale, term in zip(scales, terms, strict=True)]
            model = LogisticRegression(solver="newton-cholesky", tol=1e-3)
            design = np.hstack([*scaled, MARK_SCALE * rows.marks])
            # Scaled weights stand for the argument C, which scikit-learn 1.10 deprecates.
            model.fit(design, rows.y, ADDITIVE_TRUST * rows.weights)
            *slopes, marked = np.split(model.coef_[0], edges)
            parts = zip(curves.items(), slopes, scales, strict=True)
            scores = {column: scale * curve @ slope for (column, curve), slope, scale in parts}
            return cls(model.intercept_[0], scores, MARK_SCALE * marked)

        # A second fit penalises strong columns less and weak ones more, which helps few rows.
        spreads = fit_scaled(np.ones(len(curves))).spreads(rows.codes)
        return fit_scaled(np.sqrt(0.2 + 0.8 * spreads / (np.sqrt(np.mean(spreads**2)) or 1)))

    def spreads(self, codes: Codes) -> Floats:
        return np.array([score[codes[:, column]].std() for column, score in self.scores.items()])

    def sum_of(self, columns: Ints, codes: Codes) -> Floats:
        return sum((self.scores[c][codes[:, c]] for c in columns), np.zeros(len(codes)))


@dataclass(frozen=True)
class Models:
    """Both models. ``columns`` come strongest first, and ``edges`` bin the weak ones' sum."""

    additive: Additive
    trees: HistGradientBoostingClassifier
    columns: Ints
    edges: Floats

    @classmethod
    def fit(cls, rows: Examples, bins: Bins, seed: int) -> Models:
        additive = Additive.fit(rows, bins)
        columns = np.array(list(additive.scores))[np.argsort(-additive.spreads(rows.codes))]
        weak = additive.sum_of(columns[TREE_COLUMNS:], rows.codes)
        root = math.sqrt(len(rows.y))
        trees = HistGradientBoostingClassifier(
            max_iter=int(np.clip(0.7 * root, 15, 100)),
            learning_rate=0.15,
            max_leaf_nodes=int(np.clip(root / 8, 4, 16)),
            l2_regularization=5.0,
            max_features=0.4,
            early_stopping=False,
            random_state=seed,
        )
        models = cls(additive, trees, columns, np.quantile(weak, np.arange(1, 32) / 32))
        unequal = rows.weights if np.ptp(rows.weights) else None
        trees.fit(models._for_trees(rows.codes, rows.marks), rows.y, unequal)
        return models

    def logits(self, codes: Codes, marks: Mask) -> Floats:
        """A column for each model."""
        additive = self.additive
        smooth = additive.sum_of(self.columns, codes) + marks @ additive.mark_scores
        boosted = self.trees.decision_function(self._for_trees(codes, marks))
        return np.c_[additive.intercept + smooth, boosted]

    def _for_trees(self, codes: Codes, marks: Mask) -> Floats:
        strong, weak = np.split(self.columns, [TREE_COLUMNS])
        summed = np.searchsorted(self.edges, self.additive.sum_of(weak, codes))
        return np.c_[codes[:, strong], summed, marks].astype(float)


def _telling_curves(rows: Examples, bins: Bins) -> dict[int, Floats]:
    """The terms of as many columns as ``MOST_TERMS`` allows, those that tell most alone first."""
    residuals = rows.weights * (rows.y - np.average(rows.y, weights=rows.weights))
    curves, telling = [], []
    for codes, values in zip(rows.codes.T, bins.values, strict=True):
        curves.append(_curve(codes, values))
        sums, variances = np.bincount(codes, residuals), np.bincount(codes, residuals**2)
        # A chi-squared statistic, standardised so that many bins give no advantage.
        seen = variances > 0
        telling.append(np.sum(sums[seen] ** 2 / variances[seen] - 1) / math.sqrt(seen.sum()))
    order = np.argsort(telling)[::-1]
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


def blend_shares(logits: Floats, outcome: Floats, weights: Floats) -> Floats:
    """An intercept and a share for each model's column of logits, which calibrate their sum."""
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
