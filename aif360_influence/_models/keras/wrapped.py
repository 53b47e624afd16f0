"""A Keras model that comes with its own recipe, as ``keras.wrappers`` hold one."""

from __future__ import annotations

import copy
from typing import Any, Self

import keras
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._storage import public_name
from ..._utils.arrays import Floats, blocks
from .model_network import output_of
from .runtime import check_eager, eagerly

# These only keep records. Every fold's training would write over the user's own.
_WRITERS = (
    keras.callbacks.BackupAndRestore,
    keras.callbacks.CSVLogger,
    keras.callbacks.ModelCheckpoint,
    keras.callbacks.TensorBoard,
)
_ROWS_AT_ONCE = 8_192


class ByRecipe(BaseEstimator):
    """What our two wrappers share. Keras's own class does the training."""

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))

    @eagerly
    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None, **kwargs: Any) -> Self:
        """Train by the recipe. ``kwargs`` go to the Keras model's ``fit``."""
        options: dict[str, Any] = (self.fit_kwargs or {}) | kwargs | {"verbose": 0}
        callbacks = options.get("callbacks") or ()
        options["callbacks"] = [copy.copy(c) for c in callbacks if not isinstance(c, _WRITERS)]
        if sample_weight is not None:
            # Keras takes only one of the two kinds of weight.
            factors, codes = options.pop("class_weight", None), np.unique(y, return_inverse=True)[1]
            by_class = [(factors or {}).get(code, 1.0) for code in range(codes.max() + 1)]
            options["sample_weight"] = np.asarray(sample_weight) * np.take(by_class, codes)
        build = self._copy if isinstance(self.model, keras.Model) else self.model
        # Keras's own fit would write the options into the dict that the user gave.
        trained = type(self).__bases__[-1](build, model_kwargs=self.model_kwargs)
        trained.fit(X, y, **options)
        self.__dict__.update(vars(trained) | self.get_params(deep=False), _gives_logits=None)
        return self

    def _copy(self, **_: Any) -> keras.Model:
        """Some versions of Keras leave a clone uncompiled."""
        model = keras.models.clone_model(self.model)
        if self.model.compiled:
            model.compile_from_config(self.model.get_compile_config())
        if self.warm_start:
            model.set_weights(self.model.get_weights())
        return model

    @eagerly
    def _outputs(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, ensure_all_finite=False)
        parts = [self.model_(X[rows], training=False) for rows in blocks(len(X), _ROWS_AT_ONCE)]
        return np.concatenate(parts).astype(np.float64).reshape(len(X), -1)


@public_name
class WrappedKerasRegressor(ByRecipe, keras.wrappers.SKLearnRegressor):
    """As :class:`WrappedKerasClassifier`, for a ``keras.wrappers.SKLearnRegressor``."""

    def predict(self, X: Any) -> Floats:
        """The amount of each row."""
        return self._outputs(X).ravel()


@public_name
class WrappedKerasClassifier(ByRecipe, keras.wrappers.SKLearnClassifier):
    """What a ``keras.wrappers.SKLearnClassifier`` becomes when this package trains it.

    It trains by the same ``fit_kwargs``. Unlike Keras's class, it keeps them when it is cloned,
    has ``predict_proba``, prints nothing, and never trains the Keras model that it was given.

    Parameters
    ----------
    model, warm_start, model_kwargs, fit_kwargs
        As for ``keras.wrappers.SKLearnClassifier``.

    Attributes
    ----------
    model_ : keras.Model
        The trained network.
    """

    @eagerly
    def predict_proba(self, X: Any) -> Floats:
        """Probabilities of shape (rows, classes), in the order of ``classes_``."""
        output = self._outputs(X)
        if getattr(self, "_gives_logits", None) is None:
            self._gives_logits = not output_of(self.model_, np.shape(X)[1], add_up=False)[1]
        if output.shape[1] == 1:
            probabilities = expit(output) if self._gives_logits else output
            return np.hstack([1 - probabilities, probabilities])
        shares = softmax(output, axis=1) if self._gives_logits else output + 1e-300
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    @property
    def decision_function(self) -> Any:
        """Absent: Keras's gives the outputs of every unit, which scikit-learn would misread."""
        raise AttributeError("Use predict_proba, or model_ for the network's own outputs.")


def wrapped(model: Any, classes: NDArray[Any] | None = None) -> ByRecipe:
    """Keras's wrapper as ours, fitted if that was. Or a trained model, of ``classes`` if any."""
    of_classes = classes is not None or isinstance(model, keras.wrappers.SKLearnClassifier)
    ours = (WrappedKerasClassifier if of_classes else WrappedKerasRegressor)(None)
    if isinstance(model, keras.Model):
        check_eager(model)
        ours.model_, ours.classes_ = model, classes
    else:
        ours.__dict__.update(vars(model))
        # Keras leaves the weights of an earlier fit in the recipe.
        ours.fit_kwargs = {
            k: v for k, v in (model.fit_kwargs or {}).items() if k != "sample_weight"
        }
    return ours
