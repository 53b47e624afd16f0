"""The gaps between twins' logits, and a linear forecast of how removals change them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..._models.keras.curvature import DIRECT_WEIGHTS
from ..._models.keras.influence import Influence
from ..._tables.pairs import Pool
from ..._utils.arrays import Floats, Ints, Mask, systematic_sample
from .learners import Trained

# Decisions are softened to sigmoid(SHARPNESS * logit): close to flips, but steadier.
SHARPNESS = 3.0
FORECAST_PAIRS = 2_000
DIRECTIONS = 16
# Each direction costs a large network two solves by conjugate gradients.
DIRECTIONS_WHEN_LARGE = 2


@dataclass(frozen=True)
class PairSample:
    """Pairs held in memory. Weights add up to 1, split evenly over pools and attributes."""

    first: Floats
    second: Floats
    weights: Floats

    @classmethod
    def of(cls, *pools: Pool) -> PairSample:
        parts = [list(pool.pairs(each)) for pool in pools for each in pool.space.protected]
        weights = [np.concatenate([pairs.weight for pairs in part]) for part in parts]
        return cls(
            np.concatenate([pairs.first for part in parts for pairs in part]),
            np.concatenate([pairs.second for part in parts for pairs in part]),
            np.concatenate([each / each.sum() / len(parts) for each in weights]),
        )


@dataclass(frozen=True)
class Forecast:
    """A few leading components of the gaps: ``u`` now, and ``u + effects[:, i]`` without row i."""

    u: Floats
    effects: Floats

    def scaled(self, factor: float) -> Forecast:
        return Forecast(factor * self.u, np.float32(factor) * self.effects)

    def after(self, before: Mask, now: Mask) -> Forecast:
        """The forecast once the kept rows have changed from ``before`` to ``now``."""
        removed, restored = self.effects[:, before & ~now], self.effects[:, now & ~before]
        return Forecast(self.u + removed.sum(axis=1) - restored.sum(axis=1), self.effects)

    def gains(self) -> Floats:
        """For each row, the first-order fall in ``‖u‖`` on removing it."""
        return np.asarray(-(self.u / (np.linalg.norm(self.u) or 1.0)) @ self.effects, np.float64)

    @classmethod
    def join(cls, forecasts: list[Forecast]) -> Forecast:
        return cls(
            np.concatenate([each.u for each in forecasts]),
            np.concatenate([each.effects for each in forecasts]),
        )


@dataclass(frozen=True)
class Gaps:
    """How one model treats the two members of each sampled pair."""

    model: Trained
    sample: PairSample

    @cached_property
    def _logits(self) -> Floats:
        return np.stack([self.model.logits(X) for X in (self.sample.first, self.sample.second)])

    @cached_property
    def soft_rate(self) -> float:
        """The flip rate of softened decisions."""
        first, second = expit(SHARPNESS * self._logits)
        return float(self.sample.weights @ np.abs(first - second))

    def forecast(
        self, influence: Influence, rng: np.random.Generator, *, wide: bool = True
    ) -> Forecast:
        """Linearise the gaps, scaled so that ``‖u‖`` is the soft rate.

        The directions are the gap vector itself and, if ``wide``, those in which removing rows
        typically moves it, so that closing one gap does not open another.
        """
        pairs, roots = self._nearest_the_boundary(rng)
        gaps = roots * np.subtract(*self._logits[:, pairs])
        network = self.model.differentiable
        members = network.inputs(np.vstack([self.sample.first[pairs], self.sample.second[pairs]]))
        spanning = gaps[None]
        if wide:
            count = (
                DIRECTIONS if influence.network.size <= DIRECT_WEIGHTS else DIRECTIONS_WHEN_LARGE
            )
            moves = influence.typical_moves(count, rng)
            moved = influence.network.push_forward(influence.theta, members, moves)
            spanning = np.vstack([gaps, roots * np.subtract(*np.hsplit(moved, 2))])
        basis = np.linalg.qr(spanning.T)[0].T
        on_members = np.hstack([basis * roots, -basis * roots])
        gradients = influence.network.pull_back(influence.theta, members, on_members)
        forecast = Forecast(basis @ gaps, influence.on(gradients).astype(np.float32))
        return forecast.scaled(self.soft_rate / float(np.linalg.norm(gaps) or 1.0))

    def _nearest_the_boundary(self, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """A sample of the pairs that a small change could flip, and their weights' roots."""
        first, second = self._logits
        soft = expit(SHARPNESS * self._logits)
        # The slope of the soft decision between the two members, or at them if they coincide.
        slope = SHARPNESS * soft[0] * (1 - soft[0])
        apart = np.abs(first - second) > 1e-4
        slope[apart] = (soft[0] - soft[1])[apart] / (first - second)[apart]
        pairs, mass = systematic_sample(self.sample.weights * slope + 1e-30, FORECAST_PAIRS, rng)
        return pairs, np.sqrt(mass)
