import numpy as np
import pytest
from scipy.optimize import lsq_linear

from aif360_influence._actions import ACTIONS
from aif360_influence._search.flips.forecast import Forecast
from aif360_influence._search.flips.picking import Limits, Squares, bounded_ridge, pick


def picked(u, effects, changed=(), fixed=(), budget=10, rarer=(), rows=1000):
    """The rows chosen from a table whose other rows have no effect. Gaps are in points."""
    E = np.pad(np.array(effects, np.float32).T / 100, ((0, 0), (0, rows - len(effects))))
    edit_sizes, free = np.isin(np.arange(rows), changed) * 1.0, ~np.isin(np.arange(rows), fixed)
    forecast = Forecast(
        np.array(u) / 100, E, np.pad(np.array(rarer, float), (0, rows - len(rarer)))
    )
    chosen = pick(forecast, edit_sizes, ACTIONS["remove"], Limits(free, budget, 1.0))
    return np.flatnonzero(chosen).tolist()


def test_the_rows_that_cancel_the_gap_go_and_none_that_would_overshoot():
    assert picked([1], [[-0.3], [0.4], [-0.7], [-0.2]]) == [0, 2]


def test_a_row_stays_when_it_gains_less_than_its_price():
    assert picked([1], [[-0.5], [-0.02]]) == [0, 1]
    assert picked([1], [[-0.5], [-0.02]], rows=50) == [0]


def test_a_removed_row_returns_when_the_gaps_have_overshot():
    assert picked([-0.5], [[-1], [-0.5]], changed=[0, 1], fixed=[0]) == [0]


def test_two_rows_go_together_where_neither_pays_alone():
    u, effects = [1, 0], [[-0.5, 2], [0.3, 0], [-0.5, -2]]
    assert picked(u, effects) == [0, 2]
    assert picked(u, effects, budget=1) == picked(u, effects, fixed=[2]) == []


def test_a_row_that_costs_the_rarer_decision_too_much_needs_another_to_make_room():
    assert picked([1], [[-0.6], [-0.1]], rarer=[-1.2, 0]) == [1]
    assert picked([1], [[-0.6], [-0.1]], rarer=[-1.2, 0.5]) == [0, 1]


@pytest.mark.parametrize("bounds", [(0, 1), (-3, 0.98)])
def test_the_fractional_edit_sizes_are_those_of_a_general_solver(bounds):
    rng = np.random.default_rng(0)
    u, E, centre, ridge = 20 * rng.normal(size=5), rng.normal(size=(5, 60)), rng.random(60), 0.25
    stacked, wanted = np.vstack([E, np.eye(60) / 2]), np.concatenate([-u, centre / 2])
    expected = lsq_linear(stacked, wanted, bounds, method="bvls").x
    found = bounded_ridge(Squares(u, E), [], ridge, centre, bounds)
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_hundreds_of_rows_are_picked_at_once_and_the_choice_is_steady():
    rng, rows = np.random.default_rng(0), 30_000
    u, E = np.array([0.02, 0.005, 0, 0]), 2e-5 * rng.normal(size=(4, rows))

    def chosen(effects, budget=rows):
        limits = Limits(np.ones(rows, bool), budget, 1.0)
        forecast = Forecast(u, effects.astype(np.float32), np.zeros(rows))
        return pick(forecast, np.zeros(rows), ACTIONS["remove"], limits)

    edit_sizes, nudged = chosen(E), chosen(E + 1e-6 * rng.normal(size=E.shape))
    assert 300 < edit_sizes.sum() < 500 and np.linalg.norm(u + E @ edit_sizes) < 0.001
    assert edit_sizes @ nudged / np.maximum(edit_sizes, nudged).sum() > 0.8
    # Under a budget it is as good as the rows that pull hardest along the gaps.
    few, best = chosen(E, 100), np.argsort(u @ E)[:100]
    assert few.sum() == 100
    assert np.linalg.norm(u + E @ few) < 1.02 * np.linalg.norm(u + E[:, best].sum(axis=1))
