"""Read the arguments of ``repair`` into a :class:`Problem`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import Floats
from .._utils.checks import as_weights, listing
from . import frames
from .alignment import as_mask, column_beside, columns_beside, shared_index
from .errors import TableError, noting, refuse
from .grouping import Attribute, check_groups, intersect, privileged_by_name, read_attribute
from .labels import read_labels
from .marking import read_table
from .problem import Problem

# A longer list is taken for a column of values, and not for names.
_MOST_NAMES = 10


def read_problem(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    favorable: Any = None,
    privileged: Any = None,
    sample_weight: Any = None,
    editable: Any = None,
) -> Problem:
    """Check everything, and raise one error that names all that is wrong."""
    X = frames.as_table(X)
    rows, index = X.shape[0], shared_index(X, y, sensitive_features)
    errors: list[TableError] = []
    attributes: list[Attribute] = []
    weights: Floats = np.ones(rows)
    with noting(errors):
        weights = read_weights(sample_weight, rows, index)
    with noting(errors):
        labels = read_labels(column_beside(y, "y", rows, index), favorable, weights)
    with noting(errors):
        mask = as_mask(editable, "editable", rows, index)
    with noting(errors):
        columns = _sensitive_columns(X, sensitive_features, index)
        wanted = privileged_by_name([str(column.name) for column in columns], privileged)
        for column in columns:
            with noting(errors):
                attributes.append(read_attribute(column, wanted.get(str(column.name))))
    refuse(errors)
    groups = intersect(attributes)
    check_groups(groups, [each.name for each in attributes], weights)
    pairs = zip(attributes, columns, strict=True)
    seen = [replace(each, columns=(each.name,)) for each, raw in pairs if _is_in(X, raw)]
    table, space = read_table(X, attributes, seen, weights, labels.favorable)
    return Problem(table, labels, groups, weights, mask, space)


def read_weights(sample_weight: Any, rows: int, index: pd.Index | None) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    column = column_beside(sample_weight, "sample_weight", rows, index)
    try:
        return np.array(as_weights(column, rows))
    except (TypeError, ValueError) as error:
        what = "" if "sample_weight" in str(error) else "sample_weight must hold numbers: "
        raise TableError(f"{what}{error}") from None


def _sensitive_columns(X: Any, given: Any, index: pd.Index | None) -> list[pd.Series]:
    rows = X.shape[0]
    is_tuple_name = isinstance(given, tuple) and str(given) in frames.names_of(X)
    if is_tuple_name or isinstance(given, str | int | float | np.number):
        given = [str(given)]
    elif isinstance(given, pd.Index) and len(given) < min(rows, _MOST_NAMES):
        given = [str(name) for name in given]
    is_list = isinstance(given, list | tuple) and 0 < len(given) < min(rows, _MOST_NAMES)
    if is_list and all(isinstance(name, str | int | np.integer) for name in given):
        asked = list(dict.fromkeys(map(str, given)))
        return [_named_column(X, name) for name in _known_names(X, asked)]
    if isinstance(given, list | tuple) and given and all(isinstance(g, pd.Series) for g in given):
        columns = [column_beside(each, "sensitive_features", rows, index) for each in given]
    else:
        columns = columns_beside(given, "sensitive_features", rows, index)
    spare = ["group"] if len(columns) == 1 else [f"group {k}" for k in range(len(columns))]
    own = [spare[k] if each.name is None else str(each.name) for k, each in enumerate(columns)]
    if len(set(own)) < len(own):
        raise TableError(f"sensitive_features has the columns {listing(own)}. Name each once.")
    return [column.rename(name) for column, name in zip(columns, own, strict=True)]


def _known_names(X: Any, asked: list[str]) -> list[str]:
    known = [*frames.names_of(X), *filter(None, frames.index_of(X).names)]
    if absent := [name for name in asked if name not in known]:
        raise TableError(
            f"sensitive_features names {listing(absent)}, but X has {listing(known)}. To keep a "
            "column from the model, give its values instead of its name."
        )
    return asked


def _named_column(X: Any, name: str) -> pd.Series:
    """A column of ``X`` or, as ``aif360.sklearn`` has it, a level of its index."""
    if name in (names := frames.names_of(X)):
        return frames.column_of(X, names.index(name))
    return pd.Series(X.index.get_level_values(name), X.index, name=name)


def _is_in(X: Any, column: pd.Series) -> bool:
    """Whether the model sees this column: ``X`` has it under the same name."""
    if column.name not in frames.names_of(X):
        return False
    own = _named_column(X, str(column.name))
    return bool(np.array_equal(pd.factorize(own)[0], pd.factorize(column)[0]))
