"""What the pruner and the sampler share: a repair of flips by removal, in their own words."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._explain.case import Case
from .._explain.record import make_record
from .._format_1 import stop_reason_in
from .._search.options import Options
from .._search.run import prepare
from .._search.stop_reason import StopReason
from .._search.task import Outcome
from .._tables.problem import Problem
from .._targets import TARGETS
from .._utils.checks import check_number
from .face import options_of
from .result import Repair, carry_out, case_of

MAX_REMOVED: float = TARGETS["flips"].max_changed

# The columns of a Repair's history that ``history_`` has under other names.
HISTORY_NAMES = {"changed_rows": "removed_rows", "changed": "removed", "distance": "observed"}


def removal_options(face: Any) -> Options:
    check_number("max_removed", face.max_removed, 0, 1)
    return options_of(face, target="flips", action="remove", max_changed=face.max_removed)


def remove_rows(problem: Problem, options: Options) -> Repair:
    return carry_out(prepare(problem, options), budget_name="max_removed")


def removal_attributes(result: Repair) -> dict[str, Any]:
    outcome = case_of(result).outcome
    reason = " ".join([outcome.stop_reason.sentence, *outcome.notes])
    reason = reason.replace("Changing", "Removing").replace("changing", "removing")
    return {
        "result_": result,
        "scores_": np.array(outcome.scores),
        "history_": result.history.rename(columns=HISTORY_NAMES),
        "stop_reason_": reason.replace("max_changed", "max_removed").replace("changed", "removed"),
    }


def rebuilt_result(pruner: Any, problem: Problem) -> Repair:
    """The reverse of :func:`removal_attributes`, for a pruner that was saved with no result."""
    task = prepare(problem, removal_options(pruner))
    doses = np.zeros(len(problem))
    doses[pruner.removed_indices_] = 1
    history = pruner.history_.rename(columns={old: new for new, old in HISTORY_NAMES.items()})
    name, notes = stop_reason_in(pruner.stop_reason_)
    reason = StopReason(name)
    within = history["distance"][history["chosen"]].item() <= task.tolerance
    reached = bool(within) and reason is not StopReason.CONSTANT_MODEL
    outcome = Outcome(doses, pruner.scores_, history, [0 * doses, doses], reason, reached, notes)
    return Repair(Case(task, outcome, make_record(task)))
