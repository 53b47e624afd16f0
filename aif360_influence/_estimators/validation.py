"""A repair, tried on rows that took no part in it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._explain.amount_case import AmountCase
from .._explain.case import Case
from .._measures.by_group import ByGroup, group_measures
from .._measures.cautions import cautions
from .._measures.measurement import Measurement, side_by_side
from .._measures.rate_verdict import judge
from .._measures.text import percent, strata_parts, worded
from .._measures.verdict import Judged, Verdict
from .._models.scoring import scores_of
from .._search.task import Task
from .._storage import stored
from .._tables.columns import fold
from .._tables.problem import Problem
from .._targets import EqualRates
from .._types.counts import LEAST_SHOWN
from .._utils.alerts import argument

# Past this share of training rows among the new ones, beyond chance, the figures flatter a model.
MOST_SEEN = 0.1


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Validation(Judged):
    """What :meth:`Repair.validate` measured. It holds no one's row.

    Attributes
    ----------
    rows : int
        How many rows were measured.
    measures : DataFrame
        As that of :class:`Repair`, for ``full_model`` (before) and ``model`` (after).
    group_measures : DataFrame
        The same for each group.
    cautions : tuple of str
        Sentences on the rows that are in no gap, and on what guessed groups suppose.
    strata : DataFrame or None
        With ``control_features``, the table of :attr:`Audit.strata` for ``model``.
    """

    rows: int
    measures: pd.DataFrame
    group_measures: pd.DataFrame
    cautions: tuple[str, ...]
    _verdict: Verdict
    strata: pd.DataFrame | None = None

    def _parts(self) -> list[Any]:
        how = f"The delivered models were measured on {self.rows:,} other rows. Intervals are 95%."
        table = worded(self.measures, ["before", "after"])
        return [self.headline, *self.cautions, table, *strata_parts(self.strata), how]


def validate(case: Case, other: Problem) -> Validation:
    """Measure the delivered models on ``other`` rows, which were read as the training rows were."""
    task, rate = case.task, case.task.options.approval_rate
    check_labels(task, other)
    seen = _share_seen(task.problem, other)
    doubt = f"about {percent(seen)} of these rows trained the model" if seen else ""
    if isinstance(case, AmountCase):
        return _of_amounts(case, other, doubt)
    # A model that was repaired for one rate brings its own threshold, and that is what is tried.
    rate = rate if isinstance(rate, tuple) else None
    before, after = (
        Measurement.of(other, scores_of(model, other, rate, twins=True))
        for model in (case.full, case.trained)
    )
    verdict = judge(after, task.options.target, task.tolerance, doubt=doubt)
    # A failure stands, whatever an absent group would show.
    if verdict.outcome == "pass" and (doubt := _absent_groups(task.problem, other)):
        verdict = judge(after, task.options.target, task.tolerance, doubt=doubt)
    return Validation(
        len(after),
        side_by_side(before.table(task.options.target), after.table(task.options.target)),
        group_measures(before, after),
        tuple(cautions(after)),
        verdict,
        ByGroup(after, before).strata(task.options.target),
    )


def _of_amounts(case: AmountCase, other: Problem, doubt: str) -> Validation:
    before, after = case.figures_on(other, doubt)
    if after.verdict.outcome == "pass" and (doubt := _absent_groups(case.task.problem, other)):
        before, after = case.figures_on(other, doubt)
    measures = side_by_side(before.measures, after.measures)
    by_group = side_by_side(before.group_measures, after.group_measures)
    return Validation(len(other), measures, by_group, after.cautions, after.verdict, None)


def check_subjects(training: Problem, subjects: Any) -> None:
    """Rows of one person that counted as many would make the intervals too narrow."""
    if subjects is None and training.subjects is not None and not training.inferred:
        raise ValueError(
            "The repair was told whose each row is. Give subjects for these rows too, or "
            "subjects=False if no one has two."
        )


def needs_labels(task: Task) -> bool:
    return isinstance(task.target, EqualRates) and task.target.among != (None,)


def check_labels(task: Task, other: Problem) -> None:
    target = task.options.target
    if needs_labels(task) and (blank := np.sum(~other.labels.known)):
        raise ValueError(
            f"{argument('target', target)} compares errors, and {blank:,} of the {len(other):,} "
            "rows have no label. Give rows whose outcome is known."
        )


def _absent_groups(training: Problem, other: Problem) -> str:
    """Which of the groups that the repair compared have no row here, in words."""

    def key(name: str) -> str:
        # Guessed groups belong to no column, so only their values can be matched.
        return fold(name if training.rules.columns else name.partition(": ")[2])

    old, present = _sizes(training), set(map(key, _sizes(other)))
    if not (absent := [name for name in old if key(name) not in present]):
        return ""
    largest = max(absent, key=old.__getitem__)
    example = f", such as '{largest}'" if old[largest] >= LEAST_SHOWN else ""
    return f"these rows lack {len(absent)} of the groups that the repair compared{example}"


def _sizes(problem: Problem) -> dict[str, float]:
    """The rows of each compared group that has any."""
    groups = problem.groups
    sizes = (problem.weights > 0) @ groups.usual().weights * groups.compared
    return {name: size for name, size in zip(groups.names, sizes, strict=True) if size > 0}


def _share_seen(training: Problem, other: Problem) -> float:
    """The share of the rows that are training rows, or 0 if chance could explain their likeness."""
    old, new = (
        pd.util.hash_pandas_object(pd.DataFrame(table.numbers, table.index), index=False)
        for table in (training.table, other.table)
    )
    by_cells = new.isin(old).mean(), old.duplicated(keep=False).mean()
    # In a coarse table every row has a copy, but seldom under the same index label.
    named = [pd.util.hash_pandas_object(each) for each in (old, new)]
    by_index = named[1].isin(named[0]).mean(), (old.value_counts(normalize=True) ** 2).sum()
    found = [(seen, chance) for seen, chance in (by_cells, by_index) if seen - chance > MOST_SEEN]
    return float(max(((seen - chance) / (1 - chance) for seen, chance in found), default=0))
