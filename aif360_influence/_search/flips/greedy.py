"""The greedy method: remove a few rows whose effects cancel the gaps, retrain, and repeat."""

from __future__ import annotations

import numpy as np

from ..._utils.arrays import draw_seed
from .learners import TrainedNetwork
from .search import AT_BUDGET, COLLAPSE, NO_CANDIDATES, Round, Search, Selection
from .steering import BlackBoxSteering, NetworkSteering, removal_cost

MEASURED_PAIRS = 20_000
NEGLIGIBLE_RATE = 0.0005
PATIENCE = 2
# A round is progress if it gains a tenth of the rate that is left, or this much outright.
CLEAR_GAIN = 0.002

NEGLIGIBLE = "Almost no pairs flip."
STALLED = (
    f"Discrimination levelled off: {PATIENCE} more rounds gained too little for the rows they took."
)
NOTHING_PAYS = "No further row lowers discrimination enough to be worth removing."


def remove_greedily(search: Search) -> Selection:
    rows = len(search.problem)
    pool = search.uniform_pool(MEASURED_PAIRS, search.options.similarity)
    latest = search.retrain(np.array([], dtype=int), draw_seed(search.rng), pool)
    is_network = isinstance(latest.model, TrainedNetwork)
    steering = NetworkSteering(search) if is_network else BlackBoxSteering(search)
    rate = steering.look(latest)
    scores = steering.forecast.gains()
    costs, stalls = {0: rate}, 0

    reason = search.why_not_start()
    while not reason:
        removed = search.sparing_cells(steering.propose())
        if set(removed) == set(latest.removed) or not search.leaves_both_labels(removed):
            reason = _why_stuck(search, latest)
            break
        # Chasing zero for one fixed seed removes more rows, and does worse on new seeds.
        latest = search.retrain(removed, draw_seed(search.rng), pool)
        if search.collapsed(latest):
            reason = COLLAPSE
            break
        rate = steering.look(latest)
        cost = rate + removal_cost(len(removed) / rows)
        stalls = 0 if cost < min(costs.values()) - min(rate / 10, CLEAR_GAIN) else stalls + 1
        costs[latest.number] = cost
        if rate <= NEGLIGIBLE_RATE:
            reason = NEGLIGIBLE
        elif stalls == PATIENCE:
            reason = AT_BUDGET if len(removed) == search.budget else STALLED
    return search.conclude(lambda each: costs.get(each.number, np.inf), scores, reason)


def _why_stuck(search: Search, latest: Round) -> str:
    if len(latest.removed) == search.budget:
        return AT_BUDGET
    if len(latest.removed) == np.count_nonzero(search.problem.candidates):
        return NO_CANDIDATES
    return NOTHING_PAYS
