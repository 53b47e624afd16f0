"""The feature space: which individuals are valid, learnt from the rows themselves.

Users rescale features, so nothing here assumes that a dummy is 0/1 or a count is whole.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .arrays import Floats, Ints, Mask, blocks, rows_per_block

MAX_DISCRETE_VALUES = 12
OTHER_LEVEL = "(other)"


@dataclass(frozen=True)
class Category:
    """A discrete column or a one-hot block.

    Level ``k`` is the ``background`` with column ``level_columns[k]`` set to ``level_values[k]``.
    """

    name: str
    columns: Ints
    background: Floats
    level_columns: Ints
    level_values: Floats
    level_names: tuple[str, ...] = ()

    @classmethod
    def of_column(cls, name: str, column: int, values: Floats) -> Category:
        return cls(name, np.array([column]), values[:1], np.full(len(values), column), values)

    def __len__(self) -> int:
        return len(self.level_values)

    def codes(self, X: Floats) -> Ints:
        """The level of each row."""
        if len(self.columns) == 1:
            midpoints = (self.level_values[1:] + self.level_values[:-1]) / 2
            return np.searchsorted(midpoints, X[:, self.columns[0]])
        # A dropped level comes last, and is what remains where no dummy is set.
        codes = np.full(len(X), len(self) - 1)
        cold = dict(zip(self.columns, self.background, strict=True))
        for code, column in enumerate(self.level_columns):
            if self.level_values[code] > cold[column]:
                codes[X[:, column] > (self.level_values[code] + cold[column]) / 2] = code
        return codes

    def mark(self, X: Floats, codes: Ints) -> None:
        """Set the levels, in rows that hold the background."""
        X[np.arange(len(X)), self.level_columns[codes]] = self.level_values[codes]


@dataclass(frozen=True)
class FeatureSpace:
    """The columns of a table, as categories and numeric ranges, and which are protected."""

    names: tuple[str, ...]
    low: Floats
    high: Floats
    numeric: Ints
    categories: tuple[Category, ...]
    protected: tuple[Category, ...] = ()

    @classmethod
    def learn(cls, X: Floats, names: Sequence[str]) -> FeatureSpace:
        low, high, two_valued = column_ranges(X)
        categories = list(_one_hot_blocks(X, names, low, high, two_valued))
        in_blocks = {column for block in categories for column in block.columns}
        # Few values mean a scale or a code only if there are rows enough to have shown more.
        most_values = max(2, min(MAX_DISCRETE_VALUES, math.isqrt(len(X))))
        numeric = []
        for column in sorted(set(range(len(names))) - in_blocks):
            values = pd.unique(X[:, column])
            if len(values) <= most_values:
                categories.append(Category.of_column(names[column], column, np.sort(values)))
            else:
                numeric.append(column)
        return cls(tuple(names), low, high, np.array(numeric, dtype=int), tuple(categories))

    def block(self, name: str) -> Category | None:
        """The one-hot block with a column of this name or, if no column has it, of this name."""
        for category in self.categories:
            members = [self.names[column] for column in category.columns]
            if len(members) > 1 and name in (members if name in self.names else [category.name]):
                return category
        return None

    def protecting(self, attributes: Mapping[str, Category]) -> FeatureSpace:
        """The same space, in which twins differ in these attributes."""
        taken = np.concatenate([attribute.columns for attribute in attributes.values()])
        others = [c for c in self.categories if not np.isin(c.columns, taken).any()]
        protected = tuple(attributes.values())
        numeric = np.setdiff1d(self.numeric, taken)
        return replace(self, numeric=numeric, categories=(*others, *protected), protected=protected)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Individuals drawn uniformly from the space."""
        X = np.tile(self.low, (count, 1))
        for category in self.categories:
            category.mark(X, rng.integers(len(category), size=count))
        span = (self.high - self.low)[self.numeric]
        drawn = self.low[self.numeric] + span * rng.random((count, len(span)))
        X[:, self.numeric] = np.minimum(drawn, self.high[self.numeric])
        return X

    def decode(self, X: Floats) -> pd.DataFrame:
        """Rows for reading: each one-hot block becomes one column of level names."""
        block_at = {c.columns[0]: c for c in self.categories if len(c.columns) > 1}
        in_blocks = {column for block in block_at.values() for column in block.columns}
        columns: list[pd.Series] = []
        for column, name in enumerate(self.names):
            if column in block_at:
                block = block_at[column]
                levels = np.array(block.level_names, dtype=object)[block.codes(X)]
                columns.append(pd.Series(levels, name=block.name))
            elif column not in in_blocks:
                columns.append(pd.Series(X[:, column], name=name))
        return pd.concat(columns, axis=1)


def column_ranges(X: Floats) -> tuple[Floats, Floats, Mask]:
    """Each column's least and greatest value, and whether it holds no others."""
    low, high = X.min(axis=0), X.max(axis=0)
    two_valued = np.ones(X.shape[1], dtype=bool)
    for rows in blocks(len(X), rows_per_block(X.shape[1])):
        two_valued &= ((X[rows] == low) | (X[rows] == high)).all(axis=0)
    return low, high, two_valued


def _one_hot_blocks(
    X: Floats, names: Sequence[str], low: Floats, high: Floats, two_valued: Mask
) -> Iterator[Category]:
    """Blocks named ``column=level``, then unnamed ones; the values must confirm both."""

    def hot(column: int) -> Mask:
        is_hot: Mask = X[:, column] > low[column]
        return is_hot

    def as_block(name: str, columns: list[int], levels: list[str], dropped: bool) -> Category:
        seen = [k for k, column in enumerate(columns) if high[column] > low[column]]
        marked = [columns[k] for k in seen]
        return Category(
            name,
            np.array(columns),
            low[columns],
            np.array(marked + columns[:1] * dropped),
            np.array([*high[marked], *[low[columns[0]]] * dropped]),
            (*(levels[k] for k in seen), *[OTHER_LEVEL] * dropped),
        )

    by_prefix = defaultdict(list)
    for column in np.flatnonzero(two_valued).tolist():
        if "=" in names[column]:
            by_prefix[names[column].partition("=")[0]].append(column)
    free = two_valued.copy()
    for prefix, columns in by_prefix.items():
        set_dummies = sum((hot(column) for column in columns), np.zeros(len(X), dtype=int))
        if len(columns) > 1 and set_dummies.max() == 1:
            free[columns] = False
            levels = [names[column].partition("=")[2] for column in columns]
            yield as_block(prefix, columns, levels, dropped=not set_dummies.all())

    # Without such names, only neighbours with exactly one dummy set in every row are a block.
    for start in np.flatnonzero(free & (high > low)).tolist():
        covered = np.zeros(len(X), dtype=bool)
        stop = start
        while stop < len(names) and free[stop] and not covered.all():
            if (covered & hot(stop)).any():
                break
            covered |= hot(stop)
            stop += 1
        if covered.all():
            free[start:stop] = False
            members = list(names[start:stop])
            prefix = members[0]
            while prefix and not all(member.startswith(f"{prefix}_") for member in members):
                prefix = prefix.rpartition("_")[0]
            levels = [member.removeprefix(f"{prefix}_") for member in members]
            yield as_block(prefix or "/".join(members), list(range(start, stop)), levels, False)
