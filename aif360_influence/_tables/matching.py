"""Split a column in two by the values, thresholds or function that the user gave."""

from __future__ import annotations

import itertools
import operator
import re
import unicodedata
import warnings
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.arrays import Mask
from .._utils.checks import listing
from .columns import CellFormat, fold, is_text
from .errors import TableError

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "": operator.eq,
}
_TRUTH: dict[Any, bool] = {"True": True, "False": False}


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
                f"Its values: {_choices(column)}."
            )
        matches |= found
    if matches.all() or not matches.any():
        raise TableError(
            f"{'Every' if matches.all() else 'No'} row of column {column.name!r} is {role}, which "
            f"leaves one class. Name only some of its values: {_choices(column)}."
        )
    if is_text(column):
        _warn_of_look_alikes(column, matches, role)
    return Split(matches, {0.0: _describe(column, ~matches), 1.0: _describe(column, matches)})


def _warn_of_look_alikes(column: pd.Series, matches: Mask, role: str) -> None:
    """A value such as "yes." beside "yes" would otherwise pass unseen into the other class."""

    def bare(value: str) -> str:
        return fold(unicodedata.normalize("NFKC", value)).rstrip(".,;:!")

    named = {bare(value): value for value in column[matches].unique()}
    for value in column[~matches].unique():
        if bare(value) in named:
            warnings.warn(
                f"In column {column.name!r}, {named[bare(value)]!r} is {role} but {value!r} is "
                f"not. If they mean the same, name both as {role}.",
                stacklevel=5,
            )


def _matching(column: pd.Series, value: Any, cells: CellFormat) -> Mask:
    if callable(value):
        return np.array([bool(value(_TRUTH.get(cell, cell))) for cell in column])
    if is_text(column):
        # A value such as ">50K" is a name here, not a threshold.
        wanted = {fold(value), *_other_spellings(value)}
        return column.isin([v for v in column.cat.categories if fold(v) in wanted]).to_numpy()
    sign, number = "", value
    if isinstance(value, str):
        sign, text = re.split(r"^\s*([<>]?=?)\s*", value.strip(), maxsplit=1)[1:]
        written = pd.Series([text], dtype=object)
        number = cells.numbers(written).fillna(CellFormat().numbers(written)).iloc[0]
    return np.asarray(_COMPARISONS.get(sign, operator.eq)(column, number), dtype=bool)


def _other_spellings(value: Any) -> list[str]:
    """In Python 1 equals 1.0 and True, so it names those levels too."""
    if not isinstance(value, Real | np.bool_) or not (number := float(value)).is_integer():
        return []
    return [fold(each) for each in (number, int(number), bool(number)) if each == value]


def _choices(column: pd.Series) -> str:
    if is_text(column):
        return listing(column.cat.remove_unused_categories().cat.categories, 20)
    return _describe(column, np.ones(len(column), dtype=bool))


def _describe(column: pd.Series, rows: Mask) -> str:
    """The values in these rows; numbers as ranges that hold no other row's."""
    if is_text(column):
        parts = list(column[rows].cat.remove_unused_categories().cat.categories)
    else:
        values, first = np.unique(column, return_index=True)
        parts = []
        for inside, run in itertools.groupby(zip(rows[first], values, strict=True), lambda p: p[0]):
            texts = [f"{value:.10g}" for _, value in run] if inside else []
            parts += texts if len(texts) <= 3 else [f"{texts[0]} to {texts[-1]}"]
    return ", ".join(parts[:6]) + (f" and {len(parts) - 6} more" if len(parts) > 6 else "")
