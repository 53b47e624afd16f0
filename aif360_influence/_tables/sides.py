"""A label or a protected column reduced to 1 and 0, in the fitted rows and in later ones."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import Floats
from .._utils.checks import listing
from .columns import CellFormat, is_text, read_column, read_numbers
from .errors import TableError
from .matching import Split, as_list, is_range, matching_any


@dataclass(frozen=True)
class SideField:
    """1 where a cell is among the ``wanted``, and 0 elsewhere. ``words`` describes both sides.

    A function cannot be stored, so ``wanted`` then holds the values or bands that it accepted.
    ``others`` holds what the fitted rows had on the other side, or is ``None`` after a threshold.
    """

    name: str
    text: bool
    wanted: tuple[Any, ...]
    others: tuple[Any, ...] | None
    words: tuple[str, str]

    @classmethod
    def learn(cls, column: pd.Series, wanted: Any, split: Split) -> SideField:
        wanted, others = as_list(wanted), None
        if not is_text(column) and any(map(callable, wanted)):
            wanted, others = _bands(column, split)
        elif is_text(column) or not any(map(is_range, wanted)):
            wanted, others = (column[s].unique().tolist() for s in (split.matches, ~split.matches))
        words = split.words[0.0], split.words[1.0]
        others_seen = None if others is None else tuple(others)
        return cls(str(column.name), is_text(column), tuple(wanted), others_seen, words)

    @property
    def names(self) -> list[str]:
        return [self.name]

    @property
    def is_cut(self) -> bool:
        """Whether a threshold or a band makes the sides."""
        return not self.text and any(map(is_range, self.wanted))

    def read(self, raw: pd.Series, cells: CellFormat) -> pd.Series:
        return read_column(raw, cells, categorical=True) if self.text else read_numbers(raw, cells)

    def encode(self, raw: pd.Series, cells: CellFormat, out: Floats) -> str | None:
        """Fill ``out``, and describe whatever the fitted rows did not have."""
        column = self.read(raw, cells)
        if column.isna().any():
            raise TableError(
                f"Column {self.name!r} is blank in {column.isna().sum():,} row(s), which are "
                "then on neither side. Fill them in, or drop those rows."
            )
        out[:, 0] = matches = matching_any(column, self.wanted, cells)
        if self.others is None:
            return None
        unseen = column[~matches & ~matching_any(column, self.others, cells)].unique()
        if len(unseen):
            return f"{listing(unseen, 6)} in {self.name!r}, which count as {self.words[0]}"
        return None


def _bands(column: pd.Series, split: Split) -> tuple[list[str], list[str]]:
    """The stretches of numbers that match, and those that do not."""
    values, first = np.unique(column, return_index=True)
    sides = split.matches[first]
    changes = np.flatnonzero(np.diff(sides)) + 1
    starts, ends = values[np.r_[0, changes]].tolist(), values[np.r_[changes - 1, -1]].tolist()
    bands = [f"{start!r} to {end!r}" for start, end in zip(starts, ends, strict=True)]
    bands[0], bands[-1] = f"<={ends[0]!r}", f">={starts[-1]!r}"
    return (bands[::2], bands[1::2]) if sides[0] else (bands[1::2], bands[::2])
