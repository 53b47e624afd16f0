"""Confidence intervals."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Mask
from .checks import check_number


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


UNDEFINED = Estimate(math.nan, math.nan, math.nan)


def check_confidence(confidence: float) -> None:
    check_number("confidence", confidence, 0, 0.999999, above=True)


def effective_size(weights: Floats) -> float:
    """How many equally weighted rows would be as informative as these (Kish)."""
    return float(weights.sum() ** 2 / (weights @ weights))


def wilson_interval(rate: float, size: float, confidence: float = 0.95) -> tuple[float, float]:
    """Wilson's interval for a proportion. SciPy's needs whole counts, and weights give none."""
    check_confidence(confidence)
    z2 = NormalDist().inv_cdf((1 + confidence) / 2) ** 2
    centre = (rate * size + z2 / 2) / (size + z2)
    half = math.sqrt(z2 * (size * rate * (1 - rate) + z2 / 4)) / (size + z2)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))


def proportion(values: Floats | Mask, weights: Floats, confidence: float = 0.95) -> Estimate:
    """The weighted mean of values from 0 to 1, with Wilson's interval."""
    if not weights.any():
        return UNDEFINED
    rate = min(1.0, float(np.average(values, weights=weights)))
    return Estimate(rate, *wilson_interval(rate, effective_size(weights), confidence))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """``first - second``, for independent estimates (Newcombe 1998, method 10)."""
    gap = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(gap, gap - below, gap + above)


def ratio(first: Estimate, second: Estimate) -> Estimate:
    """``first / second``, for independent rates.

    It holds each r for which Newcombe's interval of ``first - r * second`` holds zero.
    """
    if not second.value > 0 or math.isnan(first.value):
        return UNDEFINED
    high = 1 / _least_ratio(second, first)
    return Estimate(first.value / second.value, _least_ratio(first, second), high)


def _least_ratio(top: Estimate, bottom: Estimate) -> float:
    # The smaller root of a r² - 2 b r + c, in the form that holds whatever the sign of a.
    a = bottom.high * (2 * bottom.value - bottom.high)
    b = top.value * bottom.value
    c = top.low * (2 * top.value - top.low)
    return c / (b + math.sqrt(max(b * b - a * c, 0.0))) if c > 0 else 0.0


def auc(scores: Floats, positive: Mask, weights: Floats, confidence: float = 0.95) -> Estimate:
    """The area under the ROC curve, with DeLong's variance on the logit scale."""
    sides = [weights * positive, weights * ~positive]
    if not (sides[0].any() and sides[1].any()):
        return UNDEFINED
    ranks = np.unique(scores, return_inverse=True)[1]
    ups, downs = (np.bincount(ranks, side) / side.sum() for side in sides)
    # At each score, the share of the other class that it is rightly ordered against.
    beats, beaten_by = downs.cumsum() - downs / 2, 1 - ups.cumsum() + ups / 2
    area = min(1.0, float(ups @ beats))
    sizes = [effective_size(side) for side in sides]
    variance = ups @ (beats - area) ** 2 / max(sizes[0] - 1, 1)
    variance += downs @ (beaten_by - area) ** 2 / max(sizes[1] - 1, 1)
    if variance < 1e-15:
        # Perfectly ordered or wholly tied rows show no variance, but are few all the same.
        return Estimate(area, *wilson_interval(area, min(sizes), confidence))
    reach = NormalDist().inv_cdf((1 + confidence) / 2) * math.sqrt(variance) / (area * (1 - area))
    low, high = (area / (area + (1 - area) * math.exp(step)) for step in (reach, -reach))
    return Estimate(area, low, high)
