"""Any Keras model as a Network. It is run statelessly, so its own weights never change."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..._utils.arrays import Floats, Mask
from .network import Network, unreadable, watching
from .runtime import check_backend, eagerly

_PROBES = 6
# Keeps the logarithm of a probability finite.
_TINY = 1e-7


class ModelNetwork(Network):
    """Its derivatives come from automatic differentiation, each traced on first use.

    The model puts out logits or probabilities. Of several units, those that are ``favored`` are
    positive, or else the last.
    """

    @eagerly
    def __init__(self, model: keras.Model, n_features: int, favored: Mask | None = None) -> None:
        check_keras_model(model, n_features)
        variables = model.trainable_variables
        shapes = [tuple(variable.shape) for variable in variables]
        self.units, self.is_probability = output_of(model, n_features, add_up=favored is None)
        self._favored = (
            np.arange(max(2, self.units)) >= max(1, self.units - 1) if favored is None else favored
        )
        super().__init__(shapes, n_features, np.dtype(variables[0].dtype))
        self.model = model
        self._row_gradients = self.traced(self._each_row_gradient)
        self._vector_jacobian = self.traced(self._each_vector_jacobian, (None, None))
        self._jacobian_vector = self.traced(self._each_jacobian_vector, (None, self.size))

    def forward(self, theta: tf.Tensor, X: tf.Tensor) -> tf.Tensor:
        """Layers run as at inference: dropout is off."""
        fixed = [variable.value for variable in self.model.non_trainable_variables]
        output, _ = self.model.stateless_call(self.split(theta), fixed, X, training=False)
        scores = self._scores(output) if self.is_probability else output
        if self.units > 1:
            good, bad = (
                tf.gather(scores, np.flatnonzero(side), axis=1)
                for side in (self._favored, ~self._favored)
            )
            scores = tf.reduce_logsumexp(good, axis=1) - tf.reduce_logsumexp(bad, axis=1)
        elif self._favored[0]:
            scores = -scores
        # A model that is scored as it stands may compute in half precision.
        return tf.cast(tf.reshape(scores, [-1]), self.dtype)

    def last_layers(self) -> list[keras.Layer]:
        """The layers that turn the output into one column: the positive class's probability."""
        squash = "sigmoid" if self.units == 1 else "softmax"
        layers = [] if self.is_probability else [keras.layers.Activation(squash)]
        if self.units > 1:
            probabilities = keras.Input((self.units,))
            layers.append(keras.Model(probabilities, probabilities[:, -1:]))
        return layers

    def _scores(self, probability: tf.Tensor) -> tf.Tensor:
        """A last sigmoid or softmax is skipped: inverting a saturated one loses the gradient."""
        source = probability
        while source.op.type in ("Identity", "Reshape", "Squeeze"):
            source = source.op.inputs[0]
        if self.units > 1:
            if source.op.type == "Softmax":
                return tf.reshape(source.op.inputs[0], [-1, self.units])
            return tf.math.log(probability + _TINY)
        if source.op.type == "Sigmoid":
            return source.op.inputs[0]
        return tf.math.log(probability + _TINY) - tf.math.log(1 - probability + _TINY)

    def _jacobian(self, theta: Floats, X: Floats) -> Floats:
        return self._run(self._row_gradients, theta, X)

    def _pull_back(self, theta: Floats, X: Floats, V: Floats) -> Floats:
        return self._run(self._vector_jacobian, theta, X, V)

    def _push_forward(self, theta: Floats, X: Floats, D: Floats) -> Floats:
        return self._run(self._jacobian_vector, theta, X, D)

    def _weighted_gradient(self, theta: tf.Tensor, X: tf.Tensor, v: tf.Tensor) -> tf.Tensor:
        with watching(theta) as tape:
            logits = self.forward(theta, X)
        return tape.gradient(logits, theta, output_gradients=v)

    def _each_row_gradient(self, theta: tf.Tensor, X: tf.Tensor) -> tf.Tensor:
        one = tf.ones([1], self.dtype)
        return tf.vectorized_map(lambda x: self._weighted_gradient(theta, x[None], one), X)

    def _each_vector_jacobian(self, theta: tf.Tensor, X: tf.Tensor, V: tf.Tensor) -> tf.Tensor:
        with watching(theta, persistent=True) as tape:
            logits = self.forward(theta, X)
        return _each(lambda v: tape.gradient(logits, theta, output_gradients=v), V)

    def _each_jacobian_vector(self, theta: tf.Tensor, X: tf.Tensor, D: tf.Tensor) -> tf.Tensor:
        # v J is linear in v, so its gradient in v along d is J d.
        v = tf.zeros(tf.shape(X)[:1], self.dtype)
        with watching(v, persistent=True) as tape:
            pulled = self._weighted_gradient(theta, X, v)
        return _each(lambda d: tape.gradient(pulled, v, output_gradients=d), D)


@eagerly
def flat_weights(model: keras.Model) -> Floats:
    return np.concatenate([variable.numpy().ravel() for variable in model.trainable_variables])


def _each(function: Callable[[tf.Tensor], tf.Tensor], stack: tf.Tensor) -> tf.Tensor:
    return tf.map_fn(function, stack, parallel_iterations=2)


def check_keras_model(model: Any, n_features: int) -> None:
    check_backend()
    if not isinstance(model, keras.Model):
        remedy = "its keras_model" if hasattr(type(model), "keras_model") else "a Keras 3 model"
        raise TypeError(f"model is a {type(model).__name__}. Give {remedy}.")
    if not model.trainable_variables:
        raise ValueError(
            f"The Keras model {model.name!r} has no trainable weights. Start it with "
            f"keras.Input(({n_features},)) or call it once on the features."
        )
    shape = getattr(model, "input_shape", (None, n_features))
    if tuple(shape[1:]) != (n_features,):
        raise ValueError(
            f"The Keras model takes inputs of shape {shape}, but the data has {n_features} "
            f"features. Start it with keras.Input(({n_features},))."
        )


def output_of(model: keras.Model, n_features: int, *, add_up: bool) -> tuple[int, bool]:
    """The units, and whether they are probabilities: within 0 and 1 under any weights."""
    rng, dtype = np.random.default_rng(0), model.trainable_variables[0].dtype
    X = tf.constant(np.outer([0, 1], np.ones(n_features)), dtype)
    fixed = [variable.value for variable in model.non_trainable_variables]
    adds_up = True
    for _ in range(_PROBES):
        weights = [rng.normal(0, 10, v.shape).astype(dtype) for v in model.trainable_variables]
        output = np.asarray(model.stateless_call(weights, fixed, X, training=False)[0], float)
        if output.size != len(X) and (output.ndim != 2 or len(output) != len(X)):
            raise unreadable(f"has shape {(None, *output.shape[1:])}")
        units = output.size // len(X)
        if (np.abs(output - 0.5) > 0.501).any():
            return units, False
        adds_up &= units == 1 or not (np.abs(output.sum(axis=1) - 1) > 0.02).any()
    if add_up and not adds_up:
        raise unreadable(f"holds {units} probabilities that do not add up to 1")
    return units, True
