"""What the MLP and a user's Keras architecture share: scaling, fitting and predicting."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Any, Self

import keras
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._tables.space import column_ranges
from ..._utils.arrays import Floats, Mask, blocks, rows_per_block
from ..._utils.checks import as_weights, check_seed, check_size, listing
from ..._utils.isolation import single_blas_thread
from .influence import Influence
from .network import Network
from .training import Examples, lbfgs

RARE_SHARE = 0.2
# From this many rows, L-BFGS first finds its way on a sample, and needs half the steps on all.
LARGE_TABLE = 30_000
WARM_UP_SHARE = 0.2
WARM_UP_STEPS = 60
STEPS_WHEN_LARGE = 50


def lbfgs_steps_for(rows: int) -> int:
    """The default limit on iterations. Large tables settle the decisions in fewer."""
    return STEPS_WHEN_LARGE if rows >= LARGE_TABLE else min(3_000_000 // rows, 300)


def penalty_for(examples: Examples) -> float:
    """The default ``l2``. Less lets the choice of seed swamp the effect of removing rows.

    A rare label flattens the loss, and the full penalty would then leave the model constant.
    """
    share = np.average(examples.y, weights=examples.weights)
    rarity = min(1.0, min(share, 1 - share) / RARE_SHARE)
    return float(rarity * np.clip(25 / np.count_nonzero(examples.weights), 0.002, 0.04))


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


class NetworkClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier whose fitted state is plain arrays: a scaling and flat weights."""

    pos_label: Any
    seed: int | None
    class_weight: Any = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train from fresh weights. A row of weight zero is as good as absent.

        Parameters
        ----------
        X : array-like of shape (rows, features)
        y : array-like of shape (rows,)
            Two classes, in any coding.
        sample_weight : array-like of shape (rows,), optional
        """
        self._check_options()
        if len(shape := getattr(X, "shape", ())) == 2:
            check_size(*shape)
        # A copy is fitted, so that an interruption leaves this object as it was.
        fitted = type(self)(**self.get_params(deep=False))
        features, labels = validate_data(fitted, X, y, dtype=np.float64)
        with single_blas_thread():
            fitted._train(features, labels, as_weights(sample_weight, len(labels)))
        unfitted = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        self.__dict__ = unfitted | vars(fitted)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The logit of ``classes_[1]`` for each row."""
        check_is_fitted(self)
        logits = self._logits(validate_data(self, X, reset=False, dtype=np.float64))
        return logits if self.pos_label_ == self.classes_[1] else -logits

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Probabilities of shape (rows, 2), in the order of ``classes_``."""
        return np.asarray(expit(np.outer(self.decision_function(X), [-1, 1])))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The more probable class for each row."""
        second = self.decision_function(X) > 0
        return np.asarray(self.classes_[second.astype(int)])

    @property
    def keras_model(self) -> keras.Model:
        """A new Keras model from unscaled features to the probability of ``pos_label_``."""
        check_is_fitted(self)
        return self._export()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _train(
        self, X: Floats, y: NDArray[Any], weights: Floats, start: Floats | None = None
    ) -> Self:
        """``fit`` for arrays that have been checked, from the weights ``start`` if given."""
        self.n_features_in_ = X.shape[1]
        self.classes_, self.pos_label_ = binary_classes(y, weights, self.pos_label)
        self.offset_, self.scale_ = self._learn_scaling(X, weights)
        examples = self._examples(X, y, weights)
        self.l2_ = self._penalty(examples)
        rng = np.random.default_rng(self.seed)
        if start is None:
            start = self._initial_weights(rng)
            if len(y) >= LARGE_TABLE and self._trains_by_default():
                start = self._warmed_up(start, examples, rng)
        self.weights_ = self._minimise(start, examples, rng)
        if not np.isfinite(self.weights_).all():
            raise FloatingPointError(
                "Training diverged to NaN or infinite weights. Lower the learning rate or scale "
                "the features."
            )
        return self

    def _learn_scaling(self, X: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Centre every column; give numbers unit variance, and two-valued columns a unit step.

        Biases are not penalised, so centring leaves the optimum where it is, but it is reached
        in far fewer steps.
        """
        low, high, two_valued = column_ranges(X)
        span = np.where(high > low, high - low, 1.0)
        shares = weights / weights.sum()
        parts = list(blocks(len(X), rows_per_block(X.shape[1], 2**15)))
        mean = low + sum(shares[rows] @ (X[rows] - low) for rows in parts)
        spread = np.sqrt(sum(shares[rows] @ np.square((X[rows] - mean) / span) for rows in parts))
        return mean, span * np.where(two_valued | (spread < 1e-12), 1.0, spread)

    def _scaled(self, X: Floats) -> Floats:
        # Scaled in float64 first: float32 could not tell timestamps a minute apart.
        scaled = np.empty(X.shape, self._network().dtype)
        for rows in blocks(len(X), rows_per_block(X.shape[1], 2**15)):
            np.divide(X[rows] - self.offset_, self.scale_, out=scaled[rows], casting="same_kind")
        return scaled

    def _scaling_layer(self) -> keras.Layer:
        return keras.layers.Rescaling(
            (1 / self.scale_).tolist(), (-self.offset_ / self.scale_).tolist()
        )

    def _examples(self, X: Floats, y: NDArray[Any], weights: Floats) -> Examples:
        if self.class_weight is not None:
            by_class = compute_class_weight(
                self.class_weight, classes=self.classes_, y=y[weights > 0]
            )
            weights = weights * np.where(y == self.classes_[0], *by_class)
        return Examples(self._scaled(X), (y == self.pos_label_).astype(np.float64), weights)

    def _logits(self, X: Floats) -> Floats:
        """The logit of ``pos_label_``."""
        return self._network().logits(self.weights_, self._scaled(X)).astype(np.float64)

    def _influence(
        self,
        X: Floats,
        y: NDArray[Any],
        weights: Floats,
        kept: Mask,
        damping: float,
        rng: np.random.Generator,
    ) -> Influence:
        return Influence(
            self._network(),
            self.weights_,
            self._examples(X, y, weights),
            l2=self.l2_,
            damping=damping,
            kept=kept,
            rng=rng,
        )

    def _check_options(self) -> None:
        check_seed(self.seed)

    def _penalty(self, examples: Examples) -> float:
        return penalty_for(examples)

    def _trains_by_default(self) -> bool:
        return True

    def _warmed_up(self, start: Floats, examples: Examples, rng: np.random.Generator) -> Floats:
        present = np.flatnonzero(examples.weights)
        rows = rng.choice(present, math.ceil(WARM_UP_SHARE * len(present)), replace=False)
        sample = Examples(*(values[rows] for values in examples))
        return lbfgs(self._network(), start, sample, self.l2_, WARM_UP_STEPS)

    def _minimise(self, start: Floats, examples: Examples, rng: np.random.Generator) -> Floats:
        return lbfgs(self._network(), start, examples, self.l2_, lbfgs_steps_for(len(examples.y)))

    @abstractmethod
    def _network(self) -> Network: ...

    @abstractmethod
    def _initial_weights(self, rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def _export(self) -> keras.Model: ...
