"""The recipe of an MLP: dense layers, trained by L-BFGS or by Adam."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from ..._utils.arrays import Floats
from .dense_network import DenseNetwork
from .eager import eagerly
from .network import CACHED_NETWORKS, Network
from .precision import full_precision
from .recipe import Recipe, lbfgs_steps_for
from .scaling import Scaling
from .training import Examples, Schedule, adam, lbfgs, nearest_power_of_two

ADAM_STEPS = 2_000
MAX_DEFAULT_BATCH = 256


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
        if self.solver == "lbfgs":
            return lbfgs(network, start, examples, l2, self.steps or lbfgs_steps_for(rows))
        schedule = Schedule(
            self.steps or ADAM_STEPS,
            self.batch_size or min(MAX_DEFAULT_BATCH, nearest_power_of_two(rows / 10)),
            self.learning_rate,
            self.cosine_decay,
        )
        return adam(network, start, examples, l2, schedule, rng)

    @eagerly
    @full_precision()
    def export(self, scaling: Scaling, theta: Floats) -> keras.Model:
        n_features = len(scaling.offset)
        model = _build(n_features, self.hidden_units, self.activation, *scaling.layers())
        model.set_weights(self.network(n_features).unflatten(theta))
        return model


def _build(
    n_features: int, hidden_units: Sequence[int], activation: str | None, *first: keras.Layer
) -> keras.Model:
    # Seeded initialisers, since Keras would otherwise draw from Python's global generator.
    layers = [
        keras.layers.Dense(
            int(units),
            "sigmoid" if depth == len(hidden_units) else activation,
            kernel_initializer=keras.initializers.GlorotUniform(seed=depth),
            dtype="float32",
        )
        for depth, units in enumerate([*hidden_units, 1])
    ]
    return keras.Sequential([keras.Input((n_features,), dtype="float32"), *first, *layers])


@functools.lru_cache(maxsize=CACHED_NETWORKS)
def _dense_network(widths: tuple[int, ...], activation: str | None) -> Network:
    return DenseNetwork(widths, activation)
