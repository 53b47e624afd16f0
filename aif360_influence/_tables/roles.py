"""Read a whole table whose columns have roles: a label, protected columns, weights, features."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._utils.alerts import warn
from .._utils.arrays import Ints
from .._utils.checks import as_weights, listing
from ..exceptions import DataWarning
from .columns import CellFormat, read_column, read_feature
from .doubts import LEAST_ROWS, warn_of_row_numbers
from .errors import TableError, noting, refuse
from .matching import as_list

# The roles that a column may have beside another, or beside being a feature.
SHARED = ("categorical", "control")


@dataclass(frozen=True)
class Roles:
    """What the user says of a table's columns."""

    label: str | None
    protected: Sequence[str]
    # The favourable values of the label, and the privileged ones of protected columns.
    wanted: Mapping[str, Any]
    weights: str | None
    categorical: Collection[str]
    cells: CellFormat

    def read(
        self, table: pd.DataFrame, names: Sequence[str], required: Sequence[str], own_model: bool
    ) -> tuple[pd.DataFrame, Ints]:
        """The roles and the features ``names``, and the positions of the rows that take part.

        A user's ``own_model`` may know what to do with free text or dates, so it gets them unread.
        """
        errors: list[TableError] = []
        read = {}
        for name in filter(None, dict.fromkeys([self.label, *self.protected, *required])):
            # A value that the user names is no blank.
            values = [*self.cells.not_missing, *as_list(self.wanted.get(name, ()))]
            cells, codes = replace(self.cells, not_missing=values), name in self.categorical
            with noting(errors):
                is_group = name in self.protected
                read[name] = read_column(table[name], cells, categorical=codes, names=is_group)
        positions = complete_rows(len(table), {n: read[n] for n in required if n in read})
        kept: Any = slice(None) if len(positions) == len(table) else positions
        rows, read = table.iloc[kept], {name: column.iloc[kept] for name, column in read.items()}
        features = [name for name in names if name not in read]
        for name in features:
            with noting(errors):
                read[name] = self._feature(rows[name], own_model)
        refuse(errors)
        if self.weights:
            read[self.weights] = read_weight_column(rows[self.weights], self.cells)
        columns = pd.DataFrame({name: column.array for name, column in read.items()}, rows.index)
        warn_of_row_numbers(columns[features])
        blanks = columns[features].isna().sum()
        if counts := ", ".join(f"{n:,} in {name!r}" for name, n in blanks[blanks > 0].items()):
            warn(DataWarning(f"Blank cells: {counts}. They count as missing values."))
        return columns, positions

    def _feature(self, raw: pd.Series, own_model: bool) -> pd.Series:
        try:
            return read_feature(raw, self.cells, categorical=raw.name in self.categorical)
        except TableError as error:
            if not own_model or [each.option for each in error.remedies] != ["ignore"]:
                raise
            message = f"Column {raw.name!r} goes to your model as it is. {error.remedies[0]}"
            warn(DataWarning(message))
            return raw


def check_roles(named: Mapping[str, Sequence[str]], columns: Sequence[str]) -> None:
    """Each role's columns must be in the table, and have no other role but a shared one."""
    if absent := [name for names in named.values() for name in names if name not in columns]:
        raise TableError(
            f"The table has no column {listing(absent)}. Its columns: {listing(columns, 60)}."
        )
    taken = [name for role, names in named.items() if role not in SHARED for name in {*names}]
    if twice := sorted({name for name in taken if taken.count(name) > 1}):
        raise TableError(f"Column {listing(twice)} is named twice. Give each role its own column.")


def complete_rows(rows: int, required: Mapping[str, pd.Series]) -> Ints:
    """The positions of the rows that have a value in each of these columns, as they were read."""
    filled = np.ones(rows, bool) & np.all([each.notna() for each in required.values()], axis=0)
    if not filled.any():
        raise TableError(f"No row has a value in {listing(required)}. Fill some in.")
    if not filled.all():
        blank_in = " or ".join(map(repr, required))
        warn(DataWarning(f"{np.sum(~filled):,} row(s) with a blank {blank_in} take no part."))
    return np.flatnonzero(filled)


def read_weight_column(raw: pd.Series, cells: CellFormat) -> pd.Series:
    column, what = read_column(raw, cells), f"the weights column {raw.name!r}"
    if column.dtype.kind != "f":
        raise TableError(f"There is text in {what}. Give it a number in every row.")
    return pd.Series(as_weights(column, len(column), what), column.index)


def without_totals(table: pd.DataFrame, cells: CellFormat) -> pd.DataFrame:
    """Without a last row that holds the sum of some column, whatever it is called."""
    if len(table) <= LEAST_ROWS:
        return table

    def numbers(column: pd.Series) -> pd.Series:
        return cells.numbers(column.astype(object).map(str).str.strip())

    for name, column in table.items():
        last = numbers(column.iloc[-1:]).item()
        # Only a cell that stands out is worth the reading of a long column.
        if abs(last) > 2 * numbers(column.iloc[-100:-1]).abs().max():
            above = numbers(column.iloc[:-1]).dropna()
            if np.count_nonzero(above) >= LEAST_ROWS and np.isclose(above.sum(), last, 1e-4, 0):
                message = f"The last row, {listing(table.index[-1:])}, holds the total of {name!r}"
                warn(DataWarning(f"{message}, and takes no part."))
                return table.iloc[:-1]
    return table
