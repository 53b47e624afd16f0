"""Line up the values that come beside a table, a row each, with the table's rows."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._utils.alerts import warn
from .._utils.arrays import Floats, Mask
from .._utils.checks import as_weights, listing
from ..exceptions import DataWarning
from . import frames
from .errors import TableError

# A longer list is taken for a column of values, and not for names.
_MOST_NAMES = 10


def shared_index(*inputs: Any) -> pd.Index | None:
    """The index of the first input that has one, alone or in a dict or a list of columns."""
    for given in inputs:
        parts = list(given.values()) if isinstance(given, Mapping) else given
        for part in parts[:_MOST_NAMES] if isinstance(parts, list | tuple) else [parts]:
            if isinstance(part, pd.Series | pd.DataFrame):
                return part.index
    return None


def columns_beside(values: Any, what: str, rows: int, index: pd.Index | None) -> list[pd.Series]:
    """``values`` as columns in the table's row order. A column without a name has ``None``."""
    if isinstance(values, Mapping):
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
        raise TableError(
            f"{what} has {count:,} rows, and not {rows:,}. Give a value for each or, where blanks "
            "are allowed, add them with .reindex(X.index)."
        )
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


def read_weights(sample_weight: Any, rows: int, index: pd.Index | None) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    column = column_beside(sample_weight, "sample_weight", rows, index)
    if len(text := column[pd.to_numeric(column, errors="coerce").isna()].dropna()):
        raise TableError(f"sample_weight must hold numbers, and not {listing(text.unique(), 4)}.")
    return np.array(as_weights(column, rows))


def column_in(X: Any, given: Any, what: str, index: pd.Index | None) -> pd.Series:
    """The values that are ``given``, or the column or index level of ``X`` that it names."""
    if isinstance(given, str):
        return _named_column(X, given, what)
    return column_beside(given, what, X.shape[0], index)


def columns_in(
    X: Any, given: Any, what: str, index: pd.Index | None, unnamed: str = "group"
) -> list[pd.Series]:
    """As :func:`column_in`, for one column or several, each under a name of its own."""
    rows, is_list = X.shape[0], isinstance(given, list | tuple | pd.Index)
    is_tuple_name = isinstance(given, tuple) and str(given) in frames.names_of(X)
    if isinstance(given, str | Real) or is_tuple_name:
        return [_named_column(X, str(given), what)]
    if is_list and len(given) and all(isinstance(each, pd.Series) for each in given):
        columns = [column_beside(each, what, rows, index) for each in given]
    elif is_list and 0 < len(given) < min(rows, _MOST_NAMES):
        return [_named_column(X, name, what) for name in dict.fromkeys(map(str, given))]
    else:
        columns = columns_beside(given, what, rows, index)
    spare = spare_names(len(columns), unnamed)
    own = [spare[k] if each.name is None else str(each.name) for k, each in enumerate(columns)]
    if len(set(own)) < len(own):
        raise TableError(f"{what} has the columns {listing(own)}. Name each once.")
    return [column.rename(name) for column, name in zip(columns, own, strict=True)]


def spare_names(count: int, kind: str = "group") -> list[str]:
    """What columns are called if they come without names."""
    return [kind] if count == 1 else [f"{kind} {k}" for k in range(count)]


def warn_of_other_index(index: pd.Index, **beside: Any) -> None:
    """For rows that go by position. A fresh 0, 1, 2, ... says nothing, unless one is a shuffle."""
    for what, values in beside.items():
        own = values.index if isinstance(values, pd.Series | pd.DataFrame) else index
        if not own.equals(index) and (not _is_counting(own, index) or set(own) == set(index)):
            message = f"The index of {what} disagrees with that of X, and rows go by position."
            warn(DataWarning(f"{message} To match them by label, pass {what}.loc[X.index]."))


def _is_counting(*indexes: pd.Index) -> bool:
    """0, 1, 2, ... may be labels, or only what a Series gets when it is made from an array."""
    return any(each.equals(pd.RangeIndex(len(each))) for each in indexes)


def _named_column(X: Any, name: str, what: str) -> pd.Series:
    """A column of ``X`` or, as ``aif360.sklearn`` has it, a level of its index."""
    if name in (names := frames.names_of(X)):
        return frames.column_of(X, names.index(name))
    if name in (levels := list(filter(None, frames.index_of(X).names))):
        return pd.Series(X.index.get_level_values(name), X.index, name=name)
    raise TableError(
        f"{what} names {name!r}, but X has {listing(names + levels) or 'no columns'}. To keep a "
        "column from the model, give its values instead of its name."
    )


def _by_label(column: pd.Series, what: str, index: pd.Index) -> pd.Series:
    if column.index.equals(index):
        return column
    if not _is_counting(index, column.index) and index.is_unique and column.index.is_unique:
        order = column.index.get_indexer(index)
        if (order >= 0).all():
            return column.iloc[order]
    pairs = enumerate(zip(column.index, index, strict=True))
    row = next((row for row, (own, other) in pairs if own != other), 0)
    raise TableError(
        f"The index of {what} disagrees with that of X, or of an earlier column: at position {row} "
        f"they have {listing([column.index[row], index[row]])}. Pass {what}.loc[X.index] to match "
        f"the rows by label, or {what}.to_numpy() to match them by position."
    )
