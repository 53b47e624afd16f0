"""The search for flips, through ``repair``."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import biased_frame, loans_table
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from aif360_influence import MLP, audit, repair
from aif360_influence._search.flips.forecast import by_influence
from aif360_influence._search.flips.search import Search
from aif360_influence._search.options import Options
from aif360_influence._search.run import prepare, run
from aif360_influence._tables.reading import read_problem

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")
actions = pytest.mark.parametrize("action", ["remove", "relabel", "reweight"])


def loans(rows=400, seed=0):
    frame = biased_frame(rows, seed)
    return frame.drop(columns="granted"), frame["granted"]


def repaired(X, y, sensitive_features="sex", **options):
    return repair(X, y, sensitive_features=sensitive_features, target="flips", seed=0, **options)


def task_for(action, **options):
    problem = read_problem(*loans(), sensitive_features="sex")
    return prepare(problem, Options(target="flips", action=action, seed=0, **options))


def flips(model, X, values=(0.0, 1.0)):
    return np.mean(np.not_equal(*(model.predict(X.assign(sex=value)) for value in values)))


@actions
@pytest.mark.parametrize("model", [None, LogisticRegression()], ids=["network", "logistic"])
def test_every_action_cuts_the_flips_of_new_rows(action, model):
    result, (new, _) = repaired(*loans(), action=action, model=model), loans(2000, seed=1)
    assert flips(result.model, new) < flips(result.full_model, new) / 8
    assert result.reached


@actions
def test_the_forecast_of_the_gaps_is_what_retraining_gives(action):
    task = task_for(action)
    search = Search(task, lambda news: None)
    twins, forecast = search.twins, by_influence(search, search.first.model)
    full = twins.soft_rates(twins.logits(search.first.model)).item()
    order = np.argsort(forecast.gains())
    for rows in (order[:4], order[-4:]):
        edit_sizes = task.action.edit_sizes[1] * np.isin(np.arange(400), rows)
        model = search.retrain(edit_sizes, task.model_seed).model
        change = twins.soft_rates(twins.logits(model)).item() - full
        expected = np.linalg.norm(forecast.after(edit_sizes)) - full
        assert abs(change) > 0.01 and change == pytest.approx(expected, rel=0.3)


@pytest.mark.parametrize("levels", [2, 3, 7])
def test_a_bias_that_cancels_on_average_is_removed(levels):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["income", "tenure"])
    X["group"] = rng.choice(list("abcdefg")[:levels], len(X))
    merit = X["income"] + rng.logistic(size=len(X))
    y = merit + 2 * X["tenure"] * np.where(X["group"] == "a", 1, -1) > 0
    rates = repaired(X, y, "group", action="remove", max_changed=0.4).history
    assert rates.query("chosen")["distance"].item() < rates["distance"][0] / 10


def test_a_table_of_many_identical_rows_loses_its_flips():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.choice(list("abcd"), 4000) for name in ("job", "town")})
    X["sex"] = rng.choice([0.0, 1.0], len(X))
    merit = X["job"].map({"a": -1.2, "b": -0.3, "c": 0.2, "d": 1}) + X["town"].map(ord) / 3 - 32.8
    y = merit + 0.8 * X["sex"] - 0.4 + rng.logistic(size=len(X)) > 0
    result = repaired(X, y, action="remove")
    kept = ~result.rows["changed"]
    assert flips(result.full_model, X) > 0.15 and flips(result.model, X) == 0
    # One kind of person lies on the boundary, where any effect at all would flip it.
    fresh = MLP(seed=5).fit(pd.get_dummies(X)[kept], y[kept])
    women, men = (fresh.predict_proba(pd.get_dummies(X.assign(sex=v))) for v in (0.0, 1.0))
    assert np.abs(women - men).max() < 0.01


@pytest.mark.parametrize("method", ["greedy", "paper"])
def test_reordering_rows_and_columns_changes_nothing(method):
    table = loans_table(300).drop(columns="id")
    X, y = table.drop(columns="deny"), table["deny"]
    shuffled = X.sample(frac=1, random_state=0).iloc[:, ::-1]
    one, other = (
        repaired(each, y[each.index], favorable="no", action="remove", method=method)
        for each in (X, shuffled)
    )
    assert one.rows["changed"].sum() > 3
    pd.testing.assert_frame_equal(one.rows, other.rows.loc[X.index])
    chances = one.model.predict_proba(X), other.model.predict_proba(X.iloc[:, ::-1])
    np.testing.assert_allclose(*chances, atol=1e-4)


def test_twins_reach_a_pipeline_as_text():
    table = loans_table(400).drop(columns="id")
    X, y = table.drop(columns="deny"), table["deny"]
    encode = make_column_transformer((OneHotEncoder(), ["sex", "job"]), remainder=StandardScaler())
    model = make_pipeline(encode, LogisticRegression())
    result = repaired(X, y, favorable="no", action="relabel", model=model)
    before, after = (flips(m, X, ("male", "female")) for m in (result.full_model, result.model))
    assert result.history["distance"][0] == pytest.approx(before) and after < before / 8


@pytest.mark.parametrize("method", ["greedy", "paper"])
def test_confirmed_edits_stay_and_rejected_rows_are_left_alone(method):
    task = task_for("relabel", model=LogisticRegression(), method=method)
    first = np.flatnonzero(run(task).edit_sizes)
    confirmed, rejected = (np.isin(np.arange(400), rows) for rows in (first[:3], first[3:8]))
    problem = replace(task.problem, editable=~(confirmed | rejected), confirmed=1.0 * confirmed)
    edit_sizes = run(replace(task, problem=problem)).edit_sizes
    assert edit_sizes[confirmed].all() and not edit_sizes[rejected].any() and edit_sizes.sum() > 10


def test_a_tolerance_buys_a_lighter_repair():
    loose, free = (repaired(*loans(), action="remove", tolerance=each) for each in (0.08, None))
    assert loose.reached and loose.stop_reason == "reached"
    assert 0 < loose.rows["changed"].sum() < 0.85 * free.rows["changed"].sum()


def test_weights_keep_to_the_budget():
    result = repaired(*loans(), action="reweight", model=LogisticRegression(), max_changed=0.01)
    weights = result.rows["weight"]
    assert 0.009 < 1 - weights.sum() ** 2 / (weights @ weights) / 400 <= 0.01
    assert result.stop_reason == "budget" and not result.reached


def test_no_intersection_loses_all_its_rows_of_a_label():
    X, y = loans()
    denied_women = (X["sex"] == 0) & (y == 0)
    # Among the old, the only denied women are the three who most deserved a loan.
    few = X.index.isin(X[denied_women].nlargest(3, "income").index)
    X["old"] = 1.0 * np.where(denied_women, few, X.index % 2)
    options = {"action": "remove", "model": LogisticRegression(), "editable": few}
    result = repaired(X, y, ["sex", "old"], **options)
    assert result.history["changed_rows"].max() == 2
    assert any("last row" in note for note in result.notes)


def test_harmless_attributes_do_not_hide_a_harmful_one():
    X, y = loans()
    X = X.assign(**{name: 1.0 * (X.index // k % 2) for k, name in enumerate("abc", 1)})
    names, options = ["sex", *"abc"], {"model": LogisticRegression(), "action": "remove"}
    first = repaired(X, y, names, **options).history.iloc[0]
    between = (first["distance"] + first["observed:sex"]) / 2
    held = repaired(X, y, names, tolerance=between, max_changed=0.003, **options)
    assert not held.reached and "worst attribute, 'sex'" in " ".join(held.summary().split())
    free = repaired(X, y, names, tolerance=between, **options)
    assert free.reached and free.history.query("chosen")["observed:sex"].item() <= between
    found = audit(X, y, sensitive_features=names, model=held.model, target="flips")
    assert found.distance > between


def test_edits_that_gain_nothing_are_not_delivered():
    X, y = loans(1500)
    result = repaired(X[["sex"]], y, action="remove", model=LogisticRegression(), max_changed=0.02)
    assert result.history["changed_rows"].max() > 0 and set(result.history["distance"]) == {1}
    assert not result.rows["changed"].any()


def test_relabelling_serves_boosted_trees():
    trees, (new, _) = HistGradientBoostingClassifier(max_iter=40), loans(5000, seed=1)
    result = repaired(*loans(2000), action="relabel", model=trees)
    assert flips(result.model, new) < flips(result.full_model, new) / 10


def test_weights_move_on_a_minority_of_rows():
    result = repaired(*loans(), action="reweight", model=LogisticRegression())
    assert result.reached and 0 < result.rows["changed"].mean() < 0.5


def test_the_summary_says_when_held_out_rows_do_not_confirm_the_search():
    # This tree learns its rows by heart, so they say little of how often new rows flip.
    tree = DecisionTreeClassifier(random_state=0)
    X, y = loans()
    seen = flips(tree.fit(X, y), X)
    result = repaired(X, y, action="remove", model=tree, tolerance=seen / 8)
    words = " ".join(result.summary().split())
    assert result.reached and result.measures["after_high"]["flips"] > seen / 8
    assert not result.passed and words.startswith(result.verdict.capitalize())
    assert "was met" not in words


def test_a_blind_model_is_refused():
    X, y = loans()
    with pytest.raises(ValueError, match="a blind model has no flips"):
        repaired(X.drop(columns="sex"), y, X["sex"])


def test_a_tree_with_no_flips_on_its_own_rows_does_not_pass_for_that():
    tree = DecisionTreeClassifier(random_state=0)
    result = repaired(*loans(400, 1), model=tree, action="remove", tolerance=0.02)
    assert flips(result.model, loans(20_000, 2)[0]) <= result.measures.loc["flips", "after_high"]
