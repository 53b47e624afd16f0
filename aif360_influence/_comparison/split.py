"""One split's training side, with the model and all else that the techniques share."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.dummy import DummyClassifier

from .._aif360.datasets import (
    BinaryLabelDataset,
    compute_boolean_conditioning_vector,
    derived,
    features_of,
    is_favorable,
    take,
)
from .._aif360.groups import GroupList, Groups, group_in_words
from .._aif360.protected import ProtectedColumns
from .._aif360.reading import without_protected
from .._estimators.removal import MAX_REMOVED
from .._models.learners import as_learner
from .._models.protocols import Trained
from .._tables.fields import blank_flag
from .._tables.problem import Edits, Labels, Problem
from .._tables.table import Table
from .._types import ApprovalRate, Membership
from .._utils.arrays import Floats, Ints, Mask
from .._utils.isolation import global_seed
from .catalogue import DEFAULT_TARGET
from .result import GAPS

Made = TypeVar("Made")
# What must be done to an individual's features before a model sees them.
Rewrite = Callable[[Floats], Floats]
# Altered training rows, and what must be done to their features and to all others, if anything.
Prepared = tuple[BinaryLabelDataset, Rewrite | None]


@dataclass(frozen=True)
class Downstream:
    """The user's model, and the ``hidden`` columns that it may not see.

    It takes the first ``width`` features. Any others were added for the comparison's own use.
    """

    template: Any
    seed: int
    hidden: Sequence[int] = ()
    width: int | None = None

    def table(self, X: Floats, names: Sequence[str]) -> Table:
        return Table.of_numbers(blanked(X, self.hidden)[:, : self.width], names[: self.width])

    def problem(self, X: Floats, favorable: Mask, weights: Floats, names: Sequence[str]) -> Problem:
        """These rows as the model sees them, with labels 1/0 and no groups."""
        return Problem(
            self.table(X, names),
            Labels(favorable.astype(int), np.array([0.0, 1.0]), np.array([False, True])),
            Membership.of_codes(np.full(len(X), -1), ()),
            np.asarray(weights, np.float64),
            np.ones(len(X), bool),
        )

    def problem_of(self, dataset: BinaryLabelDataset) -> Problem:
        X, weights = features_of(dataset), dataset.instance_weights
        return self.problem(X, is_favorable(dataset), weights, dataset.feature_names)

    def fit(self, problem: Problem, rewrite: Rewrite | None = None) -> Deployed:
        template, present = self.template, problem.labels.codes[problem.weights > 0]
        if len(np.unique(present)) < 2:
            # A technique that leaves one label has collapsed, which is a result and not an error.
            template = DummyClassifier(strategy="constant", constant=int(present[0]))
            two, both = problem.table.numbers[[0, 0]], np.array([False, True])
            problem = replace(self, hidden=()).problem(two, both, np.ones(2), problem.table.names)
        learner = as_learner(template, len(problem.table.names))
        trained = learner.fit(problem, Edits.none(problem), self.seed)
        return Deployed(trained, problem.table.names, self, rewrite)


@dataclass(frozen=True)
class Deployed:
    """A trained model behind all that is done to its input. It gives labels 1/0."""

    trained: Trained
    names: Sequence[str]
    downstream: Downstream
    rewrite: Rewrite | None

    def predict(self, X: Floats) -> Floats:
        return self.trained.decide(self._table(X)) * 1.0

    def predict_proba(self, X: Floats) -> Floats:
        return np.asarray(expit(np.outer(self.logits(X), [-1, 1])))

    def logits(self, X: Floats) -> Floats:
        return self.trained.scores(self._table(X))

    def _table(self, X: Floats) -> Table:
        X = np.asarray(X, np.float64)
        X = X if self.rewrite is None else self.rewrite(X)
        return self.downstream.table(X, self.names)


def blanked(X: Floats, columns: Sequence[int]) -> Floats:
    """``X`` with these columns held constant.

    That removes them for any model, yet keeps the shape that a Keras model or a pipeline needs.
    """
    if not columns:
        return X
    X = X.copy()
    X[:, list(columns)] = 0.0
    return X


@dataclass(frozen=True)
class Terms:
    """What all techniques are held to. ``compare`` documents these, and Downstream ``width``."""

    model: Any = None
    similarity: float = 0.0
    max_removed: float = MAX_REMOVED
    blind: bool = False
    target: str | None = None
    approval_rate: ApprovalRate = None
    width: int | None = None

    @property
    def aim(self) -> str:
        return self.target or DEFAULT_TARGET

    @property
    def gap(self) -> str:
        """The target of the rivals, which know only gaps between groups."""
        return self.aim if self.aim in GAPS else DEFAULT_TARGET


class Fitted(NamedTuple):
    """A pipeline as it would be deployed, and the rows that it learnt from, if known."""

    classifier: Any
    trained_on: BinaryLabelDataset | None


@dataclass(frozen=True)
class Split:
    train: BinaryLabelDataset
    groups: Groups
    seed: int
    terms: Terms = Terms()
    # What the runs of one batch have made, each with the seconds that it took.
    shared: dict[Hashable, tuple[Any, float]] = field(default_factory=dict)
    seconds_spared: list[float] = field(default_factory=list)

    def once(self, name: Hashable, make: Callable[[], Made]) -> Made:
        if name in self.shared:
            self.seconds_spared.append(self.shared[name][1])
        else:
            started = time.perf_counter()
            self.shared[name] = make(), time.perf_counter() - started
        return self.shared[name][0]

    @cached_property
    def protected(self) -> ProtectedColumns:
        return ProtectedColumns.learn(self.train, self.groups.attributes)

    @cached_property
    def protected_columns(self) -> list[int]:
        """Those of the attributes that the groups name or, for a blind model, of all."""
        if self.terms.blind:
            shown = set(without_protected(self.train).feature_names)
            return [k for k, name in enumerate(self.train.feature_names) if name not in shown]
        return [int(column) for each in self.protected.space.protected for column in each.columns]

    @cached_property
    def other_columns(self) -> Ints:
        return np.delete(np.arange(len(self.train.feature_names)), self.protected_columns)

    @cached_property
    def downstream(self) -> Downstream:
        hidden = self.protected_columns if self.terms.blind else ()
        return Downstream(self.terms.model, self.seed, hidden, self.terms.width)

    def without_group(self, X: Floats) -> Floats:
        return blanked(X, self.protected_columns)

    def seeded(self, predict: Callable[[Floats], ArrayLike]) -> Callable[[Floats], Floats]:
        """``predict`` with the same draws at each call, so that chance alone splits no twins."""

        def decide(X: Floats) -> Floats:
            with global_seed(self.seed):
                return np.ravel(predict(X)).astype(float)

        return decide

    def members(self, X: Floats, *groups: GroupList) -> Mask:
        """Of shape (groups, individuals)."""
        values, names = self.protected.protected_attributes(X), list(self.protected.values)
        return np.array([compute_boolean_conditioning_vector(values, names, g) for g in groups])

    def privileged(self, X: Floats) -> Floats:
        return self.members(X, self.groups.privileged)[0] * 1.0

    def group_codes(self, X: Floats) -> Ints:
        """Each individual's place among the compared groups, or -1."""
        members = self.members(X, *self._compared)
        return np.where(members.any(axis=0), members.argmax(axis=0), -1)

    def problem_of(self, dataset: BinaryLabelDataset) -> Problem:
        """Training or test rows as the downstream model sees them, in their groups."""
        X = features_of(dataset)
        codes, names = self.group_codes(X), [group_in_words(self.train, g) for g in self._compared]
        privileged = np.isin(range(len(names)), codes[self.privileged(X) > 0])
        return replace(
            self.downstream.problem_of(dataset),
            groups=Membership.of_codes(codes, tuple(names), privileged),
            space=None if self.terms.blind else self.protected.space,
        )

    @cached_property
    def _compared(self) -> list[GroupList]:
        """The two groups that the user gave, or else each combination of protected values."""
        if self.groups.given:
            return [self.groups.unprivileged, self.groups.privileged]
        seen = np.unique(self.protected.protected_attributes(features_of(self.train)), axis=0)
        return [[dict(zip(self.protected.values, values, strict=True))] for values in seen]


