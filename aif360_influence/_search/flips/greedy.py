"""The greedy method: edit rows whose effects cancel the gaps, retrain, and repeat."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..._utils.arrays import Floats, draw_seed
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Task
from .forecast import Forecast, by_outputs, for_network, rarer_rate
from .picking import Limits, cost, pick
from .search import Round, Search

# A search ends after so many rounds in a row, or twice as many above the tolerance, that lower
# the cost by less than this share.
PATIENCE, LEAST_GAIN = 2, 0.1
# Forecasts are linear, so a round may at most double the changed rows and add this share.
ROUND_SHARE = 0.02
# A round aims at this share of a tolerance that the user gave, so that a fresh model meets it.
TOLERANCE_AIM = 0.7
# The rarer decision keeps this share of its rate. To stop making it is a cheap way to no flips.
RARER_FLOOR = 0.75
# Without gradients, the labels' support may fall by more than was asked, at no cost. So rows are
# picked this often in a round, each time allowing for what the last pick overdid.
SLACK_PASSES = 4


def edit_greedily(task: Task, show: Progress) -> Outcome:
    search = Search(task, show)
    if obstacle := search.why_not_start():
        return search.conclude([], np.zeros(len(task.problem)), obstacle)
    forecast = _forecast(search, search.first)
    costs = {search.first.number: _cost(search, search.first)}
    reason = _descend(search, forecast, costs)
    ranked = [search.rounds[number] for number in sorted(costs, key=costs.__getitem__)]
    ranked.sort(key=lambda each: each.worst_rate > task.tolerance)
    return search.conclude(ranked, forecast.gains(), reason)


def _descend(search: Search, forecast: Forecast, costs: dict[int, float]) -> StopReason:
    """Take rounds while they make progress, and enter the cost of each in ``costs``."""
    task, latest, stalls = search.task, search.first, 0
    is_network = task.learner.differentiable
    scores, floor = forecast.gains(), RARER_FLOOR * rarer_rate(search, latest.model)[0]
    while True:
        headroom = math.log(rarer_rate(search, latest.model)[0] / floor)
        edit_sizes = search.within_guards(_propose(search, latest, forecast, headroom), scores)
        if latest.worst_rate > task.tolerance and np.array_equal(edit_sizes, latest.edit_sizes):
            # Before the target is given up, the gaps count double against the price of edits.
            urgent = replace(forecast, u=2 * forecast.u, effects=2 * forecast.effects)
            edit_sizes = search.within_guards(_propose(search, latest, urgent, headroom), scores)
        step = edit_sizes - latest.edit_sizes
        if not step.any() or not search.leaves_both_labels(edit_sizes):
            return _why_stuck(search, latest, StopReason.NOTHING_PAYS)
        # Edits that suit one seed's network need not suit the next, so each round has a new seed.
        latest = search.retrain(
            edit_sizes, draw_seed(search.rng) if is_network else task.model_seed
        )
        if search.collapsed(latest):
            return StopReason.COLLAPSE
        least, costs[latest.number] = min(costs.values()), _cost(search, latest)
        if search.satisfies_the_user(latest):
            return StopReason.REACHED
        stalls = 0 if costs[latest.number] < (1 - LEAST_GAIN) * least else stalls + 1
        if stalls >= PATIENCE * (1 if latest.worst_rate <= task.tolerance else 2):
            return _why_stuck(search, latest, StopReason.STALLED)
        earlier, forecast = forecast, _forecast(search, latest)
        if not is_network:
            # Trees that lose one use of the attribute find another, so earlier demands stay.
            forecast = forecast.joined(earlier.after(step), earlier.effects)


def _propose(search: Search, latest: Round, forecast: Forecast, headroom: float) -> Floats:
    task, edit_sizes = search.task, latest.edit_sizes
    # A round closes all of the gaps, unless the user tolerates some flips.
    if latest.worst_rate > (left := TOLERANCE_AIM * (task.options.tolerance or 0)):
        forecast = replace(forecast, u=(1 - left / latest.worst_rate) * forecast.u)
    rows = 2 * int(np.count_nonzero(edit_sizes)) + math.ceil(ROUND_SHARE * len(edit_sizes))
    limits = Limits(task.problem.candidates, min(search.budget, rows), headroom)
    if task.learner.differentiable:
        return pick(forecast, edit_sizes, task.action, limits)
    for _ in range(SLACK_PASSES):
        slack = np.minimum(forecast.after(edit_sizes - latest.edit_sizes), 0)
        edit_sizes = pick(
            replace(forecast, u=forecast.u - slack), latest.edit_sizes, task.action, limits
        )
    return edit_sizes


def _forecast(search: Search, latest: Round) -> Forecast:
    return (for_network if search.task.learner.differentiable else by_outputs)(search, latest)


def _cost(search: Search, latest: Round) -> float:
    rate = search.twins.soft_rates(search.twins.logits(latest.model)).mean()
    return cost(float(rate), latest.edit_sizes, search.task.action)


def _why_stuck(search: Search, latest: Round, otherwise: StopReason) -> StopReason:
    if latest.changed + 1 / len(search.problem) > search.task.max_changed + 1e-9:
        return StopReason.BUDGET
    if search.task.action.divisible and search.problem.candidates.any():
        return otherwise
    return (
        StopReason.NO_CANDIDATES
        if latest.edit_sizes[search.problem.candidates].all()
        else otherwise
    )
