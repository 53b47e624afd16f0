"""Minimise weighted mean cross-entropy + ``l2``/2 · ‖kernels‖², by L-BFGS or by Adam."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy.optimize import minimize

from ..._utils.arrays import Floats, Ints, blocks
from .eager import eagerly
from .network import Network

# Adam returns to Python this often, so that Ctrl-C is heard.
STEPS_PER_CALL = 250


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


@dataclass(frozen=True)
class Schedule:
    """The steps that Adam takes."""

    steps: int
    batch_size: int
    learning_rate: float
    cosine_decay: bool

    def rates(self) -> Floats:
        """The step sizes, with Adam's bias correction."""
        step = np.arange(1, self.steps + 1)
        decay = (1 + np.cos(np.pi * (step - 1) / self.steps)) / 2 if self.cosine_decay else 1.0
        rates: Floats = self.learning_rate * decay * np.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        return rates


def nearest_power_of_two(value: float) -> int:
    below = 2 ** max(0, math.floor(math.log2(value)))
    return int(below if value - below <= 2 * below - value else 2 * below)


@eagerly
def lbfgs(network: Network, start: Floats, examples: Examples, l2: float, steps: int) -> Floats:
    """Full-batch L-BFGS, which stops early once the gradient has vanished."""
    options = {"maxiter": steps, "maxcor": 20, "gtol": 2e-5, "ftol": 1e-9}
    objective = network.objective(*examples, l2)
    result = minimize(objective, start.astype(float), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(result.x, network.dtype)


@eagerly
def adam(
    network: Network,
    start: Floats,
    examples: Examples,
    l2: float,
    schedule: Schedule,
    rng: np.random.Generator,
) -> Floats:
    """Mini-batch Adam, with hundreds of steps in each XLA-compiled call."""
    X, y, weights = examples
    scaled = weights / weights.mean() / schedule.batch_size
    # XLA compiles once per shape, so tables of about the same length are padded to share one.
    padding = 2 ** math.ceil(math.log2(len(X))) - len(X)
    shape = (len(X) + padding, schedule.batch_size)
    columns = [np.pad(values, (0, padding)) for values in (y, scaled)]
    data = network.tensors(np.pad(X, ((0, padding), (0, 0))), *columns)
    state = network.tensors(start, np.zeros_like(start), np.zeros_like(start))
    rates = schedule.rates()
    batches = _batches(len(X), schedule.batch_size, rng)
    for call in blocks(schedule.steps, STEPS_PER_CALL):
        count = call.stop - call.start
        step_rates = np.pad(rates[call], (0, STEPS_PER_CALL - count))
        settings = network.tensors(step_rates, l2 * network.kernel_mask)
        arguments = (state, data, tf.constant(next(batches)), tf.constant([count]), *settings)
        if shape not in network.traces:
            steps = functools.partial(_adam_steps, network)
            compiled = tf.function(steps, jit_compile=True, autograph=False)
            network.traces[shape] = compiled.get_concrete_function(*arguments)
        state = network.traces[shape](*arguments)
    return np.asarray(state[0].numpy())


def _batches(rows: int, batch_size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Row numbers for one call's steps, from shuffled epochs laid end to end."""
    needed = STEPS_PER_CALL * batch_size
    order = np.empty(0, dtype=np.int32)
    while True:
        epochs = max(0, math.ceil((needed - len(order)) / rows))
        shuffled = rng.permuted(np.tile(np.arange(rows, dtype=np.int32), (epochs, 1)), axis=1)
        order = np.concatenate([order, shuffled.ravel()])
        yield order[:needed].reshape(STEPS_PER_CALL, batch_size)
        order = order[needed:]


def _adam_steps(
    network: Network,
    state: list[tf.Tensor],
    data: list[tf.Tensor],
    batches: tf.Tensor,
    count: tf.Tensor,
    rates: tf.Tensor,
    penalty: tf.Tensor,
) -> list[tf.Tensor]:
    def step(i: tf.Tensor, theta: tf.Tensor, mean: tf.Tensor, square: tf.Tensor) -> list[tf.Tensor]:
        batch = [tf.gather(values, batches[i]) for values in data]
        gradient = network.loss_and_gradient(theta, *batch)[1] + penalty * theta
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.999 * square + 0.001 * gradient**2
        return [i + 1, theta - rates[i] * mean / (tf.sqrt(square) + 1e-7), mean, square]

    return list(tf.while_loop(lambda i, *_: i < count[0], step, [0, *state])[1:])
