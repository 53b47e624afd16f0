"""Minimise weighted mean cross-entropy + ``l2``/2 · ‖kernels‖², by L-BFGS or by Adam."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator

import numpy as np
import tensorflow as tf
from scipy.optimize import minimize

from ..._utils.arrays import Floats, Ints, blocks
from .network import Examples, Network
from .runtime import eagerly

# Adam returns to Python this often, so that Ctrl-C is heard.
STEPS_PER_CALL = 250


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
    learning_rates: Floats,
    batch_size: int,
    rng: np.random.Generator,
) -> Floats:
    """Mini-batch Adam: a step for each learning rate, and hundreds in each XLA-compiled call."""
    X, y, weights = examples
    scaled = weights / weights.mean() / batch_size
    # XLA compiles once per shape, so tables of about the same length are padded to share one.
    padding = 2 ** math.ceil(math.log2(len(X))) - len(X)
    shape = (len(X) + padding, batch_size)
    columns = [np.pad(values, (0, padding)) for values in (y, scaled)]
    data = network.tensors(np.pad(X, ((0, padding), (0, 0))), *columns)
    state = network.tensors(start, np.zeros_like(start), np.zeros_like(start))
    step = 1 + np.arange(len(learning_rates))
    rates = learning_rates * np.sqrt(1 - 0.999**step) / (1 - 0.9**step)  # the bias correction
    batches = _batches(len(X), batch_size, rng)
    for call in blocks(len(rates), STEPS_PER_CALL):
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
