"""Closing gaps between groups, at the model's own threshold."""

import joblib
import numpy as np
import pandas as pd
import pytest
from helpers import people as plain_people
from helpers import proxied_people as people
from helpers import run_python
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import TimeSeriesSplit
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

from aif360_influence import StopReason, repair
from aif360_influence._search import task as task_module
from aif360_influence._search.gaps import class_planner
from aif360_influence.datasets import adult_table
from aif360_influence.exceptions import RepairWarning

ACTIONS = ["remove", "relabel", "reweight"]
pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")

X, y, group = people()
NEW = people(30_000, seed=1)


def trees():
    return HistGradientBoostingClassifier(max_iter=20, learning_rate=0.3, max_leaf_nodes=8)


def run(model=None, data=(X, y, group), **options):
    model = LogisticRegression() if model is None else model
    return repair(*data[:2], sensitive_features=data[2], model=model, seed=0, **options)


def rates(model, data=NEW, label=None, favorable=(1,)):
    rows = np.asarray(data[1] == label) if label is not None else np.ones(len(data[1]), bool)
    approved = np.isin(model.predict(data[0]), favorable)
    return pd.Series(approved[rows]).groupby(np.asarray(data[2])[rows]).mean().to_numpy()


def share(model, data=NEW):
    return model.predict(data[0]).mean()


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize(
    ("target", "labels"),
    [("statistical_parity", [None]), ("equal_opportunity", [1]), ("equalized_odds", [0, 1])],
)
def test_the_gap_closes_for_new_people_and_the_share_approved_stays(target, labels, action):
    result = run(target=target, action=action, tolerance=0.02)
    before, after = (
        max(np.ptp(rates(model, label=label)) for label in labels)
        for model in (result.full_model, result.model)
    )
    assert after < 0.04 < 0.07 < before
    assert result.model.score(*NEW[:2]) > result.full_model.score(*NEW[:2]) - 0.03
    assert share(result.model) == pytest.approx(share(result.full_model), abs=0.02)
    assert (type(result.model), result.threshold) == (LogisticRegression, None)


@pytest.mark.parametrize("action", ACTIONS)
def test_disparate_impact_is_aimed_far_enough_inside_four_fifths_to_pass(action):
    result = run(trees(), target="disparate_impact", action=action)
    before, after = (np.divide(*rates(m)) for m in (result.full_model, result.model))
    assert result.reached
    assert before < 0.72
    assert 0.8 < after < 0.97


def test_four_fifths_on_few_rows_holds_for_new_people():
    new = plain_people(20_000, seed=99)
    results = [run(data=plain_people(500, seed), target="disparate_impact") for seed in range(10)]
    ratios = [np.divide(*rates(each.model, new)) for each in results if each.reached]
    assert len(ratios) >= 8
    assert sum(ratio < 0.8 for ratio in ratios) <= 1


def test_the_default_network_is_repaired_through_its_gradients(monkeypatch):
    traced, influence_on_rates = [], class_planner.influence_on_rates

    def noting(*arguments):
        traced.append(influence_on_rates(*arguments))
        return traced[-1]

    monkeypatch.setattr(class_planner, "influence_on_rates", noting)
    result = repair(X[:2000], y[:2000], sensitive_features=group[:2000], seed=0)
    # The influence on the gap is that of looking like a group, which the area shows.
    assert np.corrcoef(traced[0] @ [-1, 1], X["area"][:2000])[0, 1] > 0.6
    assert np.ptp(rates(result.model)) < 0.3 * np.ptp(rates(result.full_model))


@pytest.mark.parametrize("model", [LinearSVC(), LogisticRegression(class_weight={0: 3, 1: 1})])
def test_a_model_without_probabilities_or_with_its_own_threshold(model):
    result = run(model, action="relabel")
    assert np.ptp(rates(result.model)) < 0.05 < 0.12 < np.ptp(rates(result.full_model))
    assert share(result.model) == pytest.approx(share(result.full_model), abs=0.015)


def test_three_groups():
    result, new = run(data=people(6000, groups=3)), people(30_000, 1, groups=3)
    assert np.ptp(rates(result.model, new)) < 0.05 < 0.12 < np.ptp(rates(result.full_model, new))


def test_ten_intersections_keep_the_share_approved():
    def crossed(rows, seed):
        X, y, sex = people(rows, seed)
        rng = np.random.default_rng(seed + 10)
        race = rng.choice(5, rows, p=[0.7, 0.15, 0.08, 0.05, 0.02])
        X["district"] = rng.normal(race > 0, 0.4)
        y = y * (rng.random(rows) > 0.4 * (race > 0)) * (X["merit"] > 0.3)
        return X, y, pd.DataFrame({"sex": sex, "race": race})

    result, (X, y, groups) = run(data=crossed(8000, 0), action="relabel"), crossed(40_000, 1)
    new = X, y, groups @ [5, 1]
    assert np.ptp(rates(result.model, new)) < 0.07 < 0.12 < np.ptp(rates(result.full_model, new))
    assert share(result.model, new) == pytest.approx(share(result.full_model, new), abs=0.015)


@pytest.mark.parametrize("action", ACTIONS)
def test_three_classes(action):
    def graded(data):
        return data[0], np.where(data[1], np.where(data[0]["merit"] > 1, "A", "B"), "F"), data[2]

    result = run(data=graded((X, y, group)), favorable=["A", "B"], action=action)
    assert list(result.model.classes_) == ["A", "B", "F"]
    assert np.ptp(rates(result.model, favorable=["A", "B"])) < 0.04


