"""Where the rates should be, and the prices (Lagrange multipliers) that bring them there.

Rates come in arrays of shape (cut-offs, rates), with the share approved in a last column.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..._types import Contrasts
from ..._utils.arrays import Floats, Ints
from ..._utils.intervals import critical_value

# Training again moves a rate by about this much, so a smaller miss is not corrected.
TRAINING_NOISE = 0.005
# A small group's rate is chased only to within the part of its sampling error that is above this.
CHASED_ERROR = 0.02
# The prices on a group's gaps together stop at about so many wrong decisions for one more approval
# in it. That binds when the columns cannot tell the groups apart.
GREATEST_PRICE = 10.0


def logistic(margins: Floats) -> tuple[Floats, Floats]:
    """The integral of a soft decision, and the decision."""
    return np.logaddexp(0, margins), expit(margins)


class Constraints:
    """Limits ``A @ rates <= b`` at each cut-off: the tolerance, with sampling error allowed for.

    Every gap is aimed so far inside the tolerance that its interval ends inside too, or else at
    equal rates. A small group's rate is then given room, since pressing it further would only fit
    these rows' noise.
    """

    def __init__(
        self, contrasts: Contrasts, subjects: Ints | None, tolerance: float, before: Floats
    ) -> None:
        self.shares, self.sizes = before[:, -1], contrasts.sizes(subjects)
        first, second = np.eye(len(contrasts))[contrasts.pairs]
        # The rate that compared groups will share, and the spread of one decision at that rate.
        compared = (first.T @ second + np.eye(len(contrasts))) * np.maximum(self.sizes, 1e-12)
        common = (before[:, :-1] @ compared.T / compared.sum(axis=1)).clip(0.01, 0.99)
        spread = np.sqrt(common * (1 - common))

        differences = first - second
        of_gaps = np.sqrt(np.sum(differences @ contrasts.overlaps(subjects) * differences, axis=1))
        self._errors = spread @ first.T * of_gaps
        scale = common @ first.T if contrasts.as_ratio else 1
        margin = critical_value() * self._errors + 2 * TRAINING_NOISE
        inside = np.maximum(tolerance - margin / scale, 0)

        # The two largest groups of an attribute are held to the aim, however small they are.
        runner_up = np.sort(compared, axis=1)[:, -2].clip(1)
        # Chance alone takes the furthest of k rates about sqrt(2 ln k) standard errors away.
        k = np.count_nonzero(compared, axis=1)
        reach = spread * np.sqrt(2 * np.log(k))
        chased = np.maximum(CHASED_ERROR, reach / np.sqrt(runner_up))
        self._room = (
            np.maximum(reach / np.sqrt(self.sizes.clip(1)) - chased, 0) @ (first + second).T
        )

        self.A = differences - contrasts.as_ratio * inside[:, :, None] * first
        self.b = self._room + (not contrasts.as_ratio) * inside
        self._tolerated = contrasts.limits(tolerance)
        self.greatest_prices = GREATEST_PRICE * self.sizes[contrasts.pairs].min(axis=0)
        self.greatest_prices /= contrasts.shares.shape[0] * (first @ k - 1)
        self._was_over = self._excess(before) > 0

    def prices(
        self,
        k: int,
        start: Floats,
        gain: float,
        rows: tuple[Floats, Floats, Floats],
        unit: float,
        decide: Callable[[Floats], tuple[Floats, Floats]] = logistic,
    ) -> tuple[Floats, float]:
        """The least prices at cut-off ``k``, and the move of its threshold, in ``rows``' margins.

        They meet the limits if the rates go from ``start`` by ``gain`` times the forecast ones of
        some ``rows``, which are their contrasts, weights and margins. A margin of ``unit`` counts
        as one wrong decision. This solves the dual problem.
        """
        A, (contrasts, weights, margins) = self.A[k], rows
        limits = np.append((self.b[k] - A @ start[:-1]) / gain, self.shares[k])

        def dual(at: Floats) -> tuple[float, Floats]:
            integral, decided = decide(margins - contrasts @ (at[:-1] @ A) - at[-1])
            approved = weights * decided
            got = np.append(A @ (approved @ contrasts), approved.sum())
            return float(weights @ integral + at @ limits), limits - got

        bounds = [*((0, unit * each) for each in self.greatest_prices), (None, None)]
        options = {"maxiter": 200, "gtol": 2e-4, "ftol": 1e-12}
        found = minimize(dual, 0 * limits, jac=True, bounds=bounds, options=options).x
        return found[:-1] @ A, found[-1]

    def miss(self, rates: Floats) -> float:
        """How far the worst gap is over its aim, or short of it, or the share from what it was.

        Only a gap that was too wide can be short, so one that has changed sides is no hit.
        """
        excess = self._excess(rates)
        short = -max(excess[self._was_over], default=0.0)
        return float(max(excess.max(), short, np.abs(rates[:, -1] - self.shares).max()))

    def _excess(self, rates: Floats) -> Floats:
        return np.asarray(np.einsum("cgr,cr->cg", self.A, rates[:, :-1]) - self.b)

    def within_noise(self, rates: Floats, errors: float) -> bool:
        """Whether no gap passes the tolerance by more than so many standard errors."""
        A, b = self._tolerated
        return bool(np.all(rates[:, :-1] @ A.T <= b + self._room + errors * self._errors))
