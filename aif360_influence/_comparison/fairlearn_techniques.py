"""fairlearn's techniques, around the downstream model. They ignore instance weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from .._aif360.validation import features_of
from .._targets import TARGETS
from .._utils.arrays import Floats, Ints
from .._utils.checks import as_weights
from .downstream import Downstream
from .entrant import Entrant, Fitted
from .extras import require
from .split import Split


@dataclass
class Reduction(Entrant):
    """A reduction, set up as AIF360's wrapper sets it up: the model does not see the group."""

    name: str
    algorithm: str
    needs_group = False

    def fit(self, split: Split) -> Fitted:
        require("fairlearn", self.name)
        from fairlearn import reductions

        if split.target == "equal_opportunity":
            constraint = reductions.TruePositiveRateParity()
        elif split.target == "equalized_odds":
            constraint = reductions.EqualizedOdds()
        elif split.target == "disparate_impact":
            least_ratio = 1 - TARGETS[split.target].tolerance
            constraint = reductions.DemographicParity(ratio_bound=least_ratio)
        else:
            constraint = reductions.DemographicParity()
        X, y = features_of(split.train), split.train.labels.ravel().astype(int)
        model = getattr(reductions, self.algorithm)(_Estimator.of(split), constraint)
        model.fit(split.without_group(X), y, sensitive_features=_groups(split, X))
        return Fitted(split.seeded(lambda X: model.predict(split.without_group(X))), split.train)


class ThresholdOptimizer(Entrant):
    """A threshold on the downstream model's score for each group, or a draw between two."""

    name = "threshold_optimizer"
    needs_group = True

    def fit(self, split: Split) -> Fitted:
        require("fairlearn", self.name)
        from fairlearn import postprocessing

        constraints = {
            "equal_opportunity": "true_positive_rate_parity",
            "equalized_odds": "equalized_odds",
        }
        model = postprocessing.ThresholdOptimizer(
            estimator=_Estimator.of(split),
            constraints=constraints.get(split.target or "", "demographic_parity"),
            predict_method="predict_proba",
        )
        X, y = features_of(split.train), split.train.labels.ravel().astype(int)
        model.fit(X, y, sensitive_features=_groups(split, X))
        decide = split.seeded(lambda X: model.predict(X, sensitive_features=_groups(split, X)))
        return Fitted(decide, split.train)


def _groups(split: Split, X: Floats) -> Ints:
    """The groups that the repairs get. Without a target: the privileged, and all others."""
    if split.target is None:
        return split.members(X, split.groups.privileged).astype(int)
    return split.group_codes(X)


class _Estimator(ClassifierMixin, BaseEstimator):
    """The downstream model, as an estimator that fairlearn can clone and weigh."""

    def __init__(self, downstream: Downstream, names: Sequence[str]) -> None:
        self.downstream = downstream
        self.names = names

    @classmethod
    def of(cls, split: Split) -> Self:
        return cls(split.downstream, split.train.feature_names)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        favorable = np.ravel(y) == 1
        weights = as_weights(sample_weight, len(favorable))
        problem = self.downstream.problem(np.asarray(X, np.float64), favorable, weights, self.names)
        self.model_ = self.downstream.fit(problem)
        return self

    def predict(self, X: Floats) -> NDArray[Any]:
        return self.model_.predict(X).astype(int)

    def predict_proba(self, X: Floats) -> Floats:
        return self.model_.predict_proba(X)
