import numpy as np

from aif360_influence._selection.gaps import Forecast
from aif360_influence._selection.picking import pick


def picked(u, effects, removed=(), candidates=None, price=0.01, budget=10):
    forecast = Forecast(np.array(u, float), np.array(effects, np.float32).T)
    allowed = np.ones(len(effects), bool) if candidates is None else np.array(candidates)
    options = {"goal": 0, "cost": lambda count: price * count, "moves": 10, "budget": budget}
    return pick(forecast, np.array(removed, int), allowed, **options).tolist()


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
