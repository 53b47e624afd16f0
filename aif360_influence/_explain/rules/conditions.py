"""What a rule may say of one column, and how it says it."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from ..._utils.arrays import Floats, Mask
from ..binning import Binned


@dataclass(frozen=True)
class Conditions:
    """Condition ``c`` holds in the bins that ``holds[c]`` marks. It has ``terms[c]`` values."""

    column: Binned
    holds: Mask
    terms: Floats

    @classmethod
    def on(cls, column: Binned) -> Conditions:
        bins, count = np.arange(column.count + 2), column.count
        if column.levels is None:
            first, last = np.triu_indices(count)
            holds = (bins >= first[:, None]) & (bins <= last[:, None])
            terms = 1.0 + ((first > 0) & (last < count - 1) & ((first < last) | (not column.exact)))
        else:
            one = np.eye(count, count + 2, dtype=bool)
            two = [a | b for a, b in itertools.combinations(one, 2)]
            holds = np.array([*one, *~one, *two], bool).reshape(-1, count + 2)
            terms = np.repeat([1.0, 2.0], [2 * count, len(two)])
        return cls(column, np.vstack([holds, bins == count + 1]), np.append(terms, 1.0))

    def words(self, condition: int) -> str:
        column, holds = self.column, self.holds[condition]
        # An array's columns have only their positions for names.
        name = f"column {column.name}" if column.name.isdecimal() else column.name
        inside = np.flatnonzero(holds)
        if inside.tolist() == [column.count + 1]:
            return f"{name} is blank"
        if column.levels is not None:
            if holds[-1]:
                return f"{name} is not {column.levels[int(np.argmin(holds))]}"
            return f"{name} is {' or '.join(sorted(map(str, column.levels[inside])))}"
        assert column.starts is not None
        starts = [f"{start:.15g}" for start in column.starts]
        first, end = inside[0], inside[-1] + 1
        if len(inside) == column.count:
            return f"{name} is not blank"
        if column.exact and len(inside) == 1:
            return f"{name} is {starts[first]}"
        if end == column.count:
            return f"{name} >= {starts[first]}"
        return f"{starts[first]} <= " * bool(first) + f"{name} < {starts[end]}"
