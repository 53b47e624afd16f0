"""The gaps between twins' logits, and a linear forecast of how edits change them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..._models.protocols import Trained
from ..._utils.arrays import Floats
from .tuning import SHARPNESS
from .twins import Twins


@dataclass(frozen=True)
class Forecast:
    """A few components of the gaps: ``u`` now, and ``u + effects @ d`` after more doses ``d``."""

    u: Floats
    effects: Floats

    def after(self, doses: Floats) -> Floats:
        return np.asarray(self.u + self.effects @ doses.astype(self.effects.dtype))

    def moved_by(self, doses: Floats) -> Forecast:
        """The forecast once these further doses have been given."""
        return Forecast(self.after(doses), self.effects)

    def aiming_at(self, share: float) -> Forecast:
        """The forecast in which closing only this share of the gaps leaves nothing."""
        return Forecast(share * self.u, self.effects)

    def gains(self) -> Floats:
        """For each row, the first-order fall in ``‖u‖`` for a dose of 1."""
        towards_zero = -self.u / (np.linalg.norm(self.u) or 1.0)
        return np.asarray(towards_zero.astype(self.effects.dtype) @ self.effects, np.float64)

    @classmethod
    def join(cls, forecasts: list[Forecast], weights: list[float]) -> Forecast:
        by_component = np.repeat(weights, [len(each.u) for each in forecasts])
        effects = np.concatenate([each.effects for each in forecasts])
        effects *= by_component[:, None].astype(effects.dtype)
        return cls(by_component * np.concatenate([each.u for each in forecasts]), effects)


@dataclass(frozen=True)
class Gaps:
    """How one model treats the two members of each pair. ``logits`` has shape (2, pairs)."""

    logits: Floats
    twins: Twins

    @classmethod
    def of(cls, model: Trained, twins: Twins) -> Gaps:
        return cls(model.logits(twins.members).reshape(2, -1), twins)

    @cached_property
    def soft(self) -> Floats:
        """For each pair, the gap between its softened decisions."""
        return np.asarray(np.subtract(*expit(SHARPNESS * self.logits)))

    @cached_property
    def soft_rate(self) -> float:
        """The flip rate of softened decisions."""
        return float(self.twins.weights @ np.abs(self.soft))

    @property
    def soft_rates(self) -> Floats:
        """The same for each protected attribute."""
        twins = self.twins
        sums = np.bincount(twins.differing, twins.weights * np.abs(self.soft))
        return np.asarray(sums * len(twins.attributes), np.float64)

    @cached_property
    def nearness(self) -> Floats:
        """Each pair's weight, times how readily a small change could flip it."""
        first, second = self.logits
        soft = expit(SHARPNESS * self.logits)
        # The slope of the soft decision between the two members, or at them if they coincide.
        slope = SHARPNESS * soft[0] * (1 - soft[0])
        apart = np.abs(first - second) > 1e-4
        slope[apart] = (soft[0] - soft[1])[apart] / (first - second)[apart]
        return np.asarray(self.twins.weights * slope + 1e-30)
