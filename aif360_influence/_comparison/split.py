"""One split's training side, with all that the built-in techniques work from."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._aif360.datasets import BinaryLabelDataset, compute_boolean_conditioning_vector
from .._aif360.groups import GroupList, Groups
from .._aif360.protected import ProtectedColumns
from .._aif360.reading import without_protected
from .._aif360.validation import features_of
from .._aif360.wording import group_in_words
from .._estimators.pruner import InfluencePruner
from .._tables.problem import Problem
from .._types import Membership
from .._utils.arrays import Floats, Ints, Mask
from .._utils.isolation import global_seed
from .downstream import Deployed, Downstream, blanked


class Selection(NamedTuple):
    kept: Ints
    seconds: float


@dataclass(frozen=True)
class Split:
    """``options`` are the pruner's, ``model`` among them. The rest is as ``compare`` has it."""

    train: BinaryLabelDataset
    groups: Groups
    seed: int
    options: Mapping[str, Any]
    blind: bool = False
    target: str | None = None
    width: int | None = None  # as for Downstream
    # By method. Several techniques share each.
    selections: dict[str, Selection] = field(default_factory=dict)

    @cached_property
    def protected(self) -> ProtectedColumns:
        return ProtectedColumns.learn(self.train, self.groups.attributes)

    @cached_property
    def protected_columns(self) -> list[int]:
        """Those of the attributes that the groups name or, for a blind model, of all."""
        if self.blind:
            shown = set(without_protected(self.train).feature_names)
            return [k for k, name in enumerate(self.train.feature_names) if name not in shown]
        return [int(column) for each in self.protected.space.protected for column in each.columns]

    @cached_property
    def downstream(self) -> Downstream:
        hidden = self.protected_columns if self.blind else ()
        return Downstream(self.options.get("model"), self.seed, hidden, self.width)

    def fit_model(self, dataset: BinaryLabelDataset) -> Deployed:
        return self.downstream.fit(self.downstream.problem_of(dataset))

    def without_group(self, X: Floats) -> Floats:
        return blanked(X, self.protected_columns)

    def seeded(self, predict: Callable[[Floats], ArrayLike]) -> Callable[[Floats], Floats]:
        """``predict`` with the same draws at each call, so that chance alone splits no twins."""

        def decide(X: Floats) -> Floats:
            with global_seed(self.seed):
                return np.asarray(predict(X), np.float64)

        return decide

    def pruner(self, **options: Any) -> InfluencePruner:
        options = {"seed": self.seed, **self.options, **options}
        return InfluencePruner(*self.groups.as_given(), **options)

    def kept_by(self, method: str) -> Ints:
        if method not in self.selections:
            started = time.perf_counter()
            pruner = self.pruner(method=method).fit(self.train)
            self.selections[method] = Selection(pruner.kept_indices_, time.perf_counter() - started)
        return self.selections[method].kept

    def members(self, X: Floats, groups: GroupList) -> Mask:
        attributes, names = self.protected.protected_attributes(X), list(self.protected.values)
        return np.asarray(compute_boolean_conditioning_vector(attributes, names, groups))

    def group_codes(self, X: Floats) -> Ints:
        """Each individual's group, or -1.

        The groups are the two that the user gave, or else every combination of protected values
        in the training rows.
        """
        if self.groups.given:
            sides = self.groups.unprivileged, self.groups.privileged
            return np.select([self.members(X, side) for side in sides], [0, 1], -1)
        return self._seen_combinations.get_indexer(self._combinations(X))

    def problem_of(self, dataset: BinaryLabelDataset) -> Problem:
        """Training or test rows as the downstream model sees them, in their groups."""
        return replace(
            self.downstream.problem_of(dataset),
            groups=replace(self._grouping, known=self.group_codes(features_of(dataset))[:, None]),
            space=None if self.blind else self.protected.space,
        )

    @cached_property
    def _grouping(self) -> Membership:
        X = features_of(self.train)
        codes = self.group_codes(X)
        sides = [self.groups.unprivileged, self.groups.privileged]
        if not self.groups.given:
            attributes, seen = self.protected.values, self._seen_combinations
            sides = [[dict(zip(attributes, values, strict=True))] for values in seen]
        names = [group_in_words(self.train, side) for side in sides]
        privileged = np.isin(range(len(names)), codes[self.members(X, self.groups.privileged)])
        return Membership.of_codes(codes, tuple(names), privileged)

    @cached_property
    def _seen_combinations(self) -> pd.MultiIndex:
        return self._combinations(features_of(self.train)).unique().sort_values()

    def _combinations(self, X: Floats) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays(list(self.protected.protected_attributes(X).T))
