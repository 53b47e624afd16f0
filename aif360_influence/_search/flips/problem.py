"""What a selection is asked to do: the rows, and the options."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._models.black_box import Coding
from ..._tables.space import FeatureSpace
from ..._utils.arrays import Floats, Ints, Mask
from ..._utils.checks import check_choice, check_count, check_number, check_seed

MAX_PAIRS_PER_ROW = 100_000


@dataclass(frozen=True)
class Problem:
    """Checked training rows. Labels keep the user's coding, which their models expect."""

    X: Floats
    y: NDArray[Any]
    favorable_label: Any
    weights: Floats
    space: FeatureSpace
    removable: Mask

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def favorable(self) -> Mask:
        return np.asarray(self.y == self.favorable_label)

    @cached_property
    def coding(self) -> Coding:
        return Coding(self.favorable_label, self.y[~self.favorable & (self.weights > 0)][0])

    @cached_property
    def candidates(self) -> Mask:
        """The rows that may go. Removing one of weight zero would change nothing."""
        return self.removable & (self.weights > 0)

    @cached_property
    def cells(self) -> Ints:
        """A number for each combination of protected values and label; every group is a union."""
        keys = pd.DataFrame(
            np.column_stack([self.favorable, *(a.codes(self.X) for a in self.space.protected)])
        )
        return keys.groupby(list(keys.columns)).ngroup().to_numpy()


@dataclass(frozen=True)
class Options:
    """The settings of a selection; :class:`InfluencePruner` documents them."""

    method: str = "greedy"
    model: Any = None
    similarity: float = 0.0
    max_removed: float = 0.2
    pairs_per_row: int = 100
    chunk_size: float = 0.01
    stop: str = "first_minimum"
    damping: float | None = None
    guards: bool = True
    seed: int | None = None
    verbose: bool = False

    def __post_init__(self) -> None:
        check_choice("method", self.method, ("greedy", "paper"))
        check_number("similarity", self.similarity, 0, 1)
        check_number("max_removed", self.max_removed, 0, 1)
        check_count("pairs_per_row", self.pairs_per_row)
        check_number("pairs_per_row", self.pairs_per_row, 1, MAX_PAIRS_PER_ROW)
        check_number("chunk_size", self.chunk_size, 0, 1, above=True)
        check_choice("stop", self.stop, ("first_minimum", "grid_minimum"))
        if self.damping is not None:
            check_number("damping", self.damping, above=True)
        check_choice("guards", self.guards, (True, False))
        check_seed(self.seed)

    @classmethod
    def of(cls, owner: object) -> Options:
        """The options that an estimator holds as attributes."""
        return cls(
            **{f.name: getattr(owner, f.name) for f in fields(cls) if hasattr(owner, f.name)}
        )

    def budget(self, rows: int) -> int:
        # Rounded first, because 0.29 * 100 is a little under 29.
        return math.floor(round(self.max_removed * rows, 6))


def as_removable(mask: Any, rows: int) -> Mask:
    if mask is None:
        return np.ones(rows, dtype=bool)
    values = np.asarray(mask)
    if values.dtype != bool or values.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"removable has dtype {values.dtype} and shape {values.shape}. "
            f"Give a boolean mask with one entry per row: shape ({rows},)."
        )
    return values.ravel().copy()
