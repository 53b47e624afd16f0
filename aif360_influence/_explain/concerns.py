"""Warn of an outcome that could be mistaken for a success. Nothing here trains a model."""

from __future__ import annotations

from .._utils.alerts import warn
from ..exceptions import ModelWarning, RepairWarning
from .case import Case
from .cautions import CONSTANT_MODEL, warn_if_nothing_learnt
from .groups import changes_by_group_and_label
from .text import percent
from .wording import ending

# Past this share of one group's rows with one label, a person should look.
HEAVY_CHANGE = 0.25


def warn_of_concerns(case: Case) -> None:
    if case.outcome.rehearsal:
        warn_if_nothing_learnt(case.before)
    elif case.outcome.history["selection_rate"].iloc[0] in (0, 1):
        warn(ModelWarning(CONSTANT_MODEL))
    if not case.outcome.reached:
        warn(RepairWarning(ending(case)))
    _warn_of_heavy_change(case)


def _warn_of_heavy_change(case: Case) -> None:
    changes = changes_by_group_and_label(case.task.problem, case.edits).reset_index()
    heavy = changes[changes["share"] > HEAVY_CHANGE].sort_values("share", ascending=False)
    if heavy.empty:
        return
    worst, action = heavy.iloc[0], case.task.action
    what = f"{worst['changed']:,} ({percent(worst['share'])}) were {action.done}"
    if action.divisible:
        what = f"{percent(worst['share'])} of the weight was taken away"
    others = f" That holds for {len(heavy)} pairs of group and label." if len(heavy) > 1 else ""
    message = (
        f"Of the {worst['rows']:,} rows with the label {str(worst['label'])!r} in "
        f"({worst['group']}), {what}, which is over a quarter.{others} Review the changed rows, "
        "or allow fewer to change."
    )
    warn(RepairWarning(message))
