"""Discrete columns and one-hot blocks, and how to recognise the blocks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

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

    @classmethod
    def of_column(cls, name: str, column: int, values: Floats) -> Category:
        return cls(name, np.array([column]), values[:1], np.full(len(values), column), values)

    def __len__(self) -> int:
        return len(self.level_values)

    def codes(self, X: Floats) -> Ints:
        """The level of each row."""
        if len(self.columns) == 1:
            midpoints = (self.level_values[1:] + self.level_values[:-1]) / 2
            return np.searchsorted(
                midpoints if self.cuts is None else self.cuts, X[:, self.columns[0]]
            )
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


def one_hot_blocks(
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

    # Without such names, a block is neighbours of which no row sets two. Every row must set
    # one, or else their names must start alike, as pandas.get_dummies(drop_first=True) has it.
    for start in np.flatnonzero(free & (high > low)).tolist():
        covered = np.zeros(len(X), dtype=bool)
        stop = start
        while stop < len(names) and free[stop] and not covered.all():
            if (covered & hot(stop)).any():
                break
            covered |= hot(stop)
            stop += 1
        if dropped := not covered.all():
            while stop > start + 1 and _shared_prefix(names[start:stop]).lower() in _FLAG_PREFIXES:
                stop -= 1
        if stop > start + 1:
            free[start:stop] = False
            members, prefix = names[start:stop], _shared_prefix(names[start:stop])
            levels = [member.removeprefix(f"{prefix}_") for member in members]
            yield as_block(prefix or "/".join(members), list(range(start, stop)), levels, dropped)


def _shared_prefix(names: Sequence[str]) -> str:
    prefix = names[0]
    while prefix and not all(name.startswith(f"{prefix}_") for name in names):
        prefix = prefix.rpartition("_")[0]
    return prefix
