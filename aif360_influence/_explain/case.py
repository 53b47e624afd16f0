"""A finished search, and what follows from it. Each model is trained when first needed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from .._actions import edits_from
from .._models.predictions import Predictions
from .._models.protocols import Trained
from .._search.task import Outcome, Task
from .._tables.problem import Edits, Problem
from .._utils.arrays import Ints, Mask
from .measures import Measurement, as_table, side_by_side


@dataclass(frozen=True, eq=False)
class Case:
    """The inner side of a ``Repair``."""

    task: Task
    outcome: Outcome
    record: dict[str, Any]

    @cached_property
    def edits(self) -> Edits:
        return edits_from(self.outcome.doses, self.task.action, self.task.problem)

    @cached_property
    def changed(self) -> Mask:
        return self.edits.changed(self.task.problem)

    @cached_property
    def trained(self) -> Trained:
        if self.outcome.trained is not None:
            return self.outcome.trained
        return self.task.train(self.edits) if self.changed.any() else self.full

    @cached_property
    def full(self) -> Trained:
        return self.outcome.full or self.task.train(Edits.none(self.task.problem))

    @cached_property
    def measured_rows(self) -> Ints:
        if self.outcome.rehearsal:
            return self.outcome.rehearsal.rows
        return self.task.tested_rows

    @cached_property
    def tested(self) -> Problem:
        """The rows that are measured."""
        problem, rows = self.task.problem, self.measured_rows
        return problem if len(rows) == len(problem) else problem.take(rows)

    @cached_property
    def before(self) -> Measurement:
        if self.outcome.rehearsal:
            return self._measured(self.outcome.rehearsal.before)
        return self.out_of_fold(Edits.none(self.task.problem))

    @cached_property
    def after(self) -> Measurement:
        if not self.changed.any():
            return self.before
        if self.outcome.rehearsal:
            return self._measured(self.outcome.rehearsal.after)
        return self.out_of_fold(self.edits)

    @property
    def is_measured(self) -> bool:
        """Whether the measures can be had without training."""
        return self.outcome.rehearsal is not None or "after" in vars(self)

    @cached_property
    def measures(self) -> pd.DataFrame:
        return side_by_side(as_table(self.before.overall), as_table(self.after.overall))

    @cached_property
    def group_measures(self) -> pd.DataFrame:
        reference = self.before.reference()
        return side_by_side(*(as_table(m.by_group(reference)) for m in (self.before, self.after)))

    def out_of_fold(self, edits: Edits) -> Measurement:
        twins = self.task.problem.space is not None
        return self._measured(self.task.out_of_fold(edits, twins=twins))

    def _measured(self, predictions: Predictions) -> Measurement:
        return Measurement(self.tested, predictions)
