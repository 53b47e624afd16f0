"""Trace a fitted model's scores to its training rows, through the training that took place.

A row's *push* on a score is how far that score would fall without the row.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit, logit
from sklearn.utils import check_array

from .._utils.arrays import Floats, Ints, blocks, rows_per_block
from .adapter import predicts_amounts
from .columns import parameters_of

# Up to so many coefficients, a linear model's Hessian is inverted.
_MOST_INVERTED = 2_000


@dataclass(frozen=True)
class Tracer:
    """``pushes(X, slopes)`` gives each row's push on ``slopes @ scores(X)``.

    ``through`` says how, in words. Unless it is ``exact``, the pushes' size needs checking.
    """

    pushes: Callable[[Any, Floats], Floats]
    through: str
    exact: bool = False


def own_tracer(model: Any, X: Any, y: Floats, weights: Floats) -> Tracer | None:
    """For a model of coefficients or trees, of labels 0 and 1 or of amounts. Otherwise None."""
    params = parameters_of(model)
    class_weight = "balanced" if params.get("is_unbalance") else params.get("class_weight")
    balanced = class_weight in ("balanced", "balanced_subsample")
    factors = np.array([1, params.get("scale_pos_weight") or 1.0])
    if balanced:
        factors *= weights.sum() / 2 / np.bincount(y.astype(int), weights)
    elif isinstance(class_weight, dict):
        factors *= [class_weight.get(label, 1) for label in model.classes_]
    weighted = weights * factors[1 * (y == 1)]
    if hasattr(model, "coef_"):
        tracer = _linear(model, X, y, weighted)
    elif steps := _boosting_steps(model):
        tracer = _boosted(model, X, y, weighted, *steps)
    elif hasattr(model, "apply"):
        tracer = _averaged(model, X, y, weighted)
    else:
        return None

    def rebalanced(queries: Any, slopes: Floats) -> Floats:
        """Without a row, the rest of its class gains the weight that it had."""
        pushes, codes = tracer.pushes(queries, slopes), y.astype(int)
        means = np.bincount(codes, pushes) / np.bincount(codes, weights)
        return np.asarray(pushes - weights * (means[codes] - pushes.sum() / weights.sum()))

    return Tracer(rebalanced, tracer.through, tracer.exact) if balanced else tracer


def _linear(model: Any, X: Any, y: Floats, weights: Floats) -> Tracer:
    """One Newton step without row i moves a score by zᵀH⁻¹zᵢ wᵢrᵢ / (1 − leverageᵢ)."""
    coefficients = np.ravel(model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_)
    # A coefficient that a lasso has set to zero stays there.
    used, has_intercept = np.flatnonzero(coefficients), getattr(model, "fit_intercept", True)

    def design(rows: Any) -> Any:
        ones = np.ones((rows.shape[0], int(has_intercept)))
        if sparse.issparse(rows):
            return sparse.hstack([sparse.csr_array(rows)[:, used], ones], "csr", np.float64)
        return np.hstack([np.asarray(rows, np.float64)[:, used], ones])

    Z = design(X)
    scores = Z[:, : len(used)] @ coefficients[used] + np.ravel(model.intercept_)[0]
    scores = np.ravel(model.predict(X)) if predicts_amounts(model) else scores
    residuals, curvatures, penalty, known = _loss(model, scores, y, int(np.count_nonzero(weights)))
    residuals, curvatures = weights * residuals, weights * curvatures
    ridge = np.full(Z.shape[1], penalty)
    # Only liblinear penalises the intercept, as one more column.
    if hasattr(model, "intercept_scaling") and getattr(model, "solver", "liblinear") == "liblinear":
        ridge[len(used) :] /= model.intercept_scaling**2
    else:
        ridge[len(used) :] = 0
    # The columns' units must not decide which directions count as flat.
    units = np.sqrt(curvatures @ (Z * Z) + ridge) + 1e-100
    Z, ridge, leverages = Z * (1 / units), ridge / units**2, np.zeros(len(y))
    if is_small := len(units) <= _MOST_INVERTED:
        inverse = linalg.pinvh(Z.T @ (Z * curvatures[:, None]) + np.diag(ridge), rtol=1e-12)
        Z = Z.tocsr() if sparse.issparse(Z) else Z
        for rows in blocks(len(y), rows_per_block(len(units))):
            leverages[rows] = curvatures[rows] * (Z[rows] * (Z[rows] @ inverse)).sum(axis=1)
    hessian = LinearOperator(2 * units.shape, lambda v: (curvatures * (Z @ v)) @ Z + ridge * v)

    def pushes(queries: Any, slopes: Floats) -> Floats:
        gradient = slopes @ design(queries) / units
        move = inverse @ gradient if is_small else cg(hessian, gradient)[0]
        return np.asarray(Z @ move * residuals / (1 - leverages).clip(min=1e-6))

    return Tracer(pushes, "the model's own loss", known and is_small)


def _loss(model: Any, scores: Floats, y: Floats, rows: int) -> tuple[Floats, Floats, float, bool]:
    """Residuals, curvatures, the ridge penalty, and whether we know them to be the model's."""

    def setting(name: str, default: Any = None) -> Any:
        """What a search chose, or else what was asked. Retired options hold a word."""
        found = (np.ravel(getattr(model, each, "")) for each in (f"{name}_", name))
        return next((float(each[0]) for each in found if each.dtype.kind in "iuf"), default)

    kinds, signs = [each.__name__ for each in type(model).__mro__], 2 * y - 1
    kind = getattr(model, "penalty", "l1" if "Lasso" in kinds[0] else "")
    share = {None: 0, "l1": 0, "l2": 1}.get(kind, 1 - setting("l1_ratio", 0))
    penalty = share * (1 / setting("C") if setting("C") else setting("alpha", 0))
    # These average the loss over the rows, and the others sum it.
    penalty *= rows if {"BaseSGD", "ElasticNet", "ElasticNetCV"} & set(kinds) else 1
    if predicts_amounts(model):
        return (
            y - scores,
            np.ones(len(y)),
            penalty,
            kinds[0] in ("LinearRegression", "Ridge", "RidgeCV"),
        )
    if "RidgeClassifier" in kinds or "RidgeClassifierCV" in kinds:
        return signs - scores, np.ones(len(y)), penalty, True
    if "LinearSVC" in kinds and model.loss == "squared_hinge":
        inside = 2.0 * (signs * scores < 1)
        return inside * (signs - scores), inside, penalty, True
    p = expit(scores)
    return y - p, p * (1 - p), penalty, "LogisticRegression" in kinds


