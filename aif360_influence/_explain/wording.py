"""Put a result into plain words, claiming no more than was measured."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._measures.amount_verdict import NOTHING_LEARNT, group_table
from .._measures.cautions import CONSTANT_MODEL, cautions, skipped, warn_if_nothing_learnt
from .._measures.text import MEASURE_NAMES, amount, held_out, percent, strata_parts, worded
from .._models.cutoff import TrainedWithCutoff
from .._search.stop_reason import StopReason
from .._utils.alerts import warn
from ..exceptions import ModelWarning, RepairWarning
from .amount_case import AmountCase
from .case import Case

# Past this share of one group's rows with one label, a person should look.
HEAVY_CHANGE = 0.25
# A gap in approval rates that is stated beside the verdict, where the target was another.
WIDE_GAP = 0.05


def headline(case: Case) -> str:
    done = _shifted(case) if isinstance(case, AmountCase) else _edited(case)
    return f"Repair for {case.task.options.target.replace('_', ' ')}: {done}."


def _shifted(case: AmountCase) -> str:
    done = f"{case.changed.sum():,} of {len(case.changed):,} amounts were shifted"
    if not case.changed.any():
        return done
    mean = np.abs(case.outcome.edit_sizes[case.changed]).mean()
    return f"{done}, by {amount(mean)} on average, and their total was kept"


def _edited(case: Case) -> str:
    task, is_checked = case.task, case.task.problem.is_checked
    count, corrected = (int(np.sum(case.changed & rows)) for rows in (~is_checked, is_checked))
    verb = "was" if count == 1 else "were"
    done = f"{count:,} of {len(task.problem):,} rows {verb} {task.action.done}"
    if count and task.action.divisible:
        done += f", which costs {percent(case.size)} of the effective sample"
    elif count:
        done += f" ({percent(count / len(task.problem))})"
    if corrected:
        done += f", and {corrected:,} checked row(s) got their true label"
    return done


def ending(case: Case) -> str:
    """How the search ended, in its own figures."""
    task, outcome, target = case.task, case.outcome, case.task.target
    sentences = [outcome.stop_reason.sentence, *outcome.account]
    if not case.changed.any():
        sentences.insert(1, "Nothing was changed.")
    if _is_missed(case):
        sentences.insert(0, "The target was missed.")
    # Of several attributes that are measured apart, the worst decides.
    distances = outcome.history.filter(regex="^distance$|^observed:").max(axis=1)
    before, after = distances.iloc[0], distances[outcome.history["chosen"]].iloc[0]
    if target.has_tolerance and not math.isnan(before):
        show = amount if task.options.target == "equal_means" else percent
        moved = f"went from {show(before)} to" if case.changed.any() else "is"
        sentences.append(
            f"{target.in_search}, the {target.measure} {moved} {show(after)}; the tolerance is "
            f"{show(task.tolerance)}."
        )
    return " ".join(sentences)


def summary(case: Case) -> list[Any]:
    """Paragraphs and tables, with the measures if they can be had without training."""
    done = [f"{headline(case)} {ending(case)}", *case.outcome.notes, *concerns(case)]
    if not case.is_measured:
        return [*done, "See summary() for the verdict, and measures on held-out rows."]
    table = worded(case.measures, ["before", "after"])
    if isinstance(case, AmountCase):
        before, after = (group_table(each.groups) for each in case.figures)
        groups: list[Any] = [
            "The model's amounts before the repair:",
            before,
            "And after it:",
            after,
        ]
    else:
        done[1:1], groups = _cutoff(case), strata_parts(case.strata)
    return [case.verdict.sentence, *done, table, *groups, measures_note(case)]


def _cutoff(case: Case) -> Iterator[str]:
    if isinstance(case.trained, TrainedWithCutoff):
        score = "a probability" if case.trained.gives_probabilities else "a score"
        yield (
            f"The model approves {score} above {case.trained.model.threshold:.4g}, which "
            f"{percent(case.after.overall['selection_rate'].value)} of new rows should have."
        )


def concerns(case: Case) -> list[str]:
    """What a reader must not miss beside the verdict. Nothing is trained for it."""
    if isinstance(case, AmountCase):
        return [*case.figures[1].cautions, *skipped(case.record)]
    measured = [*cautions(case.after), *_other_gaps(case)] if case.is_measured else []
    return [*measured, *_heavy_change(case), *skipped(case.record)]


def warn_of_concerns(case: Case) -> None:
    """Of an outcome that could be mistaken for a success."""
    if _is_missed(case):
        warn(RepairWarning(ending(case)))
    if isinstance(case, AmountCase):
        if NOTHING_LEARNT in case.figures[0].cautions:
            warn(ModelWarning(NOTHING_LEARNT))
        return
    if case.is_measured:
        warn_if_nothing_learnt(case.before)
    elif case.outcome.history["selection_rate"].iloc[0] in (0, 1):
        warn(ModelWarning(CONSTANT_MODEL))
    # Weights leave every record as it was, so for those the summary's word is enough.
    for sentence in () if case.task.action.divisible else _heavy_change(case):
        warn(RepairWarning(sentence))


def _is_missed(case: Case) -> bool:
    """Edits that leave only what chance can explain have done all that edits can."""
    reason = case.outcome.stop_reason
    is_done = reason is StopReason.NOISE and case.changed.any()
    return not (case.outcome.reached or is_done or reason is StopReason.PICKED)


def _heavy_change(case: Case) -> Iterator[str]:
    changes, action = case.changes.reset_index(), case.task.action
    worst: Any = changes.iloc[changes["share"].argmax()]
    if worst["share"] > HEAVY_CHANGE:
        what = "of the weight was taken away" if action.divisible else f"were {action.done}"
        yield (
            f"Of the {worst['rows']:,} rows with the label {str(worst['label'])!r} in "
            f"({worst['group']}), {percent(worst['share'])} {what}, which is over a quarter. "
            "Review those first, or allow fewer rows to change."
        )


def _other_gaps(case: Case) -> Iterator[str]:
    measures, parity = case.measures, "statistical_parity"
    gap, low, high = 100 * measures.filter(like="after").loc[parity].to_numpy()
    if case.task.options.target not in (parity, "disparate_impact") and gap >= 100 * WIDE_GAP:
        yield (
            f"Approval rates still differ between the groups, by {gap:.1f} points ({low:.1f} to "
            f"{high:.1f}). This repair did not aim to close that gap."
        )
    # A target's caveat doubts the labels, by which a right repair can widen the gaps in errors.
    by_labels = [] if case.task.target.caveat else ["equal_opportunity", "equalized_odds"]
    gaps = measures[measures.index.isin([parity, "flips", *by_labels])]
    for name, row in gaps.query("after > before_high and after_low > before").iterrows():
        yield (
            f"By another measure the groups are further apart. {MEASURE_NAMES[str(name)]}: from "
            f"{percent(row['before'])} to {percent(row['after'])}."
        )


def measures_note(case: Case) -> str:
    where = held_out(len(case.tested), len(case.task.problem))
    basis = f"The measures were made {where}."
    corrected = " were then corrected for how the final model, trained on all rows, differs."
    if isinstance(case, AmountCase):
        basis += " R² is against the recorded amounts."
        basis += f" The means and gaps{corrected}" * (not case.task.holds_out)
    elif case.after.adjustment and not case.task.holds_out:
        basis += f" They{corrected}"
    if not case.changed.any():
        basis += " Nothing was changed, so before and after are one measurement."
    elif case.outcome.cross_fitted:
        basis += " The edits behind each row's score were chosen without that row."
    else:
        basis += " The edits were chosen with those rows in view, so new rows may gain less."
    doubt = f" {case.task.target.caveat}".rstrip()
    if len(case.task.problem.labels.classes) > 2:
        doubt += " Accuracy and AUC tell only the favourable classes from the others."
    return f"{basis}{doubt} Intervals are 95%. A model that you train again may land elsewhere."
