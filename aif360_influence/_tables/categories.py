"""Discrete columns and one-hot blocks."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

import numpy as np

from .._utils.arrays import Floats, Ints, Mask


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
    # For one column: the values that part its levels, where those are not their midpoints.
    cuts: Floats | None = None
    # The level of each stretch between the cuts, where a level has several, as beside a band.
    stretches: Ints | None = None
    # For one column whose levels are ranges: real values of each level, a row a level.
    members: Floats | None = None
    # How often each level is drawn, where that is not equally often.
    chances: Floats | None = None
    # Other columns that copy this one, and their values in real rows: (levels, rows, copies).
    copies: Ints | None = None
    copied: Floats | None = None

    @classmethod
    def of_column(cls, name: str, column: int, values: Floats) -> Category:
        return cls(name, np.array([column]), values[:1], np.full(len(values), column), values)

    def __len__(self) -> int:
        return len(self.level_values)

    def codes(self, X: Floats) -> Ints:
        """The level of each row."""
        if len(self.columns) == 1:
            midpoints = (self.level_values[1:] + self.level_values[:-1]) / 2
            cuts = midpoints if self.cuts is None else self.cuts
            stretch = np.searchsorted(cuts, X[:, self.columns[0]])
            return stretch if self.stretches is None else self.stretches[stretch]
        # A dropped level comes last, and is what remains where no dummy is set.
        codes = np.full(len(X), len(self) - 1)
        cold = dict(zip(self.columns, self.background, strict=True))
        for code, column in enumerate(self.level_columns):
            if self.level_values[code] > cold[column]:
                codes[X[:, column] > (self.level_values[code] + cold[column]) / 2] = code
        return codes

    def mark(self, X: Floats, codes: Ints, rng: np.random.Generator | None = None) -> None:
        """Set the levels, in rows that hold the background. ``rng`` draws from within a range."""
        values = self.level_values[codes]
        real = self.copied if self.members is None else self.members
        if real is not None:
            count = real.shape[1]
            ranks = count // 2 if rng is None else rng.integers(count, size=len(codes))
            values = values if self.members is None else self.members[codes, ranks]
            if self.copied is not None:
                X[:, self.copies] = self.copied[codes, ranks]
        X[np.arange(len(X)), self.level_columns[codes]] = values

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        if self.chances is None:
            return rng.integers(len(self), size=count)
        return rng.choice(len(self), size=count, p=self.chances)

    def only(self, levels: Mask) -> Category:
        """The same columns, with fewer levels to take."""
        return replace(
            self,
            level_columns=self.level_columns[levels],
            level_values=self.level_values[levels],
            level_names=tuple(itertools.compress(self.level_names, levels)),
            chances=None,
        )
