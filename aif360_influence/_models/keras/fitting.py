"""Train a network by its recipe, with a penalty that does not keep it from learning."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import keras
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.utils.class_weight import compute_class_weight

from ..._utils.alerts import warn
from ..._utils.arrays import Floats, Ints
from ..._utils.isolation import single_blas_thread
from ...exceptions import ModelWarning
from .network import Examples, Network
from .scaling import Scaling
from .training import lbfgs

# From this many rows, L-BFGS first finds its way on a sample, and needs half the steps on all.
LARGE_TABLE = 30_000
WARM_UP_SHARE = 0.2
WARM_UP_STEPS = 60
STEPS_WHEN_LARGE = 50
RARE_SHARE = 0.2
# The usual penalty suits two tanh layers. More layers, or flatter ones, need larger weights to
# say the same, and can find it cheapest to say nothing. The penalty then falls in these steps.
LOWERING = 3.0
MOST_LOWERINGS = 6
# Logits whose standard deviation is less than this are as good as constant.
LEAST_SPREAD = 0.02
# A healthy network's logits would fit the labels best if stretched about 1.1 to 1.7 times.
MAX_CALIBRATION_SLOPE = 2.5
# Held-out logits must follow the labels by this many standard errors, or it is noise they fit.
LEAST_Z = 2.5
CHECKED_ROWS = 20_000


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
        if rows < LARGE_TABLE:
            return lbfgs(network, start, examples, l2, min(3_000_000 // rows, 300))
        sample = examples.sample(math.ceil(WARM_UP_SHARE * np.count_nonzero(examples.weights)), rng)
        start = lbfgs(network, start, sample, l2, WARM_UP_STEPS)
        return lbfgs(network, start, examples, l2, STEPS_WHEN_LARGE)


@dataclass(frozen=True)
class Fit:
    """A trained network: its scaling, its flat weights ``theta``, and the penalty on them."""

    recipe: Recipe
    scaling: Scaling
    theta: Floats
    l2: float

    def __post_init__(self) -> None:
        if not np.isfinite(self.theta).all():
            raise FloatingPointError(
                "Training diverged to NaN or infinite weights. Lower the learning rate or scale "
                "the features."
            )

    @property
    def network(self) -> Network:
        return self.recipe.network(len(self.scaling.offset))

    def inputs(self, X: Floats) -> Floats:
        """Rows as the network takes them."""
        return self.scaling.apply(X, self.network.dtype)

    def with_inputs(self, columns: Ints) -> Fit:
        """The same function of ``X[:, columns]``, for a recipe that takes any order."""
        theta = self.theta.copy()
        first_kernel = self.network.unflatten(theta)[0]
        first_kernel[:] = first_kernel[columns]
        offset, scale = self.scaling.offset[columns], self.scaling.scale[columns]
        return replace(self, theta=theta, scaling=replace(self.scaling, offset=offset, scale=scale))

    def turned(self) -> Fit | None:
        """The opposite logit, for a recipe that is known to end in a dense layer."""
        if not self.recipe.takes_any_order:
            return None
        theta = self.theta.copy()
        for part in self.network.unflatten(theta)[-2:]:
            part *= -1
        return replace(self, theta=theta)

    def logits(self, X: Floats) -> Floats:
        return self.network.logits(self.theta, self.inputs(X)).astype(np.float64)


def fit_network(recipe: Recipe, rows: Examples, class_factors: Floats, seed: int | None) -> Fit:
    """Train on unscaled ``rows``. ``class_factors`` weigh the loss, but not the scaling."""
    network = recipe.network(rows.X.shape[1])
    with single_blas_thread():
        scaling = Scaling.learn(rows.X, rows.weights, recipe.scaling)
        inputs = scaling.apply(rows.X, network.dtype)
        examples = Examples(inputs, rows.y, rows.weights * class_factors)
        return Fit(recipe, scaling, *train_penalised(recipe, examples, np.random.default_rng(seed)))


def warn_if_constant(fit: Fit, X: Floats) -> None:
    """For a network that a user is given. Those inside a search would only repeat it."""
    if not _is_constant(fit.logits(X[:: 1 + len(X) // CHECKED_ROWS])):
        return
    cause = (
        "The features may say too little about the label, or the network may be too deep: check "
        "the label, or try fewer layers."
        if fit.recipe.l2 is None
        else f"If the features do bear on the label, lower l2={fit.l2:g}, or leave it out."
    )
    warn(ModelWarning(f"The network learnt nothing: every row gets the same probability. {cause}"))


def class_factors(class_weight: Any, classes: NDArray[Any], codes: Ints, weights: Floats) -> Floats:
    """The factor on each row's weight. "balanced" gives each class the same total weight."""
    if class_weight is None:
        return np.ones(len(codes))
    totals = np.bincount(codes, weights, len(classes))
    if class_weight == "balanced":
        totals[totals == 0] = np.inf
        return np.asarray(weights.sum() / np.isfinite(totals).sum() / totals[codes])
    return np.asarray(compute_class_weight(class_weight, classes=classes, y=classes)[codes])


