"""From the chances that rows have to those that are wanted, by each action."""

import numpy as np
import pytest
from helpers import proxied_people

from aif360_influence._actions import ACTIONS, edits_from, sparing_last_rows
from aif360_influence._search.tilting import tilt
from aif360_influence._tables.reading import read_problem

X, y, group = proxied_people()
PROBLEM = read_problem(X, y, sensitive_features=group)
CHANCES = np.full(len(y), y.mean())


@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
@pytest.mark.parametrize("wanted", [0.1, 0.4, 0.85])
def test_the_edited_labels_have_the_wanted_mean(action, wanted):
    edits = edits_from(tilt(PROBLEM, action, CHANCES, 0 * CHANCES + wanted), action, PROBLEM)
    assert np.average(edits.codes, weights=edits.factors) == pytest.approx(wanted, abs=0.003)


@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_a_stronger_tilt_only_adds_rows(action):
    none, weak, strong = (tilt(PROBLEM, action, CHANCES, CHANCES - by) != 0 for by in (0, 0.1, 0.2))
    assert not none.any()
    assert weak.any()
    assert strong[weak].all()


def test_tied_rows_are_picked_evenly_in_the_order_of_the_table():
    picked = tilt(PROBLEM, ACTIONS["relabel"], CHANCES, 0.7 * CHANCES)[PROBLEM.labels.favorable]
    assert np.abs(np.cumsum(picked - 0.3)).max() < 3


def test_weights_are_bounded():
    action = ACTIONS["reweight"]
    edit_sizes = tilt(PROBLEM, action, 0 * CHANCES + 0.01, 0 * CHANCES + 0.99)
    factors = edits_from(edit_sizes, action, PROBLEM).factors
    assert (factors.min(), factors.max()) == pytest.approx((0.001, 1))


def test_no_group_is_emptied_of_a_class():
    wanted = 1.0 * ((group == 0) & (y == 0))
    edit_sizes = sparing_last_rows(wanted, ACTIONS["remove"], PROBLEM, X["merit"].to_numpy())
    assert (wanted - edit_sizes).sum() == np.ceil(0.1 * wanted.sum())
    assert X["merit"][wanted > edit_sizes].max() < X["merit"][edit_sizes > 0].min()
