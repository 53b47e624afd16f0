"""Choose the default ``l2``, and notice a network that the penalty has kept from learning."""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from ..._utils.arrays import Floats
from .recipe import Recipe
from .training import Examples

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


def penalty_for(examples: Examples) -> float:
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
    network, usual = recipe.network(examples.X.shape[1]), penalty_for(examples)
    first = recipe.train(examples, usual, rng)
    checked = examples.sample(CHECKED_ROWS, rng)
    if not _underfits(network.logits(first, checked.X), checked):
        return first, usual
    for l2 in usual / LOWERING ** np.arange(1, MOST_LOWERINGS + 1):
        theta = recipe.train(examples, l2, rng)
        if not _underfits(network.logits(theta, checked.X), checked):
            return (theta, float(l2)) if _generalises(recipe, checked, l2, rng) else (first, usual)
    return first, usual


def is_constant(logits: Floats) -> bool:
    return bool(logits.std() < LEAST_SPREAD)


def _underfits(logits: Floats, examples: Examples) -> bool:
    """Whether the logits are constant, or far less confident than the labels allow."""
    chances = expit(logits.astype(np.float64))
    curvatures = examples.weights * chances * (1 - chances) + 1e-300
    centred = logits - np.average(logits, weights=curvatures)
    # One Newton step on the calibration slope s in loss(s · logits), from s = 1, is their ratio.
    score = (examples.weights * (examples.y - chances)) @ centred
    information = curvatures @ centred**2
    return is_constant(logits) or bool(score > (MAX_CALIBRATION_SLOPE - 1) * information)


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
