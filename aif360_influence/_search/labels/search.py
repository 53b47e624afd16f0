"""Diagnose the labels, and edit those that are likely to be wrong."""

from __future__ import annotations

import bisect

import numpy as np
import pandas as pd

from ..._actions import edits_from, sparing_last_rows
from ..._tables.problem import Edits
from ..._types import Scores
from ..._utils.alerts import warn
from ..._utils.arrays import Floats
from ...exceptions import DataWarning
from ..evaluation import evaluate
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Task
from .checked import diagnose_checked
from .diagnosis import Diagnosis
from .unchecked import diagnose_unchecked

# The aim counts as met if rows that may not change hold back no more than the rest of the edits.
ENOUGH_MENDED = 0.9
_MISSES = (StopReason.BUDGET, StopReason.NO_CANDIDATES, StopReason.NO_COUNTERPARTS)


def mend_labels(task: Task, progress: Progress) -> Outcome:
    """The user's model has no say in the edits. It is trained only to show what they do."""
    problem = task.problem
    found = (diagnose_unchecked if problem.checked is None else diagnose_checked)(task, progress)
    progress("scored the labels")
    if found.omissions:
        warn(DataWarning(" ".join(found.omissions)))
    edit_sizes, reason = _choose_edit_sizes(found, task)
    # Round 0 is the rows as they were recorded, without even a reviewer's confirmed edits.
    rounds, edits = [np.zeros_like(edit_sizes)], [Edits.none(problem)]
    if (delivered := edits_from(edit_sizes, task.action, problem)).changed(problem).any():
        rounds, edits = [*rounds, edit_sizes], [*edits, delivered]
    seen = [evaluate(task, task.in_each_set(each)) for each in edits]
    return Outcome(
        edit_sizes,
        found.wrong,
        _history(task, edits, [each.held_out for each in seen]),
        rounds,
        reason,
        reached=reason not in _MISSES,
        account=tuple(found.account),
        notes=(*found.notes, *found.omissions),
        evaluations=(seen[0], seen[-1]),
        findings=found.findings,
    )


def _choose_edit_sizes(found: Diagnosis, task: Task) -> tuple[Floats, StopReason]:
    problem, wanted = task.problem, found.edit_sizes
    # A row that may not change is not replaced by another, whose label is more likely right.
    free = wanted * problem.candidates
    corrections = free * problem.is_checked
    estimated = sparing_last_rows(free - corrections, task.action, problem, found.wrong)
    edit_sizes = _within_budget(corrections, estimated, found.wrong, task)
    if found.doubt:
        return edit_sizes, found.doubt
    if np.any(edit_sizes != corrections + estimated):
        return edit_sizes, StopReason.BUDGET
    given = np.abs(edit_sizes if problem.confirmed is None else edit_sizes + problem.confirmed)
    # A rejected row is settled: its label is no longer in doubt.
    due = np.abs(wanted if problem.rejected is None else wanted * ~problem.rejected)
    if wanted.any() and not due.any() and not given.any():
        return edit_sizes, StopReason.ALL_REJECTED
    enough = problem.weights @ given >= ENOUGH_MENDED * (problem.weights @ due)
    return edit_sizes, StopReason.MENDED if enough else StopReason.NO_CANDIDATES


def _within_budget(corrections: Floats, estimated: Floats, wrong: Floats, task: Task) -> Floats:
    """All corrections, and as many other sizes as ``max_changed`` allows, the likeliest first."""
    rows = np.flatnonzero(estimated)
    rows = rows[np.argsort(-wrong[rows], kind="stable")]

    def first(count: int) -> Floats:
        edit_sizes = corrections.copy()
        edit_sizes[rows[:count]] = estimated[rows[:count]]
        return edit_sizes

    def share(count: int) -> float:
        return edits_from(first(count), task.action, task.problem).share(task.problem)

    return first(bisect.bisect_right(range(1, len(rows) + 1), task.max_changed + 1e-12, key=share))


def _history(task: Task, edits: list[Edits], seen: list[Scores]) -> pd.DataFrame:
    tested = task.problem.take(task.tested_rows)
    truth = tested.verified
    return pd.DataFrame(
        {
            "changed": each.share(task.problem),
            "distance": task.target.distance(tested, scores),
            "accuracy": np.average(
                scores.decisions == truth.labels.favorable, weights=truth.weights
            ),
            "selection_rate": np.average(scores.decisions, weights=tested.weights),
            "chosen": each is edits[-1],
        }
        for each, scores in zip(edits, seen, strict=True)
    ).rename_axis("round")
