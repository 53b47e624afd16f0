"""Close gaps between groups by repairing a model's scores. ``plan.py`` has the method."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ..._models.scoring import folds_of
from ..._utils.arrays import Floats
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Rehearsal, Task
from . import tuning
from .plan import Rule
from .rounds import Round, Rounds
from .trial import Trial

_STRAYED = (
    "These edits move the share approved, as none were found that keep it and narrow the gap as "
    "much. To fix that share, give an approval rate."
)


def close_gaps(task: Task, progress: Progress) -> Outcome:
    trial = Trial(task)
    rounds = Rounds(trial, progress)
    _check_scores(task, rounds.all[0])
    reason = rounds.reason_not_to_start()
    if reason is None:
        reason = _search_a_sample(rounds, progress) if trial.is_large else _search(rounds)
    return _outcome(rounds, reason)


def _check_scores(task: Task, before: Round) -> None:
    scores, options = before.reading.scores, task.options
    asked = [name for name in ("approval_rate", "max_loss") if getattr(options, name) is not None]
    if asked and not scores.ranks_rows and np.ptp(scores.values):
        raise ValueError(
            f"{asked[0]}={getattr(options, asked[0])!r} needs scores that put the rows in order, "
            f"and {type(task.learner.template).__name__} gives only two values. Use a model with "
            f"graded predict_proba or decision_function, or give {asked[0]}=None."
        )


def _search(rounds: Rounds) -> StopReason:
    problem = rounds.trial.task.problem
    return rounds.run(rounds.trial.chances(problem, np.arange(len(problem))), tuning.ROUNDS)


def _search_a_sample(rounds: Rounds, progress: Progress) -> StopReason:
    """Learn on a sample how the model follows a plan, then plan for all rows and confirm."""
    task = rounds.trial.task
    parts = -(-len(task.problem) // tuning.SAMPLE_ROWS)
    rows = folds_of(task.problem, parts, np.random.default_rng([task.seed, 3])).pairs[0][1]
    smaller = replace(task, problem=task.problem.take(rows), options=replace(task.options, cv=None))
    # A network's influence is for the rows that it was given, so those must not be repeated.
    sample = Trial(smaller, rough=not task.learner.differentiable)
    on_sample = Rounds(sample, lambda news: progress(f"on a sample, {news}"))
    if is_searched := on_sample.reason_not_to_start() is None:
        _search(on_sample)
    # A model's scores on its own rows can flatter it, and the sample's has seen few of them.
    chances = sample.chances(task.problem, rows)
    return rounds.run(chances, tuning.CONFIRMING_ROUNDS, on_sample if is_searched else None)


def _outcome(rounds: Rounds, reason: StopReason) -> Outcome:
    trial, best, task = rounds.trial, rounds.best, rounds.trial.task
    rule, doses, trained, path = best.rule, best.doses, None, []
    # A large table's one split trains on nearly all of it, and needs no correction.
    if rule and not trial.is_large:
        rule, doses, trained = rounds.deliver(rule)
    rehearsal = Rehearsal(task.tested_rows, rounds.all[0].reading.scores, best.reading.scores)
    if isinstance(task.options.approval_rate, float):
        samples = (trial.score_samples(each) for each in (trial.unedited[0], rounds.best_models))
        rehearsal = replace(rehearsal, samples=tuple(samples))
    if rule:
        path = _lighter(rounds, rule)
    return Outcome(
        doses,
        rounds.plans[0].blame(rule, doses) if rule else doses,
        pd.DataFrame([_row(rounds, each) for each in rounds.all]).rename_axis("round"),
        [each.doses for each in rounds.all],
        reason,
        reached=reason in (StopReason.REACHED, StopReason.ALREADY_MET),
        notes=(_STRAYED,) if rounds.strays(best) else (),
        trained=trained,
        full=rounds.full,
        rehearsal=rehearsal,
        path=tuple(doses for doses, _ in path),
        path_scores=tuple(each.reading.scores if each else None for _, each in path),
    )


def _row(rounds: Rounds, each: Round) -> dict[str, float]:
    tested, decisions = rounds.trial.tested, each.reading.scores.decisions
    return {
        "changed": rounds.budget.changed(each.doses) if each is not rounds.all[0] else 0.0,
        "distance": each.distance,
        "accuracy": np.average(decisions == tested.labels.favorable, weights=tested.weights),
        "auc": each.reading.auc,
        "selection_rate": np.average(decisions, weights=tested.weights),
        "chosen": each is rounds.best,
    }


def _lighter(rounds: Rounds, rule: Rule) -> list[tuple[Floats, Round | None]]:
    """The doses of weaker rules, spaced evenly in gain. A round near one stands in for it."""
    plan, wanted = rounds.plans[0], np.array(tuning.LIGHTER_REPAIRS)
    factors, start = np.linspace(0, 1, 9) ** 2, plan.forecast(rule.scaled(0))
    moves = np.array([np.abs(plan.forecast(rule.scaled(f)) - start).sum() for f in factors])
    found, whole_gain = [], rounds.first.distance - rounds.best.distance
    for share, factor in zip(wanted, np.interp(wanted * moves[-1], moves, factors), strict=True):
        distance, reach = rounds.first.distance - share * whole_gain, wanted[0] / 2 * whole_gain
        tried = (each for each in rounds.all if each.rule and abs(each.distance - distance) < reach)
        near = next(tried, None)
        found.append((near.doses if near else plan.doses(rule.scaled(factor)), near))
    return found
