"""Weights that estimate each group's rates where the groups are guessed, or partly blank."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .._types.membership import Guess
from .._utils.alerts import argument
from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import listing
from .alignment import columns_beside
from .columns import FEW_LEVELS, CellFormat, is_text, read_column
from .doubts import LEAST_ROWS
from .errors import TableError
from .frames import sample_rows

# With fewer recorded groups than this, nothing can be learnt from them.
LEAST_KNOWN = 50
# Probabilities must explain this share of the variance of every contrast between groups.
_LEAST_INFORMATION = 0.001
# No recorded row stands for more than this many times its even share of the blank ones.
_MOST_WEIGHT = 10
_FOLDS = 5
_TRAINING_ROWS = 20_000


def probability_columns(given: Any, rows: int, index: pd.Index | None) -> list[pd.Series]:
    columns = [] if given is None else columns_beside(given, "group_probabilities", rows, index)
    return [c.rename(str(k if c.name is None else c.name)) for k, c in enumerate(columns)]


def read_probabilities(columns: list[pd.Series]) -> tuple[Floats, int]:
    """Rows that sum to one, from shares or percentages that may be rounded. A blank row is zero.

    So is one that holds a placeholder, and those are counted.
    """
    what = argument("group_probabilities")
    if len(columns) < 2:
        raise TableError(f"{what} has one column. Give a column for each group, as p and 1 - p.")
    written = (c if c.dtype.kind in "iuf" else c.astype("string").str.rstrip("% ") for c in columns)
    read = [read_column(column, CellFormat()) for column in written]
    if text := [column.name for column in read if is_text(column)]:
        raise TableError(f"{what} holds text in {listing(text)}. Give only numbers.")
    values, index = np.nan_to_num(np.column_stack(read)), columns[0].index
    values[unknown := _placeholders(values)] = 0
    if (values < 0).any():
        row, column = np.argwhere(values < 0)[0]
        raise TableError(
            f"{what} is {values[row, column]:g} for {columns[column].name!r} in row "
            f"{listing(index[[row]])}. A probability cannot be negative; leave unknown ones blank."
        )
    sums = values.sum(axis=1)
    if not sums.any():
        raise TableError(f"{what} is blank or zero in every row. Fill some in.")
    whole = 100 if np.median(sums[sums > 0]) > 10 else 1
    # Rounding to whole percent moves each column by up to half a point.
    if (off := (sums > 0) & (np.abs(sums / whole - 1) > 0.005 * (len(columns) + 1))).any():
        raise TableError(
            f"{what} sums to {sums[off][0]:g} in row {listing(index[off][:1])}, and "
            f"not to {whole}, in {off.sum():,} row(s) in all. Give a column for every group, "
            "with one for the rest if need be."
        )
    return values / np.where(sums > 0, sums, 1)[:, None], int(unknown.sum())


def _placeholders(values: Floats) -> Mask:
    """What tools write for no match: one number in every column, or one row for everybody.

    Taking a true row for one costs only precision, as rates are slopes on the probabilities.
    """
    sums = values.sum(axis=1)
    is_even_split = np.isin(sums, [1, 100]) & (values.shape[1] == 2)
    found = (np.ptp(values, axis=1) == 0) & (sums != 0) & ~is_even_split
    keys = pd.util.hash_pandas_object(pd.DataFrame(values), index=False)
    # Rounding piles up the rows that are nearly certain.
    counts = keys[~found & (values.max(axis=1) < 0.95 * sums)].value_counts()
    if len(counts) > FEW_LEVELS and counts.iloc[0] > LEAST_ROWS * counts.iloc[1]:
        found |= (keys == counts.index[0]).to_numpy()
    return np.asarray(found)


def linear(probabilities: Floats, weights: Floats, names: tuple[str, ...]) -> Guess:
    """The weights of least squares: each group's rate is the slope on its probability.

    Rates weighted by the probabilities themselves are mixtures of the true rates, and so lie too
    close together. These weights undo the mixing. Within a true group their mean is one for that
    group and zero for the others, so they also serve among the rows of one label.
    """
    sizes = weights @ probabilities
    products = probabilities.T @ (weights[:, None] * probabilities)
    scale = np.sqrt(np.where(sizes > 0, sizes, 1))
    information, contrasts = np.linalg.eigh(products / np.outer(scale, scale))
    if information[0] < _LEAST_INFORMATION:
        alike = [names[group] for group in np.argsort(-np.abs(contrasts[:, 0]))[:2]]
        raise TableError(
            f"The probabilities carry no information that tells {alike[0]!r} from "
            f"{alike[1]!r}. Give probabilities that differ between rows, or merge those groups."
        )
    supposes = (
        "The groups are guessed. Their rates suppose that the probabilities are calibrated, and "
        "that within a true group they say nothing of a row's decision or label."
    )
    return Guess(probabilities @ np.linalg.solve(products, np.diag(sizes)), probabilities, supposes)


def doubly_robust(
    codes: Ints,
    names: tuple[str, ...],
    predictors: Floats,
    subjects: Ints,
    probabilities: Floats | None = None,
) -> Guess:
    """Predict every row's group, and correct the prediction by its errors on the recorded rows.

    Each error counts by the inverse of the row's probability of being on record. The rates are
    right if either model is. Both are cross-fitted, so no prediction has seen its row's group.
    """
    known, recorded = codes >= 0, np.eye(len(names) + 1)[codes, :-1]
    if known.sum() < LEAST_KNOWN:
        raise TableError(
            f"Only {known.sum():,} rows have one of the groups {listing(names, 6)} on record, too "
            f"few to estimate the others from. Record at least {LEAST_KNOWN}."
        )
    supposes = (
        f"The group is on record for {known.mean():.0%} of the rows, and estimated for the rest. "
        "That supposes that among rows which look alike, a blank says nothing of the group."
    )
    if probabilities is not None:
        predictors = np.c_[predictors, np.log(probabilities + 0.001), probabilities]
        supposes += _calibration(recorded[known], probabilities[known], names)
    predicted: Floats = recorded
    propensities: Floats = np.ones(len(codes))
    if not known.all():
        folds = np.random.default_rng(0).permutation(subjects.max() + 1)[subjects] % _FOLDS
        predicted = _cross_fitted(predictors, codes, folds, len(names))
        propensities = _cross_fitted(predictors, 1 * known, folds, 2)[:, 1]
    corrections = known / np.maximum(propensities, known.mean() / _MOST_WEIGHT)
    weights = predicted + corrections[:, None] * (recorded - predicted)
    return Guess(weights, recorded if probabilities is None else probabilities, supposes, False)


def _calibration(recorded: Floats, probabilities: Floats, names: tuple[str, ...]) -> str:
    """A sentence on the group whose size the probabilities miss most."""
    both = probabilities.any(axis=1)
    expected, found = probabilities[both].sum(axis=0), recorded[both].sum(axis=0)
    group = int(np.abs(expected - found).argmax())
    return (
        f" The recorded rows correct the probabilities, which expect {expected[group]:,.0f} of "
        f"them in the group {names[group]!r}, where {found[group]:,.0f} are."
    )


def _cross_fitted(X: Floats, codes: Ints, folds: Ints, classes: int) -> Floats:
    """Each row's probabilities, from the rows of the other folds whose code is not -1."""
    predicted = np.zeros((len(X), classes))
    for fold in np.unique(folds):
        rows = np.flatnonzero((folds != fold) & (codes >= 0))
        rows, held_out = rows[sample_rows(len(rows), _TRAINING_ROWS)], np.flatnonzero(folds == fold)
        seen = np.unique(codes[rows])
        if len(seen) < 2:
            predicted[np.ix_(held_out, seen)] = 1
            continue
        model = _classifier().fit(X[rows], codes[rows])
        predicted[np.ix_(held_out, seen)] = model.predict_proba(X[held_out])
    return predicted


def _classifier() -> Any:
    # Imported late: an audit of recorded groups needs no scikit-learn.
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    # A strong penalty, as noise in the inverse propensities costs more than a flatter fit does.
    return make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=300))
