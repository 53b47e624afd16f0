"""Split a column in two by the values, thresholds or function that the user gave."""

from __future__ import annotations

import operator
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._core.arrays import Mask
from .._core.checks import listing
from .columns import CellFormat, fold, is_text
from .errors import TableError

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "": operator.eq,
}


class Split(NamedTuple):
    """The rows that match, and words for the values that do not and for those that do."""

    matches: Mask
    words: dict[float, str]


def as_list(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]


def split_by(column: pd.Series, wanted: Any, role: str, cells: CellFormat) -> Split:
    """``column`` has no blanks. Every wanted value must occur, and some row must not match."""
    matches = np.zeros(len(column), dtype=bool)
    for value in as_list(wanted):
        found = _matching(column, value, cells)
        if not found.any():
            raise TableError(
                f"The {role} value {value!r} matches no row of column {column.name!r}. "
                f"Its values: {_describe(column, quoted=True)}."
            )
        matches |= found
    if matches.all() or not matches.any():
        raise TableError(
            f"{'Every' if matches.all() else 'No'} row of column {column.name!r} is {role}, which "
            f"leaves one class. Name only some of its values: {_describe(column, quoted=True)}."
        )
    return Split(matches, {0.0: _describe(column[~matches]), 1.0: _describe(column[matches])})


def _matching(column: pd.Series, value: Any, cells: CellFormat) -> Mask:
    if callable(value):
        return np.array([bool(value(cell)) for cell in column])
    if is_text(column):
        # A value such as ">50K" is a name here, not a threshold.
        wanted = {fold(value), *_as_truth(value)}
        return column.isin([v for v in column.cat.categories if fold(v) in wanted]).to_numpy()
    sign, number = "", value
    if isinstance(value, str):
        sign, text = re.split(r"^\s*([<>]?=?)\s*", value.strip(), maxsplit=1)[1:]
        written = pd.Series([text], dtype=object)
        number = cells.numbers(written).fillna(CellFormat().numbers(written)).iloc[0]
    return np.asarray(_COMPARISONS.get(sign, operator.eq)(column, number), dtype=bool)


def _as_truth(value: Any) -> list[str]:
    """In Python 1 equals True, so it names that level of a boolean column."""
    return [fold(bool(value))] if not isinstance(value, str) and value in (0, 1) else []


def _describe(column: pd.Series, *, quoted: bool = False) -> str:
    if is_text(column):
        levels = list(column.cat.remove_unused_categories().cat.categories)
        if quoted:
            return listing(levels, 20)
        return ", ".join(levels[:6]) + (f" and {len(levels) - 6} more" if len(levels) > 6 else "")
    values = [f"{value:.10g}" for value in np.unique(column)]
    return ", ".join(values) if len(values) <= 6 else f"{values[0]} to {values[-1]}"
