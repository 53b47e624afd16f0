"""Rows in two forms: as the user's model takes them, and as numbers for our own."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from .._utils.arrays import Floats, Ints
from . import frames
from .errors import TableError, refuse
from .fields import NumberField
from .schema import Schema


class Decoder(Protocol):
    def decode(self, X: Floats) -> pd.DataFrame:
        """Encoded rows as a table for a person to read."""


class Table:
    """Rows of features. ``given`` is for the user's model, and ``numbers`` for ours.

    Each form is made when it is first wanted. Neither may be written to, as either may be the
    user's own memory.
    """

    def __init__(
        self, given: Any, schema: Schema, index: pd.Index, decoder: Decoder | None = None
    ) -> None:
        self.given, self.schema, self.index, self.decoder = given, schema, index, decoder

    @classmethod
    def read(cls, X: Any, schema: Schema | None = None) -> Table:
        """A user's table, encoded by a schema that is fitted to it."""
        X = frames.snapshot(frames.as_table(X))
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
        return cls(numbers, Schema(tuple(names), tuple(fields)), index, decoder)

    @property
    def names(self) -> tuple[str, ...]:
        """The columns of ``numbers``."""
        return self.schema.feature_names

    @cached_property
    def numbers(self) -> Floats:
        if not self.names:
            reasons = " ".join(self.schema.unused.values())
            raise TableError(f"No column holds numbers or categories. {reasons}".strip())
        return self.schema.numbers(self.given, self.schema.columns)

    @property
    def is_encoded(self) -> bool:
        """Whether the two forms have the same columns, as in a table of complete numbers."""
        return self.names == self.schema.columns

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
        return TablePart(self, rows)

    def altered(self, rows: Ints, numbers: Floats) -> Table:
        """Individuals with these ``numbers``. What numbers cannot hold comes from ``rows``."""
        return AlteredTable(self.take(rows), numbers)

    def like(self, X: Any) -> Table:
        """New rows, read as these were: a table, or a Series or dict for one row."""
        X = frames.lined_up(X, self.schema.columns)
        numbers = self.schema.numbers(X, self.schema.columns, new=True)
        given = frames.in_form_of(X, self.given)
        table = Table(given, self.schema, frames.index_of(X), self.decoder)
        table.numbers = numbers
        return table

    def readable(self) -> pd.DataFrame:
        """The rows in the user's own column names and values."""
        if self.decoder is not None:
            return self.decoder.decode(self.numbers).set_axis(self.index)
        frame = frames.as_pandas(self.given)
        return frame.set_axis(list(self.schema.columns), axis=1).set_axis(self.index)

    def __reduce__(self) -> tuple[Any, ...]:
        """A part goes to a worker without the table that it came from."""
        return Table, (self.given, self.schema, self.index, self.decoder)


class TablePart(Table):
    """Some rows of a table."""

    def __init__(self, whole: Table, rows: Ints | slice) -> None:
        self.schema, self.index, self.decoder = whole.schema, whole.index[rows], whole.decoder
        self.whole, self.rows = whole, rows

    @cached_property
    def given(self) -> Any:
        return frames.take_rows(self.whole.given, self.rows)

    @cached_property
    def numbers(self) -> Floats:
        whole = self.whole
        # A small table is encoded whole and once, and not again for each part.
        if "numbers" in vars(whole) or len(whole) * len(self.names) <= frames.SMALL:
            return whole.numbers[self.rows]
        return self.schema.numbers(self.given, self.schema.columns)


class AlteredTable(Table):
    """Rows whose numbers were changed, as twins' are."""

    def __init__(self, originals: Table, numbers: Floats) -> None:
        self.schema, self.decoder = originals.schema, originals.decoder
        self.index, self.originals, self.numbers = pd.RangeIndex(len(numbers)), originals, numbers

    @cached_property
    def given(self) -> Any:
        """Only the cells that differ are rewritten, so the rest keep their own spelling."""
        given = self.originals.given
        if self.is_encoded and isinstance(given, np.ndarray) and given.dtype == float:
            return self.numbers
        differs, changes = self.numbers != self.originals.numbers, {}
        for each, span in self.schema.spans():
            if len(rows := np.flatnonzero(differs[:, span].any(axis=1))):
                values = each.decode(self.numbers[rows, span], self.schema.cells)
                changes[self.schema.columns.index(each.name)] = rows, values
        return frames.with_changes(given, changes)
