"""Find a protected attribute among the encoded columns, so that twins can differ in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._utils.alerts import warn
from .._utils.arrays import Floats, Ints
from .._utils.checks import listing
from ..exceptions import DataWarning
from .categories import OTHER_LEVEL, Category
from .doubts import LEAST_ROWS, follows, restates
from .errors import TableError, refuse
from .fields import BLANK_LEVEL
from .frames import codes_of, sample_rows
from .grouping import Attribute
from .space import FeatureSpace
from .table import Table

# A twin's values are drawn from this many evenly ranked rows of its new group.
_RANKS = (np.arange(100) + 0.5) / 100
# The feature space is learnt from no more rows than this, so a long table is not encoded whole.
_SPACE_ROWS = 100_000


def holders(columns: pd.DataFrame, name: str, codes: Ints) -> tuple[str, ...]:
    """The columns that give an attribute to the model: its namesake, or else its recodings."""
    known, codes, levels = columns[codes >= 0], codes[codes >= 0], len(np.unique(codes[codes >= 0]))
    if name in known and follows(codes, codes_of(known[name])):
        return (name,)
    cells = {str(each): codes_of(column) for each, column in known.items()}
    found = {each: own for each, own in cells.items() if own.any() and follows(own, codes)}
    tell_apart = len(pd.DataFrame(found).drop_duplicates()) == levels
    return tuple(found) if tell_apart and len(codes) >= LEAST_ROWS * levels else ()


def space_of(table: Table, seen: Sequence[Attribute], weights: Floats) -> FeatureSpace:
    """The table's space, in which twins differ in the attributes that the model sees."""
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
    protected = []
    for each in seen:
        codes = each.codes[rows]
        known, codes = X[codes >= 0], codes[codes >= 0]
        found = flippable(locate(space, known, each.columns[0], codes), space, known, each.name)
        level_of = dict(zip(found.codes(known).tolist(), codes.tolist(), strict=True))
        words = tuple(each.words[level_of.get(code, 0)] for code in range(len(found)))
        protected.append(replace(found, name=each.name, level_names=found.level_names or words))
    space = space.protecting(protected)
    warn_of_guesses(space)
    return space


def locate(space: FeatureSpace, X: Floats, name: str, groups: NDArray[Any]) -> Category | None:
    """The one-hot block or the column that holds the attribute which has these ``groups``.

    A number such as age may stand behind groups that a threshold or a band made. A twin then gets
    a real value of the other group.
    """
    if block := space.block(name):
        return block if name.startswith(block.name) else replace(block, name=name)
    if name not in space.names:
        return None
    column = space.names.index(name)
    numbers = pd.Series(X[:, column])
    medians = numbers.groupby(groups).median().sort_values()
    category = Category.of_column(name, column, np.unique(medians))
    ranked = pd.Series(groups).map({group: rank for rank, group in enumerate(medians.index)})
    by_number = ranked.groupby(numbers).agg(["min", "max"])
    levels, values = by_number["min"].to_numpy(), by_number.index.to_numpy()
    changes = np.flatnonzero(np.diff(levels))
    # Groups that overlap, or alternate more often than two bands would, are not ranges.
    is_ranges = (levels == by_number["max"]).all() and len(changes) <= len(medians) + 2
    if len(values) == len(medians) or not is_ranges:
        return category
    members = np.array(
        [np.quantile(numbers[groups == g], _RANKS, method="inverted_cdf") for g in medians.index]
    )
    # The rows on both sides of a band have a median inside it, so take a real value.
    return replace(
        Category.of_column(name, column, members[:, len(_RANKS) // 2]),
        cuts=(values[changes] + values[changes + 1]) / 2,
        stretches=levels[np.r_[0, changes + 1]],
        members=members,
    )


def flippable(category: Category | None, space: FeatureSpace, X: Floats, name: str) -> Category:
    """The attribute as twins take it: never blank, and with the columns that copy it."""
    if category is None:
        raise ValueError(
            f"The protected attribute {name!r} is not among the features, so there is nothing "
            f"to flip. Keep its column until after this step. Features: {listing(space.names, 12)}."
        )
    if BLANK_LEVEL in category.level_names:
        category = category.only(np.array(category.level_names) != BLANK_LEVEL)
    if len(category) < 2:
        raise ValueError(
            f"The feature {name!r} does not differ between its groups, so there is nothing to "
            "flip. Give rows of at least two of its values, and do not blank the column."
        )
    column, single = X[:, category.columns[0]], len(category.columns) == 1
    if single and category.members is None and not np.isin(column, category.level_values).all():
        message = f"The feature {name!r} varies within its protected groups."
        warn(DataWarning(f"{message} A twin gets a group's median."))
    return _with_copies(category, space, X)


def _with_copies(category: Category, space: FeatureSpace, X: Floats) -> Category:
    """A model could decide by a copy, such as a title or a year of birth, so that changes too."""
    levels, rows = category.codes(X), sample_rows(len(X))
    sample, codes = X[rows], levels[rows]
    others: list[tuple[Ints, Any]] = [
        (each.columns, each.codes(sample)) for each in space.categories
    ]
    others += [(np.array([column]), sample[:, column]) for column in space.numeric]
    copies = [
        columns
        for columns, values in others
        if np.ptp(values) and not np.isin(columns, category.columns).any()
        if follows(values, codes) or restates(pd.Series(values), codes)
    ]
    too_few = len(X) < LEAST_ROWS * len(category) or len(np.unique(levels)) < len(category)
    if too_few or not copies:
        return category
    order, counts = np.lexsort([X[:, category.columns[0]], levels]), np.bincount(levels)
    donors = order[(counts.cumsum() - counts)[:, None] + (counts[:, None] * _RANKS).astype(int)]
    columns = np.concatenate(copies)
    return replace(category, copies=columns, copied=X[donors[..., None], columns])


def warn_of_guesses(space: FeatureSpace) -> None:
    """Say which columns were taken for one category, where that is unsure or decides a flip."""
    flipped = {each.columns[0] for each in space.protected}
    for block in space.guessed:
        if flipped & {*block.columns} or OTHER_LEVEL in block.level_names:
            message = (
                f"The columns ({listing(np.take(space.names, block.columns), 8)}) were guessed to "
                "be the dummies of one category, and change together. If so, name them "
                "'column=level'. If not, move them apart."
            )
            warn(DataWarning(message))
    for block in space.alike:
        if flipped & {*block.columns}:
            message = (
                f"No row sets two of {listing(np.take(space.names, block.columns), 8)}, but the "
                "protected one is flipped alone. If they are one category, give it as text."
            )
            warn(DataWarning(message))
