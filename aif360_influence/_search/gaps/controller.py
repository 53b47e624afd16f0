"""Learn, round by round, how much to ask of the plan so that the user's model meets the target."""

from __future__ import annotations

import numpy as np

from ..._tables.problem import Problem
from ..._targets.rates import EqualRates
from ..._utils.arrays import Floats
from . import tuning
from .plan import Request
from .rates import Rates


class Controller:
    """Supposes that measured rates = rates last measured + gain × change in the forecast since.

    Vectors hold a value for each rate, and last for the overall rate of approval.
    """

    def __init__(
        self, target: EqualRates, rates: Rates, problem: Problem, tolerance: float, before: Floats
    ) -> None:
        sizes = rates.members(problem).sum(axis=1)
        shares = np.array([np.mean(problem.groups.codes == group) for group in rates.groups])
        self._greatest = tuning.GREATEST_PRICE * np.append(
            shares[rates.pairs].min(axis=0, initial=1), [1, 1]
        )
        noise = _noise_allowed(rates, sizes, before[-1])[rates.pairs].sum(axis=0)
        A, b = rates.limits(tolerance)
        self._limits = A, b + noise
        self._errors = np.sqrt(A**2 @ (before[-1] * (1 - before[-1]) / sizes))
        inside = tuning.AIM_INSIDE / (max(before[-1], 0.1) if target.as_ratio else 1)
        A, b = rates.limits(max(0.0, tolerance - inside))
        b = b + noise
        # The overall rate is held away from approving everybody or nobody.
        overall, kept = np.eye(len(before))[-1], tuning.KEPT_SHARE_OF_DECISIONS
        self._A = np.vstack([np.pad(A, ((0, 0), (0, 1))), overall, -overall])
        self._b = np.array([*b, 1 - kept * (1 - before[-1]), -kept * before[-1]])
        self._before = self._measured = before
        self._forecast: Floats = np.zeros(len(before))
        self._seen: list[tuple[Floats, Floats]] = [(self._forecast, before)]
        self._gain = 1.0

    def excess(self, measured: Floats, errors: float = 0) -> float:
        """How far the widest gap is past the tolerance, the noise of small groups allowed, and
        this many standard ``errors`` more."""
        A, b = self._limits
        return float(np.max(A @ measured[:-1] - b - errors * self._errors))

    def request(self) -> Request:
        start = self._measured - self._gain * self._forecast
        return Request(self._A, (self._b - self._A @ start) / self._gain, self._greatest)

    def observe(self, forecast: Floats, measured: Floats) -> None:
        """Take in a round: what the plan forecast, and what retraining gave.

        The gain is fitted by least squares to the steps from each earlier round. A short step
        is mostly the noise of training, and a long one says little of the slope here.
        """
        sums = np.full(2, tuning.GAIN_DOUBT**-2)
        for earlier_forecast, earlier_measured in self._seen:
            planned = self._A[:-2] @ (forecast - earlier_forecast)
            seen = self._A[:-2] @ (measured - earlier_measured)
            if step := np.abs(planned).max():
                slope = planned @ seen / (planned @ planned)
                variance = (tuning.TRAINING_NOISE / step) ** 2 + (tuning.BENDING * step) ** 2
                sums += np.array([slope, 1]) / variance
        self._gain = float(np.clip(sums[0] / sums[1], *tuning.GAINS))
        self._seen.append((forecast, measured))
        self.stand_at(forecast, measured)

    def stand_at(self, forecast: Floats, measured: Floats) -> None:
        """Make the next request a step from here."""
        self._forecast, self._measured = forecast, measured

    def start_from(self, other: Controller) -> None:
        """Take over what was learnt on a sample of the rows."""
        self._gain = other._gain
        self.stand_at(other._forecast, self._before + other._measured - other._before)


def _noise_allowed(rates: Rates, sizes: Floats, rate: float) -> Floats:
    """How far each rate may stray unchased. The two largest groups are always held to the aim."""
    errors = np.sqrt(rate * (1 - rate) / sizes)
    allowed = tuning.ERRORS_ALLOWED * np.maximum(errors - tuning.CHASED_ERROR, 0)
    for label in set(rates.labels):
        compared = np.flatnonzero([each == label for each in rates.labels])
        allowed[compared[np.argsort(-sizes[compared], kind="stable")[:2]]] = 0
    return np.asarray(allowed)
