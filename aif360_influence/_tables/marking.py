"""Read a table of features, and mark the protected attributes that are among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._utils.arrays import Floats, Ints, Mask
from . import frames
from .categories import Category
from .columns import BLANKS, fold
from .errors import TableError, refuse
from .frames import sample_rows
from .grouping import Attribute
from .outliers import warn_of_wild_values
from .restated import warn_of_restated, warn_of_restated_label
from .schema import Schema
from .space import FeatureSpace
from .table import Table
from .twins import flippable, locate, warn_of_guesses

# The feature space is learnt from no more rows than this, so a long table is not encoded whole.
_SPACE_ROWS = 100_000


def read_table(
    X: Any,
    attributes: Sequence[Attribute],
    seen: Sequence[Attribute],
    weights: Floats,
    favorable: Mask,
) -> tuple[Table, FeatureSpace | None]:
    """The table, and its space if it holds any attributes: those that are ``seen``."""
    names = frames.names_of(X)
    text = [a for a in seen if not a.cut and a.columns == (a.name,)]
    text = [a for a in text if frames.column_of(X, names.index(a.name)).dtype.kind == "O"]
    # Where "NA" is a group, it cannot be a blank as well.
    groups = {fold(level) for each in text for level in each.levels} & BLANKS
    schema = Schema.learn(X, categorical=[each.name for each in text], not_missing=sorted(groups))
    table = Table.read(X, schema)
    warn_of_wild_values(frames.column_of(X, position) for position in range(len(names)))
    space = _space_of(table, seen, weights) if seen else None
    own = [each.columns[0] for each in seen]
    if space is not None:
        own += [space.names[column] for each in space.protected for column in each.columns]
    rows = sample_rows(len(table))
    codes = {each.name: each.codes[rows] for each in attributes}
    sample = table.take(rows).readable()
    warn_of_restated(sample, codes, own, flipped=[a.name for a in seen])
    warn_of_restated_label(sample, favorable[rows], own)
    return table, space


def _space_of(table: Table, seen: Sequence[Attribute], weights: Floats) -> FeatureSpace:
    unused = table.schema.unused
    refuse([TableError(unused[name]) for each in seen for name in each.columns if name in unused])
    rows = np.flatnonzero(weights)
    # However few rows a group has, one of them must be among those that are looked at.
    firsts = [np.unique(each.codes[rows], return_index=True)[1] for each in seen]
    rows = rows[np.union1d(sample_rows(len(rows), _SPACE_ROWS), np.concatenate(firsts))]
    X = table.take(rows).numbers
    # Columns that all recode one attribute are its dummies, whatever they are called.
    dummies = {each.name: each.columns for each in seen if len(each.columns) > 1}
    space = FeatureSpace.learn(X, table.names, known={**table.schema.blocks, **dummies})
    protected = {}
    for each in seen:
        known = each.codes[rows] >= 0
        category = _category(space, X[known], each, each.codes[rows][known])
        # Several dummies of one block are one attribute.
        protected[category.columns[0]] = category
    space = space.protecting(protected.values())
    warn_of_guesses(space)
    return space


def _category(space: FeatureSpace, X: Floats, attribute: Attribute, codes: Ints) -> Category:
    found = locate(space, X, attribute.columns[0], codes, vary=attribute.cut)
    category = replace(flippable(found, space, X, attribute.name), name=attribute.name)
    if category.level_names:
        return category
    level_of = dict(zip(category.codes(X).tolist(), codes.tolist(), strict=True))
    levels = (attribute.levels[level_of.get(code, 0)] for code in range(len(category)))
    words = (f"{level:.10g}" if isinstance(level, float) else str(level) for level in levels)
    return replace(category, level_names=tuple(words))
