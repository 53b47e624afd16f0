"""A finished repair of amounts, and its measures."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._measures.amount_verdict import CONSTANT, Figures
from .._measures.amounts import Amounts, kinds_of_mean
from .._measures.measurement import Measurement, side_by_side
from .._measures.text import amount
from .._measures.verdict import Verdict
from .._models.scoring import lead_over_twins, scores_of
from .._search.evaluation import Evaluation
from .._search.stop_reason import StopReason
from .._search.task import Outcome, Task
from .._tables.problem import Problem
from .._types import Scores
from .._types.counts import LEAST_SHOWN
from .._types.small_cells import aliases_of
from .._utils.arrays import Floats
from .case import Case, measure

FOR_CLASSES = "That is for repairs of classes. For amounts, see rows, measures, groups and changes."


class AmountCase(Case):
    """``figures`` are those before and after. What needs decisions is refused."""

    @cached_property
    def figures(self) -> tuple[Figures, Figures]:
        before, after = map(self._delivered, (self.evaluated_before, self.evaluated_after))
        is_constant = self.outcome.stop_reason is StopReason.CONSTANT_MODEL
        old, new = self._judged(before, after, CONSTANT * is_constant)
        return old, replace(new, cautions=(*new.cautions, *self._direct_effects()))

    def figures_on(self, other: Problem, doubt: str) -> tuple[Figures, Figures]:
        """Of the delivered models, on other rows."""
        rate = self.task.options.approval_rate
        found = (scores_of(model, other, rate) for model in (self.full, self.trained))
        before, after = (Amounts.of(other, scores, rate is not None) for scores in found)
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

    def _direct_effects(self) -> Iterator[str]:
        if (rows := self.task.tested).space is not None:
            leads = (lead_over_twins(model.scores, rows) for model in (self.full, self.trained))
            before, after = (np.average(np.abs(each), 0, rows.weights).max() for each in leads)
            yield (
                f"The model sees a protected column. Changing that alone moves an amount by "
                f"{amount(after)} on average; without the repair, by {amount(before)}."
            )

    def _judged(self, before: Amounts, after: Amounts, doubt: str = "") -> tuple[Figures, Figures]:
        aim = self.task.options.target, self.task.tolerance, doubt
        return Figures.of(before, *aim), Figures.of(replace(after, reference_of=before), *aim)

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
