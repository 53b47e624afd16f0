import numpy as np
import pytest

from aif360_influence._types import Contrasts, Membership, Scores

# Six rows, of which the last has no sex on record. No one is of the third age.
GROUPS = Membership(
    np.array([[0, 2], [0, 3], [1, 2], [1, 2], [1, 3], [-1, 3]]),
    ("f", "m", "young", "old", "older"),
    ("sex", "sex", "age", "age", "age"),
)
DECISIONS = np.array([0, 1, 1, 1, 0, 1], bool)


def test_groups_are_compared_within_an_attribute_if_they_have_rows():
    contrasts = Contrasts.of(GROUPS, {None: np.array([3.0, 1, 1, 1, 1, 1])})
    np.testing.assert_allclose(contrasts.rates(DECISIONS), [1 / 4, 2 / 3, 2 / 5, 2 / 3, np.nan])
    assert sorted(map(tuple, contrasts.pairs.T)) == [(0, 1), (1, 0), (2, 3), (3, 2)]
    assert contrasts.distance(Scores(1.0 * DECISIONS, DECISIONS)) == pytest.approx(2 / 3 - 1 / 4)


@pytest.mark.parametrize(("as_ratio", "distance"), [(False, 1 / 6), (True, 1 / 4)])
def test_the_limits_hold_just_when_the_distance_is_within_the_tolerance(as_ratio, distance):
    contrasts = Contrasts.of(GROUPS, {None: np.ones(6)}, as_ratio)
    rates = np.nan_to_num(contrasts.rates(DECISIONS))
    assert contrasts.distance(Scores(1.0 * DECISIONS, DECISIONS)) == pytest.approx(distance)
    for slack in (-0.01, 0.01):
        A, b = contrasts.limits(distance + slack)
        assert (A @ rates <= b).all() == (slack > 0)


def test_a_subject_counts_once():
    contrasts = Contrasts.of(GROUPS, {None: np.ones(6)})
    assert contrasts.sizes()[:2] == pytest.approx([2, 3])
    assert contrasts.sizes(np.array([0, 0, 1, 1, 1, 2]))[:2] == pytest.approx([1, 1])
