"""Confidence intervals. Those of rates, differences and ratios also work on whole arrays."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, gammaln

from .arrays import Floats, Ints, Mask
from .checks import check_number

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """Three numbers, or three arrays of one shape. A value can be NaN within a known interval."""

    value: Any
    low: Any
    high: Any

    def at(self, place: Any) -> Estimate:
        return Estimate(*(part[place] for part in self))

    def widened(self, square: Any) -> Estimate:
        """A share with a further, independent error, whose own reach has this ``square``."""
        under, over = (np.sqrt((end - self.value) ** 2 + square) for end in self[1:])
        return _around(self.value, self.value - under, self.value + over)

    def covering(self) -> Estimate:
        """The value of the first along an axis, within an interval that covers those of all."""
        return Estimate(self.value[0], self.low.min(axis=0), self.high.max(axis=0))

    def complement(self) -> Estimate:
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)


UNDEFINED = Estimate(math.nan, math.nan, math.nan)


def check_confidence(confidence: float) -> None:
    check_number("confidence", confidence, 0, 0.999999, above=True)


def critical_value(confidence: float = CONFIDENCE) -> float:
    """How many standard errors a normal interval reaches each way."""
    return -NormalDist().inv_cdf((1 - confidence) / 2)


def effective_size(
    weights: Floats, subjects: Ints | None = None, frequencies: Floats | None = None
) -> float:
    """How many equally weighted subjects would be as informative as these rows (Kish).

    A row stands for as many subjects as its frequency, and has the weight of them all.
    """
    if subjects is not None:
        weights = np.bincount(subjects, weights).astype(float)
    each = weights if frequencies is None else weights / np.maximum(frequencies, 1)
    return float(weights.sum() ** 2 / (weights @ each))


def wilson(rate: Any, size: Any, confidence: float = CONFIDENCE) -> Estimate:
    """Wilson's interval for a proportion. SciPy's needs whole counts, and weights give none."""
    z2 = critical_value(confidence) ** 2
    centre = (rate * size + z2 / 2) / (size + z2)
    half = np.sqrt(z2 * (size * rate * (1 - rate) + z2 / 4)) / (size + z2)
    return _around(rate, centre - half, centre + half)


def clopper_pearson(rate: Any, size: Any, confidence: float) -> Estimate:
    """The exact interval. Wilson's is too sure of a handful of rows, most of all far out."""
    hits, misses, tail = rate * size, (1 - rate) * size, (1 - confidence) / 2
    return _around(rate, betaincinv(hits, misses + 1, tail), 1 - betaincinv(misses, hits + 1, tail))


def _around(rate: Any, low: Any, high: Any) -> Estimate:
    """An end that is undefined, as both are for a rate of no rows, is 0 or 1."""
    return Estimate(rate, np.fmax(np.minimum(low, rate), 0), np.fmin(np.maximum(high, rate), 1))


def proportion(values: Floats | Mask, weights: Floats, subjects: Ints | None = None) -> Estimate:
    """The weighted mean of values from 0 to 1, with Wilson's interval. A subject counts once."""
    if not weights.any():
        return Estimate(math.nan, 0.0, 1.0)
    rate = min(1.0, float(weights @ values / weights.sum()))
    return Estimate(*map(float, wilson(rate, effective_size(weights, subjects))))


def difference(first: Estimate, second: Estimate, correlation: Any = 0.0) -> Estimate:
    """``first - second``, from the intervals of both (Newcombe 1998, method 10; MOVER)."""

    def reach(a: Any, b: Any) -> Any:
        return np.sqrt(a * a + b * b - 2 * correlation * a * b)

    gap = first.value - second.value
    low = gap - reach(first.value - first.low, second.high - second.value)
    high = gap + reach(first.high - first.value, second.value - second.low)
    # The ends of the two intervals still bound a gap that is undefined.
    widest = first.low - second.high, first.high - second.low
    return Estimate(gap, np.fmax(low, widest[0]), np.fmin(high, widest[1]))


