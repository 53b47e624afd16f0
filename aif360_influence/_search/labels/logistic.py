"""Logistic regression with a normal prior on each slope, which scikit-learn does not offer."""

from __future__ import annotations

import numpy as np
from scipy.special import expit, log_expit

from ..._utils.arrays import Floats


def fit_logistic(
    design: Floats, y: Floats, weights: Floats, means: Floats | float, spreads: Floats
) -> tuple[Floats, float]:
    """The most probable slopes, and Laplace's approximation to the log marginal likelihood."""
    precision, theta = spreads**-2, np.zeros(len(spreads)) + means
    for _ in range(50):
        logits = design @ theta
        chances = expit(logits)
        scaled = design * np.sqrt(weights * chances * (1 - chances))[:, None]
        information = scaled.T @ scaled + np.diag(precision)
        gradient = (weights * (y - chances)) @ design - precision * (theta - means)
        step = np.linalg.solve(information, gradient)
        # Newton's full step overshoots where one outcome is rare.
        theta = theta + step / max(1, np.sqrt(np.mean((design @ step) ** 2)) / 2)
        if step @ gradient < 0.01:
            break
    fit = weights @ (y * logits + log_expit(-logits)) - precision @ (theta - means) ** 2 / 2
    return theta, float(fit + (np.log(precision).sum() - np.linalg.slogdet(information)[1]) / 2)
