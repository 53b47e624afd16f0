"""The widest of the gaps that a target limits, with its interval."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._targets import Among, EqualRates
from .._types import Counts
from .._utils.arrays import Floats, Ints
from .._utils.intervals import Estimate, difference, ratio


class Gap(NamedTuple):
    """Two groups' rates among the rows of one kind. ``rates`` is ``None`` if they are of few."""

    among: Among
    groups: tuple[int, int]
    rates: tuple[float, float] | None


class Distance(NamedTuple):
    """How far from a target, and the gaps that set the low and the high end of the interval."""

    estimate: Estimate
    clearest: Gap | None = None
    least_sure: Gap | None = None


@dataclass(frozen=True)
class Gaps:
    """The last axis of ``counts`` has each of the target's kinds of row at each cut-off.

    ``pairs`` are the groups that are compared, and ``places`` is where their rates are.
    ``bounds`` are the counts if every blank decision raised a rate, and if every one lowered it.
    """

    target: EqualRates
    counts: Counts
    pairs: Ints
    places: Ints
    bounds: tuple[Counts, Counts] | None = None

    def widest(self, growth: float = 1.0) -> Distance:
        """The worst over all pairs of groups and cut-offs, as if on ``growth`` times the rows.

        The worst of many is bad by luck too, so for the low end they share the chance of error.
        The high end needs no such allowance: it is too low only if the true worst's own is.
        """
        values, _, highs = self._compared(self.counts, None, growth).covering()
        lows = self._compared(self.counts, values.size // 2, growth).covering().low
        if self.bounds:
            most, least = self.bounds
            highs = np.maximum(highs, self._compared(most, None, growth, least).covering().high)
        ends = np.clip([np.fmax.reduce(values, axis=None), lows.max(), highs.max()], 0, 1)
        return Distance(Estimate(*ends.tolist()), self._gap(0, lows), self._gap(0, highs))

    def clearest_stratum(self) -> tuple[int, Distance]:
        """Where the layers are strata. All their gaps share the chance of error."""
        first, second = self.counts.rates[:, self.places].swapaxes(0, 1)
        found = self._compared(self.counts, max(int(np.isfinite(first - second).sum()) // 2, 1))
        place = np.unravel_index(found.low.argmax(), found.low.shape)
        gap = self._gap(int(place[0]), found.low[place[0]])
        return int(place[0]), Distance(Estimate(*map(float, found.at(place))), gap)

    def _compared(
        self, counts: Counts, tests: int | None, growth: float = 1.0, other: Counts | None = None
    ) -> Estimate:
        how = _shortfall if self.target.as_ratio else difference
        return counts.compare(how, self.places[0], self.places[1], tests, growth, other)

    def _gap(self, layer: int, ends: Floats) -> Gap:
        pair, column = np.unravel_index(ends.argmax(), ends.shape)
        cells, (i, j) = (layer, self.places[:, pair], column), self.pairs[:, pair].tolist()
        rates = None if self.counts.few[cells].any() else tuple(self.counts.rates[cells])
        among = self.target.among[column * len(self.target.among) // ends.shape[1]]
        return Gap(among, (i, j), rates)


def _shortfall(first: Estimate, second: Estimate, correlation: Floats) -> Estimate:
    return ratio(second, first, correlation).complement()
