"""How tuples, sparse arrays and pandas objects are stored.

A pandas pickle holds its internals, so that one made by pandas 3 does not open in pandas 2.
Rarer types of column, such as dates with a time zone, are still left to pandas.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Below this many numbers, leaving out the zeros saves too little to be worth it.
LEAST_SPARSE_SIZE = 500


class Codec(NamedTuple):
    """For each value that it ``takes``, ``build(*parts(value))`` equals the value."""

    takes: Callable[[Any], bool]
    parts: Callable[[Any], list[Any]]
    build: Callable[..., Any]


def _is(*types: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in types


def _is_mostly_zero(value: Any) -> bool:
    """As one-hot features are, and the edits of a round."""
    is_floats = type(value) is np.ndarray and value.dtype.kind == "f"
    return is_floats and value.size >= max(LEAST_SPARSE_SIZE, 1.25 * np.count_nonzero(value))


def _dense(shape: list[int], filled: NDArray[np.uint8], values: NDArray[Any]) -> NDArray[Any]:
    array = np.zeros(shape, values.dtype)
    array[np.unpackbits(filled, count=array.size).reshape(shape).astype(bool)] = values
    return array


def _values(column: pd.Series | pd.Index) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _text_parts(values: Any) -> list[Any]:
    codes, words = pd.factorize(values)
    small = codes.astype(np.min_scalar_type(-len(words) - 1))
    return [small, np.asarray(words, object), values.dtype.na_value is pd.NA]


def _text(codes: NDArray[Any], words: NDArray[Any], nullable: bool) -> Any:
    # Each version of pandas has its own type for ordinary text.
    dtype = "string" if nullable else pd.Series([""]).dtype
    return _values(pd.Series(np.array([*words, np.nan], object)[codes], dtype=dtype))


def _series(values: Any, index: pd.Index | None = None, name: Any = None) -> pd.Series:
    return pd.Series(values, index, values.dtype, name)


def _frame_parts(frame: pd.DataFrame) -> list[Any]:
    values = [_values(column) for _, column in frame.items()]
    return [values, frame.index, frame.columns, frame.attrs]


def _frame(values: list[Any], index: pd.Index, columns: pd.Index, attrs: Any) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(map(_series, values))), pd.RangeIndex(len(index)))
    frame.index, frame.columns, frame.attrs = index, columns, attrs
    return frame


CODECS = {
    "tuple": Codec(_is(tuple), list, lambda *items: items),
    "sparse": Codec(
        _is_mostly_zero, lambda a: [list(a.shape), np.packbits(a != 0), a[a != 0]], _dense
    ),
    "text": Codec(_is(pd.arrays.StringArray, pd.arrays.ArrowStringArray), _text_parts, _text),
    "categories": Codec(
        _is(pd.Categorical), lambda c: [c.codes, c.categories, c.ordered], pd.Categorical.from_codes
    ),
    "range": Codec(
        _is(pd.RangeIndex),
        lambda index: [index.start, index.stop, index.step, index.name],
        lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    ),
    "index": Codec(
        _is(pd.Index, pd.CategoricalIndex),
        lambda index: [_values(index), index.name],
        lambda values, name: pd.Index(values, values.dtype, name=name, tupleize_cols=False),
    ),
    "levels": Codec(
        _is(pd.MultiIndex),
        lambda index: [list(index.levels), list(index.codes), list(index.names)],
        lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    ),
    "series": Codec(_is(pd.Series), lambda s: [_values(s), s.index, s.name], _series),
    "table": Codec(_is(pd.DataFrame), _frame_parts, _frame),
}
