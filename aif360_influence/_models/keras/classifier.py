"""scikit-learn's interface, which the MLP and a user's Keras architecture share."""

from __future__ import annotations

import math
from dataclasses import astuple, replace
from typing import Any, Self

import keras
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ..._tables.schema import Schema
from ..._tables.table import Table
from ..._utils.arrays import Floats, Mask
from ..._utils.checks import as_weights, check_size, listing
from ..columns import input_for
from .fitting import Fit, Recipe, class_factors, fit_network, warn_if_constant
from .network import Examples
from .scaling import Scaling


def binary_classes(y: NDArray[Any], weights: Floats, pos_label: Any) -> tuple[NDArray[Any], Any]:
    """The two classes of the rows that have weight, and the positive one of them."""
    if pd.isna(y).any():
        raise ValueError(f"y is NaN in row {pd.isna(y).argmax()}. Fill it in or drop the row.")
    classes = np.unique(y[weights > 0])
    if len(classes) != 2:
        check_classification_targets(y)
        found = "one class" if len(classes) == 1 else f"{len(classes)} classes"
        raise ValueError(
            f"Only binary classification is supported. y has {found}, {listing(classes, 6)}: "
            "give rows of exactly two."
        )
    if pos_label is not None and pos_label not in classes.tolist():
        raise ValueError(f"pos_label={pos_label!r} is not in y. Choose from {listing(classes)}.")
    return classes, classes[1] if pos_label is None else pos_label


class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """A network as a classifier. A subclass has parameters, and makes a recipe of them.

    With more than two classes, the main network decides between the favourable ones and the rest,
    so that its logit is the log-odds that a repair works on. On each side, ``heads_`` holds the
    weights of a network for each class that has rivals: P(class) = P(side) · P(class | side).
    """

    pos_label: Any
    seed: int | None
    schema_: Schema
    heads_: dict[int, Floats | None]

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train from fresh weights. A row of weight zero is as good as absent.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            Numbers, with no blanks.
        y : array-like of shape (rows,)
            Two classes, in any coding.
        sample_weight : array-like of shape (rows,), optional
        """
        recipe = self._recipe()
        if len(shape := getattr(X, "shape", ())) == 2:
            check_size(*shape)
        # A copy is fitted, so that an interruption leaves this object as it was.
        fitted = type(self)(**self.get_params(deep=False))
        features, labels = validate_data(fitted, X, y, dtype=np.float64)
        weights = as_weights(sample_weight, len(labels))
        classes, positive = binary_classes(labels, weights, self.pos_label)
        recipe.network(features.shape[1]).check_suits(len(classes))
        factors = class_factors(recipe.class_weight, classes, 1 * (labels == classes[1]), weights)
        rows = Examples(features, 1.0 * (labels == positive), weights)
        fit = fit_network(recipe, rows, factors, self.seed)
        warn_if_constant(fit, features)
        unfitted = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        self.__dict__ = unfitted | vars(fitted._holding(fit, classes, positive))  # noqa: SLF001
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The logit of ``classes_[1]`` for each row; with more classes, log-probabilities.

        Parameters
        ----------
        X : array of shape (rows, features)
        """
        fit = self._fit()
        if len(self.classes_) > 2:
            return np.log(self.predict_proba(X).clip(min=np.finfo(float).tiny))
        logits = fit.logits(self._numbers(X))
        return logits if self._favored[1] else -logits

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Probabilities of shape (rows, classes), in the order of ``classes_``.

        Parameters
        ----------
        X : array of shape (rows, features)
        """
        fit = self._fit()
        if len(self.classes_) == 2:
            return np.asarray(expit(np.outer(self.decision_function(X), [-1, 1])))
        numbers = self._numbers(X)
        scores = np.full((len(numbers), len(self.classes_)), -np.inf)
        for code, theta in self.heads_.items():
            head = None if theta is None else replace(fit, theta=theta)
            scores[:, code] = log_expit(head.logits(numbers)) if head else 0
        logits = fit.logits(numbers)[:, None]
        for side, sign in ((self._favored, 1), (~self._favored, -1)):
            scores[:, side] = expit(sign * logits) * softmax(scores[:, side], axis=1)
        return scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The more probable class for each row.

        With more than two, which only ``repair`` trains, it is the most probable class on the
        more probable side, favourable or not.

        Parameters
        ----------
        X : array of shape (rows, features)
        """
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return np.asarray(self.classes_[1 * (self.decision_function(X) > 0)])
        probabilities = self.predict_proba(X)
        on_the_side = (probabilities @ self._favored > 0.5)[:, None] == self._favored
        return np.asarray(self.classes_[np.argmax(probabilities * on_the_side, axis=1)])

    @property
    def keras_model(self) -> keras.Model:
        """A new Keras model from unscaled features to the probability of ``pos_label_``.

        It takes numbers. For a repair's table of text or blanks, ``schema_.encode`` gives them.
        """
        fit = self._fit()
        return fit.recipe.export(fit.scaling, fit.theta)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _recipe(self) -> Recipe:
        """What the parameters ask for, once checked."""
        raise NotImplementedError

    def _holding(self, fit: Fit, classes: NDArray[Any], pos_label: Any) -> Self:
        """The fitted state is all plain values, so that its pickles last."""
        self.n_features_in_, self.classes_ = len(fit.scaling.offset), classes
        self.offset_, self.scale_, self.limit_ = astuple(fit.scaling)
        self.pos_label_, self.l2_, self.weights_ = pos_label, fit.l2, fit.theta
        return self

    def _fit_for(self, favorable: Mask) -> Fit | None:
        """The network whose logit is the log-odds of these classes, if there is one."""
        fit = self._fit()
        if np.array_equal(favorable, self._favored):
            return fit
        return fit.turned() if np.array_equal(favorable, ~self._favored) else None

    def _log_odds(self, table: Table, favorable: Mask) -> Floats | None:
        """Those of these classes, with no rounding, if the network puts them out."""
        if (fit := self._fit_for(favorable)) is None:
            return None
        known = table.schema is getattr(self, "schema_", None)
        return fit.logits(table.numbers if known else self._numbers(input_for(self, table)))

    @property
    def _favored(self) -> Mask:
        return np.isin(self.classes_, self.pos_label_)

    def _fit(self) -> Fit:
        check_is_fitted(self)
        # Release 0.1.0 stored no limit.
        scaling = Scaling(self.offset_, self.scale_, getattr(self, "limit_", math.inf))
        return Fit(self._recipe(), scaling, self.weights_, self.l2_)

    def _numbers(self, X: ArrayLike) -> Floats:
        """The networks that a repair trains know its table, and read new rows by its schema."""
        if (schema := getattr(self, "schema_", None)) is None:
            return np.asarray(validate_data(self, X, reset=False, dtype=np.float64))
        # Such an array needs no reading, and twins come by the million.
        is_numeric = isinstance(X, np.ndarray) and X.dtype.kind in "biuf"
        is_encoded = is_numeric and schema.feature_names == schema.columns
        if is_encoded and np.shape(X)[1:] == (self.n_features_in_,):
            return np.asarray(check_array(X, dtype=np.float64, input_name="X"))
        return np.asarray(schema.encode(X))
