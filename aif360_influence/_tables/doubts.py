"""Notice columns that would mislead: IDs, wild values, and copies of a group or of the label."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from .._utils.alerts import warn
from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import listing
from ..exceptions import DataWarning
from .columns import FEW_LEVELS
from .errors import Remedy
from .frames import codes_of

# Wild values are at most this share of a column, and lie beyond a gap of this many times the
# range of the others. A long tail has no such gap.
WILD_SHARE = 0.01
WILD_GAP = 5
# A column restates the groups if it leaves under this share of a blind guess's mistakes.
_MISTAKES_LEFT = 0.05
# With fewer rows outside the largest group, or fewer rows a value, chance could do that.
LEAST_ROWS = 10


def inlier_range(values: Floats) -> tuple[float, float]:
    """The least and the greatest value that is not wild. ``values`` has no blanks."""
    low, high = float(values.min()), float(values.max())
    # If a part of the column spans nearly all its range, no gap can be wide enough.
    part = np.quantile(values[:: 1 + len(values) // 2000], [0.05, 0.95])
    if len(values) < 2 * LEAST_ROWS or high - low <= WILD_GAP * np.ptp(part):
        return low, high
    few = max(1, int(WILD_SHARE * len(values)))
    ordered = np.sort(values)
    top, bottom = ordered[-few - 1 :], ordered[few::-1]
    return -_last_inlier(-bottom, -top[0]), _last_inlier(top, bottom[0])


def winsorized(values: Floats) -> Floats:
    """With wild values drawn in to the range of the others."""
    return values.clip(*inlier_range(values))


def _last_inlier(tail: Floats, start: float) -> float:
    """The value of an ascending ``tail`` before its first wide gap."""
    spans = tail[:-1] - start
    wide = (np.diff(tail) > WILD_GAP * spans) & (spans > 0)
    return float(tail[wide.argmax() if wide.any() else -1])


def warn_of_wild_values(columns: Iterable[pd.Series]) -> None:
    found = []
    for column in (each for each in columns if each.dtype.kind in "iuf"):
        values = np.ascontiguousarray(column.to_numpy(float, na_value=np.nan))
        if not (finite := np.isfinite(values)).any():
            continue
        low, high = inlier_range(values if finite.all() else values[finite])
        if len(wild := np.flatnonzero((values < low) | (values > high))):
            found.append(
                f"{column.name!r} is {values[wild[0]]:.10g} in row "
                f"{listing(column.index[wild], 1)}, where the others run from {low:.10g} to "
                f"{high:.10g}"
            )
    if found:
        advice = 'Check for a slip, a code for "unknown" or a row of totals.'
        warn(DataWarning(f"Wild values: {'; '.join(found[:10])}. {advice}"))


def warn_of_row_numbers(columns: pd.DataFrame) -> None:
    """Different whole numbers, so close together that amounts would have repeated."""
    for name, column in columns.items():
        if column.dtype.kind == "f" and len(values := column.dropna()) > FEW_LEVELS:
            close = len(values) ** 2 > 20 * np.ptp(values)
            if close and (values.iloc[:1000] % 1 == 0).all() and values.is_unique:
                message = f"Column {name!r} numbers the rows, like an ID, and is used as a feature."
                warn(DataWarning(f"{message} {Remedy('leave it out', 'ignore', name)}"))


def warn_of_restated(columns: pd.DataFrame, hidden: Mapping[str, Ints], favorable: Mask) -> None:
    """``hidden`` has each row's level, or -1, of the attributes that the model is not given."""
    effects = [
        (f"the protected attribute {name!r}", codes, "is not blind")
        for name, codes in hidden.items()
    ]
    effects.append(("the label", 1 * favorable, "only copies it, so edits can hardly move it"))
    for what, codes, effect in effects:
        known = columns[codes >= 0]
        if found := [name for name, each in known.items() if restates(each, codes[codes >= 0])]:
            message = f"Column {listing(found)} restates {what}. A model that sees it {effect}."
            warn(DataWarning(f"{message} Leave the column out."))


def restates(column: pd.Series, codes: Ints) -> bool:
    """Whether the column gives away nearly every row's code."""
    blind_mistakes = len(codes) - np.bincount(codes, minlength=1).max()
    if blind_mistakes < LEAST_ROWS:
        return False
    numeric = column.dtype.kind in "iuf"
    values = pd.factorize(column, sort=True)[0] + 1 if numeric else codes_of(column)
    counts = np.zeros((values.max() + 1, codes.max() + 1), dtype=int)
    np.add.at(counts, (values, codes), 1)
    mistakes = len(codes) - counts.max(axis=1).sum()
    in_ranges = np.count_nonzero(np.diff(counts[1:].argmax(axis=1))) <= counts.shape[1]
    # Among many values each has one group anyway, unless the groups lie in a few ranges.
    if len(counts) * LEAST_ROWS > len(codes) and not (numeric and in_ranges):
        return False
    return bool(mistakes <= _MISTAKES_LEFT * blind_mistakes)


def follows(values: Ints, codes: Ints) -> bool:
    """Whether rows that have the same code always have the same value."""
    one_each = np.zeros(codes.max(initial=0) + 1, values.dtype)
    one_each[codes] = values
    return bool((one_each[codes] == values).all())
