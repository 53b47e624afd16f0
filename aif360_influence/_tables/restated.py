"""Notice a column that says the same as a protected attribute, or as the label."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from .._utils.alerts import warn
from .._utils.arrays import Ints, Mask
from .._utils.checks import listing
from ..exceptions import DataWarning

# A column restates the groups if it leaves under this share of a blind guess's mistakes.
_MISTAKES_LEFT = 0.05
# With fewer rows outside the largest group, or fewer rows a value, chance could do that.
_LEAST_ROWS = 10


def warn_of_restated(
    columns: pd.DataFrame,
    attributes: Mapping[str, Ints],
    own: Collection[str],
    *,
    flipped: Collection[str],
) -> None:
    """``attributes`` gives each row's level, or -1. Their ``own`` columns are passed over."""
    for name, codes in attributes.items():
        known = codes >= 0
        found = [
            other
            for other, column in columns.items()
            if other not in own and _restates(column[known], codes[known])
        ]
        if found:
            effect = (
                "Twins leave it as it is, so flips read too low"
                if name in flipped
                else "A model that sees it is not blind"
            )
            warn(
                DataWarning(
                    f"Column {listing(found)} restates the protected attribute {name!r}. "
                    f"{effect}. Leave the column out."
                )
            )


def warn_of_restated_label(columns: pd.DataFrame, favorable: Mask, own: Collection[str]) -> None:
    """The protected attributes' ``own`` columns are passed over: that is bias, and not a leak."""
    codes = favorable.astype(np.intp)
    found = [
        name for name, column in columns.items() if name not in own and _restates(column, codes)
    ]
    if found:
        warn(
            DataWarning(
                f"Column {listing(found)} restates the label. A model that sees it only copies "
                "it, so its accuracy means little and edits can hardly move it. Leave the column "
                "out."
            )
        )


def _restates(column: pd.Series, codes: Ints) -> bool:
    blind_mistakes = len(codes) - np.bincount(codes, minlength=1).max()
    if blind_mistakes < _LEAST_ROWS:
        return False
    numeric = column.dtype.kind in "iuf"
    values = pd.factorize(column if numeric else column.map(str), sort=numeric)[0] + 1
    counts = np.zeros((values.max() + 1, codes.max() + 1), dtype=int)
    np.add.at(counts, (values, codes), 1)
    mistakes = len(codes) - counts.max(axis=1).sum()
    in_ranges = np.count_nonzero(np.diff(counts[1:].argmax(axis=1))) <= counts.shape[1]
    # Among many values each has one group anyway, unless the groups lie in a few ranges.
    if len(counts) * _LEAST_ROWS > len(codes) and not (numeric and in_ranges):
        return False
    return bool(mistakes <= _MISTAKES_LEFT * blind_mistakes)