def _boosting_steps(model: Any) -> tuple[float, float] | None:
    """The learning rate and the penalty on leaves, if the model is gradient-boosted trees."""
    params = parameters_of(model)

    def first(default: float, *names: str) -> float:
        return next((params[name] for name in names if params.get(name) is not None), default)

    if hasattr(model, "calc_leaf_indexes"):
        return model.learning_rate_, model.get_all_params()["l2_leaf_reg"]
    is_forest = params.get("num_parallel_tree") or type(model).__name__.startswith("XGBRF")
    if is_forest or not any(hasattr(model, n) for n in ("get_booster", "booster_", "train_score_")):
        return None
    # Only XGBoost leaves these unstated.
    penalty = first(
        1.0 * hasattr(model, "get_booster"), "lambda_l2", "reg_lambda", "l2_regularization"
    )
    return first(0.3, "eta", "learning_rate"), penalty


def _boosted(model: Any, X: Any, y: Floats, weights: Floats, rate: float, penalty: float) -> Tracer:
    """Hold the splits, and pass backwards through the rounds.

    A leaf's value is rate · Σ w (y − p) / (Σ w p (1 − p) + penalty). A row moves the leaves that
    it is in, and so the residuals of its neighbours in every later tree. For an amount, p is the
    prediction, and 1 takes the place of p (1 − p).
    """
    is_amount, mean = predicts_amounts(model), float(np.average(y, weights=weights))
    start, spread = (mean, 1) if is_amount else (logit(mean), mean * (1 - mean))

    def derivatives(scores: Floats) -> tuple[Floats, Any, Any]:
        """The residuals, the curvatures, and the curvatures' relative slopes."""
        if is_amount:
            return y - scores, 1, 0
        p = expit(scores)
        return y - p, p * (1 - p), 1 - 2 * p

    y, weights = y.astype(np.float32), weights.astype(np.float32)
    final, rounds = np.full(len(y), start, np.float32), []
    for codes, names in map(_numbered, _leaves(model, X)):
        (r, h, _), leaf = derivatives(final), codes.astype(np.intp)
        curvature = np.bincount(leaf, weights * h) + penalty + 1e-6
        values = (rate * np.bincount(leaf, weights * r) / curvature).astype(np.float32)
        final += values[leaf]
        rounds.append((codes, names, values, curvature))

    def pushes(queries: Any, slopes: Floats) -> Floats:
        # ``back`` is the quantity's slope in each training row's score, by way of later rounds.
        scores, (total, back) = final.copy(), np.zeros((2, len(y)), np.float32)
        asked = list(zip(rounds, _leaves(model, queries), strict=True))
        for (codes, names, values, curvature), reached in reversed(asked):
            leaf = codes.astype(np.intp)
            by_leaf = (np.bincount(leaf, back) + (names[:, None] == reached) @ slopes) / curvature
            pull, value = weights * by_leaf.astype(np.float32)[leaf], values[leaf]
            scores -= value
            r, h, bend = derivatives(scores)
            total += pull * (rate * r - value * h)
            back -= pull * h * (rate + value * bend)
        on_start = weights * (y - mean) / (weights.sum() * spread)
        return np.asarray(total + (back.sum() + slopes.sum()) * on_start, np.float64)

    return Tracer(pushes, "the rounds of boosting, with the splits held")


