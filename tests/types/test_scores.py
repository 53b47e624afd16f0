import numpy as np
import pytest

from aif360_influence._types import Scores
from aif360_influence._types.scores import as_approval_rate


def cut(values, rate, weights=None):
    values = np.array(values, float)
    weights = np.ones(len(values)) if weights is None else np.array(weights, float)
    return Scores(values, values > 0).cut(rate, weights)


def test_one_rate_approves_the_best_share_of_the_weight():
    assert cut(range(10), 0.3).decisions.tolist() == [False] * 7 + [True] * 3
    assert cut([1, 2, 3, 4], 0.5, [1, 1, 1, 3]).decisions.tolist() == [False, False, False, True]


def test_equal_scores_get_one_decision_at_the_nearest_rate():
    assert cut([1] * 6 + [2] * 3 + [3], 0.3).decisions.sum() == 4
    assert cut([1] * 6 + [2] * 3 + [3], 0.2).decisions.sum() == 1


@pytest.mark.parametrize("values", [[-np.inf, np.inf], [0, np.inf], [1, np.nextafter(1, 2)]])
def test_a_threshold_parts_any_two_scores(values):
    assert cut(values, 0.5).decisions.tolist() == [False, True]


def test_a_range_has_a_column_of_approvals_for_each_tenth():
    scores = cut(np.arange(100) - 80, (0.1, 0.9))
    assert scores.approvals.sum(axis=0).tolist() == list(range(10, 100, 10))
    assert scores.decisions.sum() == 19


@pytest.mark.parametrize(
    "given", [0, 1, 70, -0.1, True, "0.7", np.nan, (0.1, 1.0), (0.1, 0.5, 0.9)]
)
def test_a_rate_outside_its_range_is_refused(given):
    with pytest.raises(ValueError, match=r"approval_rate=.*such as 0\.7"):
        as_approval_rate(given)


def test_a_reversed_range_is_refused_with_the_remedy():
    with pytest.raises(ValueError, match=r"reversed. Put 0.2 first"):
        as_approval_rate([0.8, 0.2])
