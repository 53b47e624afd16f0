"""The greedy method: edit a few rows whose effects cancel the gaps, retrain, and repeat."""

from __future__ import annotations

import numpy as np

from ..._models.protocols import Trained
from ..._utils.arrays import draw_seed
from ..stop_reason import StopReason
from ..task import Outcome
from ..tuning import CLEAR_GAIN, NEGLIGIBLE_RATE, PATIENCE
from .search import Round, Search
from .steering import BlackBoxSteering, NetworkSteering, price
from .twins import Twins


def edit_greedily(search: Search) -> Outcome:
    problem, rng = search.problem, search.rng
    uniform = Twins.uniform(problem, search.options.similarity, rng)

    def measure(model: Trained) -> dict[str, float]:
        return uniform.flip_rates(model.decide(uniform.members))

    latest = search.start(draw_seed(rng), measure)
    # Only the protected value changes here: any useful model splits some near neighbours.
    twins = Twins.of_both_kinds(problem, rng)
    kind = NetworkSteering if search.task.learner.differentiable else BlackBoxSteering
    steering = kind(search, twins)
    scores = steering.reading.forecast.gains()
    costs, stalls = {latest.number: steering.rate + price(latest.changed)}, 0

    reason = search.why_not_start()
    while not reason:
        doses = search.sparing_last_rows(steering.propose(), scores)
        if np.array_equal(doses, latest.doses) or not search.leaves_both_labels(doses):
            reason = _why_stuck(search, latest, StopReason.NOTHING_PAYS)
            break
        # Chasing zero for one fixed seed changes more rows, and does worse on new seeds.
        latest = search.retrain(doses, draw_seed(rng), measure)
        if search.collapsed(latest):
            reason = StopReason.COLLAPSE
            break
        steering.advance(latest)
        rate = steering.rate
        cost = rate + price(latest.changed)
        stalls = 0 if cost < min(costs.values()) - min(rate / 10, CLEAR_GAIN) else stalls + 1
        costs[latest.number] = cost
        if search.satisfies_the_user(latest):
            reason = StopReason.REACHED
        elif rate <= NEGLIGIBLE_RATE:
            reason = StopReason.NEGLIGIBLE
        elif stalls == PATIENCE:
            reason = _why_stuck(search, latest, StopReason.STALLED)
    return search.conclude(lambda each: costs.get(each.number, np.inf), scores, reason)


def _why_stuck(search: Search, latest: Round, otherwise: StopReason) -> StopReason:
    if np.count_nonzero(latest.doses) >= search.budget:
        return StopReason.BUDGET
    return StopReason.NO_CANDIDATES if latest.doses[search.problem.candidates].all() else otherwise
