"""How removing a training row would change a trained network."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from ..._utils.alerts import warn
from ..._utils.arrays import Floats, blocks, rows_per_block, systematic_sample
from ...exceptions import ModelWarning
from .network import BLOCK_VALUES, Network

CURVATURE_ROWS = 4_000
# Factoring takes cubic time and, at this many weights, about 0.2 GB.
DIRECT_WEIGHTS = 2_500
MAX_DIRECT_WEIGHTS = 10_000
MAX_ITERATIONS = 500


class Influence:
    """The first-order effect of raising each example's label: ``Δθᵢ = wᵢ H⁻¹ Jᵢ / Σw``.

    Removing it does ``pᵢ − yᵢ`` times that. The network was trained with the weights times
    ``factors``. With ``rng``, ``H`` is estimated from ``CURVATURE_ROWS`` rows, drawn in
    proportion to their curvature; without, it is exact.
    """

    def __init__(
        self,
        network: Network,
        theta: Floats,
        X: Floats,
        weights: Floats,
        *,
        l2: float,
        damping: float,
        factors: Floats | float = 1.0,
        rng: np.random.Generator | None = None,
        solver: str = "auto",
        block_size: int | None = None,
        squared_loss: bool = False,
    ) -> None:
        self.network, self.theta, self.X = network, theta, X
        self.shares = weights / np.sum(weights * factors)
        outputs = network.logits(theta, X).astype(np.float64)
        self.probabilities = p = outputs if squared_loss else expit(outputs)
        c = self.shares * factors * (1 if squared_loss else p * (1 - p))
        if rng is not None and len(X) > CURVATURE_ROWS and c.sum() > 0:
            rows, c = systematic_sample(c, CURVATURE_ROWS, rng)
            X = X[rows]
        ridge = l2 * network.kernel_mask.astype(np.float64) + damping
        self.curvature = Curvature(network, theta, X, c, ridge, rng is not None, solver, block_size)

    def responses(self, gradients: Floats) -> Floats:
        """The change in k quantities on raising each label by 1: (k, weights) → (k, rows)."""
        effects = self.network.push_forward(self.theta, self.X, self.curvature.solve(gradients))
        effects *= self.shares
        if not np.isfinite(effects).all():
            raise FloatingPointError(
                "Influence is NaN or infinite, so no rows were ranked. Check that the model's "
                "weights are finite, scale the features, or raise damping."
            )
        return effects


class UnsolvedWarning(ModelWarning, ConvergenceWarning):
    """Filters for either category catch it."""


@dataclass
class Curvature:
    """``H`` for a network at ``theta``, where row ``i`` of ``X`` has curvature ``c[i]``.

    It is Gauss-Newton's, ``Jᵀ diag(c) J + diag(ridge)``. A ``sampled`` one estimates that from a
    sample of rows, so it does not pay for precision.
    """

    network: Network
    theta: Floats
    X: Floats
    c: Floats
    ridge: Floats
    sampled: bool = False
    solver: str = "auto"
    block_size: int | None = None

    def __post_init__(self) -> None:
        if self.solver == "auto":
            self.solver = "direct" if self.network.size <= DIRECT_WEIGHTS else "iterative"
        if self.solver == "direct" and self.network.size > MAX_DIRECT_WEIGHTS:
            raise ValueError(
                f"The network has {self.network.size:,} weights; the direct solver's limit is "
                f"{MAX_DIRECT_WEIGHTS:,}. Use solver='iterative'."
            )

    def solve(self, B: Floats) -> Floats:
        """``B H⁻¹`` for ``B`` of shape (k, weights)."""
        if self.solver == "direct":
            return np.asarray(linalg.cho_solve((self._cholesky, False), B.T, check_finite=False).T)
        return self._conjugate_gradients(B)

    @cached_property
    def _cholesky(self) -> Floats:
        """The upper triangular ``R`` with ``RᵀR = H``."""
        H = np.diag(self.ridge.astype(np.float64))
        size = self.block_size or rows_per_block(self.network.size, BLOCK_VALUES)
        precision = np.float32 if self.sampled else np.float64
        for rows in blocks(len(self.X), size):
            root: Floats = np.sqrt(self.c[rows, None]).astype(precision)
            J = root * self.network.jacobian(self.theta, self.X[rows])
            H += J.T @ J
        try:
            # Transposed, it is in the order in which LAPACK can work in place.
            return np.asarray(linalg.cholesky(H.T, overwrite_a=True, check_finite=False))
        except linalg.LinAlgError as error:
            raise ValueError(
                f"The curvature is singular with a damping of {self.ridge.min():g}. "
                "Raise damping, or scale the features."
            ) from error

    def _times(self, D: Floats) -> Floats:
        moved = self.network.push_forward(self.theta, self.X, D)
        return self.network.pull_back(self.theta, self.X, self.c * moved) + self.ridge * D

    def _conjugate_gradients(self, B: Floats) -> Floats:
        """The block form, which SciPy lacks: every right-hand side gains from every direction.

        Progress is measured in the norm of ``H``, which is the error in the rows' effects.
        """
        tolerance = 3e-2 if self.sampled else 1e-6
        lengths = np.linalg.norm(B, axis=1, keepdims=True) + 1e-300
        solution, residual, found = np.zeros_like(B), B / lengths, np.zeros(len(B))
        directions = residual
        for _ in range(MAX_ITERATIONS):
            directions = np.linalg.qr(directions.T).Q.T
            image = self._times(directions)
            inverse, pulls = np.linalg.inv(directions @ image.T), residual @ directions.T
            steps = pulls @ inverse
            solution += steps @ directions
            gains = (steps * pulls).sum(axis=1)
            found += gains
            if not np.any(gains > tolerance**2 * found):
                break
            residual = residual - steps @ image
            directions = residual - residual @ image.T @ inverse @ directions
        else:
            warn(
                UnsolvedWarning(
                    f"The influence solve did not converge in {MAX_ITERATIONS} iterations, so "
                    "scores are approximate. Raise damping."
                )
            )
        return np.asarray(solution * lengths)
