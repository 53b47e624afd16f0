"""The greedy method: edit rows whose effects cancel the gaps, retrain, and repeat."""

from __future__ import annotations

import numpy as np

from ..stop_reason import StopReason
from ..task import Outcome, Progress, Task
from . import tuning
from .black_box import BlackBoxSteering
from .network import NetworkSteering
from .picking import cost
from .search import Round, Search
from .twins import Twins


def edit_greedily(task: Task, show: Progress) -> Outcome:
    rng = np.random.default_rng([task.seed, 3])
    uniform = Twins.uniform(task.problem, task.options.similarity, rng)
    search = Search(task, show, lambda _, model: uniform.flip_rates(model.decide(uniform.members)))
    if obstacle := search.why_not_start():
        return search.conclude([], np.zeros(len(task.problem)), obstacle)
    steering = NetworkSteering(search) if task.learner.differentiable else BlackBoxSteering(search)
    costs, reason = _descend(search, steering)
    # Among rounds that only luck sets apart, the latest has learnt from the most models.
    as_good = steering.luck * min(costs.values())
    ranked = sorted(costs, key=lambda number: (max(costs[number], as_good), -number))
    return search.conclude([search.rounds[number] for number in ranked], steering.scores, reason)


def _descend(
    search: Search, steering: NetworkSteering | BlackBoxSteering
) -> tuple[dict[int, float], StopReason]:
    """Take rounds while they gain more than they change, and return the cost of each."""
    task, latest, stalls = search.task, search.first, 0
    costs = {latest.number: cost(steering.rate(latest), latest.doses, task.action)}
    while stalls < steering.patience + (latest.worst_rate > task.tolerance):
        doses = steering.propose(latest, _share_to_close(search, latest))
        doses = search.within_guards(doses, steering.scores)
        if np.array_equal(doses, latest.doses) or not search.leaves_both_labels(doses):
            return costs, _why_stuck(search, latest, StopReason.NOTHING_PAYS)
        latest = search.retrain(doses, steering.seed())
        if search.collapsed(latest):
            return costs, StopReason.COLLAPSE
        rate, least = steering.rate(latest), min(costs.values())
        costs[latest.number] = cost(rate, doses, task.action)
        if search.satisfies_the_user(latest):
            return costs, StopReason.REACHED
        gained = least - costs[latest.number] > np.clip(rate / 10, *tuning.ROUND_GAINS)
        stalls = 0 if gained else stalls + 1
    if rate <= tuning.NEGLIGIBLE_RATE:
        return costs, StopReason.NEGLIGIBLE
    return costs, _why_stuck(search, latest, StopReason.STALLED)


def _share_to_close(search: Search, latest: Round) -> float:
    """All of the gaps, unless the user tolerates some flips."""
    left = tuning.TOLERANCE_AIM * (search.options.tolerance or 0)
    return 1 - left / latest.worst_rate if latest.worst_rate > left else 1.0


def _why_stuck(search: Search, latest: Round, otherwise: StopReason) -> StopReason:
    if latest.changed + 1 / len(search.problem) > search.task.max_changed + 1e-9:
        return StopReason.BUDGET
    if search.task.action.divisible and search.problem.candidates.any():
        return otherwise
    return StopReason.NO_CANDIDATES if latest.doses[search.problem.candidates].all() else otherwise
