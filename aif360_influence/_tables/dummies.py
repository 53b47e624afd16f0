"""Recognise one-hot blocks among columns of numbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .._utils.arrays import Floats, Mask
from .categories import Category

OTHER_LEVEL = "(other)"
# Columns such as is_male and is_pregnant may exclude each other, yet are separate facts.
_FLAG_PREFIXES = ("", "is", "has")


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
