"""Split a column in two by the values, thresholds, bands or function that the user gave."""

from __future__ import annotations

import itertools
import operator
import re
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.alerts import warn
from .._utils.arrays import Mask
from .._utils.checks import listing
from ..exceptions import DataWarning
from .columns import CellFormat, fold, is_text
from .errors import TableError

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_BAND = r"\s*(\S+?)\s*(?:\.\.|\sto\s|[-–])\s*(\S+)\s*"
_TRUTH: dict[Any, bool] = {"True": True, "False": False}


class Sides(NamedTuple):
    """The rows that match, and words for the values that do not and for those that do."""

    matches: Mask
    words: tuple[str, str]


def as_list(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]


def is_range(value: Any) -> bool:
    """Whether ``value`` stands for many numbers: a threshold, a band or a function."""
    if isinstance(value, str):
        return value.lstrip().startswith(("<", ">")) or _band(value, CellFormat()) is not None
    return callable(value) or isinstance(value, pd.Interval)


def matching_any(column: pd.Series, wanted: Any, cells: CellFormat) -> Mask:
    return np.asarray(np.any([_matching(column, v, cells) for v in as_list(wanted)], axis=0))


def split_by(column: pd.Series, wanted: Any, role: str, cells: CellFormat) -> Sides:
    """``column`` has no blanks. Every wanted value must occur, and some row must not match."""
    for value in as_list(wanted):
        if not _matching(column, value, cells).any():
            raise TableError(
                f"The {role} value {value!r} matches no row of column {column.name!r}. "
                f"Its values: {_choices(column)}."
            )
    matches = matching_any(column, wanted, cells)
    if matches.all() or not matches.any():
        raise TableError(
            f"{'Every' if matches.all() else 'No'} row of column {column.name!r} is {role}, which "
            f"leaves one class. Name only some of its values: {_choices(column)}."
        )
    return Sides(matches, (_describe(column, ~matches), _describe(column, matches)))


def bands_of(column: pd.Series, split: Sides) -> tuple[list[str], list[str]]:
    """The stretches of numbers that match, and those that do not."""
    values, first = np.unique(column, return_index=True)
    sides = split.matches[first]
    changes = np.flatnonzero(np.diff(sides)) + 1
    starts, ends = values[np.r_[0, changes]].tolist(), values[np.r_[changes - 1, -1]].tolist()
    bands = [f"{start!r} to {end!r}" for start, end in zip(starts, ends, strict=True)]
    bands[0], bands[-1] = f"<={ends[0]!r}", f">={starts[-1]!r}"
    return (bands[::2], bands[1::2]) if sides[0] else (bands[1::2], bands[::2])


def edges_of(wanted: Any, cells: CellFormat) -> list[float]:
    """The numbers at which thresholds and bands, given as text, start or end."""
    edges = []
    for text in as_list(wanted):
        band = _band(text, cells)
        edges += [band.left, band.right] if band else [_number(text.lstrip("<>= ").strip(), cells)]
    return [edge for edge in edges if not np.isnan(edge)]


def rule_of(column: pd.Series, wanted: Any, split: Sides) -> tuple[Any, ...]:
    """``wanted`` as it can be stored: a function gives way to the bands that it accepted."""
    wanted = as_list(wanted)
    return tuple(bands_of(column, split)[0] if any(map(callable, wanted)) else wanted)


def warn_of_merged(column: pd.Series, wanted: Any, matches: Mask, role: str) -> None:
    """Name the values that fall on the other side unasked: one of them may mean "unknown"."""
    if not is_text(column) and any(map(is_range, as_list(wanted))):
        return
    counts = column[~matches].value_counts()
    if len(counts := counts[counts > 0]) > 1:
        shown = ", ".join(f"{listing([each])} ({n:,})" for each, n in counts.iloc[:12].items())
        message = (
            f"In column {column.name!r}, {len(counts)} values all count as un{role}: {shown}. If "
            f"one is {role} too, name it. If one means that the value is not known, make it blank."
        )
        warn(DataWarning(message))


def _matching(column: pd.Series, value: Any, cells: CellFormat) -> Mask:
    if callable(value):
        codes, distinct = pd.factorize(column)
        return np.array([bool(value(_TRUTH.get(cell, cell))) for cell in distinct], bool)[codes]
    if is_text(column):
        # A value such as ">50K" is a name here, not a threshold.
        wanted = spellings(value)
        return column.isin([v for v in column.cat.categories if fold(v) in wanted]).to_numpy()
    sign, number = "", value
    if isinstance(value, str):
        sign, text = re.split(r"^\s*([<>]?=?)\s*", value.strip(), maxsplit=1)[1:]
        number = _band(value, cells) or _number(text, cells)
    if isinstance(number, pd.Interval):
        return column.between(number.left, number.right, number.closed).to_numpy()
    return np.asarray(_COMPARISONS.get(sign, operator.eq)(column, number), dtype=bool)


def _number(text: str, cells: CellFormat) -> float:
    written = pd.Series([text], dtype=object)
    return float(cells.numbers(written).fillna(CellFormat().numbers(written)).iloc[0])


def _band(text: str, cells: CellFormat) -> pd.Interval[float] | None:
    """The band that "25..60", "25 to 60" or "25-60" stands for, with both its ends."""
    if ends := re.fullmatch(_BAND, text):
        low, high = (_number(end, cells) for end in ends.groups())
        if low <= high:
            return pd.Interval(low, high, closed="both")
    return None


def spellings(value: Any) -> list[str]:
    """``value`` as text is compared. In Python 1 equals 1.0 and True, so it names those too."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+", value):
        return [value, f"{value}.0"]
    if not isinstance(value, Real | np.bool_) or not (number := float(value)).is_integer():
        return [fold(value)]
    return [fold(each) for each in (value, number, int(number), bool(number)) if each == value]


def _choices(column: pd.Series) -> str:
    if is_text(column):
        return listing(column.cat.remove_unused_categories().cat.categories, 20)
    return _describe(column, np.ones(len(column), dtype=bool))


def _describe(column: pd.Series, rows: Mask) -> str:
    """The values in these rows; numbers as ranges that hold no other row's."""
    if is_text(column):
        parts = list(column.cat.categories[np.sort(pd.unique(column.cat.codes.to_numpy()[rows]))])
    else:
        values, first = np.unique(column, return_index=True)
        parts = []
        for inside, run in itertools.groupby(zip(rows[first], values, strict=True), lambda p: p[0]):
            texts = [f"{value:.10g}" for _, value in run] if inside else []
            parts += texts if len(texts) <= 3 else [f"{texts[0]} to {texts[-1]}"]
    return ", ".join(parts[:6]) + (f" and {len(parts) - 6} more" if len(parts) > 6 else "")
