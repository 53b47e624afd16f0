"""Put a result into plain words, claiming no more than was measured."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._search.stop_reason import StopReason
from .._search.task import Task
from .case import Case
from .cautions import cautions
from .text import percent, worded


def headline(case: Case) -> str:
    task, is_checked = case.task, case.task.problem.is_checked
    count, corrected = (int(np.sum(case.changed & rows)) for rows in (~is_checked, is_checked))
    verb = "was" if count == 1 else "were"
    done = f"{count:,} of {len(task.problem):,} rows {verb} {task.action.done}"
    if count and task.action.divisible:
        done += f", which costs {percent(case.edits.share(task.problem))} of the effective sample"
    elif count:
        done += f" ({percent(count / len(task.problem))})"
    if corrected:
        done += f", and {corrected:,} checked row(s) got their true label"
    return f"Repair for {task.options.target.replace('_', ' ')}: {done}."


def ending(case: Case) -> str:
    """How the search ended, in its own figures."""
    task, outcome, target = case.task, case.outcome, case.task.target
    sentences = [outcome.stop_reason.sentence, *outcome.account]
    if not case.changed.any():
        sentences.insert(1, "Nothing was changed.")
    if not outcome.reached and outcome.stop_reason is not StopReason.PICKED:
        sentences.insert(0, "The target was missed.")
    # Of several attributes that are measured apart, the worst decides.
    distances = outcome.history.filter(regex="^distance$|^observed:").max(axis=1)
    before, after = distances.iloc[0], distances[outcome.history["chosen"]].iloc[0]
    if target.has_tolerance and not math.isnan(before):
        moved = f"went from {percent(before)} to" if case.changed.any() else "is"
        sentences.append(
            f"{target.in_search}, the {target.measure} {moved} {percent(after)}; the tolerance is "
            f"{percent(task.tolerance)}."
        )
    return " ".join(sentences)


def skipped(record: dict[str, Any]) -> list[str]:
    """A sentence on a file's rows that took no part, if there are any."""
    if not (rows := record.get("skipped_rows")):
        return []
    return [f"Rows with a blank {record['skipped_for']} took no part: {rows:,}."]


def summary(case: Case) -> list[Any]:
    """Paragraphs and tables, with the measures if they can be had without training."""
    done = [f"{headline(case)} {ending(case)}", *case.outcome.notes, *skipped(case.record)]
    if not case.is_measured:
        return [*done, "See summary() for the verdict, and measures on held-out rows."]
    table = worded(case.measures, ["before", "after"])
    return [case.verdict.sentence, *done, *cautions(case.after), table, measures_note(case)]


def held_out(task: Task, measured: int) -> str:
    """Which rows were measured, and by which models."""
    if measured < len(task.problem):
        return f"on {measured:,} held-out rows, by a model trained on the other rows"
    return f"on all {measured:,} rows, each by a model trained on the other folds"


def measures_note(case: Case) -> str:
    where = held_out(case.task, len(case.measured_rows))
    if not case.changed.any():
        basis = f"Nothing was changed, so before and after are one measurement, made {where}."
    elif case.is_rehearsed:
        basis = (
            f"The measures describe a rehearsal. They were made {where}, with edits that were "
            "chosen afresh for those training rows. The counts of changed rows describe the "
            "delivered edits, which were planned for all rows, and can be more or fewer."
        )
    else:
        basis = (
            f"The measures describe the delivered edits. They were made {where}. The edits were "
            "chosen with the measured rows in view, so the gain may be smaller on new rows."
        )
    doubt = f" {case.task.target.caveat}".rstrip()
    if len(case.task.problem.labels.classes) > 2:
        doubt += " Accuracy and AUC tell only the favourable classes from the others."
    return (
        f"{basis}{doubt} Intervals are 95%, and allow for the sample of rows, not for retraining."
    )