def recoded(dataset: BinaryLabelDataset, blind: bool = False) -> BinaryLabelDataset:
    """The dataset with labels 1/0 and its positions as names, without its history.

    For a blind comparison, each protected attribute that the features lack is added to them.
    """
    present = {part for name in dataset.feature_names for part in (name, name.partition("=")[0])}
    names, labels = dataset.protected_attribute_names, is_favorable(dataset)[:, None] * 1.0
    absent = [k for k, name in enumerate(names) if blind and name not in present]
    kept = {"blank_cells", "protected_attribute_maps", "schema"} & dataset.metadata.keys()
    return derived(
        dataset,
        features=np.hstack([features_of(dataset), dataset.protected_attributes[:, absent]]),
        feature_names=[*dataset.feature_names, *(names[k] for k in absent)],
        labels=labels,
        scores=labels.copy(),
        favorable_label=1.0,
        unfavorable_label=0.0,
        instance_names=list(map(str, range(len(labels)))),
        metadata={key: dataset.metadata[key] for key in kept},
    )


def stratified_rows(
    dataset: BinaryLabelDataset, groups: Groups, test_size: float, seed: int
) -> tuple[Ints, Ints]:
    """Training rows and test rows, with each group's labels shared out evenly."""
    rng, masks = np.random.default_rng(seed), groups.masks(dataset)
    order = np.lexsort((rng.random(len(dataset.labels)), is_favorable(dataset), *masks))
    marks = np.floor(np.arange(len(order) + 1) * test_size + rng.random())
    is_test = np.zeros(len(order), dtype=bool)
    is_test[order] = np.diff(marks) > 0
    for side, group in zip(("unprivileged", "privileged"), masks, strict=True):
        if is_test[group].all() or not is_test[group].any():
            raise ValueError(
                f"The {side} group has {group.sum()} rows, too few to hold out {test_size:.0%} "
                f"of them. Give at least {math.ceil(1 / min(test_size, 1 - test_size))}."
            )
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def split_dataset(
    dataset: BinaryLabelDataset, train_rows: Ints, test_rows: Ints
) -> tuple[BinaryLabelDataset, BinaryLabelDataset]:
    """Two subsets, with blank numbers filled again from the training rows alone."""
    train, test = take(dataset, train_rows), take(dataset, test_rows)
    names = list(dataset.feature_names)
    for name in dataset.metadata.get("blank_cells", ()):
        if name in names and blank_flag(name) in names:
            column, flag = names.index(name), names.index(blank_flag(name))
            unset = dataset.features[:, flag].min()
            known = train.features[train.features[:, flag] == unset, column]
            for part in (train, test):
                blank = part.features[:, flag] > unset
                part.features[blank, column] = np.median(known) if len(known) else 0.0
    return train, test
