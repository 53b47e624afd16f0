"""Discrete columns and one-hot blocks, and how to recognise a block among numbers."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._utils.arrays import Floats, Ints, Mask

OTHER_LEVEL = "(other)"
# Columns such as is_male and is_pregnant may exclude each other, yet are separate facts.
_FLAG_PREFIXES = ("", "is", "has")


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


@dataclass(frozen=True)
class Dummies:
    """Finds blocks among the ``free`` columns, and takes their columns out of ``free``.

    Every block must be confirmed by its values: no row sets two of its columns.
    """

    X: Floats
    names: Sequence[str]
    low: Floats
    high: Floats
    free: Mask

    def named(self, known: Mapping[str, Collection[str]]) -> Iterator[Category]:
        """The ``known`` blocks, and then those in AIF360's convention, ``column=level``."""
        by_prefix = defaultdict(set)
        for name in self.names:
            if "=" in name:
                by_prefix[name.partition("=")[0]].add(name)
        for name, members in [*known.items(), *by_prefix.items()]:
            columns = [k for k in np.flatnonzero(self.free).tolist() if self.names[k] in members]
            hot = sum(map(self._hot, columns), np.zeros(len(self.X), dtype=int))
            if len(columns) > 1 and hot.max() == 1:
                levels = [self.names[column].removeprefix(f"{name}=") for column in columns]
                yield self._block(name, columns, levels, dropped=not hot.all())

    def neighbours(self, *, by_prefix: bool) -> Iterator[Category]:
        """Runs of columns of which every row sets one.

        ``by_prefix`` also accepts rows that set none, if the names start alike. That is how
        ``pandas.get_dummies(drop_first=True)`` has it, but unrelated flags can look the same.
        """
        names, free = self.names, self.free
        for start in np.flatnonzero(free & (self.high > self.low)).tolist():
            covered = np.zeros(len(self.X), dtype=bool)
            stop = start
            while stop < len(names) and free[stop] and not covered.all():
                if (covered & self._hot(stop)).any():
                    break
                covered |= self._hot(stop)
                stop += 1
            if dropped := not covered.all():
                while stop > start + 1 and _prefix(names[start:stop]).lower() in _FLAG_PREFIXES:
                    stop -= 1
            if stop > start + 1 and (by_prefix or not dropped):
                members, prefix = names[start:stop], _prefix(names[start:stop])
                levels = [member.removeprefix(f"{prefix}_") for member in members]
                name = prefix or "/".join(members)
                yield self._block(name, list(range(start, stop)), levels, dropped)

    def _hot(self, column: int) -> Mask:
        return np.asarray(self.X[:, column] > self.low[column])

    def _block(self, name: str, columns: list[int], levels: list[str], dropped: bool) -> Category:
        self.free[columns] = False
        seen = [
            (column, self.high[column], level)
            for column, level in zip(columns, levels, strict=True)
            if self.high[column] > self.low[column]
        ]
        other = columns[0], self.low[columns[0]], OTHER_LEVEL
        marked, values, names = zip(*seen, *[other] * dropped, strict=True)
        marks = np.array(marked), np.array(values)
        return Category(name, np.array(columns), self.low[columns], *marks, names)


def _prefix(names: Sequence[str]) -> str:
    prefix = names[0]
    while prefix and not all(name.startswith(f"{prefix}_") for name in names):
        prefix = prefix.rpartition("_")[0]
    return prefix
