"""Hand TensorFlow its rows in few lengths.

On a CPU it keeps a oneDNN kernel for every shape that it has run. Left alone, the samples that a
fit draws, each of its own length, would leave some 25 MiB behind.
"""

from __future__ import annotations

from typing import Literal

import numpy as np

from ..._utils.arrays import Floats

ROW_MULTIPLE = 1_024


def padded_length(rows: int) -> int:
    return rows + -rows % ROW_MULTIPLE


def padded(values: Floats, mode: Literal["edge", "constant"] = "edge") -> Floats:
    """Lengthen with copies of the last row, which any model can take, or with zeros."""
    extra = padded_length(len(values)) - len(values)
    return np.pad(values, [(0, extra)] + [(0, 0)] * (values.ndim - 1), mode) if extra else values
