"""Predict each row by models that never saw it, so that a wrong label cannot vouch for itself."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from joblib import delayed
from numpy.typing import NDArray
from scipy.special import expit, log_expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from ..._models.scoring import folds_of
from ..._tables.problem import Problem
from ..._types import Splits
from ..._utils.arrays import Floats, Ints, Mask, blocks, draw_seed, rows_per_block
from ..._utils.isolation import single_blas_thread
from ..._utils.workers import parallel
from ..task import Task

Codes = NDArray[np.uint8]

# These models are small, so they can afford more folds than the user's.
FOLDS = 5
# Each column is cut into at most this many bins, whose edges also bound the subgroups.
BINS = 32
# To take only seconds, the models learn from this many rows, and the trees from this many columns.
MOST_ROWS, TREE_COLUMNS = 30_000, 64
TREES = {"learning_rate": 0.15, "l2_regularization": 5.0, "max_features": 0.4}
# The prior standard deviation of a column's slope: small, so that a few hundred rows give a
# steady fit. That of a group's effect is large, so that it hardly shrinks.
COLUMN_SD, GROUP_SD = 0.4, 1.5
# The prior mean and standard deviation of each model's share. Few rows cannot tell which is better.
STACKING_PRIOR = (0.5, 0.3)
# A number's effect may bend in so many pieces. A bend that is missed can pass for bias.
RAMPS = 6
# A probability is held within about 1 in 1,000 of certainty.
GREATEST_LOGIT = 7.0


@dataclass(frozen=True)
class CrossFit:
    """``codes`` holds each row's bin in each column that varies and is not protected.

    ``values[column][code]`` are a bin's terms in the logistic regression.
    ``weights`` are the rows' own in the sample to learn from, and zero outside it.
    """

    codes: Codes
    values: list[Floats]
    weights: Floats
    splits: Splits
    seed: int
    n_jobs: int | None

    @classmethod
    def of(cls, task: Task) -> CrossFit:
        problem, rng = task.problem, np.random.default_rng([task.seed, 3])
        weights = problem.weights * _sample(problem, rng)
        splits = folds_of(replace(problem, weights=weights), FOLDS, rng)
        codes, values = _binned(problem, np.flatnonzero(weights))
        return cls(codes, values, weights, splits, draw_seed(rng), task.options.n_jobs)

    def logits(self, y: Mask, learnt: Mask, wanted: Mask, *dummies: Mask) -> Floats:
        """The log-odds of ``y`` in the ``learnt`` rows that are sampled, and in ``wanted`` ones.

        ``dummies``, if given, say which group a row is in: as it is learnt, and as it is predicted.
        """
        learnt = learnt & (self.weights > 0)
        X, new = [np.c_[self.codes, each] for each in dummies] or [self.codes] * 2
        asked, weights = wanted | learnt, self.weights / self.weights[learnt].mean()
        pairs = [(train[learnt[train]], test[asked[test]]) for train, test in self.splits]
        parts = parallel(self.n_jobs)(
            delayed(_predict)(X[train], y[train], weights[train], new[test], self.values, self.seed)
            for train, test in pairs
        )
        both = np.zeros((len(y), 2))
        both[np.concatenate([test for _, test in pairs])] = np.vstack(parts)
        both = both.clip(-GREATEST_LOGIT, GREATEST_LOGIT)
        design = np.c_[np.ones(len(y)), both - both[learnt].mean(axis=0)]
        prior = np.transpose([(both[learnt].mean(), 3.0), STACKING_PRIOR, STACKING_PRIOR])
        theta, _ = fit_logistic(design[learnt], 1.0 * y[learnt], weights[learnt], *prior)
        # A negative share would let a row's own outcome speak, through the other folds' mean.
        theta[1:] = theta[1:].clip(0)
        return np.clip(design @ theta, -GREATEST_LOGIT, GREATEST_LOGIT)


def fit_logistic(
    design: Floats, y: Floats, weights: Floats, means: Floats | float, sds: Floats
) -> tuple[Floats, float]:
    """Logistic regression with a normal prior on each slope, which scikit-learn does not offer.

    It gives the most probable slopes, and Laplace's approximation to the log marginal likelihood.
    """
    precision, theta = sds**-2, np.zeros(len(sds)) + means
    for _ in range(50):
        logits = design @ theta
        p = expit(logits)
        scaled = design * np.sqrt(weights * p * (1 - p))[:, None]
        information = scaled.T @ scaled + np.diag(precision)
        gradient = (weights * (y - p)) @ design - precision * (theta - means)
        step = np.linalg.solve(information, gradient)
        # Newton's full step overshoots where one outcome is rare.
        theta = theta + step / max(1, np.sqrt(np.mean((design @ step) ** 2)) / 2)
        if step @ gradient < 0.01:
            break
    fit = weights @ (y * logits + log_expit(-logits)) - precision @ (theta - means) ** 2 / 2
    return theta, float(fit + (np.log(precision).sum() - np.linalg.slogdet(information)[1]) / 2)


def _predict(
    X: Codes, y: Mask, weights: Floats, new: Codes, values: list[Floats], seed: int
) -> Floats:
    """The logits of a logistic regression and of boosted trees, in the shape (new rows, 2)."""
    if y.all() or not y.any() or not len(new):
        return np.full((len(new), 2), GREATEST_LOGIT if y.all() else -GREATEST_LOGIT)
    width = len(values)

    def scaled(X: Codes) -> Floats:
        terms = [each[bins] for each, bins in zip(values, X.T, strict=False)]
        return np.hstack([*terms, GROUP_SD * X[:, width:]])

    with single_blas_thread():
        linear = LogisticRegression(max_iter=1000).fit(scaled(X), y, weights)
    seen = np.r_[_strongest(X[:, :width], y, weights)[:TREE_COLUMNS], width : X.shape[1]]
    # Trees of a fixed size would learn a small table by heart.
    root = len(y) ** 0.5
    size = {"max_iter": max(15, int(0.7 * root)), "max_leaf_nodes": max(4, int(root / 8))}
    trees = HistGradientBoostingClassifier(**TREES, **size, early_stopping=False, random_state=seed)
    trees.fit(X[:, seen], y, weights if np.ptp(weights) else None)
    smooth = [linear.decision_function(scaled(new[rows])) for rows in blocks(len(new), MOST_ROWS)]
    return np.column_stack([np.concatenate(smooth), trees.decision_function(new[:, seen])])


def _strongest(codes: Codes, y: Mask, weights: Floats) -> Ints:
    """The columns by their χ² with ``y``, standardised so that many bins give no advantage."""
    residuals, strengths = weights * (y - np.average(y, weights=weights)), []
    for column in codes.T:
        sums, variances = np.bincount(column, residuals), np.bincount(column, residuals**2)
        seen = variances > 0
        strengths.append(np.sum(sums[seen] ** 2 / variances[seen] - 1) / np.sqrt(seen.sum()))
    return np.argsort(strengths, kind="stable")[::-1]


def _binned(problem: Problem, sample: Ints) -> tuple[Codes, list[Floats]]:
    numbers, space = problem.table.numbers, problem.space
    columns = space.blind_columns if space else np.arange(numbers.shape[1])
    cuts = {k: _cut(numbers[sample, k]) for k in columns}
    cuts = {column: cut for column, cut in cuts.items() if len(cut[0])}
    # Without any feature, one constant column lets the models compare plain rates.
    codes = np.zeros((len(numbers), len(cuts) or 1), np.uint8)
    for rows in blocks(len(numbers), rows_per_block(numbers.shape[1])):
        for place, (column, (edges, _)) in enumerate(cuts.items()):
            codes[rows, place] = np.searchsorted(edges, numbers[rows, column])
    terms = [_terms(codes[sample, k], medians) for k, (_, medians) in enumerate(cuts.values())]
    return codes, terms or [np.zeros((1, 1))]


def _terms(codes: Codes, medians: Floats) -> Floats:
    """A row for each bin: a line through the medians, which no wild value bends, and some ramps."""
    if len(medians) == 2:
        return COLUMN_SD * np.c_[[0.0, 1.0]]
    line = (medians - medians[codes].mean()) / medians[codes].std()
    count = min(len(medians) - 1, RAMPS)
    ramps = np.clip(np.linspace(0, count, len(medians))[:, None] - np.arange(count), 0, 1)
    return np.asarray(COLUMN_SD * np.c_[line, ramps / 2])


def _cut(column: Floats) -> tuple[Floats, Floats]:
    """The greatest value of each bin but the last, and the median of each bin."""
    ordered = np.sort(column)
    tops = np.unique(ordered)
    if len(tops) > BINS:
        shares = np.arange(1, BINS + 1) / BINS
        tops = np.unique(np.quantile(ordered, shares, method="inverted_cdf"))
    ends = np.searchsorted(ordered, tops, side="right")
    return tops[:-1], ordered[(np.r_[0, ends[:-1]] + ends) // 2].astype(float)


def _sample(problem: Problem, rng: np.random.Generator) -> Mask:
    """The rows to learn from. Only the largest groups lose any, and never by their labels."""
    codes = problem.groups.codes + 1
    usable = rng.permutation(np.flatnonzero(problem.weights > 0))
    sizes = np.bincount(codes[usable])
    sampled, room = np.zeros(len(problem), bool), MOST_ROWS
    for done, group in enumerate(np.argsort(sizes, kind="stable")):
        rows = usable[codes[usable] == group][: room // (len(sizes) - done)]
        sampled[rows] = True
        room -= len(rows)
    return sampled
