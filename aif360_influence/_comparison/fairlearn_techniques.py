"""fairlearn's techniques, around the downstream model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from fairlearn import postprocessing, reductions
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

from .._aif360.datasets import features_of
from .._targets import TARGETS
from .._types.scores import rates_in, thresholds
from .._utils.arrays import Floats, Ints
from .._utils.checks import as_weights
from .split import Fitted, Split

# fairlearn's nearest constraint, by its name among the reductions and among the thresholds.
_PARITY = "DemographicParity", "demographic_parity"
_CONSTRAINTS = {
    "equal_opportunity": ("TruePositiveRateParity", "true_positive_rate_parity"),
    "equalized_odds": ("EqualizedOdds", "equalized_odds"),
}


class _Limits(reductions.DemographicParity):
    """The repairs' aim. fairlearn's constraints set a group against everybody, which is weaker."""

    def __init__(self, split: Split) -> None:
        super().__init__()
        target: Any = TARGETS[split.terms.gap]
        self.contrasts = target.contrasts(split.problem_of(split.train))
        self.signs, self.bounds = self.contrasts.limits(target.tolerance)

    @property
    def index(self) -> pd.Index:
        return self.bound().index

    def gamma(self, predictor: Callable[[Floats], Ints]) -> pd.Series:
        return pd.Series(self.signs @ (self.contrasts.shares.T @ predictor(self.X)))

    def bound(self) -> pd.Series:
        return pd.Series(self.bounds)

    def project_lambda(self, prices: pd.Series) -> pd.Series:
        return prices

    def signed_weights(self, prices: pd.Series) -> pd.Series:
        return pd.Series(-len(self.X) * self.contrasts.shares @ (prices.to_numpy() @ self.signs))


def mixture(split: Split) -> Fitted:
    model = _fit(reductions.ExponentiatedGradient, _Limits(split), split)
    shares = model.weights_[model.weights_ > 0]
    return _drawn(split, list(model.predictors_[shares.index]), shares.to_numpy())


def grid_search(split: Split) -> Fitted:
    """Of its grid, the most accurate model within the limits, or else the nearest to them."""
    constraint = getattr(reductions, _CONSTRAINTS.get(split.terms.gap, _PARITY)[0])()
    model, limits = _fit(reductions.GridSearch, constraint, split), _Limits(split)
    limits.X = split.without_group(features_of(split.train))
    excess = [max([0, *limits.gamma(each.predict) - limits.bounds]) for each in model.predictors_]
    return _drawn(split, [model.predictors_[np.lexsort((model.objectives_, excess))[0]]], [1.0])


def by_group(split: Split) -> Fitted:
    """A threshold on the downstream model's score for each group, or a draw between two."""
    X, constraint = features_of(split.train), _CONSTRAINTS.get(split.terms.gap, _PARITY)[1]
    model = postprocessing.ThresholdOptimizer(
        estimator=_Estimator(lambda: split), constraints=constraint
    )
    model.fit(X, split.train.labels.ravel(), sensitive_features=split.group_codes(X))
    decide = split.seeded(lambda X: model.predict(X, sensitive_features=split.group_codes(X)))
    return Fitted(decide, split.train)


def _fit(algorithm: Any, constraint: Any, split: Split) -> Any:
    """As in AIF360's wrappers, the model does not see the group."""
    X, y = features_of(split.train), split.train.labels.ravel().astype(int)
    reduction = algorithm(_Estimator(lambda: split), constraint)
    reduction.fit(split.without_group(X), y, sensitive_features=split.group_codes(X))
    return reduction


def _drawn(split: Split, models: Sequence[Any], shares: Any) -> Fitted:
    """Each individual goes to one of the models, drawn by its share."""

    def score(X: Floats) -> Floats:
        # Where all the rows need one decision, fairlearn puts in a constant model of its own.
        scores = [getattr(each, "scores", each.predict)(split.without_group(X)) for each in models]
        drawn = np.random.default_rng(split.seed).choice(len(models), len(X), p=shares)
        return np.array(scores, float)[drawn, np.arange(len(X))]

    return Fitted(score, split.train)


class _Estimator(ClassifierMixin, BaseEstimator):
    """The downstream model at the approval rate. ``split`` is a function, which clones share."""

    def __init__(self, split: Callable[[], Split]) -> None:
        self.split = split

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        split, weights = self.split(), as_weights(sample_weight, len(X))
        problem = split.downstream.problem(X, np.ravel(y) == 1, weights, split.train.feature_names)
        self.model_, self.cutoff_ = split.downstream.fit(problem), None
        if rate := split.terms.approval_rate:
            middle = rates_in(rate).mean(keepdims=True)
            (self.cutoff_,) = thresholds(self.model_.logits(X), np.ones(len(X)), middle)
        return self

    def scores(self, X: Floats) -> Floats:
        """Over a half for an approval."""
        if self.cutoff_ is None:
            return self.model_.predict(X)
        return np.asarray(expit(self.model_.logits(X) - self.cutoff_))

    def predict(self, X: Floats) -> Ints:
        return (self.scores(X) > 0.5).astype(int)

    def predict_proba(self, X: Floats) -> Floats:
        return self.model_.predict_proba(X)
