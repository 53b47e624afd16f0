"""Put a result into plain words, claiming no more than was measured."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from .._search.stop_reason import StopReason
from .._search.task import Task
from .case import Case
from .text import percent

_LEADING_GROUPS = 2
_MET = (StopReason.REACHED, StopReason.ALREADY_MET, StopReason.PICKED)


def headline(case: Case) -> str:
    task, count = case.task, int(case.changed.sum())
    verb = "was" if count == 1 else "were"
    done = f"{count:,} of {len(task.problem):,} rows {verb} {task.action.done}"
    if count and task.action.divisible:
        done += f", which costs {percent(case.edits.share(task.problem))} of the effective sample"
    elif count:
        done += f" ({percent(count / len(task.problem))})"
    return f"Repair for {task.options.target.replace('_', ' ')}: {done}."


def verdict(case: Case) -> str:
    """How the search ended, in its own figures."""
    task, outcome = case.task, case.outcome
    before = outcome.history["distance"].iloc[0]
    after = outcome.history["distance"][outcome.history["chosen"]].iloc[0]
    ending = outcome.stop_reason.sentence
    if case.changed.any():
        # A search that added nothing still delivers what a reviewer confirmed.
        ending = ending.replace("nothing was changed", "only the confirmed edits were made")
    sentences = [ending]
    if not outcome.reached and outcome.stop_reason is not StopReason.PICKED:
        sentences.insert(0, "The target was missed.")
    elif outcome.reached and task.target.needs_twins and outcome.stop_reason not in _MET:
        sentences.insert(0, StopReason.REACHED.sentence)
    if not case.aims_at_distance:
        sentences += _of_labels(case)
    elif not math.isnan(before):
        moved = f"went from {percent(before)} to" if case.changed.any() else "is"
        aim = f"; the tolerance is {percent(task.tolerance)}"
        how = "On the training rows" if task.target.needs_twins else "As the search measured it"
        sentences.append(f"{how}, the {task.target.measure} {moved} {percent(after)}{aim}.")
        sentences += _of_attributes(outcome.history)
    return " ".join(sentences)


def _of_attributes(history: pd.DataFrame) -> Iterator[str]:
    rates = history[history["chosen"]].filter(regex="^observed:").iloc[0]
    if len(rates):
        name = str(rates.idxmax()).partition(":")[2]
        yield (
            f"That is a mean over {len(rates)} attributes. Each must meet the tolerance, and the "
            f"highest is '{name}', at {percent(rates.max())}."
        )


def _unconfirmed(case: Case) -> Iterator[str]:
    if not (case.is_measured and case.outcome.reached and case.task.target.needs_twins):
        return
    if (rate := case.measures["after"]["flips"]) > case.task.tolerance:
        yield (
            f"Held-out rows do not confirm that: {percent(rate)} of their twins differ. The "
            "edits were chosen for a model of all rows, so audit that model on new ones."
        )


def leading_effects(case: Case) -> pd.DataFrame:
    """Of label bias: the groups with the most wrong labels or, without evidence, the likeliest."""
    effects = case.outcome.findings["effects"].dropna(subset="p_value")
    if effects["evidence"].any():
        return effects[effects["evidence"]].nlargest(_LEADING_GROUPS, "wrong")
    return effects.nsmallest(1, "p_value")


def _of_labels(case: Case) -> Iterator[str]:
    for name, group in leading_effects(case).iterrows():
        wrong = f"; on the supposition, about {group.wrong:,.0f} labels are wrong"
        yield (
            f"Favourable labels in '{name}' differ by {100 * group.effect:+.1f} points from like "
            f"rows in {case.trusted}{wrong if group.evidence else ''}."
        )
    history = case.outcome.history
    rates = history["selection_rate"]
    moved = f"went from {percent(rates.iloc[0])} to" if case.changed.any() else "is"
    yield f"The model's approval rate {moved} {percent(rates[history['chosen']].iloc[0])}."


def skipped(record: dict[str, Any]) -> list[str]:
    """A sentence on a file's rows that took no part, if there are any."""
    if not (rows := record.get("skipped_rows")):
        return []
    return [f"Rows with a blank {record['skipped_for']} took no part: {rows:,}."]


def findings(case: Case, *measured: str | pd.DataFrame) -> list[str | pd.DataFrame]:
    """The notes and the measures. For label bias the notes are the result, and come first."""
    notes = case.outcome.notes
    parts = (*measured, *notes) if case.aims_at_distance else (*notes, *measured)
    return [verdict(case), *_unconfirmed(case), *parts, *skipped(case.record)]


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
