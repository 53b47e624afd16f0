"""A repair, tried on rows that took no part in it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from .._explain.by_group import ByGroup
from .._explain.case import Case
from .._explain.cautions import cautions
from .._explain.measures import Measurement, as_table, side_by_side
from .._explain.text import as_html, as_text, percent, worded
from .._explain.verdict import Verdict, judge
from .._models.scoring import scores_of
from .._storage import stored
from .._tables.problem import Problem

# Past this share of training rows among the new ones, beyond chance, the figures flatter a model.
MOST_SEEN = 0.1


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """What :meth:`Repair.validate` measured. It holds no one's row.

    Attributes
    ----------
    rows : int
        How many rows were measured.
    measures, group_measures : DataFrame
        As those of :class:`Repair`, for ``full_model`` (before) and ``model`` (after).
    cautions : tuple of str
        Sentences on the rows that are in no gap, and on what guessed groups suppose.
    """

    rows: int
    measures: pd.DataFrame
    group_measures: pd.DataFrame
    cautions: tuple[str, ...]
    _verdict: Verdict

    @property
    def verdict(self) -> str:
        """``"pass"``, ``"fail"`` or ``"inconclusive"``, for the repaired model."""
        return self._verdict.outcome

    @property
    def passed(self) -> bool:
        """Whether the verdict is a pass."""
        return self.verdict == "pass"

    @property
    def rows_needed(self) -> int | None:
        """About how many rows would settle an inconclusive verdict."""
        return self._verdict.rows_needed

    @property
    def headline(self) -> str:
        """The verdict, in sentences."""
        return self._verdict.sentence

    def summary(self) -> str:
        """The verdict and the measures, in plain words."""
        return as_text(*self._parts())

    def __repr__(self) -> str:
        return f"<{self.headline}>"

    def _repr_html_(self) -> str:
        return as_html(*self._parts())

    def _parts(self) -> list[Any]:
        how = f"The delivered models were measured on {self.rows:,} other rows. Intervals are 95%."
        return [self.headline, *self.cautions, worded(self.measures, ["before", "after"]), how]


def validate(case: Case, other: Problem) -> Validation:
    task, rate = case.task, case.task.options.approval_rate
    # A model that was repaired for one rate brings its own threshold, and that is what is tried.
    rate = rate if isinstance(rate, tuple) else None
    before, after = (
        Measurement.of(other, scores_of(model, other, rate, twins=True))
        for model in (case.full, case.trained)
    )
    seen = _share_seen(task.problem, other)
    doubt = f"about {percent(seen)} of these rows trained the model" if seen > MOST_SEEN else ""
    return Validation(
        len(other),
        side_by_side(as_table(before.overall), as_table(after.overall)),
        side_by_side(*(ByGroup(each, before).measures() for each in (before, after))),
        tuple(cautions(after)),
        judge(after, task.options.target, task.tolerance, doubt=doubt),
    )


def _share_seen(training: Problem, other: Problem) -> float:
    """A new row equals some training row by chance about as often as a training row does."""
    old, new = (
        pd.util.hash_pandas_object(pd.DataFrame(each.table.numbers), index=False)
        for each in (training, other)
    )
    return float(new.isin(old).mean() - old.duplicated(keep=False).mean())
