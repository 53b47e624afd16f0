"""Read a table's feature columns, and tell which of them cannot be turned into numbers."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from .._utils.alerts import warn
from .columns import CellFormat, is_text, read_column
from .errors import Remedy, TableError, TableWarning, noting, refuse

MAX_LEVELS = 500
# Up to this many levels a column is never taken for an ID, however short the table.
FEW_LEVELS = 20
_FIRST_ROWS = 5_000


def read_feature(raw: pd.Series, cells: CellFormat, *, categorical: bool = False) -> pd.Series:
    """As :func:`read_column`, but refuse an ID or free text, which a model could only memorise."""
    name = str(raw.name)
    # A million different texts take many seconds to read, and their first rows tell as much.
    head = raw.iloc[:_FIRST_ROWS]
    if raw.dtype.kind == "O" and len(raw) > len(head) and head.map(str).nunique() > 4 * MAX_LEVELS:
        read_feature(head, cells, categorical=categorical)
    column = read_column(raw, cells, categorical=categorical)
    if is_text(column):
        filled, distinct = int(column.notna().sum()), column.nunique()
        all_differ = distinct == filled > FEW_LEVELS / 2
        if distinct > MAX_LEVELS or distinct > max(FEW_LEVELS, filled / 2) or all_differ:
            raise TableError(
                f"Column {name!r} looks like an ID or free text: it has {distinct:,} different "
                f"values in {filled:,} rows (categories may have up to {MAX_LEVELS}).",
                Remedy("leave it out", "ignore", name),
            )
    return column


def read_features(
    frame: pd.DataFrame, cells: CellFormat, categorical: Collection[str] = ()
) -> pd.DataFrame:
    """Every column as floats or as categories, or else one error that names all that fail."""
    columns = {}
    errors: list[TableError] = []
    for name, raw in frame.items():
        with noting(errors):
            columns[name] = read_feature(raw, cells, categorical=name in categorical)
    refuse(errors)
    return pd.DataFrame({name: column.array for name, column in columns.items()}, frame.index)


def warn_of_row_numbers(columns: pd.DataFrame) -> None:
    for name in _row_numbers(columns):
        message = f"Column {name!r} numbers the rows, like an ID, and is used as a feature."
        warn(TableWarning(message, Remedy("leave it out", "ignore", name)))


def _row_numbers(columns: pd.DataFrame) -> Iterator[str]:
    """Columns of different whole numbers, so close together that amounts would have repeated."""
    for name, column in columns.items():
        if not is_text(column) and len(values := column.dropna()) > FEW_LEVELS:
            close = len(values) ** 2 > 20 * np.ptp(values)
            if close and (values[:1000] % 1 == 0).all() and values.is_unique:
                yield str(name)
