"""Approve a fixed share: the threshold that does so on new rows, and a model that applies it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from .._storage import stored
from .._tables.problem import Problem
from .._tables.table import Table
from .._utils.arrays import Floats, Mask
from .protocols import Attributor, Scorer, Trained

# So many quantiles stand for a model's scores on some rows.
_QUANTILES = 1000
# They are taken from about so many rows at most, which fix a share to a sixth of a point.
_ROWS = 100_000


@stored
class CutoffClassifier(ClassifierMixin, BaseEstimator):
    """A fitted classifier that approves above a threshold, as ``approval_rate`` asks.

    Parameters
    ----------
    estimator : classifier
        The fitted model. Its probabilities and fitted attributes are passed on as they are.
    threshold : float
        Of its probability of a favourable label or, if it has none, its ``decision_function``.
    favorable : list
        The favourable classes. A row gets the likeliest class on its side of the threshold.
    """

    def __init__(self, estimator: Any, threshold: float, favorable: list[Any]) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.favorable = favorable

    def fit(self, X: Any, y: ArrayLike, **fit_params: Any) -> Self:
        """Train ``estimator`` again, in place, and keep the threshold."""
        self.estimator.fit(X, y, **fit_params)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        good = np.isin(self.classes_, self.favorable)
        if hasattr(self.estimator, "predict_proba"):
            columns = np.asarray(self.estimator.predict_proba(X), float)
            scores = columns @ good
        else:
            columns = np.asarray(self.estimator.decision_function(X), float)
            columns = np.column_stack([0 * columns, columns]) if columns.ndim == 1 else columns
            scores = columns[:, good].max(axis=1) - columns[:, ~good].max(axis=1)
        on_side = good == (scores > self.threshold)[:, None]
        return np.asarray(self.classes_)[np.where(on_side, columns, -np.inf).argmax(axis=1)]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        """The estimator's own probabilities."""
        return self.estimator.predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> Any:
        """The estimator's own scores."""
        return self.estimator.decision_function(X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not name.endswith("_"):
            raise AttributeError(f"'CutoffClassifier' object has no attribute {name!r}")
        return getattr(self.estimator, name)


@dataclass(frozen=True)
class TrainedWithCutoff:
    """A trained model, deciding at a ``threshold`` as ``CutoffClassifier`` does."""

    plain: Trained
    threshold: float
    favorable: list[Any]

    @classmethod
    def approving(cls, rate: float, plain: Trained, problem: Problem, samples: Floats) -> Self:
        """For a model that trained on all the problem's rows, to approve this share of new ones.

        At any threshold, that share is the one on its own rows, plus what the models behind the
        ``score_samples`` showed between their own rows and new ones.
        """
        parts = _quantiles(plain, problem), *np.sort(samples)
        levels = np.unique(np.concatenate(parts))
        between = (levels[:-1] + levels[1:]) / 2 if len(levels) > 1 else levels
        whole, own, new = (1 - np.searchsorted(part, between) / len(part) for part in parts)
        misses, labels = np.abs(whole + new - own - rate), problem.labels
        threshold = np.quantile(between[misses == misses.min()], 0.5, method="lower")
        return cls(plain, float(threshold), labels.classes[labels.favored].tolist())

    @cached_property
    def model(self) -> CutoffClassifier:
        return CutoffClassifier(self.plain.model, self.threshold, self.favorable)

    @property
    def has_scores(self) -> bool:
        return True

    @property
    def gives_probabilities(self) -> bool:
        return self.plain.gives_probabilities

    def scores(self, table: Table) -> Floats:
        return self.plain.scores(table)

    def logits(self, table: Table) -> Floats:
        return self.plain.logits(table)

    def decide(self, table: Table) -> Mask:
        return _as_given(self.plain, table) > self.threshold

    def attributor(self, rng: np.random.Generator, damping: float | None = None) -> Attributor:
        return self.plain.attributor(rng, damping)


def score_samples(model: Scorer, own: Problem, new: Problem) -> Floats:
    """Evenly ranked scores on the rows that the model trained on, and below them on new rows."""
    return np.array([_quantiles(model, own), _quantiles(model, new)])


def _quantiles(model: Scorer, problem: Problem) -> Floats:
    rows = slice(None, None, max(1, len(problem) // _ROWS))
    values, weights = _as_given(model, problem.table.take(rows)), problem.weights[rows]
    ranks = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    return np.asarray(np.quantile(values, ranks, weights=weights, method="inverted_cdf"))


def _as_given(model: Scorer, table: Table) -> Floats:
    """The scores as the user's model states them: probabilities, where it has any."""
    scores = model.scores(table)
    return np.asarray(expit(scores)) if model.gives_probabilities else scores
