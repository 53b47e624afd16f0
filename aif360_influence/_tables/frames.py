"""Work on a user's table in its own form: pandas, a NumPy array, or any frame narwhals knows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .._utils.arrays import Ints
from .._utils.checks import check_size, listing
from .errors import TableError

# For the column at each position: the rows to change, and their new values.
CellChanges = Mapping[int, tuple[Ints, NDArray[Any]]]

# A table of no more values than this is cheap to copy or to encode whole.
SMALL = 2**23


def as_table(X: Any) -> Any:
    """``X`` itself if it is a frame or an array. Nested lists become an array."""
    if isinstance(X, list | tuple):
        X = pd.DataFrame(X) if X and isinstance(X[0], Mapping) else pd.DataFrame(X).to_numpy()
    elif sparse.issparse(X):
        X = X.tocsr()
    elif not has_names(X) and hasattr(X, "__array__"):
        X = np.asarray(X)
    elif not has_names(X):
        raise TypeError(f"The table is a {type(X).__name__}. Give a DataFrame or an array.")
    if len(X.shape) != 2 or 0 in X.shape:
        raise ValueError(f"The table has shape {X.shape}. Give one with rows and columns.")
    check_size(X.shape[0], 0)
    check_size(0, X.shape[1])
    if (names := pd.Index(names_of(X))).has_duplicates:
        twice = listing(names[names.duplicated()].unique())
        raise TableError(f"Two columns are named {twice}. Rename one.")
    return X


def as_rows(X: Any) -> Any:
    """As :func:`as_table`, but a Series, a dict of values or a flat array is one row."""
    if isinstance(X, pd.Series):
        X = pd.DataFrame([X]).infer_objects()
    elif isinstance(X, Mapping):
        X = pd.DataFrame(X if all(map(pd.api.types.is_list_like, X.values())) else [X])
    elif isinstance(X, np.ndarray):
        X = np.atleast_2d(X)
    return as_table(X)


def has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or bool(nw.dependencies.is_into_dataframe(X))


def names_of(X: Any) -> list[str]:
    if not has_names(X):
        return [str(position) for position in range(X.shape[1])]
    return [str(name) for name in (X if isinstance(X, pd.DataFrame) else _wrapped(X)).columns]


def index_of(X: Any) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(X.shape[0])


def column_of(X: Any, position: int) -> pd.Series:
    """One column, named by text. Numbers held as objects come back as numbers."""
    if isinstance(X, pd.DataFrame):
        column = X.iloc[:, position].rename(str(X.columns[position]))
    elif isinstance(X, np.ndarray):
        column = pd.Series(X[:, position], name=str(position), copy=False)
    elif sparse.issparse(X):
        column = pd.Series(X[:, [position]].toarray().ravel(), name=str(position))
    else:
        series = _wrapped(X)[:, position]
        column = pd.Series(list(series) if series.dtype.is_nested() else series.to_numpy())
        column.name = series.name
    return column.infer_objects() if column.dtype == object else column


def codes_of(column: pd.Series) -> Ints:
    """A number for each distinct cell, and for the blank. Lists are compared as text."""
    nested = column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed")
    return pd.factorize(column.map(str) if nested else column, use_na_sentinel=False)[0]


def as_pandas(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X.set_axis(names_of(X), axis=1)
    return pd.concat([column_of(X, position) for position in range(X.shape[1])], axis=1)


def snapshot(X: Any) -> Any:
    """``X`` as it is now, safe from the user's later changes. A large array is not copied."""
    if isinstance(X, pd.DataFrame):
        # From version 3, pandas copies on writing.
        return X.copy(deep=int(pd.__version__.partition(".")[0]) < 3 and X.size <= SMALL)
    if has_names(X):
        return _wrapped(X).clone().to_native()
    return X.copy() if X.size <= SMALL else X


