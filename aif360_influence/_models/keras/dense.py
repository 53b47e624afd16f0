"""The recipe of an MLP: dense layers, whose derivatives have a closed form and need no tracing.

For a layer with inputs ``a``, let ``δ`` be the gradient of the logit in its sums ``aW + b``.
A row's gradient in ``W`` is then the outer product ``a ⊗ δ``, and in ``b`` it is ``δ``.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..._utils.arrays import Floats, blocks, rows_per_block
from .fitting import Recipe
from .network import CACHED_NETWORKS, Examples, Network, watching
from .runtime import check_backend, eagerly, full_precision
from .scaling import Scaling
from .training import adam, lbfgs, nearest_power_of_two

ADAM_STEPS = 2_000
MAX_DEFAULT_BATCH = 256


class DenseNetwork(Network):
    """The layers of an MLP, with the weights in the order that Keras keeps them."""

    def __init__(self, widths: Sequence[int], activation: str | None) -> None:
        check_backend()
        shapes = [shape for pair in itertools.pairwise(widths) for shape in (pair, pair[1:])]
        super().__init__(shapes, widths[0], np.dtype(np.float32))
        self._activation = keras.activations.get(activation)

    def forward(self, theta: tf.Tensor, X: tf.Tensor) -> tf.Tensor:
        return tf.reshape(self._layers(theta, X)[1][-1], [-1])

    def _jacobian(self, theta: Floats, X: Floats) -> Floats:
        J = np.empty((len(X), self.size), self.dtype)
        for (a, delta), (kernel, bias) in zip(
            self._factors(theta, X), self._by_layer(J), strict=True
        ):
            np.multiply(a[:, :, None], delta[:, None, :], out=kernel)
            bias[:] = delta
        return J

    def _pull_back(self, theta: Floats, X: Floats, V: Floats) -> Floats:
        total, V = np.zeros((len(V), self.size)), V.astype(self.dtype)
        for (a, delta), (kernels, biases) in zip(
            self._factors(theta, X), self._by_layer(total), strict=True
        ):
            biases += V @ delta
            for kernel, v in zip(kernels, V, strict=True):
                kernel += a.T @ (v[:, None] * delta)
        return total

    def _push_forward(self, theta: Floats, X: Floats, D: Floats) -> Floats:
        shifts, D = np.zeros((len(D), len(X)), self.dtype), D.astype(self.dtype)
        for (a, delta), (kernels, biases) in zip(
            self._factors(theta, X), self._by_layer(D), strict=True
        ):
            shifts += biases @ delta.T
            # All k moves share one product, on few enough rows to stay in the processor's cache.
            side_by_side = np.hstack(list(kernels))
            for rows in blocks(len(X), rows_per_block(biases.size, 2**16)):
                moved = (a[rows] @ side_by_side).reshape(-1, *biases.shape)
                shifts[:, rows] += (moved @ delta[rows, :, None])[:, :, 0].T
        return shifts

    def _by_layer(self, stack: Floats) -> list[tuple[Floats, Floats]]:
        """Views of each layer's kernels and biases, in a stack of flat vectors."""
        parts = self.unflatten(stack)
        return list(zip(parts[::2], parts[1::2], strict=True))

    def _factors(self, theta: Floats, X: Floats) -> list[tuple[Floats, Floats]]:
        """Each layer's ``a`` and ``δ``."""
        flat, rows = self.tensors(theta, X)
        with watching(flat) as tape:
            inputs, sums = self._layers(flat, rows)
        deltas = tape.gradient(sums[-1], sums)
        return [(np.asarray(a), np.asarray(delta)) for a, delta in zip(inputs, deltas, strict=True)]

    def _layers(self, theta: tf.Tensor, X: tf.Tensor) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
        """Each layer's inputs, and its sums."""
        parts, inputs, sums = self.split(theta), [], list[tf.Tensor]()
        for kernel, bias in zip(parts[::2], parts[1::2], strict=True):
            inputs.append(self._activation(sums[-1]) if sums else X)
            sums.append(tf.nn.bias_add(tf.matmul(inputs[-1], kernel), bias))
        return inputs, sums


@dataclass(frozen=True, kw_only=True)
class DenseRecipe(Recipe):
    """The fields are the parameters of :class:`MLP`."""

    hidden_units: tuple[int, ...]
    activation: str | None
    l2: float | None
    solver: str
    steps: int | None
    batch_size: int | None
    learning_rate: float
    cosine_decay: bool
    scaling: str
    class_weight: Any
    takes_any_order = True

    def network(self, n_features: int) -> Network:
        return _dense_network((n_features, *map(int, self.hidden_units), 1), self.activation)

    def initial_weights(self, n_features: int, rng: np.random.Generator) -> Floats:
        """Keras's defaults, Glorot-uniform kernels and zero biases, from our own generator."""
        parts = []
        for inputs, units in itertools.pairwise([n_features, *self.hidden_units, 1]):
            limit = np.sqrt(6 / (inputs + units))
            parts += [rng.uniform(-limit, limit, inputs * units), np.zeros(units)]
        return np.concatenate(parts).astype(np.float32)

    def train(self, examples: Examples, l2: float, rng: np.random.Generator) -> Floats:
        if self.solver == "lbfgs" and self.steps is None:
            return super().train(examples, l2, rng)
        rows, n_features = examples.X.shape
        network, start = self.network(n_features), self.initial_weights(n_features, rng)
        steps = self.steps or ADAM_STEPS
        if self.solver == "lbfgs":
            return lbfgs(network, start, examples, l2, steps)
        batch_size = self.batch_size or min(MAX_DEFAULT_BATCH, nearest_power_of_two(rows / 10))
        decay = (1 + np.cos(np.pi * np.arange(steps) / steps)) / 2
        rates = self.learning_rate * (decay if self.cosine_decay else np.ones(steps))
        return adam(network, start, examples, l2, rates, batch_size, rng)

    @eagerly
    @full_precision()
    def export(self, scaling: Scaling, theta: Floats) -> keras.Model:
        n_features = len(scaling.offset)
        activations = [self.activation] * len(self.hidden_units) + ["sigmoid"]
        # Keras's usual initialiser would draw from Python's global generator.
        layers = [
            keras.layers.Dense(int(units), activation, kernel_initializer="zeros", dtype="float32")
            for units, activation in zip([*self.hidden_units, 1], activations, strict=True)
        ]
        inputs = keras.Input((n_features,), dtype="float32")
        model = keras.Sequential([inputs, *scaling.layers(), *layers])
        model.set_weights(self.network(n_features).unflatten(theta))
        return model


@functools.lru_cache(maxsize=CACHED_NETWORKS)
def _dense_network(widths: tuple[int, ...], activation: str | None) -> Network:
    return DenseNetwork(widths, activation)