def _usual_penalty(examples: Examples) -> float:
    """The usual ``l2``. Less lets the choice of seed swamp the effect of removing rows.

    A rare label flattens the loss, and the full penalty would then leave the model constant.
    """
    share = np.average(examples.y, weights=examples.weights)
    rarity = min(1.0, min(share, 1 - share) / RARE_SHARE)
    return float(rarity * np.clip(25 / np.count_nonzero(examples.weights), 0.002, 0.04))


def train_penalised(
    recipe: Recipe, examples: Examples, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Trained weights, and their penalty: as asked, or else the first that lets them learn."""
    if recipe.l2 is not None:
        return recipe.train(examples, recipe.l2, rng), float(recipe.l2)
    network, usual = recipe.network(examples.X.shape[1]), _usual_penalty(examples)
    first = recipe.train(examples, usual, rng)
    checked = examples.sample(CHECKED_ROWS, rng)
    if not _underfits(network.logits(first, checked.X), checked):
        return first, usual
    for l2 in usual / LOWERING ** np.arange(1, MOST_LOWERINGS + 1):
        theta = recipe.train(examples, l2, rng)
        if not _underfits(network.logits(theta, checked.X), checked):
            return (theta, float(l2)) if _generalises(recipe, checked, l2, rng) else (first, usual)
    return first, usual


def _is_constant(logits: Floats) -> bool:
    return bool(logits.std() < LEAST_SPREAD)


def _underfits(logits: Floats, examples: Examples) -> bool:
    """Whether the logits are constant, or far less confident than the labels allow."""
    probabilities = expit(logits.astype(np.float64))
    curvatures = examples.weights * probabilities * (1 - probabilities) + 1e-300
    centred = logits - np.average(logits, weights=curvatures)
    # One Newton step on the calibration slope s in loss(s · logits), from s = 1, is their ratio.
    score = (examples.weights * (examples.y - probabilities)) @ centred
    information = curvatures @ centred**2
    return _is_constant(logits) or bool(score > (MAX_CALIBRATION_SLOPE - 1) * information)


def _generalises(recipe: Recipe, examples: Examples, l2: float, rng: np.random.Generator) -> bool:
    """Whether a network trained on each half of the rows knows something of the other half."""
    network, products = recipe.network(examples.X.shape[1]), []
    order = np.lexsort((rng.random(len(examples.y)), examples.y))
    halves = examples.take(order[::2]), examples.take(order[1::2])
    for train, (X, y, weights) in (halves, halves[::-1]):
        logits = network.logits(recipe.train(train, l2, rng), X)
        scores, labels = (each - np.average(each, weights=weights) for each in (logits, y))
        products.append(weights * scores * labels)
    joined = np.concatenate(products)
    return bool(joined.sum() > LEAST_Z * np.linalg.norm(joined))
