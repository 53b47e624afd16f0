"""What the reader of a repair's page must not miss, beside its verdict."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from .._estimators.result import Repair, case_of
from .._explain import cautions as of_measures
from .._explain.concerns import HEAVY_CHANGE
from .._explain.text import MEASURE_NAMES, percent
from .._explain.wording import skipped
from .text import cell

# A gap in approval rates that is stated at the top, where the target was another.
WIDE_GAP = 0.05
_APPROVALS = ["statistical_parity", "disparate_impact"]
_BY_LABELS = ["equal_opportunity", "equalized_odds"]


def cautions(result: Repair, changes: pd.DataFrame, is_measured: bool) -> list[str]:
    case = case_of(result)
    found = [*of_measures.cautions(case.after), *_of_gaps(result)] if is_measured else []
    if (share := changes["share"].max()) > HEAVY_CHANGE:
        worst, action = changes.iloc[changes["share"].argmax()], case.task.action
        what = "of the weight was taken away" if action.divisible else f"were {action.done}"
        found.append(
            f"The edits fall heavily on some people. Of the {worst['rows']:,} rows in "
            f"“{cell(worst['group'])}” with the label “{cell(worst['label'])}”, {percent(share)} "
            f"{what}. Review those first."
        )
    return [*found, *skipped(case.record)]


def _of_gaps(result: Repair) -> Iterator[str]:
    measures, target = result.measures, case_of(result).task.target
    gap, low, high = 100 * measures.loc["statistical_parity"].filter(like="after")
    if result.target not in _APPROVALS and gap >= 100 * WIDE_GAP:
        yield (
            f"Approval rates still differ between the groups, by {gap:.1f} points ({low:.1f} to "
            f"{high:.1f}). This repair did not aim to close that gap."
        )
    # A target's caveat doubts the labels, by which a right repair can widen the gaps in errors.
    names = ["statistical_parity", "flips", *([] if target.caveat else _BY_LABELS)]
    gaps = measures[measures.index.isin(names)]
    for name, row in gaps.query("after > before_high and after_low > before").iterrows():
        yield (
            f"By another measure the groups are further apart. {MEASURE_NAMES[str(name)]}: from "
            f"{percent(row['before'])} to {percent(row['after'])}."
        )
