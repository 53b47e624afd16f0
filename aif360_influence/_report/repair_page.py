"""The page of a repair. Every figure is the result's own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd

from .._estimators.result import Repair, case_of
from .._explain import wording
from .._explain.proxies import ALL_COLUMNS
from .._explain.trade_off import TradeOff
from .._targets import TARGETS
from .._types.small_cells import aliases_of, naming, renaming
from . import plots
from .audit_page import strata_section
from .drawing import largest, picture
from .page import GROUP_MEASURES, leading, render
from .rows import Listing

MOST_GROUPS, MOST_PROXIES = 50, 8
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
