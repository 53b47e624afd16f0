"""The gaps between twins' logits, and a linear forecast of how edits change them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..._models.protocols import Attributor, Trained
from ..._tables.table import Table
from ..._utils.arrays import Floats, Ints, systematic_sample
from ..tuning import FORECAST_PAIRS, SHARPNESS
from .twins import Twins


@dataclass(frozen=True)
class Forecast:
    """A few components of the gaps: ``u`` now, and ``u + effects @ d`` after doses ``d``."""

    u: Floats
    effects: Floats

    def scaled(self, factor: float) -> Forecast:
        return Forecast(factor * self.u, np.float32(factor) * self.effects)

    def after(self, doses: Floats) -> Forecast:
        return Forecast(self.u + self.effects @ doses.astype(np.float32), self.effects)

    def gains(self) -> Floats:
        """For each row, the first-order fall in ``‖u‖`` for a dose of 1."""
        return np.asarray(-(self.u / (np.linalg.norm(self.u) or 1.0)) @ self.effects, np.float64)

    @classmethod
    def join(cls, forecasts: list[Forecast]) -> Forecast:
        return cls(
            np.concatenate([each.u for each in forecasts]),
            np.concatenate([each.effects for each in forecasts]),
        )


@dataclass(frozen=True)
class Gaps:
    """How one model treats the two members of each pair."""

    model: Trained
    twins: Twins

    @cached_property
    def _logits(self) -> Floats:
        return self.model.logits(self.twins.members).reshape(2, -1)

    @cached_property
    def soft_rate(self) -> float:
        """The flip rate of softened decisions."""
        first, second = expit(SHARPNESS * self._logits)
        return float(self.twins.weights @ np.abs(first - second))

    def forecast(
        self, attributor: Attributor, push: Floats, directions: int, rng: np.random.Generator
    ) -> Forecast:
        """Linearise the gaps, scaled so that ``‖u‖`` is the soft rate.

        The components lie along the gaps themselves, and along further ``directions`` in which
        edits typically move them, so that closing one gap does not open another.
        """
        pairs, roots = self._nearest_the_boundary(rng)
        gaps = roots * np.subtract(*self._logits[:, pairs])
        members: Table = self.twins.members_of(pairs)
        spanning = gaps[None]
        if directions:
            shifts = attributor.typical_shifts(members, directions, rng)
            spanning = np.vstack([gaps, roots * np.subtract(*np.hsplit(shifts, 2))])
        basis = np.linalg.qr(spanning.T)[0].T
        responses = attributor.responses(members, np.hstack([basis * roots, -basis * roots]))
        forecast = Forecast(basis @ gaps, (responses * push).astype(np.float32))
        return forecast.scaled(self.soft_rate / float(np.linalg.norm(gaps) or 1.0))

    def _nearest_the_boundary(self, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """A sample of the pairs that a small change could flip, and their weights' roots."""
        first, second = self._logits
        soft = expit(SHARPNESS * self._logits)
        # The slope of the soft decision between the two members, or at them if they coincide.
        slope = SHARPNESS * soft[0] * (1 - soft[0])
        apart = np.abs(first - second) > 1e-4
        slope[apart] = (soft[0] - soft[1])[apart] / (first - second)[apart]
        pairs, mass = systematic_sample(self.twins.weights * slope + 1e-30, FORECAST_PAIRS, rng)
        return pairs, np.sqrt(mass)
