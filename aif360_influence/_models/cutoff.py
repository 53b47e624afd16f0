"""A model that approves above a threshold, and the calibration of its probabilities."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.isotonic import isotonic_regression
from sklearn.utils.metaestimators import available_if

from .._storage import stored
from .._tables.table import Table
from .._utils.arrays import Floats, Mask
from .columns import class_probabilities
from .protocols import Attributor, Trained


@stored
class CutoffClassifier(ClassifierMixin, BaseEstimator):
    """A fitted classifier that approves above a threshold, as ``approval_rate`` asks.

    Parameters
    ----------
    estimator : classifier
        The fitted model. Its fitted attributes are passed on as they are.
    threshold : float
        Of the probability of a favourable label that :meth:`predict_proba` gives or, if the
        estimator has none, of its ``decision_function``.
    favorable : list
        The favourable classes. A row gets the likeliest class on its side of the threshold.
    calibration : array of shape (2, points), optional
        Rising probabilities of the estimator's, and what is given for each. The order of rows
        stays as it is.
    """

    def __init__(
        self,
        estimator: Any,
        threshold: float,
        favorable: list[Any],
        calibration: Floats | None = None,
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.favorable = favorable
        self.calibration = calibration

    def fit(self, X: Any, y: ArrayLike, **fit_params: Any) -> Self:
        """Train ``estimator`` again, in place, and keep the threshold and the calibration.

        Parameters
        ----------
        X, y, **fit_params
            As the estimator takes them.
        """
        self.estimator.fit(X, y, **fit_params)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row.

        Parameters
        ----------
        X : table or array of shape (rows, columns)
        """
        good = np.isin(self.classes_, self.favorable)
        if hasattr(self.estimator, "predict_proba"):
            columns = np.asarray(self.predict_proba(X), float)
            scores = columns @ good
        else:
            columns = np.asarray(self.estimator.decision_function(X), float)
            columns = np.column_stack([0 * columns, columns]) if columns.ndim == 1 else columns
            scores = columns[:, good].max(axis=1) - columns[:, ~good].max(axis=1)
        on_side = good == (scores > self.threshold)[:, None]
        return np.asarray(self.classes_)[np.where(on_side, columns, -np.inf).argmax(axis=1)]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        """The calibrated probabilities, in the order of ``classes_``.

        Parameters
        ----------
        X : table or array of shape (rows, columns)
        """
        columns = class_probabilities(self.estimator, X)
        if self.calibration is None:
            return columns
        good = np.isin(self.classes_, self.favorable)
        columns = columns + np.finfo(float).tiny
        favorable, other = (columns @ side[:, None] for side in (good, ~good))
        calibrated = np.interp(favorable, *self.calibration)
        return np.where(good, columns / favorable * calibrated, columns / other * (1 - calibrated))

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> Any:
        """The estimator's own scores.

        Parameters
        ----------
        X : table or array of shape (rows, columns)
        """
        return self.estimator.decision_function(X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not name.endswith("_"):
            raise AttributeError(f"'CutoffClassifier' object has no attribute {name!r}")
        return getattr(self.estimator, name)


@dataclass(frozen=True)
class TrainedWithCutoff:
    """A trained model that approves above ``threshold``, on the scale of ``plain.model``."""

    plain: Trained
    threshold: float
    favorable: list[Any]
    calibration: Floats | None = None

    @cached_property
    def model(self) -> CutoffClassifier:
        threshold = self.threshold
        if self.calibration is not None:
            threshold = float(np.interp(threshold, *self.calibration))
        return CutoffClassifier(self.plain.model, threshold, self.favorable, self.calibration)

    @property
    def gives_probabilities(self) -> bool:
        return self.plain.gives_probabilities

    def scores(self, table: Table) -> Floats:
        return self.plain.scores(table)

    def logits(self, table: Table) -> Floats:
        return self.plain.logits(table)

    def decide(self, table: Table) -> Mask:
        scores = self.scores(table)
        return np.asarray((expit(scores) if self.gives_probabilities else scores) > self.threshold)

    def attributor(self, rng: np.random.Generator, damping: float | None = None) -> Attributor:
        return self.plain.attributor(rng, damping)


def calibration_of(probabilities: Floats, favorable: Mask, weights: Floats) -> Floats:
    """A strictly rising map from held-out probabilities to the rates that they go with.

    It is centred isotonic regression on bins of equal size, whose number grows as the cube root
    of the rows. Each step of the isotonic fit becomes one point, so no two scores are made equal.
    """
    order = np.flatnonzero(weights)[np.argsort(probabilities[weights > 0], kind="stable")]
    # Equal probabilities share the bin of the first of them.
    ranks = np.searchsorted(probabilities[order], probabilities[order])
    bins = np.unique(ranks // len(order) ** (2 / 3), return_inverse=True)[1]
    mass, said, true = (
        np.bincount(bins, (weights * each)[order]) for each in (1, probabilities, favorable)
    )
    # Half a row more of each label keeps a rate off 0 and 1.
    unit = weights[order].mean()
    rates = isotonic_regression((true + unit / 2) / (mass + unit), sample_weight=mass)
    rates, steps = np.unique(rates, return_inverse=True)
    centres = np.bincount(steps, said) / np.bincount(steps, mass)
    points = np.array([[0, *centres, 1], [0, *rates, 1]])
    return points[:, np.r_[centres[0] > 0, np.ones(len(rates), bool), centres[-1] < 1]]
