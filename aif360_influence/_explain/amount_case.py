"""A finished repair of amounts: its measures, and the words for them."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._measures.amounts import CONSTANT, Amounts, Figures, group_table, kinds_of_mean
from .._measures.measurement import Measurement, side_by_side
from .._measures.text import amount, held_out, percent, worded
from .._measures.verdict import Verdict, skipped
from .._models.scoring import scores_of
from .._search.evaluation import Evaluation
from .._search.stop_reason import StopReason
from .._search.task import Outcome, Task
from .._tables.problem import Problem
from .._types import Scores
from .._types.counts import LEAST_SHOWN
from .._types.small_cells import aliases_of
from .._utils.alerts import warn
from .._utils.arrays import Floats
from ..exceptions import RepairWarning
from . import wording
from .case import Case, measure

FOR_CLASSES = "That is for repairs of classes. For amounts, see rows, measures, groups and changes."


class AmountCase(Case):
    """``figures`` are those before and after. What needs decisions is refused."""

    @cached_property
    def figures(self) -> tuple[Figures, Figures]:
        before, after = map(self._delivered, (self.evaluated_before, self.evaluated_after))
        is_constant = self.outcome.stop_reason is StopReason.CONSTANT_MODEL
        return self._judged(before, after, CONSTANT * is_constant)

    def figures_on(self, other: Problem, doubt: str) -> tuple[Figures, Figures]:
        """Of the delivered models, on other rows."""
        rate = self.task.options.approval_rate
        found = (scores_of(model, other, rate) for model in (self.full, self.trained))
        before, after = (predicted(other, scores, rate is not None) for scores in found)
        return self._judged(before, after, doubt)

    @property
    def before(self) -> Measurement:
        raise ValueError(FOR_CLASSES)

    after, is_measured = before, True

    @cached_property
    def verdict(self) -> Verdict:
        return self.figures[1].verdict

    @cached_property
    def measures(self) -> pd.DataFrame:
        return side_by_side(*(each.measures for each in self.figures))

    @cached_property
    def group_measures(self) -> pd.DataFrame:
        return side_by_side(*(each.group_measures for each in self.figures))

    @cached_property
    def changes(self) -> pd.DataFrame:
        """A row for each group that is large enough to be shown."""
        problem = self.task.problem
        old, new, weights = np.asarray(problem.amounts), self.edits.labels(problem), problem.weights
        sums = {"rows": 1, "raised": new > old, "lowered": new < old, "weight": weights}
        sums |= {"mean_before": weights * old, "mean_after": weights * new}
        names = np.array([*problem.groups.combinations, "(blank)"])[problem.groups.codes]
        table = pd.DataFrame(sums).groupby(pd.Index(names, name="group")).sum()
        table[["mean_before", "mean_after"]] /= table.pop("weight").to_numpy()[:, None]
        small = aliases_of(problem.groups, problem.subjects, None)
        return table[(table["rows"] >= LEAST_SHOWN) & ~table.index.isin(small)]

    def _judged(self, before: Amounts, after: Amounts, doubt: str = "") -> tuple[Figures, Figures]:
        aim = self.task.options.target, self.task.tolerance, doubt
        return before.figures(*aim), replace(after, reference_of=before).figures(*aim)

    def _delivered(self, found: Evaluation) -> Amounts:
        """The held-out rows' figures, moved to those of the delivered model."""
        rows, new = found.task.tested, found.held_out.values
        sign = rows.labels.sign

        def means(rows: Problem, scores: Scores) -> Floats:
            return np.array([sign * scores.values @ each.shares for each in kinds_of_mean(rows)])

        shares = None if self.task.options.approval_rate is None else measure(found)
        seen = found.own.values[found.task.tested_rows] if found.own else new
        return Amounts(rows, sign * new, True, shares, (found.expected(means), seen - new))


def case_for(task: Task, outcome: Outcome, record: dict[str, Any], searched: Any = None) -> Case:
    return (Case if task.problem.amounts is None else AmountCase)(task, outcome, record, searched)


def predicted(problem: Problem, scores: Scores, is_cut: bool) -> Amounts:
    shares = Measurement.of(problem, scores) if is_cut else None
    return Amounts(problem, problem.labels.sign * scores.values, True, shares)


@wording.headline.register
def _headline(case: AmountCase) -> str:
    count, aim = int(case.changed.sum()), case.task.options.target.replace("_", " ")
    done = f"Repair for {aim}: {count:,} of {len(case.changed):,} amounts were shifted"
    if not count:
        return f"{done}."
    mean = np.abs(case.outcome.edit_sizes[case.changed]).mean()
    return f"{done}, by {amount(mean)} on average, and their total was kept."


@wording.ending.register
def _ending(case: AmountCase) -> str:
    task, outcome, history = case.task, case.outcome, case.outcome.history
    why = {
        StopReason.MAX_LOSS: "Coming nearer would cost more explained variance than is allowed.",
        StopReason.CONSTANT_MODEL: f"The search did not start: {CONSTANT}.",
    }.get(outcome.stop_reason, outcome.stop_reason.sentence)
    show = amount if task.options.approval_rate is None else percent
    before, after = history["distance"].iloc[0], history["distance"][history["chosen"]].iloc[0]
    moved = f"went from {show(before)} to" if case.changed.any() else "is"
    return (
        f"{'' if outcome.reached else 'The target was missed. '}{why} As the search measured it, "
        f"the {task.target.measure} {moved} {show(after)}; the tolerance is {show(task.tolerance)}."
    )


@wording.summary.register
def _summary(case: AmountCase) -> list[Any]:
    before, after = case.figures
    return [
        after.verdict.sentence,
        f"{_headline(case)} {_ending(case)}",
        *after.cautions,
        *skipped(case.record),
        worded(case.measures, ["before", "after"]),
        *("The model's amounts before the repair:", group_table(before.groups)),
        *("And after it:", group_table(after.groups)),
        _measures_note(case),
    ]


@wording.warn_of_concerns.register
def _warn_of_concerns(case: AmountCase) -> None:
    if not case.outcome.reached:
        warn(RepairWarning(_ending(case)))


@wording.measures_note.register
def _measures_note(case: AmountCase) -> str:
    where = held_out(len(case.task.tested), len(case.task.problem))
    return (
        f"The measures were made {where}. The gaps were then moved by how far the delivered model "
        "differs from those. R² goes by the recorded amounts. Intervals are 95%."
    )
