"""Read an outcome that is an amount, such as pay, and the columns that may justify a gap in it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._utils.alerts import argument
from .._utils.arrays import Floats
from .._utils.checks import check_choice, check_size, listing
from . import frames
from .alignment import columns_in
from .columns import CellFormat, is_text, read_column
from .doubts import warn_of_wild_values
from .errors import TableError
from .problem import Labels, Problem, phrase


def refuse_for_amounts(given: dict[str, Any], what: str = "amounts") -> None:
    """These arguments are for classes alone."""
    if names := [argument(name) for name, value in given.items() if value is not None]:
        raise TableError(f"For {what}, there is no {' or '.join(names)}. Leave that out.")


def read_amounts(y: pd.Series) -> Floats:
    y = y.rename("y" if y.name is None else str(y.name))
    try:
        column = read_column(y.astype(float) if y.dtype.kind == "b" else y, CellFormat())
    except TableError as error:  # Its remedies are options for a file.
        raise TableError(error.problem) from None
    if is_text(column):
        raise TableError(
            f"An amount is a number, and {y.name!r} holds {listing(column.dropna().unique(), 4)}. "
            f"For classes, give a classifier and {argument('favorable')}."
        )
    if column.hasnans:
        raise TableError(
            f"The amount {y.name!r} is blank in {column.isna().sum():,} row(s): "
            f"{listing(y.index[column.isna()], 5)}. Drop those rows, or fill them in."
        )
    return column.to_numpy(copy=True)


def labels_of(amounts: Floats, name: object, higher_is_better: bool) -> Labels:
    """Two classes, either side of the median. Folds are stratified by them."""
    check_choice("higher_is_better", higher_is_better, (True, False))
    name = "amount" if name is None else str(name)
    if len(values := pd.unique(amounts)) <= 2:
        raise TableError(
            f"{name!r} holds only {listing(np.sort(values))}, which are classes and not amounts. "
            f"Give a classifier, with a target such as {argument('target', 'statistical_parity')}."
        )
    warn_of_wild_values([pd.Series(amounts, name=name)])
    median = min(float(np.median(amounts)), float(np.sort(values)[-2]))
    favored = np.array([not higher_is_better, higher_is_better])
    words = "up to the median", "over the median"
    return Labels(1 * (amounts > median), np.arange(2), favored, name, words, median=median)


def with_controls(problem: Problem, given: Any, index: pd.Index | None) -> Problem:
    """A number counts as a straight line, and text as a level for each value, the blank too."""
    X, before = problem.table.given, problem.rules.controls
    if given is None and set(before) <= set(frames.names_of(X)):
        given = list(before)
    columns = [] if given is None else columns_in(X, given, "control_features", index, "control")
    names = tuple(str(column.name) for column in columns)
    if before and set(names) != set(before):
        raise TableError(
            f"The repair allowed for {listing(before)}. Give the same for these rows, as "
            f"{argument('control_features')}."
        )
    numbers, levels = [np.zeros((len(problem), 0))], [np.zeros((len(problem), 0), int)]
    words = []
    for raw in columns:
        column = read_column(raw, CellFormat())
        if is_text(column) or column.hasnans:
            text = column.astype(object) if is_text(column) else pd.Series("known", column.index)
            codes, found = pd.factorize(text.mask(column.isna(), "(blank)"))
            levels.append(codes[:, None])
            words.append(tuple(phrase(raw.name, level) for level in found))
        if not is_text(column) and column.nunique() > 1:
            numbers.append(((column - column.mean()) / column.std()).fillna(0).to_numpy())
    covariates, codes = np.column_stack(numbers), np.column_stack(levels)
    check_size(0, covariates.shape[1] + int((codes.max(axis=0) + 1).sum()))
    problem = replace(problem, rules=replace(problem.rules, controls=names))
    return replace(problem, covariates=covariates, categories=codes, level_names=tuple(words))
