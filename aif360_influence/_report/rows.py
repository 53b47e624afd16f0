"""The rows that the report lists, in the user's own cells."""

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
# About five pages. A longer list is for the screen, where it scrolls.
PRINTED_ROWS = 200
# A very wide table is read whole before its columns are cut, so fewer of its rows are listed.
MOST_CELLS = 5_000_000


@dataclass(frozen=True)
class Cells:
    """``table``, if there is one, has a row for each of the problem's."""

    problem: Problem
    table: pd.DataFrame | None

    @classmethod
    def of(cls, problem: Problem, table: pd.DataFrame | None) -> Cells:
        return cls(problem, None if table is None else _lined_up(table, problem))

    @property
    def row_word(self) -> str:
        index = (self.problem.table if self.table is None else self.table).index
        return str(index.name or "Row").capitalize()

    def take(self, rows: Ints) -> pd.DataFrame:
        own = self.table
        return self.problem.table.take(rows).readable() if own is None else own.iloc[rows]


def changed_rows(case: Case, cells: Cells, reruns: pd.Series | None) -> dict[str, Any] | None:
    """The highest scores first: what we say of each row, and its own cells."""
    problem, scores, changed = case.task.problem, case.outcome.scores, np.flatnonzero(case.changed)
    if not len(changed):
        return None
    most = min(MOST_ROWS, max(MOST_CELLS // len(problem.table.schema.columns), 1))
    rows = changed[np.argsort(-scores[changed], kind="stable")[:most]]
    labels, own = label_words(problem.labels), cells.take(rows)
    ours = {
        "Group": group_words(problem)[problem.groups.codes[rows]],
        "Recorded label": labels[problem.labels.codes[rows]],
    }
    if case.task.options.action == "relabel":
        ours["New label"] = labels[case.edits.codes[rows]]
    if case.task.action.divisible:
        ours["Weight"] = np.array([f"× {factor:.3f}" for factor in case.edits.factors[rows]])
    if not case.aims_at_distance:
        ours["Chance wrong"] = np.array([percent(score) for score in scores[rows]])
    if reruns is not None:
        ours["Reruns"] = np.array([f"{share:.0%}" for share in reruns.iloc[rows]])
    return {
        "ours": pd.DataFrame(ours),
        "cells": own.iloc[:, :MOST_COLUMNS],
        "changed": len(changed),
        "printed": PRINTED_ROWS,
        "columns": len(own.columns),
    }


def flipped_examples(case: Case, cells: Cells) -> list[dict[str, Any]]:
    """The first measured rows that had a twin with the other decision, before the repair."""
    before, after = case.before.scores, case.after.scores
    if before.flips is None or after.flips is None or not before.flips.any():
        return []
    places = np.flatnonzero(before.flips.any(axis=1))[:EXAMPLES]
    rows, problem = case.measured_rows[places], case.task.problem
    own = cells.take(rows)
    return [
        {
            "name": own.index[k],
            "group": group_words(problem)[problem.groups.codes[row]],
            "before": before.decisions[place],
            "after": after.decisions[place],
            "still_flips": after.flips[place].any(),
            "cells": own.astype(object).iloc[k, :MOST_COLUMNS],
        }
        for k, (place, row) in enumerate(zip(places, rows, strict=True))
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
