"""Find a dataset's protected attributes among its features, however those were scaled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._tables.categories import Category
from .._tables.doubts import warn_of_restated, warn_of_wild_values
from .._tables.frames import sample_rows
from .._tables.space import FeatureSpace
from .._tables.twins import flippable, locate, warn_of_guesses
from .._utils.arrays import Floats
from .._utils.checks import check_choice
from .datasets import BinaryLabelDataset, features_of, is_favorable, protected_words, schema_of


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
        X, schema = features_of(dataset), schema_of(dataset)
        weights = np.asarray(dataset.instance_weights)
        known = schema.blocks if schema else None
        space = FeatureSpace.learn(X, dataset.feature_names, weights, known)
        categories, values = {}, {}
        names = dataset.protected_attribute_names
        for name, column in zip(names, dataset.protected_attributes.T, strict=True):
            category = locate(space, X, name, column)
            if name in flipped:
                category = flippable(category, space, X, name)
            values[name] = np.full(len(category) if category else 1, column[0])
            if category:
                categories[name], values[name][category.codes(X)] = category, column
        if flipped:
            space = space.protecting([categories[name] for name in flipped])
        return cls(space, categories, values, protected_words(dataset))

    def warn_of_doubts(self, dataset: BinaryLabelDataset, attributes: Sequence[str]) -> None:
        X, space, names = features_of(dataset), self.space, dataset.protected_attribute_names
        warn_of_guesses(space)
        # from_dataframe has warned of these already.
        if schema_of(dataset) is None:
            index = pd.Index(dataset.instance_names, dtype=object)
            numbers = (pd.Series(X[:, k], index, name=space.names[k]) for k in space.numeric)
            warn_of_wild_values(numbers)
        rows = sample_rows(len(X))
        hidden = {
            name: pd.factorize(dataset.protected_attributes[rows, names.index(name)])[0]
            for name in attributes
            if name not in self.categories
        }
        own = [*attributes, *(block.name for block in map(space.block, attributes) if block)]
        sample = space.decode(X[rows]).drop(columns=own, errors="ignore")
        warn_of_restated(sample, hidden, is_favorable(dataset)[rows])

    @property
    def flipped(self) -> dict[str, Category]:
        """Each attribute that is flipped, as twins take it. The dummies of a block share one."""
        by_column = {each.columns[0]: each for each in self.space.protected}
        firsts = {name: category.columns[0] for name, category in self.categories.items()}
        return {name: by_column[first] for name, first in firsts.items() if first in by_column}

    def attribute(self, name: str) -> Category:
        """A flipped attribute, by its own name or by that of one of its dummies."""
        known = self.flipped | {each.name: each for each in self.space.protected}
        check_choice("attribute", name, known)
        return known[name]

    def protected_attributes(self, X: Floats) -> Floats:
        """The ``protected_attributes`` that go with these features."""
        codes = {name: category.codes(X) for name, category in self.categories.items()}
        none = np.zeros(len(X), dtype=int)
        return np.column_stack([own[codes.get(name, none)] for name, own in self.values.items()])

    def level_names(self, name: str) -> list[Any]:
        return list(self.attribute(name).level_names) or self._values_in_words(name)

    def decode(self, X: Floats) -> pd.DataFrame:
        """Rows for reading, with one-hot blocks and protected values by name."""
        table = self.space.decode(X)
        for name, category in self.categories.items():
            if category.level_names or category.members is not None:
                continue
            # Unless it is flipped, a number behind the groups, such as age, stays a number.
            is_named = name in self.words and table[name].isin(category.level_values).all()
            if is_named or name in self.flipped:
                names = self._values_in_words(name)
                table[name] = [names[code] for code in category.codes(X)]
        return table

    def _values_in_words(self, name: str) -> list[Any]:
        words = self.words.get(name, {})
        return [words.get(value, value) for value in self.values[name].tolist()]
