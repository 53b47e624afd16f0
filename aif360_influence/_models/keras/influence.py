"""How removing a training row would change a trained network."""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from ..._utils.arrays import Floats, systematic_sample
from .curvature import Curvature
from .network import Network
from .training import Examples

CURVATURE_ROWS = 4_000


class Influence:
    """The first-order effect of removing each example: ``Δθᵢ = wᵢ rᵢ H⁻¹ Jᵢ / Σw``.

    The network was trained with the weights times ``factors``. Restoring a row whose factor is
    zero has the opposite effect. With ``rng``, ``H`` is estimated from ``CURVATURE_ROWS`` rows,
    drawn in proportion to their curvature; without, it is exact.
    """

    def __init__(
        self,
        network: Network,
        theta: Floats,
        examples: Examples,
        *,
        l2: float,
        damping: float,
        factors: Floats | float = 1.0,
        rng: np.random.Generator | None = None,
        solver: str = "auto",
        block_size: int | None = None,
    ) -> None:
        self.network, self.theta, self.X = network, theta, examples.X
        self.shares = examples.weights / np.sum(examples.weights * factors)
        self.chances = p = expit(network.logits(theta, self.X).astype(np.float64))
        self.residuals = self.shares * (p - examples.y)
        X, c = self.X, self.shares * factors * p * (1 - p)
        if rng is not None and len(X) > CURVATURE_ROWS and c.sum() > 0:
            rows, c = systematic_sample(c, CURVATURE_ROWS, rng)
            X = X[rows]
        ridge = l2 * network.kernel_mask.astype(np.float64) + damping
        self.curvature = Curvature(network, theta, X, c, ridge, rng is not None, solver, block_size)

    def on(self, gradients: Floats) -> Floats:
        """The change in k quantities on removing each row: (k, weights) → (k, rows)."""
        return self._effects(gradients, self.residuals)

    def responses(self, gradients: Floats) -> Floats:
        """The change in k quantities on raising each label by 1: (k, weights) → (k, rows)."""
        return self._effects(gradients, self.shares)

    def _effects(self, gradients: Floats, row_factors: Floats) -> Floats:
        effects = self.network.push_forward(self.theta, self.X, self.curvature.solve(gradients))
        effects *= row_factors
        if not np.isfinite(effects).all():
            raise FloatingPointError(
                "Influence is NaN or infinite, so no rows were ranked. Check that the model's "
                "weights are finite, scale the features, or raise damping."
            )
        return effects


def loss_gradient(network: Network, theta: Floats, X: Floats, y: Floats) -> Floats:
    """The gradient of the summed cross-entropy, of shape (1, weights)."""
    return network.pull_back(theta, X, (expit(network.logits(theta, X)) - y)[None])
