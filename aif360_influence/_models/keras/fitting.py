"""Train a network on checked arrays. The classifiers and the learner both come here."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight

from ..._utils.alerts import warn
from ..._utils.arrays import Floats, Ints
from ..._utils.isolation import single_blas_thread
from ...exceptions import ModelWarning
from .network import Network
from .penalty import CHECKED_ROWS, is_constant, train_penalised
from .recipe import Recipe
from .scaling import Scaling
from .training import Examples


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
    if not is_constant(fit.logits(X[:: 1 + len(X) // CHECKED_ROWS])):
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
