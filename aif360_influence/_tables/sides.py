"""A label or a protected column reduced to 1 and 0, in the fitted rows and in later ones."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._utils.arrays import Floats, Mask
from .._utils.checks import listing
from .columns import LITERAL, CellFormat, is_text, read_column, read_numbers
from .errors import TableError
from .matching import as_list, bands_of, is_range, matching_any, split_by, warn_of_merged

_EXAMPLES = 40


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
    # Cells of the user's table from each side, evenly ranked: just one if all are the same.
    examples: tuple[tuple[Any, ...], tuple[Any, ...]]

    @classmethod
    def learn(
        cls, raw: pd.Series, column: pd.Series, wanted: Any, role: str, cells: CellFormat
    ) -> SideField:
        split = split_by(column, wanted, role, cells)
        warn_of_merged(column, wanted, split.matches, role)
        wanted, others = as_list(wanted), None
        if not is_text(column) and any(map(callable, wanted)):
            wanted, others = bands_of(column, split)
        elif is_text(column) or not any(map(is_range, wanted)):
            wanted, others = (column[s].unique().tolist() for s in (split.matches, ~split.matches))
        words = split.words[0.0], split.words[1.0]
        others_seen = None if others is None else tuple(others)
        examples = _examples(raw, column, ~split.matches), _examples(raw, column, split.matches)
        return cls(str(column.name), is_text(column), tuple(wanted), others_seen, words, examples)

    @property
    def names(self) -> list[str]:
        return [self.name]

    @property
    def map(self) -> dict[float, str]:
        """The words, as AIF360's metadata has them."""
        return {0.0: self.words[0], 1.0: self.words[1]}

    def blanks(self, numbers: Floats) -> int:
        return 0

    @property
    def is_cut(self) -> bool:
        """Whether a threshold or a band makes the sides."""
        return not self.text and any(map(is_range, self.wanted))

    def read(self, raw: pd.Series, cells: CellFormat) -> pd.Series:
        return read_column(raw, cells, categorical=True) if self.text else read_numbers(raw, cells)

    def matches(self, raw: pd.Series) -> Mask:
        """Which of these values, written as Python's own, are wanted."""
        return matching_any(self.read(raw, LITERAL), self.wanted, LITERAL)

    def knows(self, values: NDArray[Any]) -> bool:
        """Whether these are values of the column itself, and not its codes 1 and 0."""
        if not self.text and not all(isinstance(value, Real) for value in values.tolist()):
            return False
        if self.others is None:
            return not set(values.tolist()) <= {0, 1}
        column = self.read(pd.Series(values), LITERAL)
        return bool(matching_any(column, (*self.wanted, *self.others), LITERAL).all())

    def restores(self, raw: pd.Series) -> bool:
        """Whether :meth:`decode` would give these very cells back."""
        low, high = self.examples
        return len(low) == len(high) == 1 and bool(raw.isin([*low, *high]).all())

    def decode(self, numbers: Floats, cells: CellFormat) -> NDArray[Any]:
        values = np.empty(len(numbers), dtype=object)
        for side, examples in enumerate(self.examples):
            rows = np.flatnonzero(numbers[:, 0] == side)
            choice = np.random.default_rng(0).integers(len(examples), size=len(rows))
            values[rows] = np.fromiter(examples, object)[choice]
        return values

    def encode(self, raw: pd.Series, cells: CellFormat, out: Floats) -> str | None:
        """Fill ``out``, and describe whatever the fitted rows did not have."""
        column = self.read(raw, cells)
        if column.isna().any():
            raise TableError(f"Column {self.name!r} has blanks. Fill them in, or drop those rows.")
        out[:, 0] = matches = matching_any(column, self.wanted, cells)
        if self.others is None:
            return None
        unseen = column[~matches & ~matching_any(column, self.others, cells)].unique()
        if len(unseen):
            return f"{listing(unseen, 6)} in {self.name!r}, which count as {self.words[0]}"
        return None


def _examples(raw: pd.Series, column: pd.Series, side: Mask) -> tuple[Any, ...]:
    rows = np.flatnonzero(side)[column[side].argsort().to_numpy()]
    cells = raw.iloc[rows[((np.arange(_EXAMPLES) + 0.5) * len(rows) / _EXAMPLES).astype(int)]]
    return tuple(cells.tolist()[: 1 if cells.nunique() == 1 else None])
