"""Read a column of labels, and which of them are favourable."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._utils.alerts import argument
from .._utils.arrays import Floats, Ints
from .._utils.checks import listing
from .amounts import read_amounts
from .columns import BLANKS, LITERAL, fold, is_text, read_column, read_numbers
from .errors import TableError
from .matching import as_list, is_range, matching_any, rule_of, spellings, split_by, warn_of_merged
from .problem import Labels

MAX_CLASSES = 100


def read_labels(y: pd.Series, favorable: Any, weights: Floats, *, blanks: bool = False) -> Labels:
    """The classes keep the user's own values and type. ``favorable`` is 1 or True by default.

    Numbers that cannot be classes, as they are many or fractions, are cut into 1 and 0.
    """
    y = y.rename("label" if y.name is None else str(y.name))
    column = read_column(y, LITERAL, categorical=y.dtype.kind not in "iuf")
    known, codes = column.notna().to_numpy(), np.full(len(y), -1)
    if not (known.all() or blanks):
        raise TableError(
            f"The label {y.name!r} is blank in {np.sum(~known):,} row(s): "
            f"{listing(y.index[~known], 5)}. Drop those rows, or fill them in."
        )
    if not known.any():
        return Labels(codes, np.array([]), np.array([], bool), str(y.name))
    cells, found = pd.factorize(y[known])
    places, distinct = pd.factorize(found.to_numpy(), sort=True)
    codes[known] = places[cells]
    classes = np.asarray(pd.Series(distinct).infer_objects())
    amounts = "For a continuous amount, give a regressor, the target 'equal_means' or --amount."
    is_measure = classes.dtype.kind == "f" and len(classes) > 2 and (classes % 1).any()
    is_cut = not is_text(column) and any(map(is_range, as_list(favorable)))
    if is_cut and (is_measure or len(classes) > MAX_CLASSES):
        split = split_by(column[known], favorable, "favorable", LITERAL)
        codes[known] = split.matches
        cut = rule_of(column[known], favorable, split)
        two = read_labels(pd.Series(codes, name=y.name).where(known), 1, weights, blanks=True)
        return replace(two, classes=np.arange(2), words=split.words, cut=cut)
    if len(classes) > MAX_CLASSES:
        raise TableError(
            f"The label {y.name!r} has {len(classes):,} different values; the limit is "
            f"{MAX_CLASSES} classes. Cut it in two, as in {argument('favorable', '>=12')}. "
            + amounts
        )
    if len(weighed := pd.unique(codes[known & (weights > 0)])) < 2:
        raise TableError(
            f"The label {y.name!r} has one class: every row of non-zero weight has "
            f"{listing(classes[weighed])}. Give rows of at least two."
        )
    if favorable is None and 1 not in classes.tolist():
        raise TableError(
            f"The label {y.name!r} has the values {listing(classes, 12)}. Say which is the "
            f"good outcome, as in {argument('favorable', 'VALUE')}, or '>=12' for numbers."
            + f" {amounts}"
            * (len(classes) > 2 and not is_text(column))
        )
    column, favorable = column[known], 1 if favorable is None else favorable
    matches = split_by(column, favorable, "favorable", LITERAL).matches
    warn_of_merged(column, favorable, matches, "favorable")
    favored = np.bincount(codes[known], matches) > 0
    return Labels(codes, classes, favored, str(y.name))


def read_like_labels(values: pd.Series, labels: Labels) -> Ints:
    """The class of each value that is written as the first labels were, or -1 for a blank."""
    if labels.median is not None:
        return 1 * (read_amounts(values) > labels.median)
    if not labels.cut:
        return read_checked(values, labels)
    numbers = read_numbers(values, LITERAL)
    if numbers.dropna().isin([0, 1]).all():  # They have been cut already.
        return numbers.fillna(-1).to_numpy(int)
    return np.where(numbers.isna(), -1, matching_any(numbers, labels.cut, LITERAL))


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
                f"{listing(labels.words or labels.classes, 12)}."
            )
        found.append(matches[0] if matches else -1)
    return np.array([*found, -1])[cells]
