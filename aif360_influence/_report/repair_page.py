"""The page of a repair. Every figure is the result's own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._estimators.result import Repair, case_of
from .._explain import wording
from .._explain.amount_case import AmountCase
from .._explain.case import Case
from .._explain.proxies import ALL_COLUMNS
from .._explain.trade_off import TradeOff
from .._measures.listing import group_words, label_words
from .._measures.text import percent
from .._tables.amounts import refuse_for_amounts
from .._tables.problem import Problem
from .._targets import TARGETS
from .._types.small_cells import aliases_of, naming, renaming
from .._utils.arrays import Ints
from . import plots
from .amounts_page import amounts_page
from .audit_page import strata_section
from .drawing import largest, picture
from .page import GROUP_MEASURES, leading, render

MOST_GROUPS, MOST_PROXIES = 50, 8
MOST_ROWS, MOST_COLUMNS, EXAMPLES = 5_000, 100, 3
# About five pages of cells. A longer list is for the screen, where it scrolls.
PRINTED_ROWS = 200
# A very wide table is read whole before its columns are cut, so fewer of its rows are listed.
MOST_CELLS = 5_000_000
_OUTCOMES = ("pass", "inconclusive", "fail")


def repair_page(
    result: Repair,
    title: str,
    table: pd.DataFrame | None = None,
    *,
    cells: bool = False,
    thorough: bool = False,
    stability: int = 0,
    person: Any = None,
    metadata: Mapping[str, Any] | None = None,
) -> bytes:
    """The arguments are those of ``write_report``, and a dataset's ``metadata``.

    Without ``cells``, ``table`` lends only its index, which must hold a file's line numbers.
    """
    case = case_of(result)
    if isinstance(case, AmountCase):
        refuse_for_amounts(
            {"thorough": thorough or None, "stability": stability or None, "person": person}
        )
        stages = {
            when: each.groups for when, each in zip(("before", "after"), case.figures, strict=True)
        }
        return amounts_page(result, stages, result.record, title, result.validations)
    target, problem = case.task.target, case.task.problem
    # The user's mistakes come to light before the slow parts.
    listing = Listing.of(case, table, cells)
    explained = None if person is None else result.explain(person, count=3)
    reruns = result.stability(stability) if stability else None
    try:
        outcome, sentence, is_measured = result.verdict, case.verdict.sentence, True
    except ValueError as error:
        outcome, is_measured = "inconclusive", False
        sentence = f"Inconclusive: the repair could not be measured on held-out rows. {error}"
    changes = plots.changes_of(result)
    unused = {name for each in TARGETS.values() for name in each.options} - set(target.options)
    aliases = aliases_of(problem.groups, problem.subjects, problem.frequencies)
    return render(
        "repair.html",
        # Rules and twins are made of cells, and so may name a small group too.
        naming(aliases) if cells else renaming(aliases, problem.groups.names),
        strata=strata_section(result.strata) if is_measured else None,
        # A later pass must not cover an earlier failure. Of equal verdicts, the latest leads.
        worst=max(result.validations[::-1], key=lambda v: _OUTCOMES.index(v.verdict), default=None),
        title=title,
        result=result,
        case=case,
        target=target,
        outcome=outcome,
        sentence=sentence,
        done_and_ending=f"{wording.headline(case)} {wording.ending(case)}",
        cautions=wording.concerns(case),
        measured=_measured(result, thorough) if is_measured else None,
        policy=getattr(result, "policy", None) if is_measured else None,
        changes=changes,
        heavy_change=wording.HEAVY_CHANGE,
        changes_plot=picture(plots.plot_changes, changes, case.task.options.action),
        search_plot=picture(plots.plot_search, result) if len(result.history) > 1 else None,
        proxies=_proxies(result),
        runs=stability,
        reruns=reruns,
        person=explained,
        listing=listing,
        metadata=metadata or {},
        record=result.record,
        settings={k: v for k, v in result.record["settings"].items() if k not in unused},
    )


def _measured(result: Repair, thorough: bool) -> dict[str, Any]:
    """What needs held-out rows."""
    case, groups = case_of(result), result.groups.query("rows > 0")
    shown = largest(groups, MOST_GROUPS)
    by_group = result.group_measures
    points = result.trade_off() if thorough else TradeOff.of(case).rows(train=False)
    rates = by_group.xs("selection_rate", level="measure").loc[groups.index].join(groups["rows"])
    can_cut = case.changed.any() and case.before.ranks_rows and case.task.target.has_tolerance
    by_ratio = can_cut and "approval_rate" in case.task.target.options
    return {
        "measures": result.measures,
        "leading": leading(result.target, result.measures),
        "groups": shown,
        "groups_not_shown": len(groups) - len(shown),
        "by_group": by_group,
        "group_measures": GROUP_MEASURES,
        "groups_plot": picture(plots.plot_groups, rates.dropna(subset="after")),
        "cutoffs_plot": picture(plots.plot_cutoffs, result) if can_cut else None,
        "rules": result.rules() if thorough else None,
        "trade_off": points,
        "trade_off_plot": len(points) > 1 and picture(plots.plot_points, result, points, by_ratio),
    }


def _proxies(result: Repair) -> dict[str, Any]:
    try:
        found = result.proxies()
    except ValueError as error:
        return {"reason": str(error)}
    alone = found.drop(index=ALL_COLUMNS)
    return {"together": found.iloc[0], "alone": alone[:MOST_PROXIES], "columns": len(alone)}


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
