"""A finished search, and what follows from it. Each model is trained when first needed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._actions import edits_from
from .._measures.by_group import ByGroup, changes_by_group_and_label, group_measures
from .._measures.measurement import LABELS, Adjustment, Measurement, side_by_side
from .._measures.rate_verdict import judge
from .._measures.verdict import Verdict
from .._models.protocols import Trained
from .._models.training import relative
from .._search.evaluation import Evaluation, evaluate
from .._search.gaps.policy import ClassPolicy
from .._search.options import Options
from .._search.task import Outcome, Task
from .._tables.problem import Edits, Problem
from .._types.counts import share
from .._utils.arrays import Floats, Ints, Mask
from .._utils.intervals import auc, auc_difference_variance
from .pushes import Explainer

_OF_UNEDITED = "full", "evaluated_before", "before"
_OF_EDITED = "trained", "evaluated_after", "after"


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
        return edits_from(self.outcome.edit_sizes, self.task.action, self.task.problem)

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
        return self.outcome.trained or self.evaluated_after.trained

    @cached_property
    def full(self) -> Trained:
        return self.outcome.full or self.evaluated_before.trained

    @cached_property
    def evaluated_before(self) -> Evaluation:
        task, outcome = self.task, self.outcome
        if outcome.evaluations:
            return outcome.evaluations[0]
        return evaluate(task, task.in_each_set(Edits.none(task.problem)), None, outcome.full)

    @cached_property
    def evaluated_after(self) -> Evaluation:
        """Where a policy made the edits, each fold gets those of its own policy."""
        task, outcome = self.task, self.outcome
        if outcome.evaluations:
            return outcome.evaluations[1]
        if not self.changed.any():
            return self.evaluated_before
        each = zip(outcome.policies, task.training_sets, strict=False)
        edits = [edits_from(policy.edit_sizes(rows), task.action, rows) for policy, rows in each]
        approved = self.before.overall["selection_rate"].value
        return evaluate(task, edits or task.in_each_set(self.edits), approved, outcome.trained)

    def explainer(self, repaired: bool) -> Explainer:
        if repaired not in self._explainers:
            task, problem = self.task, self.task.problem
            model = (self.trained if repaired else self.full).model
            edits = self.edits if repaired else Edits.none(problem)
            weighted = replace(edits, factors=relative(problem.weights) * edits.factors)
            self._explainers[repaired] = Explainer.of(
                model, task.learner, problem, weighted, task.model_seed
            )
        return self._explainers[repaired]

    @cached_property
    def _explainers(self) -> dict[bool, Explainer]:
        return {}

    @cached_property
    def measured_rows(self) -> Ints:
        return self.task.tested_rows

    @cached_property
    def tested(self) -> Problem:
        """The rows that are measured."""
        problem, rows = self.task.problem, self.measured_rows
        return problem if len(rows) == len(problem) else problem.take(rows)

    @cached_property
    def before(self) -> Measurement:
        return measure(self.evaluated_before)

    @cached_property
    def after(self) -> Measurement:
        return measure(self.evaluated_after) if self.changed.any() else self.before

    @property
    def is_cross_fitted(self) -> bool:
        """Whether each fold's edits were chosen without its held-out rows."""
        return bool(self.outcome.cross_fitted and self.changed.any())

    @property
    def is_measured(self) -> bool:
        """Whether the measures can be had without training."""
        return self.outcome.evaluations is not None or "after" in vars(self)

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.after, self.task.options.target, self.task.tolerance)

    @cached_property
    def measures(self) -> pd.DataFrame:
        return side_by_side(*(m.table(self.task.options.target) for m in (self.before, self.after)))

    @cached_property
    def group_measures(self) -> pd.DataFrame:
        return group_measures(self.before, self.after)

    @property
    def strata(self) -> pd.DataFrame | None:
        if self.task.problem.groups.strata is None:
            return None
        return ByGroup(self.after, self.before).strata(self.task.options.target)

    def with_edit_sizes(self, edit_sizes: Floats, policies: tuple[ClassPolicy, ...] = ()) -> Case:
        """Other edits to the same rows. What is known of the unedited model carries over."""
        if self.outcome.evaluations:
            _ = self.before, self.evaluated_before
        outcome = replace(
            self.outcome,
            edit_sizes=edit_sizes,
            trained=None,
            evaluations=None,
            policies=policies,
            cross_fitted=bool(policies),
        )
        return self._pass_on(Case(self.task, outcome, self.record), *_OF_UNEDITED)

    def unedited(self) -> Case:
        """No edits at all, not even those that a reviewer confirmed."""
        case, problem = self.with_edit_sizes(np.zeros(len(self.changed))), self.task.problem
        if problem.confirmed is None:
            return case
        freed = replace(
            problem, editable=problem.editable | (problem.confirmed != 0), confirmed=None
        )
        return case.restated(task=replace(self.task, problem=freed))

    def restated(self, **account: Any) -> Case:
        """The same edits under another account of them, so that nothing is trained again."""
        return self._pass_on(replace(self, **account), *_OF_UNEDITED, *_OF_EDITED)

    def _pass_on(self, other: Case, *cached: str) -> Case:
        vars(other).update({name: vars(self)[name] for name in cached if name in vars(self)})
        return other


def measure(found: Evaluation) -> Measurement:
    """The held-out rows' figures, moved to those of the delivered model.

    That move rests on the rows which it decides otherwise than the folds' models did, so their
    number sets its sampling error, as in McNemar's test.
    """
    rows, new = found.task.tested, found.held_out
    delivered = found.own.take(found.task.tested_rows) if found.own else new
    measured = Measurement.of(rows, new)
    shifts = found.expected(lambda own, scores: Measurement.of(own, scores).rates) - measured.rates
    discordant = [*(new.approvals != delivered.approvals).T][: len(new.cutoffs)]
    discordant.append(new.decisions != delivered.decisions)
    counts = [[measured.count(measured.among(k), each) for each in discordant] for k in LABELS]
    variances = np.array([[share(k.rates, k.sizes)[0, :, 0] for k in each] for each in counts])
    truth = rows.labels.favorable, rows.weights, rows.subjects, rows.frequencies
    auc_shift = found.auc - auc(new.values, *truth).value
    auc_variance = auc_difference_variance(new.values, delivered.values, *truth)
    flips = None if new.flips is None else found.flips
    adjustment = Adjustment(shifts, variances.transpose(0, 2, 1), auc_shift, auc_variance, flips)
    return replace(measured, adjustment=adjustment)
