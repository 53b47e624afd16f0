"""Array types, and the blocks in which large arrays are processed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def blocks(count: int, size: int) -> Iterator[slice]:
    """Cover ``range(count)`` with slices of at most ``size`` items."""
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))


def rows_per_block(width: int, values: int = 2**19) -> int:
    """How many rows of ``width`` values make a block of about ``values``."""
    return max(1, values // max(width, 1))


def draw_seed(rng: np.random.Generator) -> int:
    """A seed that NumPy, scikit-learn and Keras all accept."""
    return int(rng.integers(2**31 - 1))


def systematic_sample(mass: Floats, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """At most ``count`` rows, drawn in proportion to ``mass``, and the mass each stands for."""
    cumulative = np.cumsum(mass)
    stride = cumulative[-1] / count
    marks = (rng.random() + np.arange(count)) * stride
    rows, hits = np.unique(np.searchsorted(cumulative[:-1], marks), return_counts=True)
    return rows, hits * stride
