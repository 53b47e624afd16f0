"""Rows in two forms: as the user's model takes them, and as numbers for our own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import Floats, Ints


class Table:
    """Rows of features. ``given`` is for the user's model, and ``numbers`` for ours."""

    def __init__(self, given: Any, numbers: Floats, names: Sequence[str], index: pd.Index) -> None:
        self.given = given
        self.numbers = numbers
        self.names = tuple(names)
        self.index = index

    @classmethod
    def read(cls, X: Any) -> Table:
        """A user's table, encoded by a schema that is fitted to it."""
        frame = pd.DataFrame(X)
        return cls(X, frame.to_numpy(float), [str(name) for name in frame], frame.index)

    @classmethod
    def of_numbers(cls, numbers: Floats, names: Sequence[str]) -> Table:
        """Features that are already encoded, as an AIF360 dataset's are."""
        return cls(numbers, numbers, names, pd.RangeIndex(len(numbers)))

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Ints | slice) -> Table:
        given = self.given.iloc[rows] if hasattr(self.given, "iloc") else self.given[rows]
        return Table(given, self.numbers[rows], self.names, self.index[rows])

    def altered(self, rows: Ints, numbers: Floats) -> Table:
        """Individuals with these ``numbers``. What numbers cannot hold comes from ``rows``."""
        given = (
            pd.DataFrame(numbers, columns=self.given.columns)
            if hasattr(self.given, "iloc")
            else numbers
        )
        return Table(given, numbers, self.names, pd.RangeIndex(len(rows)))

    def like(self, X: Any) -> Table:
        """New rows, read as these were."""
        return Table.read(X)

    def readable(self) -> pd.DataFrame:
        """The rows in the user's own column names and values."""
        return pd.DataFrame(np.asarray(self.numbers), self.index, list(self.names))