def take_rows(X: Any, rows: Ints | slice) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.iloc[rows]
    return _wrapped(X)[rows].to_native() if has_names(X) else X[rows]


def sample_rows(count: int, most: int = 5_000) -> Ints:
    """All rows, or a fixed random choice of them: a stride could fall in step with a pattern."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def with_changes(X: Any, changes: CellChanges) -> Any:
    """A copy of ``X`` with some cells changed. Every column keeps its type."""
    if sparse.issparse(X):
        return type(X)(with_changes(X.toarray(), changes))
    if isinstance(X, np.ndarray):
        X = X.copy()
        for position, (rows, values) in changes.items():
            X[rows, position] = _storable(values, X.dtype.kind in "iub")
        return X
    if isinstance(X, pd.DataFrame):
        X = X.copy()
        for position, (rows, values) in changes.items():
            cells = X.iloc[:, position].array.copy()
            values = _storable(values, cells.dtype.kind in "iu")
            cells[rows] = pd.Series(values).astype(X.dtypes.iloc[position]).array
            X.isetitem(position, pd.Series(cells, X.index, X.dtypes.iloc[position]))
        return X
    frame = _wrapped(X)
    for position, (rows, values) in changes.items():
        series = frame[:, position]
        whole = series.dtype.is_integer()
        cells = [None if pd.isna(v) else round(v) if whole else v for v in values.tolist()]
        new = nw.new_series(series.name, cells, backend=frame.implementation).cast(series.dtype)
        frame = frame.with_columns(series.scatter(rows.tolist(), new))
    return frame.to_native()


def lined_up(X: Any, names: Sequence[str], needed: Sequence[str] | None = None) -> Any:
    """New rows with the ``needed`` columns of ``names`` (all by default), in that order.

    An array has no names, so it must have every column in place.
    """
    X, needed = as_rows(X), list(names if needed is None else needed)
    unnamed = list(names) == [str(position) for position in range(len(names))]
    own = names_of(X)
    if not has_names(X) or (unnamed and not set(needed) <= set(own)):
        if len(own) != len(names):
            raise TableError(
                f"The new rows have {len(own)} columns, and the fitted ones had {len(names)}: "
                f"{listing(names, 12)}. Give the same columns."
            )
        own = list(names)
    if absent := [name for name in needed if name not in own]:
        raise TableError(
            f"The new rows lack the column(s) {listing(absent)}. They have {listing(own)}."
        )
    if own == needed:
        return X
    order = pd.Index(own).get_indexer(pd.Index(needed)).tolist()
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, order]
    return _wrapped(X)[:, order].to_native() if has_names(X) else X[:, order]


def in_form_of(X: Any, model: Any) -> Any:
    """Lined-up rows as the same kind of table as ``model``, with its names and categories."""
    if not has_names(model):
        return as_pandas(X).to_numpy() if has_names(X) else X
    if not isinstance(model, pd.DataFrame):
        if type(X) is type(model):
            return X
        cells = as_pandas(X).astype(object)
        columns = (column.tolist() for _, column in cells.where(cells.notna(), None).items())
        named = dict(zip(names_of(model), columns, strict=True))
        return nw.from_dict(named, backend=_wrapped(model).implementation).to_native()
    X = as_pandas(X).set_axis(model.columns, axis=1)
    for position, dtype in enumerate(model.dtypes):
        column = X.iloc[:, position]
        if isinstance(dtype, pd.CategoricalDtype) and column.dropna().isin(dtype.categories).all():
            X.isetitem(position, column.astype(object).astype(dtype))
        elif dtype.kind in "iuf" and column.dtype == object and column.isna().all():
            X.isetitem(position, column.astype(float))
    return X


def _wrapped(X: Any) -> Any:
    return nw.from_native(X, eager_only=True)


def _storable(values: NDArray[Any], whole: bool) -> NDArray[Any]:
    return np.rint(values) if whole and values.dtype.kind == "f" else values
