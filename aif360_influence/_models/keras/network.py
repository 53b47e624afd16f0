"""A network as differentiable functions of one flat weight vector.

The functions take any number of rows, so one trace serves every dataset and every round.
"""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import tensorflow as tf

from ..._utils.arrays import Floats, Ints, blocks, rows_per_block
from ..._utils.checks import check_network_size
from .runtime import eagerly

# Activations or Jacobian entries held at once.
BLOCK_VALUES = 2**23
# Networks kept with their traces, in each of the caches that hold them.
CACHED_NETWORKS = 8
# On a CPU, TensorFlow keeps a kernel for every shape that it has run, so rows come in few lengths.
ROW_MULTIPLE = 1_024


class Examples(NamedTuple):
    """Rows as a network takes them, with labels 0/1."""

    X: Floats
    y: Floats
    weights: Floats

    def take(self, rows: Ints) -> Examples:
        return Examples(self.X[rows], self.y[rows], self.weights[rows])

    def sample(self, most: int, rng: np.random.Generator) -> Examples:
        """The rows that have weight, or ``most`` of them."""
        present = np.flatnonzero(self.weights)
        return self.take(
            rng.choice(present, most, replace=False) if len(present) > most else present
        )


class Network(ABC):
    """The logit ``f(x; theta)``, and its derivatives. ``theta`` joins arrays of these shapes."""

    units = 1

    def __init__(
        self, shapes: Sequence[tuple[int, ...]], n_features: int, dtype: np.dtype[Any]
    ) -> None:
        self.n_features, self.dtype = n_features, dtype
        self._shapes, self._sizes = shapes, [math.prod(shape) for shape in shapes]
        self.size = sum(self._sizes)
        check_network_size(self.size)
        is_kernel = [len(shape) > 1 for shape in shapes]
        self.kernel_mask = np.repeat(is_kernel, self._sizes).astype(dtype)
        widest = max(n_features, *(shape[-1] for shape in shapes if shape))
        # Only the last block then has padding, which can be cut from the end of the result.
        self.block_rows = padded_length(rows_per_block(widest, BLOCK_VALUES))
        self._logits = self.traced(self.forward)
        self._loss_and_gradient = self.traced(self.loss_and_gradient, (None,), (None,))
        # Traces that other modules build on this network, so that they are freed with it.
        self.traces: dict[Any, Any] = {}

    def check_suits(self, classes: int) -> None:
        if self.units not in (1, 2, classes):
            raise unreadable(f"has {self.units} units, for {classes} classes")

    def unflatten(self, theta: Floats) -> list[Floats]:
        """The arrays that ``theta`` joins, or stacks of them for a stack of such vectors."""
        parts = zip(np.split(theta, np.cumsum(self._sizes)[:-1], -1), self._shapes, strict=True)
        return [part.reshape(theta.shape[:-1] + shape) for part, shape in parts]

    @eagerly
    def logits(self, theta: Floats, X: Floats) -> Floats:
        """``f`` for each row."""
        parts = [self._run(self._logits, theta, padded(X[rows])) for rows in self._blocks(X)]
        return np.concatenate(parts)[: len(X)] if parts else np.empty(0)

    @eagerly
    def jacobian(self, theta: Floats, X: Floats) -> Floats:
        """``J``, of shape (rows, weights). Give it a block of rows, never the whole table."""
        return self._jacobian(theta, padded(X))[: len(X)]

    @eagerly
    def pull_back(self, theta: Floats, X: Floats, V: Floats) -> Floats:
        """``V J`` for ``V`` of shape (k, rows): the gradients of k weighted sums of logits."""
        total = np.zeros((len(V), self.size))
        for rows in self._blocks(X):
            weights = padded(V.T[rows], "constant").T
            total += self._pull_back(theta, padded(X[rows]), weights)
        return total

    @eagerly
    def push_forward(self, theta: Floats, X: Floats, D: Floats) -> Floats:
        """``D Jᵀ`` for ``D`` of shape (k, weights): how k moves of theta change each logit."""
        parts = [self._push_forward(theta, padded(X[rows]), D) for rows in self._blocks(X)]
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

    def split(self, theta: tf.Tensor) -> list[tf.Tensor]:
        parts = zip(tf.split(theta, self._sizes), self._shapes, strict=True)
        return [tf.reshape(part, shape) for part, shape in parts]

    def loss_and_gradient(
        self, theta: tf.Tensor, X: tf.Tensor, y: tf.Tensor, weights: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The weighted sum of cross-entropies and its gradient, inside a trace."""
        with watching(theta) as tape:
            loss = tf.reduce_sum(weights * tf.nn.softplus((1 - 2 * y) * self.forward(theta, X)))
        return loss, tape.gradient(loss, theta)

    def traced(
        self, function: Callable[..., Any], *shapes: tuple[int | None, ...]
    ) -> Callable[..., Any]:
        """``function(theta, X, ...)``, with further arguments of these shapes, traced on first use.

        A concrete function is quicker to call, and never warns of retracing.
        """
        shapes = ((self.size,), (None, self.n_features), *shapes)
        signature = [tf.TensorSpec(shape, self.dtype) for shape in shapes]
        trace = functools.cache(
            tf.function(function, signature, autograph=False).get_concrete_function
        )
        return lambda *tensors: trace()(*tensors)

    @abstractmethod
    def forward(self, theta: tf.Tensor, X: tf.Tensor) -> tf.Tensor:
        """The logits, inside a trace."""

    @abstractmethod
    def _jacobian(self, theta: Floats, X: Floats) -> Floats: ...

    @abstractmethod
    def _pull_back(self, theta: Floats, X: Floats, V: Floats) -> Floats: ...

    @abstractmethod
    def _push_forward(self, theta: Floats, X: Floats, D: Floats) -> Floats: ...

    def _blocks(self, X: Floats) -> Iterator[slice]:
        return blocks(len(X), self.block_rows)

    def _run(self, trace: Callable[..., tf.Tensor], *arrays: Floats) -> Floats:
        result: Floats = trace(*self.tensors(*arrays)).numpy()
        return result


def watching(source: tf.Tensor, persistent: bool = False) -> tf.GradientTape:
    tape = tf.GradientTape(persistent=persistent, watch_accessed_variables=False)
    with tape:
        tape.watch(source)
    return tape


def padded_length(rows: int) -> int:
    return rows + -rows % ROW_MULTIPLE


def padded(values: Floats, mode: Literal["edge", "constant"] = "edge") -> Floats:
    """Lengthen with copies of the last row, which any model can take, or with zeros."""
    extra = padded_length(len(values)) - len(values)
    return np.pad(values, [(0, extra)] + [(0, 0)] * (values.ndim - 1), mode) if extra else values


def unreadable(fault: str) -> ValueError:
    return ValueError(
        f"The Keras model's output {fault}. End it in one logit or sigmoid unit, such as "
        "Dense(1, activation='sigmoid'), or in a softmax with a unit for each class."
    )
