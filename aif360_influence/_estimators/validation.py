"""A repair, tried on rows that took no part in it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from .._explain.by_group import ByGroup, group_measures
from .._explain.case import Case
from .._explain.measures import Measurement, side_by_side
from .._explain.text import percent, strata_parts, worded
from .._explain.verdict import Judged, Verdict, cautions, judge
from .._models.scoring import scores_of
from .._storage import stored
from .._tables.problem import Problem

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
    # A model that was repaired for one rate brings its own threshold, and that is what is tried.
    rate = rate if isinstance(rate, tuple) else None
    before, after = (
        Measurement.of(other, scores_of(model, other, rate, twins=True))
        for model in (case.full, case.trained)
    )
    seen = _share_seen(task.problem, other)
    doubt = f"about {percent(seen)} of these rows trained the model" if seen else ""
    return Validation(
        len(after),
        side_by_side(before.table(task.options.target), after.table(task.options.target)),
        group_measures(before, after),
        tuple(cautions(after)),
        judge(after, task.options.target, task.tolerance, doubt=doubt),
        ByGroup(after, before).strata(task.options.target),
    )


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
