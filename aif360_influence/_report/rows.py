"""The rows that a repair's page lists: by number, and in their own cells only on request."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._explain.case import Case
from .._explain.listing import group_words, label_words
from .._explain.text import percent
from .._tables.problem import Problem
from .._utils.arrays import Ints

MOST_ROWS, MOST_COLUMNS, EXAMPLES = 5_000, 100, 3
# About five pages of cells. A longer list is for the screen, where it scrolls.
PRINTED_ROWS = 200
# A very wide table is read whole before its columns are cut, so fewer of its rows are listed.
MOST_CELLS = 5_000_000


@dataclass(frozen=True)
class Listing:
    """``table``, if there is one, has a row for each of the problem's. ``names`` has one too."""

    case: Case
    table: pd.DataFrame | None
    names: pd.Index
    has_cells: bool
    printed = PRINTED_ROWS

    @classmethod
    def of(cls, case: Case, table: pd.DataFrame | None, cells: bool) -> Listing:
        problem = case.task.problem
        if table is not None:
            table = _lined_up(table, problem)
            return cls(case, table, table.index, cells)
        # An index can hold people's IDs.
        names = problem.table.index if cells else pd.RangeIndex(1, len(problem) + 1)
        return cls(case, None, names, cells)

    @property
    def word(self) -> str:
        return str(self.names.name or "Row").capitalize()

    def name_of(self, key: Any) -> Any:
        """Of the row that has this ``key`` in the index of ``X``, unless several have."""
        places = self.case.task.problem.table.index.get_indexer_for(pd.Index([key]))
        return self.names[places[0]] if len(places) == 1 else ""

    @property
    def changed(self) -> Ints:
        """The highest scores first."""
        case, rows = self.case, np.flatnonzero(self.case.changed)
        most = min(MOST_ROWS, max(MOST_CELLS // len(case.task.problem.table.schema.columns), 1))
        return rows[np.argsort(-case.outcome.scores[rows], kind="stable")[:most]]

    def cells(self, rows: Ints) -> pd.DataFrame:
        if self.table is not None:
            return self.table.iloc[rows]
        return self.case.task.problem.table.take(rows).readable()

    def described(self, reruns: pd.Series | None) -> dict[str, Any]:
        """What we say of each changed row, and its own cells."""
        case, problem, rows = self.case, self.case.task.problem, self.changed
        labels, own = label_words(problem.labels), self.cells(rows)
        ours = {
            "Group": group_words(problem)[problem.groups.codes[rows]],
            "Recorded label": labels[problem.labels.codes[rows]],
        }
        if (case.edits.codes != problem.labels.codes).any():
            ours["New label"] = labels[case.edits.codes[rows]]
        if case.task.action.divisible:
            ours["Weight"] = np.array([f"× {factor:.3f}" for factor in case.edits.factors[rows]])
        if not case.task.target.has_tolerance:
            ours["Score"] = np.array(list(map(percent, case.outcome.scores[rows])))
        if reruns is not None:
            ours["Reruns"] = np.array([f"{share:.0%}" for share in reruns.iloc[rows]])
        return {"ours": pd.DataFrame(ours), "cells": own.iloc[:, :MOST_COLUMNS], "all": own.columns}

    def flipped(self) -> list[dict[str, Any]]:
        """The first measured rows that had a twin with the other decision, before the repair."""
        before, after = self.case.before.scores, self.case.after.scores
        if not self.has_cells or before.flips is None or after.flips is None:
            return []
        places = np.flatnonzero(before.flips.any(axis=1))[:EXAMPLES]
        rows, problem = self.case.measured_rows[places], self.case.task.problem
        return [
            {
                "name": self.names[row],
                "group": group_words(problem)[problem.groups.codes[row]],
                "before": before.decisions[place],
                "after": after.decisions[place],
                "still_flips": after.flips[place].any(),
                "cells": self.cells(np.array([row])).astype(object).iloc[0, :MOST_COLUMNS],
            }
            for place, row in zip(places, rows, strict=True)
        ]


def _lined_up(table: pd.DataFrame, problem: Problem) -> pd.DataFrame:
    """Rows are matched by name as text, which is how an AIF360 dataset keeps it."""
    names, wanted = (pd.Index([str(name) for name in t.index]) for t in (table, problem.table))
    if names.has_duplicates or not wanted.isin(names).all():
        raise ValueError(
            "The table's index does not name each of the fitted rows exactly once. Give the "
            "table that they came from, with a unique index, or leave table out."
        )
    table = table.iloc[names.get_indexer(wanted)]
    known = {problem.labels.name: problem.labels.codes}
    for attribute in problem.space.protected if problem.space else ():
        known[attribute.name] = attribute.codes(problem.table.numbers)
    for name, codes in known.items():
        if list(table).count(name) != 1:
            continue
        if pd.Series(codes).groupby(pd.factorize(table[name])[0]).nunique().max() > 1:
            raise ValueError(
                f"The table's column {name!r} disagrees with the fitted rows', so its index names "
                "other rows. Give the table that they came from, as it was then."
            )
    return table
