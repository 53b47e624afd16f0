"""Rows in two forms: as the user's model takes them, and as numbers for our own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import Floats, Ints
from . import frames
from .errors import TableError, refuse
from .fields import NumberField
from .schema import Schema
from .sides import SideField

# Turns encoded rows into a table for a person to read.
Decoder = Callable[[Floats], pd.DataFrame]

# A table of fewer encoded values is encoded whole and once, not again for each part taken.
_SMALL = 2**23


class Table:
    """Rows of features. ``given`` is for the user's model, and ``numbers`` for ours.

    Each form is made when it is first wanted. Neither may be written to, as either may be the
    user's own memory.
    """

    def __init__(
        self,
        given: Any,
        schema: Schema,
        index: pd.Index,
        decoder: Decoder | None = None,
        numbers: Floats | None = None,
    ) -> None:
        self.schema, self.index, self.decoder = schema, index, decoder
        self._given, self._numbers = given, numbers

    @classmethod
    def read(cls, X: Any, schema: Schema | None = None) -> Table:
        """A user's table, encoded by a schema that is fitted to it."""
        X = frames.as_table(X)
        return cls(X, schema or Schema.learn(X), frames.index_of(X))

    @classmethod
    def of_numbers(
        cls,
        numbers: Floats,
        names: Sequence[str],
        index: pd.Index | None = None,
        decoder: Decoder | None = None,
    ) -> Table:
        """Features that are already encoded, as an AIF360 dataset's are."""
        medians = np.median(numbers[:: 1 + len(numbers) // 1000], axis=0).tolist()
        fields = (NumberField(*each, flagged=False) for each in zip(names, medians, strict=True))
        index = pd.RangeIndex(len(numbers)) if index is None else index
        return cls(numbers, Schema(tuple(names), tuple(fields)), index, decoder, numbers)

    @property
    def names(self) -> tuple[str, ...]:
        """The columns of ``numbers``."""
        return self.schema.feature_names

    @property
    def given(self) -> Any:
        if self._given is None:
            self._given = self._make_given()
        return self._given

    @property
    def numbers(self) -> Floats:
        if self._numbers is None:
            self._numbers = self._make_numbers()
        return self._numbers

    @property
    def named(self) -> Any:
        """``given`` for a model that picks its columns by name: an array becomes a DataFrame."""
        if frames.has_names(self.given):
            return self.given
        return pd.DataFrame(self.given, columns=list(self.schema.columns), copy=False)

    def __len__(self) -> int:
        return len(self.index)

    def check_all_encoded(self) -> None:
        """Refuse columns that ``numbers`` leaves out. A network would silently never see them."""
        remedy = "Convert or drop it, or give a model of your own that takes it."
        refuse([TableError(f"{reason} {remedy}") for reason in self.schema.unused.values()])

    def take(self, rows: Ints | slice) -> Table:
        return _Part(self, rows)

    def altered(self, rows: Ints, numbers: Floats) -> Table:
        """Individuals with these ``numbers``. What numbers cannot hold comes from ``rows``."""
        return _Altered(self.take(rows), numbers)

    def like(self, X: Any) -> Table:
        """New rows, read as these were: a table, or a Series or dict for one row."""
        X = frames.lined_up(X, self.schema.columns)
        numbers = self.schema.numbers(X, self.schema.columns, new=True)
        index = frames.index_of(X)
        return Table(frames.in_form_of(X, self.given), self.schema, index, self.decoder, numbers)

    def readable(self) -> pd.DataFrame:
        """The rows in the user's own column names and values."""
        if self.decoder is not None:
            return self.decoder(self.numbers).set_axis(self.index)
        frame = frames.as_pandas(self.given)
        return frame.set_axis(list(self.schema.columns), axis=1).set_axis(self.index)

    def numbers_at(self, rows: Ints | slice) -> Floats | None:
        """These rows of ``numbers``, unless encoding all rows for their sake would be wasteful."""
        if self._numbers is None and len(self) * len(self.names) > _SMALL:
            return None
        return self.numbers[rows]

    def _make_given(self) -> Any:
        raise NotImplementedError

    def _make_numbers(self) -> Floats:
        if not self.names:
            reasons = " ".join(self.schema.unused.values())
            raise TableError(f"No column holds numbers or categories. {reasons}".strip())
        return self.schema.numbers(self.given, self.schema.columns)

    def __reduce__(self) -> tuple[Any, ...]:
        """A part travels without the table that it came from, and without a second copy."""
        numbers = self._numbers if self._numbers is self.given else None
        return Table, (self.given, self.schema, self.index, self.decoder, numbers)


class _Part(Table):
    def __init__(self, whole: Table, rows: Ints | slice) -> None:
        super().__init__(None, whole.schema, whole.index[rows], whole.decoder)
        self.whole, self.rows = whole, rows

    def _make_given(self) -> Any:
        return frames.take_rows(self.whole.given, self.rows)

    def _make_numbers(self) -> Floats:
        numbers = self.whole.numbers_at(self.rows)
        return super()._make_numbers() if numbers is None else numbers


class _Altered(Table):
    def __init__(self, originals: Table, numbers: Floats) -> None:
        index = pd.RangeIndex(len(numbers))
        super().__init__(None, originals.schema, index, originals.decoder, numbers)
        self.originals = originals

    def _make_given(self) -> Any:
        """Only the cells that differ are rewritten, so the rest keep their own spelling."""
        given = self.originals.given
        if isinstance(given, np.ndarray) and given.dtype == float and self._is_own_encoding:
            return self.numbers
        differs, changes = self.numbers != self.originals.numbers, {}
        for each, span in self.schema.spans():
            assert not isinstance(each, SideField)
            if len(rows := np.flatnonzero(differs[:, span].any(axis=1))):
                values = each.decode(self.numbers[rows, span], self.schema.cells)
                changes[self.schema.columns.index(each.name)] = rows, values
        return frames.with_changes(given, changes)

    @property
    def _is_own_encoding(self) -> bool:
        return self.names == self.schema.columns
