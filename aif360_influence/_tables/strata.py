"""Read the strata within which groups are compared, and how many people each row stands for."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._types.membership import combinations_in, joined
from .._utils.alerts import argument
from .._utils.arrays import Ints
from .._utils.checks import listing
from . import frames
from .alignment import column_in, columns_in
from .columns import LITERAL, read_column
from .errors import TableError
from .problem import Problem, phrase

# A number or a date with more values than the first is an amount, unless its values are whole and
# repeat, as years and codes do. With more than the second it is one in any case.
FEW_NUMBERS, MOST_NUMBERS = 50, 1000
# Each pair of groups in each stratum is a gap, with an exact interval at every cut-off.
MOST_STRATA, MOST_GAPS = 20_000, 200_000


def with_counts(problem: Problem, counts: Any, subjects: Any, index: pd.Index | None) -> Problem:
    """A row then has the weight of all the people that it stands for."""
    if not (subjects is None or subjects is False) or problem.rules.estimated:
        raise TableError(
            f"With {argument('counts')} a row is many people, so it has no subject, and no group "
            "of its own to estimate. Leave one of them out, or give a row for each person."
        )
    column = column_in(problem.table.given, counts, "counts", index)
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    is_count = np.isfinite(numbers) & (numbers >= 0) & (numbers == numbers.round())
    if not is_count.all() or not numbers.any():
        raise TableError(
            f"{argument('counts')} holds {listing(column[~is_count].unique(), 4) or 'only zeros'}. "
            f"Give a whole number of people for each row, or give {argument('sample_weight')}."
        )
    return replace(problem, weights=problem.weights * numbers, frequencies=numbers)


def with_strata(problem: Problem, given: Any, index: pd.Index | None) -> Problem:
    """A stratum for each combination of the controls' values. A blank is a value like any other.

    Where the problem's rules name controls already, it must have those.
    """
    groups, X, before = problem.groups, problem.table.given, problem.rules.controls
    if given is None and not set(before) <= set(frames.names_of(X)):
        raise TableError(
            f"The repair compared groups within {listing(before)}. Give the same for these rows, "
            f"as {argument('control_features')}."
        )
    if groups.guess is not None:
        raise TableError(
            f"Guessed groups cannot be compared within strata. Give {argument('control_features')} "
            f"or {argument('group_probabilities')}, or audit each stratum's rows apart."
        )
    columns = columns_in(
        X, list(before) if given is None else given, "control_features", index, "stratum"
    )
    controls = tuple(str(column.name) for column in columns)
    if before and set(controls) != set(before):
        raise TableError(
            f"The repair compared groups within {listing(before)}, and not {listing(controls)}. "
            "Give the same columns, under the same names."
        )
    people = len(problem) if problem.frequencies is None else problem.frequencies.sum()
    names: list[str] = []
    known = []
    for column in columns:
        codes, levels = _levels(column, people)
        known.append(len(names) + np.where(codes < 0, len(levels), codes))
        names += [phrase(column.name, level) for level in [*levels, "(blank)"]]
    codes, found = combinations_in(np.column_stack(known), np.ones(len(known[0]), bool))
    if len(found) > (most := min(MOST_STRATA, 2 * MOST_GAPS // max(groups.pairs.shape[1], 1))):
        raise TableError(
            f"{listing(c.name for c in columns)} make {len(found):,} strata, and with "
            f"{len(groups.names):,} groups the limit is {most:,}. Merge some strata or groups."
        )
    groups = replace(groups, strata=codes, stratum_names=joined(names, found))
    return replace(problem, groups=groups, rules=replace(problem.rules, controls=controls))


def _levels(raw: pd.Series, people: float) -> tuple[Ints, pd.Index]:
    """Each row's code, and the values: numbers and dates in order, even if written as text."""
    is_text = raw.dtype.kind not in "iufM"
    codes, levels = pd.factorize(read_column(raw, LITERAL, categorical=True) if is_text else raw)
    if is_text:
        levels = pd.Index(list(levels), dtype=object)
    dates = _dates(levels) if is_text else levels if raw.dtype.kind == "M" else None
    is_whole = raw.dtype.kind != "f" or (levels == np.round(levels)).all()
    most = max(FEW_NUMBERS, is_whole * min(MOST_NUMBERS, people / 2))
    if len(levels) > most and (dates is not None or not is_text):
        how = f"pd.qcut(table[{raw.name!r}], 5)" if dates is None else "the year or the month"
        raise TableError(
            f"The control {raw.name!r} has {len(levels):,} different values, so few rows share "
            f"one. Give a column of bands, such as {how}. If they are codes, give them as text, "
            "or name them with --categorical in the command."
        )
    if dates is not None or not is_text:
        order = (levels if dates is None else dates).argsort()
    else:
        # By the words before the first number, and then by that, as in "grade 9" or "(10, 20]".
        parts = levels.str.casefold().str.extract(r"^[(\[]?(\D*?)(?:((?:(?<!\w)-)?\d+\.?\d*)|$)")
        order = np.lexsort((levels.to_numpy(str), parts[1].astype(float), parts[0].to_numpy(str)))
    levels = levels[order].astype(str) if raw.dtype.kind == "M" else levels[order]
    return np.append(np.argsort(order), -1)[codes], levels


def _dates(levels: pd.Index) -> pd.Index | None:
    """The text as dates, if all of it is written in one layout. Digits alone are numbers."""
    if levels.empty or levels.str.isdigit().all():
        return None
    with warnings.catch_warnings(action="ignore"):  # pandas warns of what it has to guess.
        layouts: list[Any] = [{}, {"dayfirst": True}, {"format": "%b %Y"}, {"format": "%b-%y"}]
        read = (pd.to_datetime(levels, errors="coerce", utc=True, **each) for each in layouts)
        return next((dates for dates in read if not dates.hasnans), None)
