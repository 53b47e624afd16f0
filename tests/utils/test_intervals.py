import math

import numpy as np
import pytest
from scipy.special import expit, logit, ndtr
from sklearn.metrics import roc_auc_score

from aif360_influence._utils.intervals import (
    Estimate,
    auc,
    auc_difference_variance,
    difference,
    proportion,
    ratio,
)


def rate(hits, size):
    return proportion(np.arange(size) < hits, np.ones(size))


# Newcombe, Statistics in Medicine 17 (1998), 873-890: the examples of Table II, method 10.
@pytest.mark.parametrize(
    ("first", "second", "published"),
    [
        ((56, 70), (48, 80), (0.0524, 0.3339)),
        ((9, 10), (3, 10), (0.1705, 0.8090)),
        ((6, 7), (2, 7), (0.0582, 0.8062)),
        ((5, 56), (0, 29), (-0.0381, 0.1926)),
        ((0, 10), (0, 20), (-0.1611, 0.2775)),
        ((0, 10), (0, 10), (-0.2775, 0.2775)),
        ((10, 10), (0, 20), (0.6791, 1.0)),
        ((10, 10), (0, 10), (0.6075, 1.0)),
    ],
)
def test_difference_is_newcombes(first, second, published):
    assert difference(rate(*first), rate(*second))[1:] == pytest.approx(published, abs=5e-5)


@pytest.mark.parametrize(
    ("first", "second"), [((56, 70), (48, 80)), ((9, 10), (1, 10)), ((0, 10), (5, 20))]
)
def test_ratio_ends_where_the_difference_reaches_zero(first, second):
    top, bottom = rate(*first), rate(*second)
    found = ratio(top, bottom)
    assert found.low <= found.value == top.value / bottom.value < found.high
    at_low, at_high = (Estimate(*np.multiply(end, bottom)) for end in found[1:])
    assert difference(top, at_low).low == pytest.approx(0, abs=1e-12)
    assert difference(top, at_high).high == pytest.approx(0, abs=1e-12)


def test_what_cannot_be_measured_is_nan():
    assert math.isnan(ratio(rate(3, 10), rate(0, 10)).value)
    assert math.isnan(rate(0, 0).value)
    assert math.isnan(auc(np.arange(4.0), np.ones(4, bool), np.ones(4)).value)


def test_auc_with_ties_and_weights_is_scikit_learns():
    rng = np.random.default_rng(0)
    positive, weights = rng.random(200) < 0.3, rng.random(200)
    scores = (positive + rng.normal(size=200)).round()
    expected = roc_auc_score(positive, scores, sample_weight=weights)
    assert auc(scores, positive, weights).value == pytest.approx(expected)


def test_auc_has_delongs_variance():
    rng = np.random.default_rng(1)
    positive = np.arange(60) < 25
    scores = (positive + rng.normal(size=60)).round(1)
    wins = (np.sign(scores[positive, None] - scores[~positive]) + 1) / 2
    area = wins.mean()
    error = np.sqrt(wins.mean(1).var(ddof=1) / 25 + wins.mean(0).var(ddof=1) / 35)
    ends = expit(logit(area) + np.array([-1, 1]) * 1.959964 * error / (area * (1 - area)))
    assert auc(scores, positive, np.ones(60)) == pytest.approx((area, *ends))


def test_auc_covers_the_truth():
    rng, positive, truth = np.random.default_rng(2), np.arange(100) < 30, ndtr(0.5**0.5)
    found = [auc(positive + rng.normal(size=100), positive, np.ones(100)) for _ in range(500)]
    assert 0.92 < np.mean([each.low < truth < each.high for each in found]) < 0.98


def test_a_few_perfectly_ordered_rows_are_not_certain():
    assert auc(np.arange(6.0), np.arange(6) > 2, np.ones(6)).low < 0.5


def test_a_difference_of_aucs_counts_people_and_not_rows():
    rng = np.random.default_rng(0)
    (first, second), positive = rng.normal(size=(2, 40)), np.arange(40) < 20
    counts = rng.integers(1, 50, 40)
    people = (np.repeat(each, counts) for each in (first, second, positive))
    expanded = auc_difference_variance(*people, np.ones(counts.sum()))
    summed = auc_difference_variance(first, second, positive, 1.0 * counts, None, 1.0 * counts)
    assert summed == pytest.approx(expanded)
