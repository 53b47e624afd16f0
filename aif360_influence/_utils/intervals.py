"""Confidence intervals."""

from __future__ import annotations

import math
from statistics import NormalDist

from .arrays import Floats
from .checks import check_number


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
