"""How a kind of network is built and trained, apart from any interface to it."""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import keras
import numpy as np

from ..._utils.arrays import Floats
from .network import Network
from .scaling import Scaling
from .training import Examples, lbfgs

# From this many rows, L-BFGS first finds its way on a sample, and needs half the steps on all.
LARGE_TABLE = 30_000
WARM_UP_SHARE = 0.2
WARM_UP_STEPS = 60
STEPS_WHEN_LARGE = 50


def lbfgs_steps_for(rows: int) -> int:
    """The default limit on iterations. Large tables settle the decisions in fewer."""
    return STEPS_WHEN_LARGE if rows >= LARGE_TABLE else min(3_000_000 // rows, 300)


class Recipe(ABC):
    """An architecture and its training. ``l2=None`` asks for the default penalty."""

    scaling: str | None = "standard"
    l2: float | None = None
    class_weight: Any = None
    # Whether the inputs go straight to the first kernel, so that their order means nothing.
    takes_any_order: ClassVar[bool] = False

    @abstractmethod
    def network(self, n_features: int) -> Network: ...

    @abstractmethod
    def initial_weights(self, n_features: int, rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def export(self, scaling: Scaling, theta: Floats) -> keras.Model:
        """A new Keras model from unscaled features to a probability."""

    def train(self, examples: Examples, l2: float, rng: np.random.Generator) -> Floats:
        """Weights that minimise the objective, from a fresh start."""
        rows, n_features = examples.X.shape
        network, start = self.network(n_features), self.initial_weights(n_features, rng)
        if rows >= LARGE_TABLE:
            sample = examples.sample(
                math.ceil(WARM_UP_SHARE * np.count_nonzero(examples.weights)), rng
            )
            start = lbfgs(network, start, sample, l2, WARM_UP_STEPS)
        return lbfgs(network, start, examples, l2, lbfgs_steps_for(rows))


@functools.singledispatch
def recipe_of(classifier: Any) -> Recipe:
    """What a classifier's parameters ask for, once checked. Each kind registers its own."""
    raise TypeError(f"{classifier!r} is not a network.")
