"""The default model: a small Keras network behind scikit-learn's interface."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np

from ..._storage import stored
from ..._tables.space import column_ranges
from ..._utils.arrays import Floats
from ..._utils.checks import check_choice, check_count, check_network_size, check_number
from .classifier import NetworkClassifier, lbfgs_steps_for
from .eager import eagerly
from .network import CACHED_NETWORKS, Network
from .training import Examples, Schedule, adam, lbfgs, nearest_power_of_two

ACTIVATIONS = ("tanh", "relu", "sigmoid", "elu", "gelu", "selu", "silu", "softplus", "linear", None)
ADAM_STEPS = 2_000
MAX_DEFAULT_BATCH = 256


@stored
class MLP(NetworkClassifier):
    """A Keras multi-layer perceptron for two classes, as a scikit-learn classifier.

    It minimises weighted mean cross-entropy + ``l2``/2 · ‖kernels‖², and scales its own
    inputs, so the units of a column do not matter.

    Parameters
    ----------
    hidden_units : sequence of int
        The hidden layers' sizes. ``()`` is logistic regression.
    activation : str or None
        "tanh", "relu", "sigmoid", "elu", "gelu", "selu", "silu", "softplus", or "linear"/None.
    l2 : float, optional
        By default 25 / rows, held between 0.002 and 0.04. Where one label has under a fifth of
        the weight, it shrinks in proportion.
    solver : {"lbfgs", "adam"}
        Full-batch L-BFGS, which converges sooner, or XLA-compiled mini-batch Adam.
    steps : int, optional
        By default 2,000 for Adam. For L-BFGS at most 300, falling to 100 at 30,000 rows; a
        larger table gets 60 on a fifth of its rows, and then 50 on all.
    batch_size : int, optional
        Adam only. By default the power of two nearest a tenth of the rows, up to 256.
    learning_rate : float
        Adam only.
    cosine_decay : bool
        Adam only: whether the learning rate falls to zero along a cosine.
    scaling : {"standard", "minmax"}
        "standard" standardises numeric columns, and centres two-valued ones as 0/1.
        "minmax" maps every column to 0..1.
    class_weight : dict or "balanced", optional
        Multiplies the weights of each class's rows.
    pos_label : optional
        The class whose probability the network puts out; by default the greater.
    seed : int, optional
        For the initial weights and the batches.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
    pos_label_
        The class that :attr:`keras_model` gives the probability of.
    l2_ : float
        The penalty used, to pass on to :func:`influence_scores`.

    Examples
    --------
    >>> from aif360_influence import MLP
    >>> X = [[income] for income in range(10_000, 90_000, 2_000)]
    >>> y = ["denied"] * 20 + ["granted"] * 20
    >>> MLP(seed=0).fit(X, y).predict([[15_000], [80_000]]).tolist()
    ['denied', 'granted']
    """

    def __init__(
        self,
        hidden_units: Sequence[int] = (16, 8),
        activation: str | None = "tanh",
        *,
        l2: float | None = None,
        solver: str = "lbfgs",
        steps: int | None = None,
        batch_size: int | None = None,
        learning_rate: float = 0.01,
        cosine_decay: bool = True,
        scaling: str = "standard",
        class_weight: Mapping[Any, float] | str | None = None,
        pos_label: Any = None,
        seed: int | None = None,
    ) -> None:
        self.hidden_units = hidden_units
        self.activation = activation
        self.l2 = l2
        self.solver = solver
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.cosine_decay = cosine_decay
        self.scaling = scaling
        self.class_weight = class_weight
        self.pos_label = pos_label
        self.seed = seed

    def _check_options(self) -> None:
        super()._check_options()
        if not isinstance(self.hidden_units, tuple | list):
            raise ValueError(
                f"hidden_units={self.hidden_units!r} is not a tuple. Give sizes such as (16, 8)."
            )
        for units in self.hidden_units:
            check_count("hidden_units", units)
        check_choice("activation", self.activation, ACTIVATIONS)
        check_choice("solver", self.solver, ("lbfgs", "adam"))
        check_choice("scaling", self.scaling, ("standard", "minmax"))
        check_number("learning_rate", self.learning_rate, above=True)
        if self.l2 is not None:
            check_number("l2", self.l2)
        for name in ("steps", "batch_size"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))

    def _learn_scaling(self, X: Floats, weights: Floats) -> tuple[Floats, Floats]:
        if self.scaling == "standard":
            return super()._learn_scaling(X, weights)
        low, high, _ = column_ranges(X[weights > 0])
        return low, np.where(high > low, high - low, 1.0)

    def _penalty(self, examples: Examples) -> float:
        return super()._penalty(examples) if self.l2 is None else float(self.l2)

    def _layer_shapes(self) -> list[tuple[int, int]]:
        return list(itertools.pairwise([self.n_features_in_, *self.hidden_units, 1]))

    def _network(self) -> Network:
        check_network_size(sum((inputs + 1) * units for inputs, units in self._layer_shapes()))
        return _mlp_network(self.n_features_in_, tuple(self.hidden_units), self.activation)

    def _initial_weights(self, rng: np.random.Generator) -> Floats:
        """Keras's defaults, Glorot-uniform kernels and zero biases, from our own generator."""
        dtype = self._network().dtype
        parts = []
        for inputs, units in self._layer_shapes():
            limit = np.sqrt(6 / (inputs + units))
            parts += [rng.uniform(-limit, limit, inputs * units), np.zeros(units)]
        return np.concatenate(parts).astype(dtype)

    def _trains_by_default(self) -> bool:
        return self.solver == "lbfgs" and self.steps is None

    def _minimise(self, start: Floats, examples: Examples, rng: np.random.Generator) -> Floats:
        if self.solver == "lbfgs":
            steps = self.steps or lbfgs_steps_for(len(examples.y))
            return lbfgs(self._network(), start, examples, self.l2_, steps)
        default_batch = min(MAX_DEFAULT_BATCH, nearest_power_of_two(len(examples.y) / 10))
        schedule = Schedule(
            self.steps or ADAM_STEPS,
            self.batch_size or default_batch,
            self.learning_rate,
            self.cosine_decay,
        )
        return adam(self._network(), start, examples, self.l2_, schedule, rng)

    @eagerly
    def _export(self) -> keras.Model:
        scaling = self._scaling_layer()
        model = _build(self.n_features_in_, self.hidden_units, self.activation, scaling)
        model.set_weights(self._network().unflatten(self.weights_))
        return model


@eagerly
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
def _mlp_network(n_features: int, hidden_units: tuple[int, ...], activation: str | None) -> Network:
    return Network(_build(n_features, hidden_units, activation), n_features)
