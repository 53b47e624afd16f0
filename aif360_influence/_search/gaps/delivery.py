"""Carry a plan that worked out of fold over to the model that is trained on all rows."""

from __future__ import annotations

from typing import NamedTuple

from ..._actions import edits_from
from ..._models.protocols import Trained
from ..._utils.arrays import Floats
from . import tuning
from .plan import Planner
from .rounds import Rounds


class Delivery(NamedTuple):
    prices: Floats
    doses: Floats
    trained: Trained


def deliver(rounds: Rounds, planner: Planner) -> Delivery:
    """With half as many rows again, a model follows a plan further than the folds' models did.

    So its rates on new rows are estimated as those on its own rows, plus what the folds' models
    showed between their own rows and new ones. If that misses the target, the plan is corrected.
    """
    trial, controller, best = rounds.trial, rounds.controller, rounds.all[rounds.best]
    task, problem = trial.task, trial.task.problem
    on_new_rows = best.measured - trial.measure_on_own_rows(rounds.best_models)
    prices, doses, tried = best.prices, best.doses, []
    for _ in range(tuning.DELIVERY_FITS):
        trained = task.train(edits_from(doses, task.action, problem))
        expected = trial.measure(problem, trained.decide(problem.table)) + on_new_rows
        tried.append((controller.excess(expected), Delivery(prices, doses, trained)))
        if tried[-1][0] <= 0:
            break
        controller.stand_at(planner.forecast(prices), expected)
        prices = planner.prices(controller.request())
        scale, doses, _ = rounds.afford(planner, prices)
        prices = scale * prices
    return min(tried, key=lambda each: each[0])[1]
