"""The top of the report: how the repair ended, and what a reader must not miss."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from .._estimators.result import Repair, case_of
from .._explain.concerns import HEAVY_CHANGE
from .._explain.text import MEASURE_NAMES, percent
from .._search.stop_reason import StopReason
from .plots import changes_of
from .text import cell

# A gap in approval rates that is stated at the top, whatever the target was.
WIDE_GAP = 0.05
_GAPS = ("statistical_parity", "equal_opportunity", "equalized_odds", "flips")


class Status(NamedTuple):
    words: str
    is_warning: bool


class Caution(NamedTuple):
    point: str
    detail: str


def status(result: Repair, is_measured: bool) -> Status:
    if result.stop_reason is StopReason.PICKED and not result.reached:
        return Status("A lighter repair, picked from the trade-off", True)
    if result.target == "label_bias":
        words = {
            StopReason.MENDED: "Labels edited, on a supposition",
            StopReason.ALL_REJECTED: "The edits were rejected in review",
            StopReason.NO_EVIDENCE: "Too little evidence of the supposed bias",
            StopReason.NO_COUNTERPARTS: "The labels could not be tested",
        }
        return Status(words.get(result.stop_reason, "Target missed"), not result.reached)
    if not result.reached:
        return Status("Target missed", True)
    if not is_measured or not _held_out_distance(result) <= result.tolerance:
        return Status("Target met in the search, but not confirmed on held-out rows", True)
    return Status("Target met", False)


def leading_measures(result: Repair) -> list[str]:
    """The target's own, and always the gap: a model without flips may still have a wide one."""
    if result.target == "label_bias":
        return ["selection_rate"]
    wanted = dict.fromkeys([result.target, "statistical_parity", "accuracy"])
    return [name for name in wanted if name in result.measures.index]


def cautions(result: Repair, is_measured: bool) -> list[Caution]:
    found = []
    if is_measured:
        measures = result.measures
        found += [*_of_the_model(measures), *_of_the_target(result), *_of_gaps(result, measures)]
    return [*found, *_of_the_edits(result)]


def _held_out_distance(result: Repair) -> float:
    return float(result.trade_off()["distance"].iloc[-1])


def _of_the_model(measures: pd.DataFrame) -> Iterator[Caution]:
    rates = measures.loc["selection_rate"]
    if constant := [when for when in ("before", "after") if rates[when] in (0, 1)]:
        yield Caution(
            f"The model gave every row the same decision {' and '.join(constant)} the repair.",
            "Such a model treats all groups alike, so these figures do not show that the data "
            "is fair.",
        )
    elif measures["after_low"]["auc"] <= 0.5:
        area, low, high = measures.loc["auc"].filter(like="after")
        yield Caution(
            "The model does no better than chance.",
            f"Its AUC is {area:.2f} ({low:.2f} to {high:.2f}), so its rates say little.",
        )


def _of_the_target(result: Repair) -> Iterator[Caution]:
    case = case_of(result)
    if not case.aims_at_distance:
        return
    distance = _held_out_distance(result)
    if result.reached and distance > result.tolerance:
        yield Caution(
            f"On held-out rows the {case.task.target.measure} is {percent(distance)}.",
            f"That is over the tolerance of {percent(result.tolerance)}.",
        )
    if case.changed.any() and distance >= result.trade_off()["distance"].iloc[0]:
        yield Caution("On held-out rows the repair came no nearer to its target.", "")


def _of_gaps(result: Repair, measures: pd.DataFrame) -> Iterator[Caution]:
    aims_at_rates = result.target in ("statistical_parity", "disparate_impact")
    if not aims_at_rates and measures["after"]["statistical_parity"] >= WIDE_GAP:
        gap, low, high = 100 * measures.loc["statistical_parity"].filter(like="after")
        yield Caution(
            f"Approval rates still differ between the groups, by {gap:.1f} points ({low:.1f} to "
            f"{high:.1f}).",
            "This repair did not aim to close that gap.",
        )
    gaps = measures[measures.index.isin(_GAPS)]
    if result.target == "label_bias":
        # Error rates go by the very labels that were mended, so a right repair widens them.
        gaps = gaps[~gaps.index.str.startswith("equal")]
    wider = gaps[(gaps["after"] > gaps["before_high"]) & (gaps["after_low"] > gaps["before"])]
    if len(wider):
        moves = (
            f"{MEASURE_NAMES[str(name)]}: from {percent(row['before'])} to {percent(row['after'])}."
            for name, row in wider.iterrows()
        )
        doubt = " True and false positives go by the recorded labels, which may be biased."
        detail = " ".join(moves) + (doubt if wider.index.str.startswith("equal").any() else "")
        yield Caution("By another measure the groups are further apart.", detail)


def _of_the_edits(result: Repair) -> Iterator[Caution]:
    changes = changes_of(result)
    heavy = changes[changes["share"] > HEAVY_CHANGE].sort_values("share", ascending=False)
    if len(heavy):
        worst, action = heavy.iloc[0], case_of(result).task.action
        what = "of the weight was taken away" if action.divisible else f"were {action.done}"
        yield Caution(
            "The edits fall heavily on some people.",
            f"Of the {worst['rows']:,} rows in “{cell(worst['group'])}” with the label "
            f"“{cell(worst['label'])}”, {percent(worst['share'])} {what}. Review those first.",
        )
