"""Bring columns to a common scale, which a few outliers cannot upset."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import keras
import numpy as np
from numpy.typing import DTypeLike

from ..._tables.space import column_ranges
from ..._utils.arrays import Floats, Mask, blocks, rows_per_block

# A value is an outlier if it lies further than OUTLIER_WIDTHS widths outside the range that is left
# without TAIL_SHARE of the rows at each end. A long tail, such as incomes have, stays inside.
TAIL_SHARE = 0.01
OUTLIER_WIDTHS = 6
# Fewer rows do not show what is usual.
LEAST_ROWS = 20


@dataclass(frozen=True)
class Scaling:
    """``(x − offset) / scale``, held within ``±limit``."""

    offset: Floats
    scale: Floats
    limit: float = math.inf

    @classmethod
    def learn(cls, X: Floats, weights: Floats, method: str | None) -> Scaling:
        """``method`` is "standard", "minmax", or ``None`` to leave the columns as they are.

        Outliers have no say, and are then cut back to the largest that other values reach.
        """
        if method is None:
            return cls(np.zeros(X.shape[1]), np.ones(X.shape[1]))
        low, high, two_valued = column_ranges(X)
        mean, spread = _moments(X, weights, low, high)
        with_outliers = {
            column: inliers
            for column in np.flatnonzero(~two_valued & _far_out(low, high, mean, spread, weights))
            if (inliers := _inliers(X[:, column], weights > 0)) is not None
        }
        if method == "minmax":
            low, high, _ = column_ranges(X[weights > 0])
        for column, inliers in with_outliers.items():
            at, values = [column], X[inliers, column, None]
            low[at], high[at], two_valued[at] = column_ranges(values)
            mean[at], spread[at] = _moments(values, weights[inliers], low[at], high[at])
        # Two-valued columns get a unit step. Biases are not penalised, so centring leaves the
        # optimum where it is, but it is reached in far fewer steps.
        by_range = two_valued | (spread < 1e-12 * _span(low, high)) | (method == "minmax")
        offset = low if method == "minmax" else mean
        scale = np.where(by_range, _span(low, high), spread)
        reach = np.maximum(high - offset, offset - low) / scale
        return cls(offset, scale, float(reach.max()) if with_outliers else math.inf)

    def apply(self, X: Floats, dtype: DTypeLike) -> Floats:
        # Scaled in float64 first: float32 could not tell timestamps a minute apart.
        scaled = np.empty(X.shape, dtype)
        for rows in _blocks(X):
            centred = X[rows] - self.offset
            if self.limit < math.inf:
                centred.clip(-self.limit * self.scale, self.limit * self.scale, out=centred)
            np.divide(centred, self.scale, out=scaled[rows], casting="same_kind")
        return scaled

    def layers(self) -> list[keras.Layer]:
        """The same, in layers that any Keras can load."""
        factor, shift = 1 / self.scale, -self.offset / self.scale
        if self.limit == math.inf:
            return [keras.layers.Rescaling(factor.tolist(), shift.tolist())]
        return [
            keras.layers.Rescaling(factor.tolist(), (shift + self.limit).tolist()),
            keras.layers.ReLU(max_value=2 * self.limit),
            keras.layers.Rescaling(1.0, -self.limit),
        ]


def _moments(X: Floats, weights: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Means and standard deviations, found within each range so that no square overflows."""
    shares, span = weights / weights.sum(), _span(low, high)
    mean = low + sum(shares[rows] @ (X[rows] - low) for rows in _blocks(X))
    variance = sum(shares[rows] @ np.square((X[rows] - mean) / span) for rows in _blocks(X))
    return mean, span * np.sqrt(variance)


def _far_out(low: Floats, high: Floats, mean: Floats, spread: Floats, weights: Floats) -> Mask:
    """The columns worth sorting. Among n rows, no value is over √n deviations from the mean."""
    deviations = min(OUTLIER_WIDTHS, math.sqrt(np.count_nonzero(weights)) / 2)
    return np.asarray(np.maximum(high - mean, mean - low) > deviations * spread)


def _inliers(values: Floats, present: Mask) -> Mask | None:
    """The present rows that are not outliers, or ``None`` if no row is one."""
    if (count := np.count_nonzero(present)) < LEAST_ROWS:
        return None
    tail = math.ceil(TAIL_SHARE * count)
    low, high = np.partition(values[present], [tail, -1 - tail])[[tail, -1 - tail]]
    margin = OUTLIER_WIDTHS * (high - low)
    inliers = (values >= low - margin) & (values <= high + margin)
    return None if low == high or inliers.all() else inliers & present


def _span(low: Floats, high: Floats) -> Floats:
    return np.where(high > low, high - low, 1.0)


def _blocks(X: Floats) -> Iterator[slice]:
    return blocks(len(X), rows_per_block(X.shape[1], 2**15))
