"""A finished search, and what follows from it. Each model is trained when first needed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._actions import edits_from
from .._models.cutoff import TrainedWithCutoff
from .._models.protocols import Attributor, Trained
from .._search.options import Options
from .._search.task import Outcome, Task
from .._tables.problem import Edits, Problem
from .._types import Scores
from .._utils.arrays import Floats, Ints, Mask
from .by_group import changes_by_group_and_label, group_measures
from .measures import Measurement, side_by_side
from .verdict import Verdict, judge


@dataclass(frozen=True, eq=False)
class Case:
    """The inner side of a ``Repair``."""

    task: Task
    outcome: Outcome
    record: dict[str, Any]
    # For a point picked from a trade-off, the options of the search that it came from.
    searched: Options | None = None

    @cached_property
    def edits(self) -> Edits:
        return edits_from(self.outcome.doses, self.task.action, self.task.problem)

    @cached_property
    def changed(self) -> Mask:
        return self.edits.changed(self.task.problem)

    @cached_property
    def changes(self) -> pd.DataFrame:
        return changes_by_group_and_label(self.task.problem, self.edits)

    @property
    def size(self) -> float:
        """The share of the rows that is changed."""
        return self.edits.share(self.task.problem)

    @cached_property
    def trained(self) -> Trained:
        if self.outcome.trained is None and not self.changed.any():
            return self.full
        return self._at_cutoff(self.outcome.trained, self.edits, 1)

    @cached_property
    def full(self) -> Trained:
        return self._at_cutoff(self.outcome.full, Edits.none(self.task.problem), 0)

    def _at_cutoff(self, trained: Trained | None, edits: Edits, stage: int) -> Trained:
        """The model for these edits, with a threshold if one approval rate was asked for."""
        task, rehearsal = self.task, self.outcome.rehearsal
        trained, rate = trained or task.train(edits), task.options.approval_rate
        if not isinstance(rate, float):
            return trained
        samples = (
            rehearsal.samples[stage] if rehearsal and rehearsal.samples else task.samples(edits)
        )
        return TrainedWithCutoff.approving(rate, trained, task.problem, samples)

    def attributor(self, repaired: bool) -> Attributor:
        if repaired not in self._attributors:
            rng = np.random.default_rng([self.task.seed, 5])
            self._attributors[repaired] = (self.trained if repaired else self.full).attributor(rng)
        return self._attributors[repaired]

    @cached_property
    def _attributors(self) -> dict[bool, Attributor]:
        return {}

    @cached_property
    def measured_rows(self) -> Ints:
        return self.outcome.rehearsal.rows if self.outcome.rehearsal else self.task.tested_rows

    @cached_property
    def tested(self) -> Problem:
        """The rows that are measured."""
        problem, rows = self.task.problem, self.measured_rows
        return problem if len(rows) == len(problem) else problem.take(rows)

    @cached_property
    def before(self) -> Measurement:
        return self._measured("before", Edits.none(self.task.problem))

    @cached_property
    def after(self) -> Measurement:
        return self._measured("after", self.edits) if self.changed.any() else self.before

    @property
    def is_rehearsed(self) -> bool:
        """Whether ``after`` describes edits that were chosen afresh, and not the delivered ones."""
        rehearsal = self.outcome.rehearsal
        return bool(rehearsal and not rehearsal.delivered and self.changed.any())

    @property
    def is_measured(self) -> bool:
        """Whether the measures can be had without training."""
        return self.outcome.rehearsal is not None or "after" in vars(self)

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.after, self.task.options.target, self.task.tolerance)

    @cached_property
    def measures(self) -> pd.DataFrame:
        return side_by_side(self.before.table, self.after.table)

    @cached_property
    def group_measures(self) -> pd.DataFrame:
        return group_measures(self.before, self.after)

    def with_doses(self, doses: Floats, rehearsed: Scores | None = None) -> Case:
        """Other edits to the same rows. What is known of the unedited model carries over."""
        rehearsal = None
        if rehearsed is not None and self.outcome.rehearsal:
            rehearsal = replace(self.outcome.rehearsal, after=rehearsed, samples=())
        outcome = replace(self.outcome, doses=doses, trained=None, rehearsal=rehearsal)
        return self._pass_on(Case(self.task, outcome, self.record), "full", "before", "tested")

    def unedited(self) -> Case:
        """No edits at all, not even those that a reviewer confirmed."""
        case, problem = self.with_doses(np.zeros(len(self.changed))), self.task.problem
        if problem.confirmed is None:
            return case
        freed = replace(
            problem, editable=problem.editable | (problem.confirmed != 0), confirmed=None
        )
        return case.restated(task=replace(self.task, problem=freed))

    def restated(self, **account: Any) -> Case:
        """The same edits under another account of them, so that nothing is trained again."""
        return self._pass_on(replace(self, **account), "full", "before", "trained", "after")

    def _pass_on(self, other: Case, *cached: str) -> Case:
        vars(other).update({name: vars(self)[name] for name in cached if name in vars(self)})
        return other

    def _measured(self, when: str, edits: Edits) -> Measurement:
        """The search's own rehearsal or, if it made none, models trained now with the edits."""
        rehearsal = self.outcome.rehearsal
        scores = getattr(rehearsal, when) if rehearsal else self.task.out_of_fold(edits, twins=True)
        return Measurement.of(self.tested, scores)
