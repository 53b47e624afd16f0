"""Encode a sampler's table, and find its protected attributes in the columns or the index."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._aif360.protected import flippable, locate
from .._tables.categories import Category
from .._tables.columns import CellFormat, read_column
from .._tables.errors import TableError
from .._tables.features import FEW_LEVELS, check_feature, encode
from .._tables.matching import as_list
from .._tables.space import FeatureSpace
from .._utils.arrays import Floats
from .._utils.checks import listing


def encode_for_sampler(
    table: pd.DataFrame, prot_attr: Any, weights: Floats
) -> tuple[Floats, FeatureSpace]:
    """The table as numbers, and its space with the protected attributes marked."""
    protected = _protected_values(table, prot_attr)
    columns = {name: _read(table[name]) for name in table.columns}
    holders = {}
    for name, values in protected.items():
        holders[name] = [name] if name in columns else _recodings(columns, values)
        if not holders[name]:
            columns[name], holders[name] = values, [name]
    encoded = encode(columns.values())
    X = np.ascontiguousarray(encoded, dtype=np.float64)
    space = FeatureSpace.learn(X, list(encoded.columns), weights)
    attributes = [_attribute(space, X, values, holders[name]) for name, values in protected.items()]
    return X, space.protecting(attributes)


def _read(column: pd.Series) -> pd.Series:
    try:
        column = read_column(column, CellFormat())
        check_feature(column, warn=False)
    except TableError as error:
        raise ValueError(f"{error.problem} Convert or drop it in an earlier step.") from None
    return column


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
    values = _read(values)
    if values.isna().any():
        raise ValueError(
            f"The protected attribute {values.name!r} is blank in {values.isna().sum():,} rows. "
            "Fill them in, or drop those rows first."
        )
    return values


def _recodings(columns: dict[str, pd.Series], values: pd.Series) -> list[str]:
    """The columns that vary, but not within a protected group."""
    groups = pd.factorize(values)[0]
    return [
        name
        for name, column in columns.items()
        if column.nunique() > 1 and column.groupby(groups).nunique(dropna=False).max() == 1
    ]


def _attribute(space: FeatureSpace, X: Floats, groups: pd.Series, holders: list[str]) -> Category:
    name, first = str(groups.name), holders[0]
    if len(holders) > 1 and not space.block(first):
        # Dummies of any names, with a dropped level or not, are a block under names of this form.
        names = [f"{name}={each}" if each in holders else each for each in space.names]
        space, first = FeatureSpace.learn(X, names), name
    category = locate(space, X, first, pd.factorize(groups)[0].astype(float))
    return replace(flippable(category, space, X, name), name=name)
