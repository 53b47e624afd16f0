"""Retrain after a small change to the rows, in a few passes."""

from __future__ import annotations

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from ..._utils.arrays import Floats
from .curvature import Curvature
from .eager import eagerly
from .training import Examples, lbfgs

# A network too large to factor has only plain L-BFGS, which needs this many times the passes.
UNGUIDED_PASSES = 8


@eagerly
def refit(start: Floats, examples: Examples, l2: float, near: Curvature, passes: int) -> Floats:
    """L-BFGS from ``start``, in coordinates in which the curvature ``near`` it is the identity.

    The first step is then Newton's, as influence forecasts it, and later ones correct that.
    """
    if near.solver != "direct":
        return lbfgs(near.network, start, examples, l2, UNGUIDED_PASSES * passes)
    # The curvature omits a term of the Hessian that is about as large as the penalty. With less
    # damping than that, steps overshoot where the loss seems flat.
    root, objective = near.cholesky(damping=l2), near.network.objective(*examples, l2)

    def solved(vector: Floats, trans: str = "N") -> Floats:
        return np.asarray(solve_triangular(root, vector, trans, check_finite=False))

    # SciPy's first step has length 1, so that is made the length of Newton's.
    unit = np.linalg.norm(solved(objective(start)[1], "T"))

    def whitened(z: Floats) -> tuple[float, Floats]:
        loss, gradient = objective(start + unit * solved(z))
        return loss, unit * solved(gradient, "T")

    options = {"maxfun": passes - 1, "gtol": 0, "ftol": 2e-8}
    found = minimize(whitened, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(start + unit * solved(found.x), near.network.dtype)
