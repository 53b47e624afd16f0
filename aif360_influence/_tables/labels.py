"""Read a column of labels, and which of them are favourable."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import Floats, Ints
from .._utils.checks import listing
from .columns import BLANKS, LITERAL, fold, read_column
from .errors import TableError
from .matching import spellings, split_by, warn_of_merged
from .problem import Labels

MAX_CLASSES = 100


def read_labels(y: pd.Series, favorable: Any, weights: Floats, *, blanks: bool = False) -> Labels:
    """The classes keep the user's own values and type. ``favorable`` is 1 or True by default."""
    y = y.rename("label" if y.name is None else str(y.name))
    column = read_column(y, LITERAL, categorical=y.dtype.kind not in "iuf")
    if (blank := column.isna().to_numpy()).any() and blanks:
        codes = np.full(len(y), -1)
        if blank.all():
            return Labels(codes, np.array([]), np.array([], bool), str(y.name))
        labels = read_labels(y[~blank].infer_objects(), favorable, weights[~blank])
        codes[~blank] = labels.codes
        return replace(labels, codes=codes)
    if blank.any():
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


def read_checked(values: pd.Series, labels: Labels) -> Ints:
    """The class of each value, or -1 for a blank. It may be written as text, in any case."""
    known = {fold(word): code for code, word in enumerate(labels.words)}
    for code, label in enumerate(labels.classes.tolist()):
        known |= dict.fromkeys(spellings(label), code)
    cells, distinct = pd.factorize(values)
    found = []
    for position, value in enumerate(distinct):
        matches = [known[each] for each in spellings(value) if each in known]
        if not matches and fold(value) not in BLANKS:
            raise TableError(
                f"{listing([value])}, in row {listing(values.index[cells == position][:1])} of "
                f"{values.name or 'checked'!r}, is not a label. Write one of "
                f"{listing(labels.words or labels.classes, 12)}, or leave the cell blank."
            )
        found.append(matches[0] if matches else -1)
    return np.array([*found, -1])[cells]
