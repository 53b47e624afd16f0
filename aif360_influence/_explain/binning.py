"""Cut the user's own columns into a few bins that a person would recognise, and name them."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .._tables.problem import Problem
from .._utils.arrays import Floats, Ints, Mask

MOST_BINS = 40


@dataclass(frozen=True)
class Binned:
    """A number's bin ``k`` starts at ``starts[k]``; a category's holds ``levels[k]``.

    Two more bins follow those: for a category's rarer levels, and for blanks.
    """

    name: str
    starts: Floats | None = None
    levels: pd.Index | None = None
    # Whether each bin of a number holds only the value that it starts at.
    exact: bool = False

    @classmethod
    def of(cls, column: pd.Series, most_levels: int = MOST_BINS, least: int = 1) -> Binned:
        """No bin is named by a value that fewer than ``least`` rows hold."""
        if column.dtype.kind not in "iuf":
            counts = column.astype(object).value_counts()
            return cls(str(column.name), levels=counts.index[counts >= least][:most_levels])
        values = column.dropna().to_numpy(float)
        distinct, sizes = np.unique(values, return_counts=True)
        if len(distinct) <= MOST_BINS:
            starts = distinct.copy()
            for k in np.flatnonzero(sizes[1:] < least):
                starts[k + 1] = _roundest(distinct[k], distinct[k + 1])
            return cls(str(column.name), starts, exact=True)
        # Each cut is the roundest number between two quantiles.
        marks = np.quantile(values, np.linspace(0, 1, MOST_BINS + 1)[1:-1], method="lower")
        marks = np.unique([*marks, distinct[1]])
        cuts = [_roundest(low, high) for low, high in itertools.pairwise(marks)]
        if np.mean(values == distinct[0]) > 1 / MOST_BINS:
            cuts.insert(0, _roundest(distinct[0], distinct[1]))
        return cls(str(column.name), np.unique([-np.inf, *cuts]))

    @property
    def count(self) -> int:
        """The number of bins, without the two that follow."""
        kept = self.starts if self.levels is None else self.levels
        assert kept is not None
        return len(kept)

    def codes(self, column: pd.Series) -> Ints:
        if self.levels is None:
            assert self.starts is not None
            values = column.to_numpy(float, na_value=np.nan)
            codes = np.searchsorted(self.starts[1:], values, side="right")
        else:
            codes = self.levels.get_indexer(pd.Index(column, dtype=object))
            codes[codes < 0] = self.count
        return np.where(column.isna(), self.count + 1, codes).astype(np.uint8)

    @cached_property
    def conditions(self) -> tuple[Mask, Floats]:
        """All that a rule may say of the column: the bins in which each condition holds, and how
        many values it names."""
        bins, count = np.arange(self.count + 2), self.count
        if self.levels is None:
            first, last = np.triu_indices(count)
            holds = (bins >= first[:, None]) & (bins <= last[:, None])
            terms = 1.0 + ((first > 0) & (last < count - 1) & ((first < last) | (not self.exact)))
        else:
            one = np.eye(count, count + 2, dtype=bool)
            two = [a | b for a, b in itertools.combinations(one, 2)]
            holds = np.array([*one, *~one, *two], bool).reshape(-1, count + 2)
            terms = np.repeat([1.0, 2.0], [2 * count, len(two)])
        return np.vstack([holds, bins == count + 1]), np.append(terms, 1.0)

    def words(self, condition: int) -> str:
        holds = self.conditions[0][condition]
        # An array's columns have only their positions for names.
        name = f"column {self.name}" if self.name.isdecimal() else self.name
        inside = np.flatnonzero(holds)
        if inside.tolist() == [self.count + 1]:
            return f"{name} is blank"
        if self.levels is not None:
            if holds[-1]:
                return f"{name} is not {self.levels[int(np.argmin(holds))]}"
            return f"{name} is {' or '.join(sorted(map(str, self.levels[inside])))}"
        assert self.starts is not None
        starts = [f"{start:.15g}" for start in self.starts]
        first, end = inside[0], inside[-1] + 1
        if len(inside) == self.count:
            return f"{name} is not blank"
        if self.exact and len(inside) == 1:
            return f"{name} is {starts[first]}"
        if end == self.count:
            return f"{name} >= {starts[first]}"
        return f"{starts[first]} <= " * bool(first) + f"{name} < {starts[end]}"


def other_columns(problem: Problem, rows: Ints | None = None) -> pd.DataFrame:
    """The rows in the user's names and values, without protected columns, IDs or free text."""
    frame = (problem.table if rows is None else problem.table.take(rows)).readable()
    protected = {each.name for each in problem.space.protected} if problem.space else set()
    hidden = {*protected, *problem.rules.columns, *problem.table.schema.unused}
    return frame.loc[:, [str(name) not in hidden for name in frame]]


def sample_of_rows(problem: Problem, most: int, seed: int) -> Ints:
    """In their order, up to ``most`` of the rows that have weight."""
    rows = np.flatnonzero(problem.weights)
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits above ``low``, and up to ``high``."""
    largest = int(np.log10(max(abs(low), abs(high)))) + 1
    for power in range(largest, largest - 16, -1):
        for step in (10.0**power, 10.0**power / 2):
            cut = float(f"{(low // step + 1) * step:.15g}")
            if low < cut <= high:
                return cut
    return high
