"""Retrain after a small change to the rows, in a few passes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..._utils.arrays import Floats
from .curvature import Curvature
from .eager import eagerly
from .training import Examples, lbfgs

# A network too large to factor has only plain L-BFGS, which needs this many times the passes.
UNGUIDED_PASSES = 8
# The curvature omits a term of the Hessian that is about as large as the penalty. With less
# damping than this, steps overshoot where the loss seems flat.
DAMPING_IN_PENALTIES = 1.0
# A step must win this share of the decrease that its slope promises (Armijo's rule).
SUFFICIENT_DECREASE = 1e-4
# A smaller decrease is lost in the rounding of a float32 loss.
LEAST_DECREASE = 2e-8


@eagerly
def refit(start: Floats, examples: Examples, l2: float, near: Curvature, passes: int) -> Floats:
    """L-BFGS from ``start``, with the curvature ``near`` it as its first guess of the Hessian.

    The first step is then Newton's, as influence forecasts it, and later ones correct that.
    SciPy's L-BFGS takes no such guess.
    """
    if near.solver != "direct":
        return lbfgs(near.network, start, examples, l2, UNGUIDED_PASSES * passes)
    guess = near.inverse(DAMPING_IN_PENALTIES * l2)
    objective = near.network.objective(*examples, l2)
    theta, history = start.astype(np.float64), list[tuple[Floats, Floats]]()
    loss, gradient = objective(theta)
    step = -guess(gradient)
    for _ in range(passes - 1):
        if (promised := -gradient @ step) < LEAST_DECREASE:
            break
        new_loss, new_gradient = objective(theta + step)
        if not new_loss <= loss - SUFFICIENT_DECREASE * promised:
            # Go to the least of the parabola through both losses; fmax also discards a NaN.
            step = step * np.fmax(promised / (2 * (new_loss - loss + promised)), 0.1)
            continue
        if step @ (new_gradient - gradient) > 0:
            history.append((step, new_gradient - gradient))
        theta, loss, gradient = theta + step, new_loss, new_gradient
        step = -_inverse_hessian_times(gradient, history, guess)
    return np.asarray(theta, near.network.dtype)


def _inverse_hessian_times(
    vector: Floats, history: list[tuple[Floats, Floats]], guess: Callable[[Floats], Floats]
) -> Floats:
    """The two loops of L-BFGS, over past steps and the changes that they made to the gradient."""
    amounts = []
    for step, change in reversed(history):
        amounts.append(step @ vector / (step @ change))
        vector = vector - amounts[-1] * change
    vector = guess(vector)
    for step, change in history:
        vector = vector + (amounts.pop() - change @ vector / (step @ change)) * step
    return vector
