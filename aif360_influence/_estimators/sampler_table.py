"""Read a sampler's table, whose protected attributes are in its columns or its index."""

from __future__ import annotations

import contextlib
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from .._models.learners import as_learner
from .._tables import frames
from .._tables.alignment import as_mask, column_beside
from .._tables.columns import LITERAL, read_column
from .._tables.features import FEW_LEVELS
from .._tables.grouping import Attribute, combined
from .._tables.labels import read_labels
from .._tables.marking import read_table
from .._tables.matching import as_list
from .._tables.problem import Edits, Problem
from .._tables.reading import read_weights
from .._tables.table import Table
from .._utils.alerts import warn
from .._utils.checks import listing
from ..exceptions import DataWarning


def read_for_sampler(
    X: Any,
    y: Any,
    *,
    prot_attr: Any,
    pos_label: Any = None,
    sample_weight: Any = None,
    removable: Any = None,
    model: Any = None,
) -> Problem:
    """``pos_label`` is the greatest label by default. ``model`` decides the table's form."""
    if not frames.has_names(X):
        X = check_array(X, dtype=None, ensure_all_finite=False)
    X = frames.as_table(X)
    values = column_or_1d(y, warn=True)
    check_consistent_length(X, values)
    check_classification_targets(values)
    rows, index = X.shape[0], X.index if isinstance(X, pd.DataFrame) else None
    weights = read_weights(_in_order(sample_weight, index), rows, index)
    mask = as_mask(_in_order(removable, index), "removable", rows, index)
    column = column_beside(
        _in_order(y, index) if isinstance(y, pd.Series) else values, "y", rows, index
    )
    labels = read_labels(column, np.unique(values)[-1] if pos_label is None else pos_label, weights)
    frame, attributes = frames.as_pandas(X), []
    for name, groups in _protected_values(frame, prot_attr).items():
        holders = [name] if name in frame else _recodings(frame, groups)
        if not holders:
            X = frame = frame.assign(**{name: np.asarray(groups)})
        codes, levels = pd.factorize(groups, sort=True)
        attributes.append(Attribute(name, codes, tuple(levels), columns=tuple(holders or [name])))
    table, space = read_table(X, attributes, attributes, weights, labels.favorable)
    groups = combined(attributes, "intersections")
    return _suited(Problem(table, labels, groups, weights, mask, space), model)


def _in_order(values: Any, index: pd.Index | None) -> Any:
    """As in any scikit-learn pipeline, rows go by position. Say so if the labels disagree."""
    if not isinstance(values, pd.Series) or index is None:
        return values
    counting = any(each.equals(pd.RangeIndex(len(each))) for each in (index, values.index))
    # A fresh 0, 1, 2, ... says nothing, unless the other index is a shuffle of it.
    if not values.index.equals(index) and (not counting or set(values.index) == set(index)):
        warn(
            DataWarning(
                f"The index of {values.name or 'a Series'!r} disagrees with that of X, and the "
                "rows are matched by position. To match them by label, pass its .loc[X.index]."
            )
        )
    return values.set_axis(index) if len(values) == len(index) else values


def _suited(problem: Problem, model: Any) -> Problem:
    """The problem with the user's own table or, if the model can take only that, its encoding."""
    table = problem.table
    learner = as_learner(model, len(table.names))
    if table.is_encoded or learner.differentiable:
        return problem
    encoded = replace(problem, table=Table.of_numbers(table.numbers, table.names, table.index))
    for form in (problem, encoded):
        # Each library has its own error for text or blanks, so only trying can tell.
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception):
            learner.fit(form, Edits.none(form), 0)
            break
    else:
        return problem
    if form is encoded:
        table.check_all_encoded()
    return form


def _protected_values(table: pd.DataFrame, prot_attr: Any) -> dict[str, pd.Series]:
    """Each attribute's groups. The index has them if both do, as a column may hold the raw age."""
    levels = {str(name): k for k, name in enumerate(table.index.names) if name is not None}
    found = {}
    for wanted in levels if prot_attr is None else as_list(prot_attr):
        name = str(wanted)
        if name not in table and isinstance(wanted, int) and 0 <= wanted < table.shape[1]:
            name = table.columns[wanted]
        if name in levels:
            level = table.index.get_level_values(levels[name])
            _check_level(level)
            found[name] = _groups(pd.Series(level, table.index, name=name))
        elif name in table:
            found[name] = _groups(table[name])
        else:
            found = {}
            break
    if not found:
        raise ValueError(
            f"prot_attr={prot_attr!r} is not in X. Name one of its columns ({listing(table, 20)}) "
            f"or index levels ({listing(levels) or 'none are named'})."
        )
    return found


def _check_level(level: pd.Index) -> None:
    """Refuse an index of row IDs, which would otherwise be protected by default."""
    if level.nunique() > FEW_LEVELS and (level.dtype.kind in "iuf" or level.is_unique):
        raise ValueError(
            f"The index level {level.name!r} has {level.nunique():,} values, too many to be "
            "groups. Name the protected attribute in prot_attr, and cut a number into bands first."
        )


def _groups(values: pd.Series) -> pd.Series:
    values = read_column(values, LITERAL, categorical=values.dtype.kind not in "iuf")
    if values.isna().any():
        raise ValueError(
            f"The protected attribute {values.name!r} is blank in {values.isna().sum():,} rows. "
            "Fill them in, or drop those rows first."
        )
    return values


def _recodings(table: pd.DataFrame, values: pd.Series) -> list[str]:
    """The columns that vary, but not within a protected group."""
    groups = pd.factorize(values)[0]
    return [
        str(name)
        for name, column in table.items()
        if column.nunique() > 1 and column.groupby(groups).nunique(dropna=False).max() == 1
    ]