def _averaged(model: Any, X: Any, y: Floats, weights: Floats) -> Tracer:
    """A forest's prediction is a mean of the labels of the rows that share a person's leaves."""
    trees = [_numbered(each) for each in _leaves(model, X)]

    def pushes(queries: Any, slopes: Floats) -> Floats:
        shares = np.zeros((len(slopes), len(y)))
        for (codes, names), reached in zip(trees, _leaves(model, queries), strict=True):
            in_leaf = (reached[:, None] == names) / (np.bincount(codes, weights) + 1e-12)
            shares += in_leaf[:, codes] * weights / len(trees)
        if predicts_amounts(model):
            return np.asarray(slopes @ (shares * (y - (shares @ y)[:, None])))
        # Where all the neighbours agree, they still are what holds the probability there.
        p = (shares @ y).clip(0.05, 0.95)[:, None]
        return np.asarray(slopes @ (shares * (y - p) / (p * (1 - p))))

    return Tracer(pushes, "the leaves that the person shares with them")


def _leaves(model: Any, X: Any) -> Iterable[Any]:
    """For each tree, a value for each row that is the same for rows in the same leaf."""
    if hasattr(model, "booster_"):
        leaves = model.predict(X, pred_leaf=True)
    elif find := getattr(model, "apply", getattr(model, "calc_leaf_indexes", None)):
        # scikit-learn's classic boosters pass X on to trees that were fitted without its names.
        leaves = find(check_array(X, accept_sparse=True) if hasattr(model, "init_") else X)
    else:
        # scikit-learn's histogram trees do not number their leaves, but each has its own value.
        stages = itertools.chain(
            [0], getattr(model, "staged_decision_function", model.staged_predict)(X)
        )
        return (
            np.ravel(this - last).astype(np.float32) for last, this in itertools.pairwise(stages)
        )
    return leaves.reshape(X.shape[0], -1).T


def _numbered(leaves: Any) -> tuple[Ints, Any]:
    codes, names = pd.factorize(leaves)
    return codes.astype(np.min_scalar_type(len(names))), names
