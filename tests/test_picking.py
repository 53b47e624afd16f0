import numpy as np

from aif360_influence._search.flips.forecast import Forecast
from aif360_influence._search.flips.picking import Limits, pick


def picked(u, effects, removed=(), candidates=None, price=0.01, budget=10, drifts=0):
    forecast = Forecast(np.array(u, float), np.array(effects, np.float32).T)
    allowed = np.ones(len(effects), bool) if candidates is None else np.array(candidates)
    limits = Limits(
        allowed, 0, lambda count: price * count, 10, budget, 1.0, np.zeros(len(effects)) + drifts
    )
    return pick(forecast, np.array(removed, int), limits).tolist()


def test_the_row_that_cancels_most_goes_first_and_none_goes_that_would_overshoot():
    assert picked([1], [[-0.3], [0.4], [-0.7], [-0.2]]) == [2, 0]


def test_a_row_stays_when_it_gains_less_than_its_price():
    assert picked([1], [[-0.5], [-0.05]], price=0.1) == [0]


def test_a_removed_row_returns_when_the_gaps_have_overshot():
    assert picked([-0.5], [[-1], [-0.5]], removed=[0, 1], candidates=[False, True]) == [0]


def test_two_rows_go_together_where_neither_pays_alone():
    u, effects = [1, 0], [[-0.5, 2], [0.3, 0], [-0.5, -2]]
    assert picked(u, effects) == [0, 2]
    assert picked(u, effects, budget=1) == []
    assert picked(u, effects, candidates=[True, True, False]) == []


def test_a_strong_row_waits_until_a_weaker_one_has_made_room_for_it():
    assert picked([1], [[-0.6], [-0.1]], drifts=[-1.2, 0]) == [1]
    assert picked([1], [[-0.6], [-0.1]], drifts=[-1.2, 0.5]) == [1, 0]
