"""Repairing scores: at one approval rate, over a range, within a budget, and without flips."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import people
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from aif360_influence import InfluenceRepairer, StopReason, from_dataframe, repair

ACTIONS = ["remove", "relabel", "reweight"]
pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")

X, y, group = people(4000)
NEW, NEW_Y, NEW_GROUP = people(30_000, seed=1)


def run(model=None, X=X, y=y, **options):
    options.setdefault("sensitive_features", group)
    return repair(X, y, model=LogisticRegression() if model is None else model, seed=0, **options)


def gap(approved, groups=NEW_GROUP):
    return np.ptp(pd.Series(approved).groupby(groups).mean())


def chances(model):
    return model.predict_proba(NEW)[:, 1]


def loss(result):
    before, after = (roc_auc_score(NEW_Y, chances(m)) for m in (result.full_model, result.model))
    return before - after


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("rate", [0.2, 0.8])
def test_one_rate_is_approved_without_a_gap(rate, action):
    result = run(approval_rate=rate, action=action)
    before, after = (model.predict(NEW) for model in (result.full_model, result.model))
    assert (before.mean(), after.mean()) == pytest.approx((rate, rate), abs=0.02)
    assert gap(after) < 0.04 < 0.1 < gap(before)
    assert np.array_equal(after, chances(result.model) > result.threshold)


@pytest.mark.parametrize("model", [RandomForestClassifier(30, max_features=1), LinearSVC()])
def test_the_threshold_holds_for_a_model_that_memorises_or_has_no_probabilities(model):
    result = run(
        model, X[:2000], y[:2000], sensitive_features=group[:2000], approval_rate=0.3, tolerance=1
    )
    assert pickle.loads(pickle.dumps(result.model)).predict(NEW).mean() == pytest.approx(
        0.3, abs=0.03
    )


def test_one_rate_of_several_favourable_classes():
    grades = np.where(y, np.where(X["x1"] > 1, "A", "B"), "F")
    result = run(y=grades, favorable=["A", "B"], approval_rate=0.3)
    predicted = result.model.predict(NEW)
    assert set(predicted) == {"A", "B", "F"}
    assert np.mean(predicted != "F") == pytest.approx(0.3, abs=0.02)
    assert gap(predicted != "F") < 0.035


@pytest.mark.parametrize("action", ACTIONS)
def test_a_range_closes_the_gap_at_every_cutoff_and_stays_calibrated(action):
    result = run(approval_rate=(0.1, 0.9), action=action, max_changed=0.6)
    scores = chances(result.model)
    assert max(gap(scores > cut) for cut in np.quantile(scores, np.arange(1, 10) / 10)) < 0.04
    drift = (scores - NEW_Y).groupby(pd.qcut(scores, 10), observed=True).mean().abs().mean()
    assert drift < 0.025
    before, after = (model.predict(NEW) for model in (result.full_model, result.model))
    assert after.mean() == pytest.approx(before.mean(), abs=0.015)
    assert np.array_equal(after, scores > result.threshold)
    assert np.array_equal(scores.argsort(), chances(result.model.estimator).argsort())


def test_a_network_that_sees_the_group_is_repaired_without_more_flips():
    seen, new = X.assign(group=group == group[0]), NEW.assign(group=group[0] == NEW_GROUP)
    result = repair(seen, y, sensitive_features="group", approval_rate=(0.1, 0.9), seed=0)
    before, after = (
        (model.predict(new), model.predict(new.assign(group=~new["group"])))
        for model in (result.full_model, result.model)
    )
    assert gap(after[0]) < gap(before[0]) / 4
    assert np.mean(after[0] != after[1]) <= np.mean(before[0] != before[1])


def test_a_ratio_is_not_met_by_approving_more():
    lenient = FixedThresholdClassifier(LogisticRegression(), threshold=0.15)
    result = run(lenient, target="disparate_impact", tolerance=0.05, action="relabel")
    before, after = (model.predict(NEW) for model in (result.full_model, result.model))
    assert after.mean() == pytest.approx(before.mean(), abs=0.015)
    assert after[NEW_GROUP == "f"].mean() / after[NEW_GROUP == "m"].mean() > 0.94


@pytest.mark.parametrize("action", ACTIONS)
def test_max_loss_is_spent_and_not_passed(action):
    result = run(approval_rate=0.5, max_loss=0.01, action=action)
    assert result.stop_reason is StopReason.MAX_LOSS
    assert 0.005 < loss(result) < 0.014
    assert gap(result.model.predict(NEW)) < gap(result.full_model.predict(NEW)) - 0.05


def test_the_trade_off_knows_auc_and_each_point_keeps_the_rate():
    result = run(approval_rate=0.3, target="disparate_impact")
    table, lighter = result.trade_off(), result.at(max_loss=0.01)
    assert table["auc"].iloc[0] - table["auc"].iloc[-1] > 0.01
    assert table["ratio"].iloc[0] < 0.6 < 0.8 < table["ratio"].iloc[-1]
    assert 0.001 < loss(lighter) < 0.014
    assert lighter.model.predict(NEW).mean() == pytest.approx(0.3, abs=0.02)


def flips(model):
    return np.mean(model.predict(NEW.assign(m=0)) != model.predict(NEW.assign(m=1)))


@pytest.mark.parametrize("action", ACTIONS)
def test_a_model_that_sees_the_group_is_not_taught_to_use_it(action):
    result = run(X=X.assign(m=1 * (group == "m")), sensitive_features="m", action=action)
    assert flips(result.model) < 0.01
    assert gap(result.model.predict(NEW.assign(m=1 * (NEW_GROUP == "m")))) < 0.035


def test_trees_that_see_the_group_flip_no_more_than_before():
    trees = HistGradientBoostingClassifier(max_iter=20, learning_rate=0.3, max_leaf_nodes=8)
    result = run(trees, X.assign(m=1 * (group == "m")), sensitive_features="m", action="relabel")
    before, after = result.measures.loc["flips", ["before", "after"]]
    assert result.rows["changed"].any()
    assert after <= max(before, 0.01)


def test_allowing_flips_is_cheaper():
    seeing = {"X": X.assign(m=1 * (group == "m")), "sensitive_features": "m"}
    kept, allowed = run(**seeing), run(**seeing, allow_flips=True)
    assert flips(allowed.model) > 0.1
    assert allowed.measures["after"]["accuracy"] > kept.measures["after"]["accuracy"] + 0.01


def test_the_transformer_does_not_raise_flips():
    table = X.assign(group=group, label=y)
    data = from_dataframe(table, label="label", favorable=True, protected="group", privileged="m")
    result = InfluenceRepairer(model=LogisticRegression(), seed=0).fit(data).result_
    assert result.measures["after"]["flips"] <= result.measures["before"]["flips"]
    assert result.measures["after"]["statistical_parity"] < 0.03
    assert "flips" in result.summary().lower()


@pytest.mark.parametrize("asked", [{"approval_rate": 0.5}, {"max_loss": 0.01}])
def test_a_model_without_scores_is_refused_what_needs_them(asked):
    voting = VotingClassifier([("only", LogisticRegression())])
    with pytest.raises(ValueError, match=f"{next(iter(asked))}=0.*needs scores.*VotingClassifier"):
        run(voting, **asked)


def test_each_attribute_is_bounded():
    groups, new = (
        pd.DataFrame({"sex": g, "old": t["x3"] > 0.5 + t["x4"]})
        for t, g in ((X, group), (NEW, NEW_GROUP))
    )
    result = run(sensitive_features=groups, combine="each", approval_rate=0.5)
    before, after = (model.predict(NEW) for model in (result.full_model, result.model))
    assert max(gap(after, new[name]) for name in new) < 0.04
    assert min(gap(before, new[name]) for name in new) > 0.1


def test_probabilities_close_the_true_gap():
    sign = np.where(group == "m", 1, -1) + np.random.default_rng(5).normal(size=len(y))
    guess = expit(2 * sign)
    table = pd.DataFrame({"m": guess, "f": 1 - guess})
    result = run(sensitive_features=None, group_probabilities=table, approval_rate=0.5)
    assert gap(result.model.predict(NEW)) < 0.05 < 0.18 < gap(result.full_model.predict(NEW))


@pytest.mark.parametrize(
    ("shape", "rate"),
    [({"max_depth": 2}, 0.1), ({"max_depth": 4}, 0.3), ({"min_samples_leaf": 3}, 0.3)],
    ids=["few scores", "unstable", "certain"],
)
def test_the_figures_are_those_of_the_tree_that_is_delivered(shape, rate):
    result = run(DecisionTreeClassifier(**shape), approval_rate=rate, target="disparate_impact")
    approved, after = result.model.predict(NEW), result.measures.filter(like="after")
    assert approved.any()
    assert after["after"]["selection_rate"] == pytest.approx(approved.mean(), abs=0.025)
    assert after["after_low"].iloc[0] <= gap(approved) <= after["after_high"].iloc[0]
    assert f"a probability above {result.threshold:.4g}" in " ".join(result.summary().split())


def test_a_proxy_that_lies_in_a_product_of_two_columns_is_found():
    def crossed(rows, seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(rows, 3))
        ahead = X[:, 0] * X[:, 1] + rng.normal(size=rows) / 2 > 0
        return X, 2 * X[:, 2] + X[:, 0] * X[:, 1] + rng.logistic(size=rows) > 0, ahead

    (X, y, ahead), (new, _, new_ahead) = crossed(4000, 0), crossed(20_000, 1)
    trees = HistGradientBoostingClassifier(max_iter=30, learning_rate=0.3, max_leaf_nodes=8)
    result = run(trees, X, y, sensitive_features=ahead, approval_rate=0.5, action="relabel")
    before, after = (gap(m.predict(new), new_ahead) for m in (result.full_model, result.model))
    assert after < 0.04 < 0.12 < before


@pytest.mark.parametrize(
    "model",
    [GridSearchCV(LogisticRegression(), {"C": [1.0]}, cv=2), CalibratedClassifierCV(LinearSVC())],
)
def test_a_linear_model_within_a_wrapper_gets_the_broad_edits_of_a_bare_one(model, tmp_path):
    def fading(model):
        run(model, approval_rate=0.3).policy.save(tmp_path / "policy.json")
        return json.loads((tmp_path / "policy.json").read_text())["rule"]["rule"]["of"]["fading"]

    assert (
        fading(model) == fading(LogisticRegression()) > fading(DecisionTreeClassifier(max_depth=4))
    )
