"""Find a dataset's protected attributes among its features, however those were scaled."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._tables.categories import Category
from .._tables.space import FeatureSpace
from .._utils.arrays import Floats
from .._utils.checks import listing
from .datasets import BinaryLabelDataset
from .validation import features_of


@dataclass(frozen=True)
class ProtectedColumns:
    """A dataset's feature space, and the way back from features to protected values.

    ``values[name]`` holds that attribute's value at each level of ``categories[name]``, and
    ``words[name]`` what the dataset's metadata calls those values.
    """

    space: FeatureSpace
    categories: dict[str, Category]
    values: dict[str, Floats]
    words: dict[str, dict[float, str]]

    @classmethod
    def learn(cls, dataset: BinaryLabelDataset, flipped: Sequence[str]) -> ProtectedColumns:
        X = features_of(dataset)
        space = FeatureSpace.learn(X, dataset.feature_names, np.asarray(dataset.instance_weights))
        categories, values = {}, {}
        names = dataset.protected_attribute_names
        for name, column in zip(names, dataset.protected_attributes.T, strict=True):
            category = locate(space, X, name, column)
            if name in flipped:
                category = flippable(category, space, X, name)
            if category is None:
                values[name] = column[:1]
                continue
            categories[name] = category
            values[name] = np.full(len(category), column[0])
            values[name][category.codes(X)] = column
        # Several dummies of one block are one attribute.
        attributes = {categories[name].columns[0]: categories[name] for name in flipped}
        return cls(
            space.protecting(attributes.values()), categories, values, protected_words(dataset)
        )

    def attribute(self, name: str) -> Category:
        """A flipped attribute, by its own name or by that of one of its dummies."""
        flipped = {each.name: each for each in self.space.protected}
        by_column = {each.columns[0]: each for each in self.space.protected}
        found = flipped.get(name)
        if found is None and name in self.categories:
            found = by_column.get(self.categories[name].columns[0])
        if found is None:
            raise ValueError(f"attribute={name!r} is not flipped. Choose from {listing(flipped)}.")
        return found

    def protected_attributes(self, X: Floats) -> Floats:
        """The ``protected_attributes`` that go with these features."""
        none = np.zeros(len(X), dtype=int)
        return np.column_stack(
            [
                values[self.categories[name].codes(X) if name in self.categories else none]
                for name, values in self.values.items()
            ]
        )

    def level_names(self, name: str) -> list[Any]:
        return list(self.attribute(name).level_names) or self._values_in_words(name)

    def decode(self, X: Floats) -> pd.DataFrame:
        """Rows for reading, with one-hot blocks and protected values by name."""
        table = self.space.decode(X)
        flipped = {attribute.name for attribute in self.space.protected}
        for name, category in self.categories.items():
            if category.level_names:
                continue
            # Unless it is flipped, a number behind the groups, such as age, stays a number.
            if name in flipped or (
                name in self.words and table[name].isin(category.level_values).all()
            ):
                names = self._values_in_words(name)
                table[name] = [names[code] for code in category.codes(X)]
        return table

    def _values_in_words(self, name: str) -> list[Any]:
        words = self.words.get(name, {})
        return [words.get(value, value) for value in self.values[name].tolist()]


def protected_words(dataset: BinaryLabelDataset) -> dict[str, dict[float, str]]:
    maps = dataset.metadata.get("protected_attribute_maps", ())
    names = dataset.protected_attribute_names
    # AIF360's datasets keep their default maps even when other attributes were asked for.
    return dict(zip(names, maps, strict=True)) if len(maps) == len(names) else {}


def locate(space: FeatureSpace, X: Floats, name: str, values: Floats) -> Category | None:
    """The one-hot block or the column that holds the attribute with these ``values``."""
    if block := space.block(name):
        return block if name.startswith(block.name) else replace(block, name=name)
    if name not in space.names:
        return None
    column = space.names.index(name)
    groups = pd.Series(X[:, column]).groupby(values).agg(["median", "min", "max"])
    groups = groups.sort_values("median")
    category = Category.of_column(name, column, np.unique(groups["median"]))
    ends, starts = groups["max"].to_numpy()[:-1], groups["min"].to_numpy()[1:]
    # A number such as age may stand behind groups that a threshold made.
    return replace(category, cuts=(ends + starts) / 2) if (ends < starts).all() else category


def flippable(category: Category | None, space: FeatureSpace, X: Floats, name: str) -> Category:
    if category is None:
        raise ValueError(
            f"The protected attribute {name!r} is not among the features, so there is nothing "
            f"to flip. Keep its column until after this step. Features: {listing(space.names, 12)}."
        )
    if len(category) < 2:
        raise ValueError(
            f"The feature {name!r} does not differ between its groups, so there is nothing to "
            "flip. Give rows of at least two of its values, and do not blank the column."
        )
    column = X[:, category.columns[0]]
    if len(category.columns) == 1 and not np.isin(column, category.level_values).all():
        warnings.warn(
            f"The feature {name!r} varies within its protected groups. "
            "A twin gets the other group's median of it.",
            stacklevel=4,
        )
    return category
