"""Line up the values that come beside a table, a row each, with the table's rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import Mask
from .._utils.checks import listing
from . import frames
from .errors import TableError


def shared_index(*parts: Any) -> pd.Index | None:
    """The index of the first part that has one."""
    return next((part.index for part in parts if isinstance(part, pd.Series | pd.DataFrame)), None)


def columns_beside(values: Any, what: str, rows: int, index: pd.Index | None) -> list[pd.Series]:
    """``values`` as columns in the table's row order. A column without a name has ``None``."""
    if isinstance(values, dict):
        parts = [(name, column_beside(each, what, rows, index)) for name, each in values.items()]
        return [column.rename(str(name)) for name, column in parts]
    if isinstance(values, pd.MultiIndex):
        values = values.to_frame(index=False).set_axis(values if index is None else index)
    if not pd.api.types.is_list_like(values) and not hasattr(values, "__array__"):
        raise TableError(f"{what} is {values!r}. Give a value for each of the {rows:,} rows.")
    if frames.has_names(values):
        columns = [frames.column_of(values, k) for k in range(values.shape[1])]
    elif isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        columns = [pd.Series(values)]
    else:
        array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
        if array.ndim not in (1, 2):
            raise TableError(f"{what} has shape {array.shape}. Give a value for each row.")
        name = getattr(values, "name", None) or None
        columns = [pd.Series(each, name=name).infer_objects() for each in np.atleast_2d(array.T)]
    if not columns or len(columns[0]) != rows:
        count = len(columns[0]) if columns else 0
        raise TableError(f"{what} has {count:,} rows, and not {rows:,}. Give a value for each.")
    if index is not None and isinstance(values, pd.Series | pd.DataFrame):
        return [_by_label(column, what, index) for column in columns]
    return columns if index is None else [column.set_axis(index) for column in columns]


def column_beside(values: Any, what: str, rows: int, index: pd.Index | None) -> pd.Series:
    columns = columns_beside(values, what, rows, index)
    if len(columns) > 1:
        raise TableError(f"{what} has {len(columns)} columns. Give one.")
    return columns[0]


def as_mask(values: Any, what: str, rows: int, index: pd.Index | None = None) -> Mask:
    """A boolean for each row; true everywhere for ``None``."""
    if values is None:
        return np.ones(rows, dtype=bool)
    column = column_beside(values, what, rows, index)
    if column.dtype.kind != "b" or column.isna().any():
        raise TableError(
            f"{what} holds {listing(column.unique(), 4)}. Give a boolean for each row: a mask, "
            "not positions."
        )
    return column.to_numpy(bool, copy=True)


def _by_label(column: pd.Series, what: str, index: pd.Index) -> pd.Series:
    if column.index.equals(index):
        return column
    # 0, 1, 2, ... may be labels, or only what a Series gets when it is made from an array.
    counting = any(each.equals(pd.RangeIndex(len(index))) for each in (index, column.index))
    if not counting and index.is_unique and column.index.is_unique:
        order = column.index.get_indexer(index)
        if (order >= 0).all():
            return column.iloc[order]
    pairs = enumerate(zip(column.index, index, strict=True))
    row = next((row for row, (own, other) in pairs if own != other), 0)
    raise TableError(
        f"The index of {what} disagrees with that of X: at position {row} they have "
        f"{listing([column.index[row], index[row]])}. Pass {what}.loc[X.index] to match the rows "
        f"by label, or {what}.to_numpy() to match them by position."
    )
