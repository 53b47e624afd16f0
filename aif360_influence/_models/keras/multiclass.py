"""Several classes, from networks of one output.

The main network decides between the favourable classes and the others, so its logit is the
log-odds that a repair works on. On each side, further networks tell the classes apart:
P(class) = P(side) · P(class | side).
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import expit, log_expit, softmax

from ..._utils.arrays import Floats, Ints, Mask
from .fitting import Fit
from .penalty import train_penalised
from .training import Examples

# For each class that has weight: the weights of a network that tells it from the rest of its
# side, or None if it is alone there.
Heads = dict[int, Floats | None]


def fit_heads(fit: Fit, X: Floats, codes: Ints, weights: Floats, favored: Mask, seed: int) -> Heads:
    heads: Heads = {}
    for side in (favored, ~favored):
        rows = np.flatnonzero(side[codes] & (weights > 0))
        present, inputs = np.unique(codes[rows]).tolist(), fit.inputs(X[rows])
        for code in present:
            examples = Examples(inputs, 1.0 * (codes[rows] == code), weights[rows])
            rng = np.random.default_rng(seed)
            heads[code] = (
                train_penalised(fit.recipe, examples, rng)[0] if len(present) > 1 else None
            )
    return heads


def probabilities(fit: Fit, heads: Heads, favored: Mask, X: Floats) -> Floats:
    """Of shape (rows, classes). A class that had no weight gets zero."""
    scores = np.full((len(X), len(favored)), -np.inf)
    for code, theta in heads.items():
        scores[:, code] = 0 if theta is None else log_expit(replace(fit, theta=theta).logits(X))
    logits = fit.logits(X)[:, None]
    for side, sign in ((favored, 1), (~favored, -1)):
        scores[:, side] = expit(sign * logits) * softmax(scores[:, side], axis=1)
    return scores
