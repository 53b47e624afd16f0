"""Where the rates should be, and the prices that are forecast to bring them there.

Rates come in arrays of shape (cut-offs, rates), with the share approved in a last column.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit

from ..._types import Contrasts
from ..._types.scores import thresholds
from ..._utils.arrays import Floats, Ints
from ..._utils.intervals import critical_value
from .policy import Policy
from .predictors import Predictions

# Training again moves a rate by about this much, so a smaller miss is not corrected.
TRAINING_NOISE = 0.005
# A small group's rate is chased only to within the part of its sampling error that is above this.
CHASED_ERROR = 0.02
# Forecast decisions are softened over so many log-odds, as a model follows a policy only roughly.
SOFTNESS = 0.1
# The prices on a group's gaps together stop at about so many wrong decisions for one more approval
# in it. That binds when the columns cannot tell the groups apart.
GREATEST_PRICE = 10.0


class Aims:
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


@dataclass(frozen=True)
class Forecast:
    """What a model would do on some rows if it followed a policy. ``weights`` sum to one."""

    predicted: Predictions
    weights: Floats
    # The share that each cut-off approved before, the lowest cut-off first.
    shares: Floats

    def rates(self, policy: Policy) -> Floats:
        own = policy.thresholds + self.predicted.contrasts @ policy.prices.T
        margins = policy.unpriced(self.predicted)[:, None] - own
        approved = self.weights * expit(margins / self._softness).T
        return np.column_stack([approved @ self.predicted.contrasts, approved.sum(axis=1)])

    def priced(self, policy: Policy, prices: Floats) -> Policy:
        """The policy with these prices, and the thresholds at which it approves the same shares."""
        values = policy.unpriced(self.predicted)
        priced = values - prices @ self.predicted.contrasts.T
        cutoffs = np.array([self._cut(values, k) for k in range(len(prices))])
        found = np.array([self._cut(each, k) for k, each in enumerate(priced)])
        return replace(policy, cutoffs=cutoffs, thresholds=found, prices=prices)

    def weakened(self, policy: Policy, factor: float) -> Policy:
        """At 0 it edits nothing. The highest prices give way first, as they buy the least."""
        blinding, intercept = factor * policy.blinding, factor * policy.intercept
        weaker = replace(policy, blinding=blinding, intercept=intercept)
        heights = np.abs(policy.prices).sum(axis=1, keepdims=True) + 1e-12
        return self.priced(weaker, policy.prices * np.minimum(factor * heights.max() / heights, 1))

    def solve(self, policy: Policy, aims: Aims, measured: Floats, gain: Floats) -> Policy:
        """The next policy, if the rates move from ``measured`` by ``gain`` times their forecast."""
        start, prices = measured / gain[:, None] - self.rates(policy), []
        for k, softness in enumerate(self._softness):
            A, most = aims.A[k], aims.greatest_prices / softness
            limits = np.append(aims.b[k] / gain[k] - A @ start[k, :-1], self.shares[k])
            margins = (policy.unpriced(self.predicted) - policy.cutoffs[k]) / softness
            found = multipliers(self.predicted.contrasts, self.weights, margins, A, limits, most)
            prices.append(softness * found[:-1] @ A)
        return self.priced(policy, np.array(prices))

    def _cut(self, values: Floats, k: int) -> float:
        """The threshold at which the soft decisions of cut-off ``k`` approve its share."""
        softness, share = self._softness[k], self.shares[k]

        def excess(at: float) -> float:
            return float(self.weights @ expit((values - at) / softness) - share)

        ends = values.min() - 40 * softness, values.max() + 40 * softness
        return float(brentq(excess, *ends, xtol=1e-4 * softness))

    @cached_property
    def _softness(self) -> Floats:
        cutoffs = thresholds(self.predicted.blind, self.weights, self.shares)
        return SOFTNESS * (cutoffs * (1 - cutoffs)).clip(1e-4)


def logistic(margins: Floats) -> tuple[Floats, Floats]:
    """The integral of a soft decision, and the decision."""
    return np.logaddexp(0, margins), expit(margins)


def multipliers(
    contrasts: Floats,
    weights: Floats,
    margins: Floats,
    A: Floats,
    limits: Floats,
    most: Floats,
    decide: Callable[[Floats], tuple[Floats, Floats]] = logistic,
) -> Floats:
    """Solve the dual problem of the limits ``A @ rates`` and, last, of the share approved."""

    def dual(at: Floats) -> tuple[float, Floats]:
        integral, decided = decide(margins - contrasts @ (at[:-1] @ A) - at[-1])
        approved = weights * decided
        got = np.append(A @ (approved @ contrasts), approved.sum())
        return float(weights @ integral + at @ limits), limits - got

    bounds = [*((0, each) for each in most), (None, None)]
    options = {"maxiter": 200, "gtol": 2e-4, "ftol": 1e-12}
    return np.asarray(minimize(dual, 0 * limits, jac=True, bounds=bounds, options=options).x)
