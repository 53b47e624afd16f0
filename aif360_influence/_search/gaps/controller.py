"""Learn, round by round, how much to ask of the plan so that the user's model meets the target."""

from __future__ import annotations

import numpy as np

from ..._targets.rates import EqualRates, Rates
from ..._utils.arrays import Floats
from .. import tuning
from .plan import Request


class Controller:
    """Supposes that measured rates = rates last measured + gain × change in the forecast since.

    Vectors hold a value for each rate, and last for the overall rate of approval.
    """

    def __init__(
        self, target: EqualRates, rates: Rates, sizes: Floats, tolerance: float, before: Floats
    ) -> None:
        noise = _noise_allowed(rates, sizes, before[-1])[rates.pairs].sum(axis=0)
        A, b = target.limits(rates, tolerance)
        self._limits = A, b + noise
        inside = tuning.AIM_INSIDE / (max(before[-1], 0.1) if target.as_ratio else 1)
        A, b = target.limits(rates, max(0.0, tolerance - inside))
        b = b + noise
        # The overall rate is held away from approving everybody or nobody.
        overall, kept = np.eye(len(before))[-1], tuning.KEPT_SHARE_OF_DECISIONS
        self._A = np.vstack([np.pad(A, ((0, 0), (0, 1))), overall, -overall])
        self._b = np.array([*b, 1 - kept * (1 - before[-1]), -kept * before[-1]])
        self._before = self._measured = before
        self._forecast = np.zeros(len(before))
        self._gain = tuning.FIRST_GAIN

    def excess(self, measured: Floats) -> float:
        """How far the widest gap is past the tolerance, the noise of small groups allowed."""
        A, b = self._limits
        return float(np.max(A @ measured[:-1] - b))

    def request(self) -> Request:
        start = self._measured - self._gain * self._forecast
        return Request(self._A, (self._b - self._A @ start) / self._gain)

    def observe(self, forecast: Floats, measured: Floats) -> None:
        """Take in a round: what the plan forecast, and what retraining gave."""
        for planned, seen in (
            (forecast - self._forecast, measured - self._measured),
            # A short step is lost in the noise of training, so the whole way serves instead.
            (forecast, measured - self._before),
        ):
            planned, seen = self._A[:-2] @ planned, self._A[:-2] @ seen
            if np.abs(planned).max() > tuning.TELLING_STEP:
                self._gain = float(np.clip(planned @ seen / (planned @ planned), *tuning.GAINS))
                break
        self._forecast, self._measured = forecast, measured

    def start_from(self, other: Controller) -> None:
        """Take over what was learnt on a sample of the rows."""
        self._gain, self._forecast = other._gain, other._forecast
        self._measured = self._before + other._measured - other._before


def _noise_allowed(rates: Rates, sizes: Floats, rate: float) -> Floats:
    """A smaller group may miss by the part of its standard error that is large, unchased."""
    allowed = np.maximum(np.sqrt(rate * (1 - rate) / sizes) - tuning.CHASED_ERROR, 0)
    for label in set(rates.labels):
        compared = np.flatnonzero([each == label for each in rates.labels])
        allowed[compared[np.argsort(-sizes[compared], kind="stable")[:2]]] = 0
    return np.asarray(allowed)
