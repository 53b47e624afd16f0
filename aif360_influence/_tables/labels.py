"""Read a column of labels, and which of them are favourable."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import Floats
from .._utils.checks import listing
from .columns import LITERAL, read_column
from .errors import TableError
from .matching import split_by, warn_of_merged
from .problem import Labels

MAX_CLASSES = 100


def read_labels(y: pd.Series, favorable: Any, weights: Floats) -> Labels:
    """The classes keep the user's own values and type. ``favorable`` is 1 or True by default."""
    y = y.rename("label" if y.name is None else str(y.name))
    column = read_column(y, LITERAL, categorical=y.dtype.kind not in "iuf")
    if (blank := column.isna()).any():
        raise TableError(
            f"The label {y.name!r} is blank in {blank.sum():,} row(s): "
            f"{listing(y.index[blank], 5)}. No model can train on those. Drop them or fill them in."
        )
    codes, distinct = pd.factorize(y.to_numpy(), sort=True)
    classes = np.asarray(pd.Series(distinct).infer_objects())
    if len(classes) > MAX_CLASSES:
        raise TableError(
            f"The label {y.name!r} has {len(classes):,} different values; the limit is "
            f"{MAX_CLASSES} classes. Cut a continuous outcome into classes first, as in y >= 12."
        )
    if len(np.unique(codes[weights > 0])) < 2:
        raise TableError(
            f"The label {y.name!r} has one class: every row of non-zero weight has "
            f"{listing(classes[codes[weights > 0][:1]])}. Give rows of at least two."
        )
    if favorable is None:
        if not any(each == 1 for each in classes.tolist()):
            raise TableError(
                f"The label {y.name!r} has the values {listing(classes, 12)}. Say which is the "
                f"good outcome, as in favorable={listing(classes[-1:])}."
            )
        favorable = 1
    matches = split_by(column, favorable, "favorable", LITERAL).matches
    if len(np.unique(matches[weights > 0])) < 2:
        raise TableError(
            f"The rows of non-zero weight are all on one side of favorable={favorable!r}, which "
            "leaves one class. Give weight to rows of both outcomes."
        )
    warn_of_merged(column, favorable, matches, "favorable")
    favored = np.zeros(len(classes), dtype=bool)
    favored[codes[matches]] = True
    return Labels(codes, classes, favored, str(y.name))
