"""The gaps between twins' logits, and a linear forecast of how edits change them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..._models.protocols import Trained
from ..._tables.table import Table
from ..._utils.arrays import Floats, systematic_sample
from .tuning import FORECAST_PAIRS, SAME_OPTIMUM, SHARPNESS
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
class Gauge:
    """Reads components of the gaps off any model, as ``slopes @ logits(members)``.

    ``members`` lists some pairs' first members, and then their second ones.
    """

    members: Table
    slopes: Floats

    def read(self, model: Trained) -> Floats:
        return np.asarray(self.slopes @ model.logits(self.members))


@dataclass(frozen=True)
class Gaps:
    """How one model treats the two members of each pair."""

    model: Trained
    twins: Twins

    @cached_property
    def _logits(self) -> Floats:
        return self.model.logits(self.twins.members).reshape(2, -1)

    @cached_property
    def soft(self) -> Floats:
        """For each pair, the gap between its softened decisions."""
        return np.asarray(np.subtract(*expit(SHARPNESS * self._logits)))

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

    def resembles(self, other: Gaps) -> bool:
        """Whether the two models treat the pairs alike, as networks in one optimum do."""
        return bool(
            self.twins.weights @ np.abs(self.soft - other.soft) <= SAME_OPTIMUM * self.soft_rate
        )

    def gauge(
        self, rng: np.random.Generator, shifts: Callable[[Table], Floats] | None = None
    ) -> Gauge:
        """A gauge whose reading of this model has the soft rate as its length.

        Its first component lies along the gaps themselves. ``shifts`` gives further directions in
        which logits tend to move, so that closing one gap does not open another unseen.
        """
        pairs, mass = systematic_sample(self.nearness(), FORECAST_PAIRS, rng)
        members, roots = self.twins.members_of(pairs), np.sqrt(mass)
        spanning = np.subtract(*self._logits[:, None, pairs])
        length = float(np.linalg.norm(roots * spanning)) or 1.0
        if shifts is not None:
            spanning = np.vstack([spanning, np.subtract(*np.hsplit(shifts(members), 2))])
        on_gaps = np.linalg.qr((roots * spanning).T)[0].T * roots * self.soft_rate / length
        return Gauge(members, np.hstack([on_gaps, -on_gaps]))

    def nearness(self) -> Floats:
        """Each pair's weight, times how readily a small change could flip it."""
        first, second = self._logits
        soft = expit(SHARPNESS * self._logits)
        # The slope of the soft decision between the two members, or at them if they coincide.
        slope = SHARPNESS * soft[0] * (1 - soft[0])
        apart = np.abs(first - second) > 1e-4
        slope[apart] = (soft[0] - soft[1])[apart] / (first - second)[apart]
        return np.asarray(self.twins.weights * slope + 1e-30)
