"""What the search asks of a policy's fitting, whether the outcome is a class or an amount."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from ..._actions import edits_from
from ..._tables.frames import sample_rows
from ..._tables.problem import Edits
from ..._utils.arrays import Floats, Ints
from ..evaluation import Evaluation
from ..task import Task
from .amount_policy import AmountPolicy
from .policy import ClassPolicy
from .prices import Constraints

# Prices are found on so many rows. The rounds correct what that leaves.
FORECAST_ROWS = 10_000

Rule = TypeVar("Rule", ClassPolicy, AmountPolicy)


class Planner(ABC, Generic[Rule]):
    """Fits the parts of a policy that no round changes, and forecasts what its prices will do.

    Each of ``task.training_sets`` has contrasts that were fitted to its rows alone, so that a
    fold's held-out rows cannot flatter its edits. All share the prices.
    """

    # The policy that only takes a protected column's direct effect off.
    unpriced: Rule
    # A first guess of how far a model follows the edits, as a multiple of the forecast.
    gain = 1.0
    # The strengths at which a trade-off has a lighter repair.
    lighter: tuple[float, ...] = ()

    def __init__(self, task: Task) -> None:
        self.task, problem = task, task.problem
        self.rows = sample_rows(len(problem), FORECAST_ROWS)
        self.X = problem.table.take(self.rows).numbers
        self.weights = problem.weights[self.rows] / problem.weights[self.rows].sum()
        # The columns that an edit may depend on, other than to take a direct effect off.
        self.columns: Ints = np.arange(self.X.shape[1])
        if problem.space and task.forbids_flips:
            self.columns = problem.space.blind_columns

    def edit_sizes(self, policy: Rule) -> Floats:
        """For all the rows. Those that may not change get none."""
        return policy.edit_sizes(self.task.problem, self.predicted) * self.task.problem.candidates

    def edits_of_splits(self, policy: Rule) -> Iterator[Edits]:
        for known, rows in zip(self._of_splits, self.task.training_sets, strict=False):
            yield edits_from(policy.edit_sizes(rows, known), self.task.action, rows)

    def changed(self, policy: Rule) -> float:
        task = self.task
        return edits_from(self.edit_sizes(policy), task.action, task.problem).share(task.problem)

    @cached_property
    def predicted(self) -> Any:
        """What the policy knows of every row."""
        return self.unpriced.predict(self.task.problem.table.numbers)

    @cached_property
    def _of_splits(self) -> list[Any]:
        sets = self.task.training_sets[: len(self.task.splits)]
        each = zip(self.for_each_set(self.unpriced), sets, strict=False)
        return [own.predict(rows.table.numbers) for own, rows in each]

    @abstractmethod
    def for_each_set(self, policy: Rule) -> tuple[Rule, ...]: ...

    @abstractmethod
    def rates(self, policy: Rule) -> Floats:
        """The groups' rates, as forecast for a model that followed the policy."""

    @abstractmethod
    def solve(self, policy: Rule, constraints: Constraints, measured: Floats, gain: Floats) -> Rule:
        """The next policy, if the rates move from ``measured`` by ``gain`` times their forecast."""

    @abstractmethod
    def weakened(self, policy: Rule, factor: float) -> Rule:
        """At 0 it edits nothing."""

    @abstractmethod
    def distortion(self, policy: Rule) -> float:
        """The mean squared move of the scores, in units that are near those of ``max_loss``."""

    def corrected(self, policy: Rule, found: Evaluation) -> Rule:
        """Undo what the last model did besides closing gaps."""
        return policy

    def blame(self, policy: Rule, edit_sizes: Floats) -> Floats:
        return np.abs(edit_sizes)
