"""Encode feature columns as numbers, in AIF360's ``column=level`` convention."""

from __future__ import annotations

import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .._utils.checks import check_size
from .columns import is_text
from .errors import Remedy, TableError, TableWarning
from .space import blank_flag

BLANK_LEVEL = "(blank)"
MAX_LEVELS = 500
# Up to this many levels a column is never taken for an ID, however short the table.
FEW_LEVELS = 20


def check_feature(column: pd.Series, *, warn: bool = True) -> None:
    """Refuse an ID or free text, which a model could only memorise."""
    name, filled, distinct = str(column.name), int(column.notna().sum()), column.nunique()
    ignore = Remedy("leave it out", "ignore", name)
    if is_text(column):
        all_differ = distinct == filled > FEW_LEVELS / 2
        if distinct > MAX_LEVELS or distinct > max(FEW_LEVELS, filled / 2) or all_differ:
            raise TableError(
                f"Column {name!r} looks like an ID or free text: it has {distinct:,} different "
                f"values in {filled:,} rows (categories may have up to {MAX_LEVELS}).",
                ignore,
            )
    elif warn and distinct == filled > FEW_LEVELS and _numbers_the_rows(column.dropna()):
        message = f"Column {name!r} numbers the rows, like an ID, and is used as a feature."
        warnings.warn(TableWarning(message, ignore), stacklevel=4)


def _numbers_the_rows(distinct: pd.Series) -> bool:
    """Whether these are whole numbers so close together that amounts would have repeated."""
    return bool((distinct % 1 == 0).all() and len(distinct) ** 2 > 20 * np.ptp(distinct))


def encode(columns: Iterable[pd.Series]) -> pd.DataFrame:
    """Text becomes dummies. A blank number becomes the median, beside a flag that says so."""
    columns = list(columns)
    widths = [column.nunique() if is_text(column) else 1 for column in columns]
    check_size(len(columns[0]), sum(widths))
    encoded: list[tuple[str, np.ndarray]] = []
    for column in columns:
        name, blank = str(column.name), column.isna().to_numpy()
        if is_text(column):
            column = column.cat.remove_unused_categories()
            codes = column.cat.codes.to_numpy()
            encoded += [(f"{name}={v}", codes == k) for k, v in enumerate(column.cat.categories)]
            encoded += [(f"{name}={BLANK_LEVEL}", blank)] * bool(blank.any())
        elif not blank.all():
            encoded.append((name, column.fillna(column.median()).to_numpy()))
            encoded += [(blank_flag(name), blank)] * bool(blank.any())
    names = pd.Index([name for name, _ in encoded])
    if names.has_duplicates:
        raise TableError(
            f"Two columns are both encoded as {names[names.duplicated()][0]!r}. Rename one."
        )
    return pd.DataFrame(dict(encoded), dtype=float)
