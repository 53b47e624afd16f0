"""Close gaps between groups by moving the decision boundary. ``plan.py`` has the method."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from ..._models.scoring import folds_of
from ..._targets.rates import EqualRates
from ..._utils.arrays import Floats
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Rehearsal, Task
from . import tuning
from .delivery import deliver
from .margins import Margins, closeness
from .plan import Planner
from .rates import Rates
from .resampling import Resampling
from .rounds import Rounds
from .trial_run import TrialRun

_SUCCESSES = StopReason.REACHED, StopReason.NOISE


def shift_boundary(task: Task, progress: Progress) -> Outcome:
    target, problem = cast(EqualRates, task.target), task.problem
    rates = Rates.chased(target, problem.take(task.tested_rows))
    rounds = Rounds(TrialRun(task, rates), progress)
    reason = rounds.reason_not_to_start()
    if reason is None:
        reason = _search(rounds) if len(task.splits) > 1 else _search_a_sample(rounds, progress)
    return _outcome(rounds, reason)


def _search(rounds: Rounds) -> StopReason:
    task, before = rounds.trial.task, rounds.trial.before
    logits = closeness(task.problem, before, task.model_seed)
    return rounds.run(Margins.calibrated(task.problem, logits), tuning.GAP_ROUNDS)


def _search_a_sample(rounds: Rounds, progress: Progress) -> StopReason:
    """Learn on a sample how the model follows a plan, then plan for all rows and confirm."""
    trial, task = rounds.trial, rounds.trial.task
    parts = -(-len(task.problem) // tuning.SEARCH_ROWS)
    rows = folds_of(task.problem, parts, np.random.default_rng([task.seed, 3])).pairs[0][1]
    # A network's influence is for the rows that it was given, so those must not be repeated.
    learner = task.learner if task.learner.differentiable else Resampling(task.learner)
    sample = TrialRun(replace(task, problem=task.problem.take(rows)), trial.rates, learner)
    on_sample = Rounds(sample, lambda news: progress(f"on a sample, {news}"))
    if on_sample.reason_not_to_start() is None:
        _search(on_sample)
        rounds.controller.start_from(on_sample.controller)
    # A model's margins on its own rows can flatter it, and the sample's has seen few of them.
    predictions = sample.predict_unseen(task.problem, rows)
    logits = closeness(task.problem, predictions, task.model_seed)
    return rounds.run(Margins.calibrated(task.problem, logits), tuning.CONFIRMING_ROUNDS)


def _outcome(rounds: Rounds, reason: StopReason) -> Outcome:
    task, planner = rounds.trial.task, rounds.planner
    number = len(rounds.all) - 1 if planner is None else rounds.best
    best = rounds.all[number]
    history = pd.DataFrame(
        {
            "changed": each.changed,
            "distance": each.distance,
            "accuracy": each.accuracy,
            "selection_rate": each.measured[-1],
            "chosen": each is best,
        }
        for each in rounds.all
    )
    prices, doses, trained = best.prices, best.doses, None
    if planner and doses.any() and len(task.splits) > 1 and reason in _SUCCESSES:
        prices, doses, trained = deliver(rounds, planner)
    return Outcome(
        doses,
        doses if planner is None else planner.scores(prices, doses),
        history.rename_axis("round"),
        [each.doses for each in rounds.all],
        reason,
        reached=reason in (StopReason.REACHED, StopReason.ALREADY_MET),
        trained=trained,
        rehearsal=Rehearsal(task.tested_rows, rounds.trial.before, best.predictions),
        path=_lighter(planner, prices) if planner and doses.any() else (),
    )


def _lighter(planner: Planner, prices: Floats) -> tuple[Floats, ...]:
    """The doses at lower prices, spaced evenly in the gain that is forecast for them."""
    scales = np.linspace(0, 1, 17) ** 2
    gains = np.array([-prices @ planner.forecast(scale * prices) for scale in scales])
    chosen = np.interp(gains[-1] * np.array(tuning.LIGHTER_REPAIRS), gains, scales)
    return tuple(planner.doses(scale * prices) for scale in chosen)
