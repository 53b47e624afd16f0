"""A Keras model as differentiable functions of one flat weight vector.

The functions take any number of rows, so one trace serves every dataset and every round,
and they run the model statelessly, so its own weights never change.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..._utils.arrays import Floats, blocks, rows_per_block
from ..._utils.checks import check_network_size
from .eager import eagerly
from .output import as_logit, check_keras_model, gives_probability
from .padding import padded, padded_length

# Activations or Jacobian entries held at once.
BLOCK_VALUES = 2**23
# Networks kept with their traces, in each of the caches that hold them.
CACHED_NETWORKS = 8


class Network:
    """The logit ``f(x; theta)`` of a Keras model with one output, and its derivatives."""

    @eagerly
    def __init__(self, model: keras.Model, n_features: int) -> None:
        check_keras_model(model, n_features)
        variables = model.trainable_variables
        self.model = model
        self.n_features = n_features
        self.dtype = np.dtype(variables[0].dtype)
        self._shapes = [tuple(variable.shape) for variable in variables]
        self._sizes = [math.prod(shape) for shape in self._shapes]
        self.size = sum(self._sizes)
        check_network_size(self.size)
        self.gives_probability = gives_probability(model, n_features)
        is_kernel = [len(shape) > 1 for shape in self._shapes]
        self.kernel_mask = np.repeat(is_kernel, self._sizes).astype(self.dtype)
        widest = max(n_features, *(shape[-1] for shape in self._shapes if shape))
        # Only the last block then has padding, which can be cut from the end of the result.
        self.block_rows = padded_length(rows_per_block(widest, BLOCK_VALUES))

        theta, X = self._spec(self.size), self._spec(None, n_features)
        per_row, stack = self._spec(None), self._spec(None, None)
        self._logits = _traced(self.forward, theta, X)
        self._loss_and_gradient = _traced(self.loss_and_gradient, theta, X, per_row, per_row)
        self._jacobian = _traced(self._row_gradients, theta, X)
        self._pull_back = _traced(self._vector_jacobian, theta, X, stack)
        self._push_forward = _traced(self._jacobian_vector, theta, X, self._spec(None, self.size))
        # Traces that other modules build on this network, so that they are freed with it.
        self.traces: dict[Any, Any] = {}

    @eagerly
    def current_weights(self) -> Floats:
        return flat_weights(self.model)

    def unflatten(self, theta: Floats) -> list[Floats]:
        parts = np.split(theta, np.cumsum(self._sizes)[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    @eagerly
    def logits(self, theta: Floats, X: Floats) -> Floats:
        """``f`` for each row."""
        parts = [self._run(self._logits, theta, padded(X[rows])) for rows in self._blocks(X)]
        return np.concatenate(parts)[: len(X)] if parts else np.empty(0)

    @eagerly
    def jacobian(self, theta: Floats, X: Floats) -> Floats:
        """``J``, of shape (rows, weights). Give it a block of rows, never the whole table."""
        return self._run(self._jacobian, theta, padded(X))[: len(X)]

    @eagerly
    def pull_back(self, theta: Floats, X: Floats, V: Floats) -> Floats:
        """``V J`` for ``V`` of shape (k, rows): the gradients of k weighted sums of logits."""
        total = np.zeros((len(V), self.size))
        for rows in self._blocks(X):
            weights = padded(V.T[rows], "constant").T
            total += self._run(self._pull_back, theta, padded(X[rows]), weights)
        return total

    @eagerly
    def push_forward(self, theta: Floats, X: Floats, D: Floats) -> Floats:
        """``D Jᵀ`` for ``D`` of shape (k, weights): how k moves of theta change each logit."""
        parts = [
            self._run(self._push_forward, theta, padded(X[rows]), D) for rows in self._blocks(X)
        ]
        return np.concatenate(parts, axis=1)[:, : len(X)]

    def objective(
        self, X: Floats, y: Floats, weights: Floats, l2: float
    ) -> Callable[[Floats], tuple[float, Floats]]:
        """Weighted mean loss + ``l2``/2 · ‖kernels‖² and its gradient. Call it eagerly."""
        shares = weights / weights.sum()
        parts = [
            self.tensors(padded(X[rows]), padded(y[rows]), padded(shares[rows], "constant"))
            for rows in self._blocks(X)
        ]

        def evaluate(theta: Floats) -> tuple[float, Floats]:
            gradient = l2 * self.kernel_mask.astype(np.float64) * theta
            loss = float(gradient @ theta) / 2
            (flat,) = self.tensors(theta)
            for part in parts:
                part_loss, part_gradient = self._loss_and_gradient(flat, *part)
                loss += float(part_loss)
                gradient += part_gradient.numpy()
            return loss, gradient

        return evaluate

    def tensors(self, *arrays: Floats) -> list[tf.Tensor]:
        return [tf.constant(np.ascontiguousarray(array, self.dtype)) for array in arrays]

    def forward(self, theta: tf.Tensor, X: tf.Tensor) -> tf.Tensor:
        """The logits, inside a trace. Layers run as at inference: dropout is off."""
        parts = zip(tf.split(theta, self._sizes), self._shapes, strict=True)
        trainable = [tf.reshape(part, shape) for part, shape in parts]
        fixed = [variable.value for variable in self.model.non_trainable_variables]
        output, _ = self.model.stateless_call(trainable, fixed, X, training=False)
        return tf.reshape(as_logit(output) if self.gives_probability else output, [-1])

    def loss_and_gradient(
        self, theta: tf.Tensor, X: tf.Tensor, y: tf.Tensor, weights: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The weighted sum of cross-entropies and its gradient, inside a trace."""
        with _tape(theta) as tape:
            loss = tf.reduce_sum(weights * tf.nn.softplus((1 - 2 * y) * self.forward(theta, X)))
        return loss, tape.gradient(loss, theta)

    def _weighted_gradient(self, theta: tf.Tensor, X: tf.Tensor, v: tf.Tensor) -> tf.Tensor:
        with _tape(theta) as tape:
            logits = self.forward(theta, X)
        return tape.gradient(logits, theta, output_gradients=v)

    def _row_gradients(self, theta: tf.Tensor, X: tf.Tensor) -> tf.Tensor:
        one = tf.ones([1], self.dtype)
        return tf.vectorized_map(lambda x: self._weighted_gradient(theta, x[None], one), X)

    def _vector_jacobian(self, theta: tf.Tensor, X: tf.Tensor, V: tf.Tensor) -> tf.Tensor:
        with _tape(theta, persistent=True) as tape:
            logits = self.forward(theta, X)
        return _each(lambda v: tape.gradient(logits, theta, output_gradients=v), V)

    def _jacobian_vector(self, theta: tf.Tensor, X: tf.Tensor, D: tf.Tensor) -> tf.Tensor:
        # v J is linear in v, so its gradient in v along d is J d.
        v = tf.zeros(tf.shape(X)[:1], self.dtype)
        with _tape(v, persistent=True) as tape:
            pulled = self._weighted_gradient(theta, X, v)
        return _each(lambda d: tape.gradient(pulled, v, output_gradients=d), D)

    def _spec(self, *shape: int | None) -> tf.TensorSpec:
        return tf.TensorSpec(shape, self.dtype)

    def _blocks(self, X: Floats) -> Iterator[slice]:
        return blocks(len(X), self.block_rows)

    def _run(self, trace: Callable[..., tf.Tensor], *arrays: Floats) -> Floats:
        result: Floats = trace(*self.tensors(*arrays)).numpy()
        return result


def flat_weights(model: keras.Model) -> Floats:
    return np.concatenate([variable.numpy().ravel() for variable in model.trainable_variables])


def _traced(function: Callable[..., Any], *signature: tf.TensorSpec) -> Callable[..., Any]:
    """Trace on first use. A concrete function is quicker to call, and never warns of retracing."""
    trace = functools.cache(tf.function(function, signature, autograph=False).get_concrete_function)
    return lambda *tensors: trace()(*tensors)


def _tape(source: tf.Tensor, persistent: bool = False) -> tf.GradientTape:
    tape = tf.GradientTape(persistent=persistent, watch_accessed_variables=False)
    with tape:
        tape.watch(source)
    return tape


def _each(function: Callable[[tf.Tensor], tf.Tensor], stack: tf.Tensor) -> tf.Tensor:
    return tf.map_fn(function, stack, parallel_iterations=2)
