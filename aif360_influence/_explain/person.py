"""Why one person got their decision."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from .._storage import stored
from .._tables.problem import Edits, Problem, phrase
from .._tables.table import Table
from .._utils.checks import check_count
from .case import Case
from .listing import list_rows
from .text import as_html, as_text


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What :meth:`Repair.explain` found for one person.

    Attributes
    ----------
    decisions : DataFrame
        A row for the person, and one for each twin, who differs only in a protected value.
        ``before`` and ``after`` are True for a favourable decision, and ``chance_before`` and
        ``chance_after`` are its probability. They are NaN for a classifier that has no
        ``predict_proba``, or more than two classes.
    towards, against : DataFrame
        The training rows that push the person most towards a favourable decision, and against
        one. ``push`` estimates by how much the log-odds would fall without that row.
    note : str
        Which model the rows explain, and what the figures are worth.
    """

    decisions: pd.DataFrame
    towards: pd.DataFrame
    against: pd.DataFrame
    note: str

    def __repr__(self) -> str:
        return as_text(*self._parts())

    def _repr_html_(self) -> str:
        return as_html("One person", *self._parts())

    def _parts(self) -> list[str | pd.DataFrame]:
        return [
            self.decisions,
            "Training rows that push towards a favourable decision:",
            self.towards,
            "Training rows that push against one:",
            self.against,
            self.note,
        ]


def explain_person(case: Case, row: Any, count: int, repaired: bool) -> Explanation:
    check_count("count", count)
    if np.isscalar(row):
        raise TypeError(f"row={row!r} is one value. Give the row's values, such as X.iloc[[3]].")
    problem = case.task.problem
    person = problem.table.like(row)
    if len(person) != 1:
        raise ValueError(f"row holds {len(person):,} rows. Give one, such as X.iloc[[0]].")
    attributor, edits = case.attributor(repaired), case.edits if repaired else Edits.none(problem)
    # To first order, leaving a row out does what moving its label to the model's chance would.
    responses = attributor.responses(person, np.ones((1, 1)))[0]
    pushes = edits.factors * (problem.labels.favored[edits.codes] - attributor.chances) * responses
    sides = []
    for signed in (pushes, -pushes):
        rows = np.argsort(-signed, kind="stable")[:count]
        rows = rows[signed[rows] > 0]
        sides.append(
            list_rows(problem, rows, {"push": pushes[rows], "changed": case.changed[rows]})
        )
    note = (
        f"The pushes are first-order estimates for the {'repaired' if repaired else 'original'} "
        "model. A strong push does not show that a row's label is wrong."
    )
    if problem.space is None:
        note += (
            " No column of X was named as protected. If the model does not see the group, a twin "
            "gets the same decisions."
        )
    return Explanation(_decisions(case, person), sides[0], sides[1], note)


def _decisions(case: Case, person: Table) -> pd.DataFrame:
    people = {"person": person} | _twins(case.task.problem, person)
    # Other logits are a bare score, or one class's lead on another.
    is_binary = len(case.task.problem.labels.classes) == 2
    known = case.task.learner.differentiable or (is_binary and case.full.gives_probabilities)
    rows = [
        {
            "before": bool(case.full.decide(each)[0]),
            "after": bool(case.trained.decide(each)[0]),
            "chance_before": float(expit(case.full.logits(each)[0])) if known else np.nan,
            "chance_after": float(expit(case.trained.logits(each)[0])) if known else np.nan,
        }
        for each in people.values()
    ]
    return pd.DataFrame(rows, list(people))


def _twins(problem: Problem, person: Table) -> dict[str, Table]:
    twins, own = {}, _cells(person)
    for attribute in problem.space.protected if problem.space else ():
        for level in np.delete(np.arange(len(attribute)), attribute.codes(person.numbers)):
            numbers = person.numbers.copy()
            numbers[:, attribute.columns] = attribute.background
            attribute.mark(numbers, np.array([level]))
            twin = person.altered(np.array([0]), numbers)
            changes = [cell for cell in _cells(twin) if cell not in own]
            twins[f"twin ({', '.join(changes)})"] = twin
    return twins


def _cells(row: Table) -> list[str]:
    return [phrase(name, column.iloc[0]) for name, column in row.readable().items()]
