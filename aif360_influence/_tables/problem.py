"""The training rows as they were recorded: checked, and in plain values."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Membership
from .._utils.arrays import Floats, Ints, Mask
from .space import FeatureSpace
from .table import Table


def phrase(name: object, value: object) -> str:
    return f"{name}: {value:.10g}" if isinstance(value, float) else f"{name}: {value}"


@dataclass(frozen=True)
class Labels:
    """Row ``i`` has the label ``classes[codes[i]]``. ``favored`` marks the favourable classes.

    In an audit a label may be blank, and then has the code -1.
    """

    codes: Ints
    classes: NDArray[Any]
    favored: Mask
    name: str = "label"
    # What the user calls each class, where the classes are only codes for that.
    words: tuple[str, ...] = ()
    # If a number was cut in two: the thresholds or bands that make the class 1.
    cut: tuple[Any, ...] = ()
    # If the outcome is an amount: its median, which parts the two classes.
    median: float | None = None

    @property
    def sign(self) -> int:
        """For an amount, 1 if more is better, and otherwise -1."""
        return 1 if self.favored[-1] else -1

    @property
    def names(self) -> tuple[str, ...]:
        """Each class in words, such as "deny: no"."""
        return tuple(phrase(self.name, each) for each in self.words or self.classes.tolist())

    @cached_property
    def favorable(self) -> Mask:
        return np.append(self.favored, False)[self.codes]

    @property
    def known(self) -> Mask:
        return self.codes >= 0

    @cached_property
    def opposite(self) -> Ints:
        """The class that relabelling gives each row: the commonest on the other side."""
        counts = np.bincount(self.codes, minlength=len(self.classes)) + 1
        sides = [np.argmax(counts * side) for side in (~self.favored, self.favored)]
        return np.where(self.favorable, *sides)


@dataclass(frozen=True)
class GroupRules:
    """How the sensitive columns became groups, so that other rows can be read alike."""

    columns: tuple[str, ...] = ()
    # For each number that was cut in two: the bands of the upper side, and both sides in words.
    cuts: dict[str, tuple[tuple[Any, ...], tuple[str, ...]]] = field(default_factory=dict)
    combine: str = "intersections"
    estimated: bool = False
    # For an AIF360 dataset: the unprivileged and the privileged groups, as they were given.
    sides: tuple[Any, Any] = (None, None)
    # The columns whose values make the strata.
    controls: tuple[str, ...] = ()


@dataclass(frozen=True)
class Problem:
    """What a repair works on. It never changes: a search only chooses :class:`Edits` to it.

    ``space`` is there if the model sees protected columns, and marks them, so that twins can be
    made. ``confirmed`` holds the sizes (see ``Action``) of edits that a reviewer has settled,
    and ``rejected`` marks the rows that a reviewer has ruled out. Neither kind is ``editable``.
    """

    table: Table
    labels: Labels
    groups: Membership
    weights: Floats
    editable: Mask
    space: FeatureSpace | None = None
    confirmed: Floats | None = None
    rejected: Mask | None = None
    # A number for each row, the same for rows of one person. ``None`` if no one has two rows.
    subjects: Ints | None = None
    # The class that a check found each row truly to have, or -1 if it was not checked.
    checked: Ints | None = None
    rules: GroupRules = GroupRules()
    # How many rows each checked row stands for, if they were drawn with unequal probability.
    check_weights: Floats | None = None
    # How many people each row stands for, if not one. ``weights`` are those of them all.
    frequencies: Floats | None = None
    # Whether ``subjects`` were told from the rows themselves, and not given.
    inferred: bool = False
    # If the outcome is an amount: each row's, and its controls, as numbers and as codes of levels.
    amounts: Floats | None = None
    covariates: Floats | None = None
    categories: Ints | None = None
    # For each column of ``categories``, what its codes stand for.
    level_names: tuple[tuple[str, ...], ...] = ()

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def candidates(self) -> Mask:
        """The rows that may change. Changing one of weight zero would do nothing."""
        return self.editable & (self.weights > 0)

    @cached_property
    def cells(self) -> Ints:
        """A number for each combination of group and class."""
        return (self.groups.codes + 1) * len(self.labels.classes) + self.labels.codes

    @cached_property
    def owners(self) -> Ints:
        """``subjects`` or, if no one has two rows, a number for each row."""
        return np.arange(len(self)) if self.subjects is None else self.subjects

    @cached_property
    def is_checked(self) -> Mask:
        return np.zeros(len(self), bool) if self.checked is None else self.checked >= 0

    @property
    def verified(self) -> Problem:
        """The true labels, with weights by which the checked rows stand for all.

        They are post-stratified by group and recorded outcome. A stratum of which nothing was
        checked stands for itself.
        """
        if self.checked is None:
            return self
        strata = 2 * (self.groups.codes + 1) + self.labels.favorable
        stands_for = self.is_checked if self.check_weights is None else self.check_weights
        mass = self.weights * stands_for
        total, sampled = (np.bincount(strata, each)[strata] for each in (self.weights, mass))
        weights = np.divide(mass * total, sampled, out=self.weights.copy(), where=sampled > 0)
        codes = np.where(self.is_checked, self.checked, self.labels.codes)
        return replace(
            self, labels=replace(self.labels, codes=codes), weights=weights, checked=None
        )

    def take(self, rows: Ints) -> Problem:
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        by_row: dict[str, Any] = {k: v[rows] for k, v in own.items() if isinstance(v, np.ndarray)}
        return replace(
            self,
            table=self.table.take(rows),
            labels=replace(self.labels, codes=self.labels.codes[rows]),
            groups=self.groups.take(rows),
            **by_row,
        )


@dataclass(frozen=True)
class Edits:
    """What to train on: each row's class, and the factor on its weight. Zero removes it."""

    codes: Ints
    factors: Floats
    # If the outcome is an amount and they are edited: each row's.
    amounts: Floats | None = None

    @classmethod
    def none(cls, problem: Problem) -> Edits:
        return cls(problem.labels.codes, np.ones(len(problem)))

    def take(self, rows: Ints) -> Edits:
        amounts = None if self.amounts is None else self.amounts[rows]
        return Edits(self.codes[rows], self.factors[rows], amounts)

    def labels(self, problem: Problem) -> NDArray[Any]:
        """What a model is to learn, in the user's own values."""
        if problem.amounts is None:
            return problem.labels.classes[self.codes]
        return problem.amounts if self.amounts is None else self.amounts

    def changed(self, problem: Problem) -> Mask:
        if self.amounts is not None:
            return np.asarray(self.amounts != problem.amounts)
        return np.asarray((self.codes != problem.labels.codes) | (self.factors != 1))

    def only(self, rows: Mask, problem: Problem) -> Edits:
        """These edits in the marked rows, and none elsewhere."""
        codes = np.where(rows, self.codes, problem.labels.codes)
        return Edits(codes, np.where(rows, self.factors, 1.0))

    def share(self, problem: Problem) -> float:
        """The share of rows relabelled, plus the share of the effective sample that is lost.

        For removal the second is just the share of rows removed.
        """
        if self.amounts is not None:
            return float(self.changed(problem).mean())
        kept = self.factors.sum() ** 2 / (self.factors @ self.factors or 1.0) / len(problem)
        return float(np.mean(self.codes != problem.labels.codes) + 1 - kept)
