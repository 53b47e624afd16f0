"""Any Keras model as a Network. It is run statelessly, so its own weights never change."""

from __future__ import annotations

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from ..._utils.arrays import Floats
from .eager import eagerly
from .network import Network, watching
from .output import Output, check_keras_model


class ModelNetwork(Network):
    """Its derivatives come from automatic differentiation, each traced on first use."""

    @eagerly
    def __init__(self, model: keras.Model, n_features: int) -> None:
        check_keras_model(model, n_features)
        variables = model.trainable_variables
        shapes = [tuple(variable.shape) for variable in variables]
        output = Output.of(model, n_features)
        super().__init__(shapes, n_features, np.dtype(variables[0].dtype), output)
        self.model = model
        self._row_gradients = self.traced(self._each_row_gradient)
        self._vector_jacobian = self.traced(self._each_vector_jacobian, (None, None))
        self._jacobian_vector = self.traced(self._each_jacobian_vector, (None, self.size))

    def forward(self, theta: tf.Tensor, X: tf.Tensor) -> tf.Tensor:
        """Layers run as at inference: dropout is off."""
        fixed = [variable.value for variable in self.model.non_trainable_variables]
        output, _ = self.model.stateless_call(self.split(theta), fixed, X, training=False)
        # A model that is scored as it stands may compute in half precision.
        return tf.cast(self.output.logit(output), self.dtype)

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