def test_a_tiny_group_is_not_chased():
    result = run(data=(X, y, np.where(np.arange(len(y)) < 12, 2, group)))
    assert result.stop_reason in (StopReason.REACHED, StopReason.NOISE)
    assert np.corrcoef(result.rows["weight"], run().rows["weight"])[0, 1] > 0.95


def test_the_noise_of_small_groups_is_not_chased():
    fair = people(bias=0)
    many = np.where(np.arange(len(y)) < 160, 2 + np.arange(len(y)) % 4, np.arange(len(y)) % 2)
    result = run(data=(*fair[:2], many), tolerance=0.05)
    assert result.history["distance"][0] > 0.1
    assert (result.reached, result.stop_reason) == (False, StopReason.NOISE)
    assert not result.rows["changed"].any()


def test_a_table_within_the_tolerance_comes_back_unchanged():
    result = run(data=people(bias=0), tolerance=0.05)
    assert (result.reached, result.stop_reason) == (True, StopReason.ALREADY_MET)
    assert not result.rows["changed"].any()


@pytest.mark.parametrize("action", ACTIONS)
def test_a_budget_that_is_too_small_gives_the_best_found_and_a_warning(action):
    with pytest.warns(RepairWarning, match="max_changed"):
        result = run(action=action, max_changed=0.02)
    weights = result.rows["weight"]
    spent = (result.rows["label"] != y).mean() + 1 - weights.mean() ** 2 / (weights**2).mean()
    assert (result.reached, result.stop_reason) == (False, StopReason.BUDGET)
    assert 0.015 < spent <= 0.02 + 1e-9
    assert np.ptp(rates(result.model)) < np.ptp(rates(result.full_model)) - 0.005


@pytest.mark.parametrize("action", ACTIONS)
def test_it_neither_approves_everybody_nor_scores_at_random(action):
    """With one column that all but names the group, those are the only ways to parity."""
    only_area = X[["area"]], (X["area"] + 0.1 * X["merit"] > 0.3) * 1, group
    result = run(data=only_area, action=action, max_changed=1)
    assert share(result.model, only_area) == pytest.approx(only_area[1].mean(), abs=0.05)
    assert roc_auc_score(only_area[1], result.model.decision_function(only_area[0])) > 0.7
    assert not result.reached


def test_a_constant_model_is_no_success():
    with pytest.warns(UserWarning, match="same decision"):
        result = run(DummyClassifier())
    assert (result.reached, result.stop_reason) == (False, StopReason.CONSTANT_MODEL)


def test_only_editable_rows_change():
    result = run(action="relabel", editable=np.arange(len(y)) % 3 > 0)
    assert not result.rows["changed"][::3].any()
    assert np.ptp(rates(result.model)) < 0.04


def test_the_search_ends_once_every_editable_row_is_used():
    result = run(action="relabel", editable=np.arange(len(y)) < 20)
    assert result.stop_reason is StopReason.NO_CANDIDATES
    assert result.rows["changed"].sum() <= 20


def test_workers_give_the_same_rows():
    with joblib.parallel_config("threading"):
        pd.testing.assert_frame_equal(run(n_jobs=2).rows, run().rows)


@pytest.mark.parametrize("rate", [None, 0.3])
def test_a_large_table_keeps_rows_from_both_the_search_and_the_model(monkeypatch, rate):
    sizes = []

    class Counting(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            sizes.append(len(X))
            return super().fit(X, y, sample_weight)

    monkeypatch.setattr(task_module, "LARGE_TABLE", 10_000)
    result = run(Counting(), data=people(30_000, seed=2), tolerance=0.02, approval_rate=rate)
    assert np.ptp(rates(result.model)) < 0.03
    assert sizes == [24_000] * len(result.history)


def test_trees_need_no_tensorflow():
    code = """
import sys, numpy as np
from sklearn.tree import DecisionTreeClassifier
from aif360_influence import repair
from aif360_influence.datasets import adult_table
assert adult_table().shape == (48842, 15)
X = np.random.default_rng(0).normal(size=(600, 3))
tree = DecisionTreeClassifier(max_depth=4)
result = repair(X[:, :2], X.sum(axis=1) > 0, sensitive_features=X[:, 1] > X[:, 2] - X[:, 0] / 2,
                model=tree, seed=0)
result.summary(), result.explain(X[:1, :2])
print(result.rows["changed"].any(), "tensorflow" in sys.modules)
"""
    assert run_python("-c", code).split() == ["True", "False"]


def test_a_linear_model_that_approves_few_is_repaired_with_every_default():
    table = adult_table()
    X = scale(table[["age", "education-num", "hours-per-week", "capital-gain"]])
    columns = X, np.array(table["income"] == ">50K"), np.array(table["sex"])
    result = run(data=[each[:4000] for each in columns])
    new = [each[4000:] for each in columns]
    assert np.ptp(rates(result.model, new)) < 0.035 < 0.07 < np.ptp(rates(result.full_model, new))


def test_splits_in_order_of_time_keep_the_share_approved():
    result = run(cv=TimeSeriesSplit(3), approval_rate=0.3)
    shares = result.measures.loc["selection_rate", ["before", "after"]]
    assert shares.tolist() == pytest.approx([0.3, 0.3], abs=0.006)


def test_a_policy_holds_no_wild_value_of_one_person(tmp_path):
    wild = X.assign(gain=np.where(np.arange(len(X)) < 6, 1000.0, 0))
    wild.loc[0, "gain"] = 987654
    run(data=(wild, y, group)).policy.save(tmp_path / "policy.json")
    assert "987654" not in (tmp_path / "policy.json").read_text()
