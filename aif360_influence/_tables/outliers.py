"""Find the few values that lie wildly far from the rest of their column."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .._utils.alerts import warn
from .._utils.arrays import Floats
from .._utils.checks import listing
from ..exceptions import DataWarning

# Wild values are at most this share of a column, and lie beyond a gap of this many times the
# range of the others. A long tail has no such gap.
WILD_SHARE = 0.01
WILD_GAP = 5
# With fewer rows than this, the others do not show their range.
_LEAST_ROWS = 20


def tame_range(values: Floats) -> tuple[float, float]:
    """The least and the greatest value that is not wild. ``values`` has no blanks."""
    low, high = float(values.min()), float(values.max())
    # If a part of the column spans nearly all its range, no gap can be wide enough.
    part = np.quantile(values[:: 1 + len(values) // 2000], [0.05, 0.95])
    if len(values) < _LEAST_ROWS or high - low <= WILD_GAP * np.ptp(part):
        return low, high
    few = max(1, int(WILD_SHARE * len(values)))
    ordered = np.sort(values)
    top, bottom = ordered[-few - 1 :], ordered[few::-1]
    return -_last_tame(-bottom, -top[0]), _last_tame(top, bottom[0])


def _last_tame(tail: Floats, start: float) -> float:
    """The value of an ascending ``tail`` before its first wide gap."""
    spans = tail[:-1] - start
    wide = (np.diff(tail) > WILD_GAP * spans) & (spans > 0)
    return float(tail[wide.argmax() if wide.any() else -1])


def warn_of_wild_values(columns: Iterable[pd.Series]) -> None:
    found = []
    for column in columns:
        if column.dtype.kind not in "iuf":
            continue
        values = np.ascontiguousarray(column.to_numpy(float, na_value=np.nan))
        if not (finite := np.isfinite(values)).any():
            continue
        low, high = tame_range(values if finite.all() else values[finite])
        if len(wild := np.flatnonzero((values < low) | (values > high))):
            row = listing(column.index[wild[:1]])
            found.append(
                f"{column.name!r} is {values[wild[0]]:.10g} in row {row}"
                + (f" and far out in {len(wild) - 1:,} more" if len(wild) > 1 else "")
                + f", where the others run from {low:.10g} to {high:.10g}"
            )
    if found:
        rest = f"; and so in {len(found) - 10} more columns" if len(found) > 10 else ""
        warn(
            DataWarning(
                f"Wild values: {'; '.join(found[:10])}{rest}. Check for a slip, a code for "
                '"unknown" or a row of totals.'
            )
        )
