from dataclasses import replace

import numpy as np
import pytest

from aif360_influence._measures.measurement import Adjustment, Measurement
from aif360_influence._targets import TARGETS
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


def test_an_adjustment_moves_rates_and_adds_its_own_sampling_error():
    group, scores = np.arange(4000) % 2, np.arange(4000) // 2 % 2 == 0
    groups, ones = Membership.of_codes(group, ("a", "b")), np.ones(4000)
    plain = Measurement(Scores(1.0 * scores, scores), groups, ones, scores, ones)
    target, first = TARGETS["statistical_parity"], np.zeros(plain.rates.shape)
    first[0, 0] = 1
    sampled = plain.distance(target).estimate.high

    alone = replace(plain, adjustment=Adjustment(0.1 * first, 0.02**2 * first))
    gap = alone.distance(target).estimate
    assert gap.value == pytest.approx(0.1)
    assert gap.high == pytest.approx(0.1 + np.hypot(sampled, 1.96 * 0.02), abs=0.001)
    assert alone.distance(target, 1e6).estimate.high == pytest.approx(0.1, abs=0.001)


def test_the_errors_of_an_adjustment_in_each_label_add_up_in_accuracy():
    scores, ones = np.arange(4000) % 2 == 0, np.ones(4000)
    groups = Membership.of_codes(np.arange(4000) // 2 % 2, ("a", "b"))
    plain = Measurement(Scores(1.0 * scores, scores), groups, ones, np.arange(4000) < 2000, ones)
    moved = replace(plain, adjustment=Adjustment(0 * plain.rates, 0.02**2 + 0 * plain.rates))
    reach = np.hypot(plain.overall["accuracy"].high - 0.5, 1.96 * 0.02 / 2**0.5)
    assert moved.overall["accuracy"].high == pytest.approx(0.5 + reach, abs=0.001)
