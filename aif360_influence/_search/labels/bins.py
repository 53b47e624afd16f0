"""The search's view of a table: each number is replaced by its rank among a few bins."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._tables.problem import Problem
from ..._utils.arrays import Floats, Ints, blocks, rows_per_block
from .tuning import BINS

Codes = NDArray[np.uint8]


@dataclass(frozen=True)
class Bins:
    """``codes`` has a column for each feature that varies, and none for a protected one.

    ``values[column][code]`` is a typical value in that bin, so no wild value reaches a model.
    """

    codes: Codes
    values: list[Floats]

    @classmethod
    def of(cls, problem: Problem, sample: Ints) -> Bins:
        numbers = problem.table.numbers
        protected = problem.space.protected if problem.space else ()
        hidden = {column for attribute in protected for column in attribute.columns}
        hidden |= problem.space.copies if problem.space else set()
        cuts = {
            column: _cut(numbers[sample, column])
            for column in range(numbers.shape[1])
            if column not in hidden
        }
        cuts = {column: cut for column, cut in cuts.items() if len(cut[0])}
        # Without any feature, one constant column lets the models compare plain rates.
        codes = np.zeros((len(numbers), len(cuts) or 1), np.uint8)
        for rows in blocks(len(numbers), rows_per_block(numbers.shape[1])):
            for place, (column, (edges, _)) in enumerate(cuts.items()):
                codes[rows, place] = np.searchsorted(edges, numbers[rows, column])
        return cls(codes, [values for _, values in cuts.values()] or [np.zeros(1)])


def _cut(column: Floats) -> tuple[Floats, Floats]:
    """The greatest value of each bin but the last, and the median of each bin."""
    ordered = np.sort(column)
    tops = np.unique(ordered)
    if len(tops) > BINS:
        shares = np.arange(1, BINS + 1) / BINS
        tops = np.unique(np.quantile(ordered, shares, method="inverted_cdf"))
    ends = np.searchsorted(ordered, tops, side="right")
    return tops[:-1], ordered[(np.r_[0, ends[:-1]] + ends) // 2].astype(float)
