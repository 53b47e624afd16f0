"""The feature space: which individuals are valid, learnt from the rows themselves.

Users rescale features, so nothing here assumes that a dummy is 0/1 or a count is whole.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .._utils.arrays import Floats, Ints, Mask, blocks, rows_per_block
from .categories import Category, Dummies
from .doubts import inlier_range
from .fields import BLANK_LEVEL, blank_flag

MAX_DISCRETE_VALUES = 12
# A level is a stray if no more rows than this have it, and they are under this share of all.
STRAY_ROWS = 3
STRAY_SHARE = 0.01


@dataclass(frozen=True)
class FeatureSpace:
    """The columns of a table, as categories and numeric ranges, and which are protected."""

    names: tuple[str, ...]
    low: Floats
    high: Floats
    numeric: Ints
    categories: tuple[Category, ...]
    # A blank flag's column, the column that it speaks of, and what a blank holds there.
    blanks: tuple[tuple[int, int, float], ...]
    protected: tuple[Category, ...] = ()
    # The blocks that rest on the columns' order and names, and not on a schema or a convention.
    guessed: tuple[Category, ...] = ()
    # Columns that could have been guessed to be a block, and were not.
    alike: tuple[Category, ...] = ()

    @classmethod
    def learn(
        cls,
        X: Floats,
        names: Sequence[str],
        weights: Floats | None = None,
        known: Mapping[str, Collection[str]] | None = None,
    ) -> FeatureSpace:
        """The space of the rows that have weight.

        ``known`` gives the columns of each one-hot block, where a schema made them. Without it,
        columns whose names start alike may be taken for a block.
        """
        if weights is not None and not weights.all():
            X = X[weights > 0]
        low, high, two_valued = column_ranges(X)
        flags = {name: k for k, name in enumerate(names) if two_valued[k] and high[k] > low[k]}
        blanks = tuple(
            (flag, column, X[X[:, flag].argmax(), column])
            for column, name in enumerate(names)
            if (flag := flags.get(blank_flag(name))) is not None
        )
        blank_flags = [flag for flag, _, _ in blanks]
        two_valued[blank_flags] = False
        dummies = Dummies(X, names, low, high, two_valued)
        categories = list(dummies.named(known or {}))
        guessed = tuple(dummies.neighbours(by_prefix=known is None))
        categories += guessed
        alike = tuple(dummies.neighbours(by_prefix=True))
        in_blocks = {column for block in categories for column in block.columns}
        # Few values mean a scale or a code only if there are rows enough to have shown more.
        most_values = max(2, min(MAX_DISCRETE_VALUES, math.isqrt(len(X))))
        numeric = []
        for column in sorted(set(range(len(names))) - in_blocks):
            values = pd.unique(X[:1000, column])
            if len(values) <= most_values and len(values := pd.unique(X[:, column])) <= most_values:
                categories.append(Category.of_column(names[column], column, np.sort(values)))
            else:
                numeric.append(column)
                low[column], high[column] = inlier_range(np.ascontiguousarray(X[:, column]))
        drawn = tuple(
            _with_draw_probabilities(c, X, c.columns[0] in blank_flags) for c in categories
        )
        ranges = tuple(names), low, high, np.array(numeric, int)
        return cls(*ranges, drawn, blanks, guessed=guessed, alike=alike)

    def block(self, name: str) -> Category | None:
        """The one-hot block with a column of this name or, if no column has it, of this name."""
        for category in self.categories:
            members = [self.names[column] for column in category.columns]
            if len(members) > 1 and name in (members if name in self.names else [category.name]):
                return category
        return None

    def protecting(self, attributes: Collection[Category]) -> FeatureSpace:
        """The same space, in which twins differ in these attributes. One block counts once."""
        protected = tuple({each.columns[0]: each for each in attributes}.values())
        taken = np.concatenate([each.columns for each in protected])
        others = [c for c in self.categories if not np.isin(c.columns, taken).any()]
        space = replace(self, categories=(*others, *protected), protected=protected)
        return replace(space, numeric=np.setdiff1d(self.numeric, [*taken, *space.copies]))

    @property
    def copies(self) -> set[int]:
        """The columns that are not protected themselves, but change with one that is."""
        copies = {k for each in self.protected if each.copies is not None for k in each.copies}
        return copies - {k for each in self.protected for k in each.columns}

    @property
    def blind_columns(self) -> Ints:
        """Those that are neither protected nor a copy of one that is."""
        protected = [column for each in self.protected for column in each.columns]
        return np.delete(np.arange(len(self.names)), [*protected, *self.copies])

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Individuals drawn uniformly from the space."""
        X = np.tile(self.low, (count, 1))
        copies = self.copies
        for category in self.categories:
            if category.columns[0] not in copies:
                X[:, category.columns] = category.background
                category.mark(X, category.draw(count, rng), rng)
        span = (self.high - self.low)[self.numeric]
        drawn = self.low[self.numeric] + span * rng.random((count, len(span)))
        X[:, self.numeric] = np.minimum(drawn, self.high[self.numeric])
        self.fill_blanks(X)
        return X

    def fill_blanks(self, X: Floats) -> None:
        """Give a number that is flagged as blank the value that real blanks hold."""
        for flag, column, filler in self.blanks:
            X[X[:, flag] > self.low[flag], column] = filler

    def clear_blanks(self, X: Floats, attribute: Category) -> None:
        """Take the blank flag off a number that has just been given a value."""
        for flag, column, _ in self.blanks:
            if column in attribute.columns:
                X[:, flag] = self.low[flag]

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


def _with_draw_probabilities(category: Category, X: Floats, is_blank_flag: bool) -> Category:
    """Draw a blank or a stray level as seldom as it occurs, and all others equally often."""
    counts = np.bincount(category.codes(X), minlength=len(category))
    seldom = (counts <= STRAY_ROWS) & (counts < STRAY_SHARE * len(X))
    seldom |= np.array([name == BLANK_LEVEL for name in category.level_names] or False)
    seldom[-1] |= is_blank_flag
    if not seldom.any() or seldom.all():
        return category
    shares = counts / len(X)
    return replace(category, chances=np.where(seldom, shares, shares[~seldom].mean()))


def column_ranges(X: Floats) -> tuple[Floats, Floats, Mask]:
    """Each column's least and greatest value, and whether it holds no others."""
    low, high = X.min(axis=0), X.max(axis=0)
    two_valued = np.ones(X.shape[1], dtype=bool)
    for rows in blocks(len(X), rows_per_block(X.shape[1])):
        two_valued &= ((X[rows] == low) | (X[rows] == high)).all(axis=0)
    return low, high, two_valued
