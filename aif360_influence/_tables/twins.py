"""Find a protected attribute among the encoded columns, so that twins can differ in it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._utils.alerts import warn
from .._utils.arrays import Floats
from .._utils.checks import listing
from ..exceptions import DataWarning
from .categories import Category
from .dummies import OTHER_LEVEL
from .fields import BLANK_LEVEL
from .space import FeatureSpace

# A twin's number is drawn from this many evenly ranked values of its new group.
_MEMBERS = 100


def locate(
    space: FeatureSpace, X: Floats, name: str, groups: NDArray[Any], *, vary: bool = False
) -> Category | None:
    """The one-hot block or the column that holds the attribute which has these ``groups``.

    A number such as age may stand behind groups that a threshold or a band made. A twin then gets
    a real value of the other group if ``vary``, and otherwise that group's median.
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
    if (levels != by_number["max"]).any() or len(changes) > len(medians) + 2:
        return category
    category = replace(category, cuts=(values[changes] + values[changes + 1]) / 2)
    if len(values) == len(medians) or (len(changes) < len(medians) and not vary):
        return category
    ranks = (np.arange(_MEMBERS) + 0.5) / _MEMBERS
    members = np.array(
        [np.quantile(numbers[groups == g], ranks, method="inverted_cdf") for g in medians.index]
    )
    # The rows on both sides of a band have a median inside it, so take a real value.
    return replace(
        Category.of_column(name, column, members[:, _MEMBERS // 2]),
        cuts=category.cuts,
        stretches=levels[np.r_[0, changes + 1]],
        members=members if vary else None,
    )


def flippable(category: Category | None, space: FeatureSpace, X: Floats, name: str) -> Category:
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
        warn(
            DataWarning(
                f"The feature {name!r} varies within its protected groups. "
                "A twin gets the other group's median of it."
            )
        )
    return category


def warn_of_guesses(space: FeatureSpace) -> None:
    """Say which columns were taken for one category, where that is unsure or decides a flip."""
    flipped = {each.columns[0] for each in space.protected}
    blocks = [
        f"({listing((space.names[column] for column in block.columns), 8)})"
        for block in space.guessed
        if block.columns[0] in flipped or OTHER_LEVEL in block.level_names
    ]
    if blocks:
        warn(
            DataWarning(
                f"These columns were guessed to be the dummies of one category each, and change "
                f"together: {', '.join(blocks)}. If they are separate facts, build the data with "
                "from_dataframe(), or move the columns apart. If not, naming them 'column=level' "
                "ends this warning."
            )
        )
    for block in space.alike:
        if flipped & set(block.columns):
            names = listing((space.names[column] for column in block.columns), 8)
            warn(
                DataWarning(
                    f"No row sets two of the columns {names}, but they are taken for separate "
                    "facts, and the protected one is flipped alone. If they are the dummies of "
                    "one category, give it as one column of text."
                )
            )