def ratio(first: Estimate, second: Estimate, correlation: Any = 0.0) -> Estimate:
    """``first / second``: each r for which the interval of ``first - r * second`` holds zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        value = np.where(second.value > 0, np.divide(first.value, second.value), np.nan)
        low = _least_ratio(first, second, correlation)
        return Estimate(value, low, 1 / _least_ratio(second, first, correlation))


def _least_ratio(top: Estimate, bottom: Estimate, correlation: Any) -> Any:
    # The smaller root of a r² - 2 b r + c, in the form that holds whatever the sign of a.
    under, over = top.value - top.low, bottom.high - bottom.value
    a = bottom.value**2 - over**2
    b = top.value * bottom.value - correlation * under * over
    c = top.value**2 - under**2
    root = np.where(c > 0, c / (b + np.sqrt(np.maximum(b * b - a * c, 0))), 0)
    return np.fmax(root, top.low / bottom.high)


def fishers_exact(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """The two-sided p-value that two proportions are equal. scipy.stats is slow to load."""
    total = hits + other_hits
    own = np.arange(max(0, total - other_size), min(size, total) + 1)
    cells = np.array([own, size - own, total - own, other_size - total + own])
    logs = -gammaln(cells + 1).sum(axis=0)
    odds = np.exp(logs - logs.max())
    return float(odds[odds <= odds[hits - own[0]] * (1 + 1e-7)].sum() / odds.sum())


def auc(
    scores: Floats,
    positive: Mask,
    weights: Floats,
    subjects: Ints | None = None,
    frequencies: Floats | None = None,
) -> Estimate:
    """The area under the ROC curve, with DeLong's variance on the logit scale."""
    sides = [weights * positive, weights * ~positive]
    if not (sides[0].any() and sides[1].any()):
        return UNDEFINED
    placements = _placements(scores, positive, weights)
    area = min(1.0, float(np.average(placements, weights=sides[0])))
    sizes = [effective_size(side, subjects, frequencies) for side in sides]
    variance = _delong(placements, sides, sizes)
    if variance < 1e-15:
        # Perfectly ordered or wholly tied rows show no variance, but are few all the same.
        return Estimate(*map(float, wilson(area, min(sizes))))
    reach = critical_value() * math.sqrt(variance) / (area * (1 - area))
    low, high = (area / (area + (1 - area) * math.exp(step)) for step in (reach, -reach))
    return Estimate(area, low, high)


def auc_difference_variance(
    first: Floats,
    second: Floats,
    positive: Mask,
    weights: Floats,
    subjects: Ints | None = None,
    frequencies: Floats | None = None,
) -> float:
    """Of the difference between two AUCs on the same rows (DeLong, DeLong and Clarke-Pearson)."""
    sides = [weights * positive, weights * ~positive]
    if not (sides[0].any() and sides[1].any()):
        return 0.0
    leads = _placements(first, positive, weights) - _placements(second, positive, weights)
    return _delong(leads, sides, [effective_size(side, subjects, frequencies) for side in sides])


def _placements(scores: Floats, positive: Mask, weights: Floats) -> Floats:
    """For each row, the share of the other class that it is rightly ordered against."""
    ranks = np.unique(scores, return_inverse=True)[1]
    sides = weights * positive, weights * ~positive
    ups, downs = (np.bincount(ranks, side) / side.sum() for side in sides)
    beats, beaten_by = downs.cumsum() - downs / 2, 1 - ups.cumsum() + ups / 2
    return np.where(positive, beats[ranks], beaten_by[ranks])


def _delong(placements: Floats, sides: list[Floats], sizes: list[float]) -> float:
    spreads = (np.cov(placements, aweights=side, ddof=0) for side in sides)
    return float(sum(own / max(size - 1, 1) for own, size in zip(spreads, sizes, strict=True)))
