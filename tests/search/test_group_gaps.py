"""Closing gaps between groups for a model that never sees the group."""

import joblib
import numpy as np
import pandas as pd
import pytest
from helpers import run_python
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from aif360_influence import StopReason, repair
from aif360_influence._actions import edits_from
from aif360_influence._explain.concerns import warn_of_concerns
from aif360_influence._search import task as task_module
from aif360_influence._search.gaps import tuning
from aif360_influence._search.gaps.margins import Margins
from aif360_influence._search.gaps.plan import Request
from aif360_influence._search.gaps.rates import Rates
from aif360_influence._search.gaps.trial_run import TrialRun
from aif360_influence._search.guards import sparing_last_rows
from aif360_influence._search.options import Options
from aif360_influence._search.run import prepare
from aif360_influence._tables.reading import read_problem
from aif360_influence.exceptions import DataWarning, RepairWarning

ACTIONS = ["remove", "relabel", "reweight"]
pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")


def people(rows=4000, seed=0, groups=2, bias=1.5):
    """The area hints at the group, and the label depends on both merit and group."""
    rng = np.random.default_rng(seed)
    group = rng.integers(groups, size=rows)
    standing = group / (groups - 1) - 0.5
    X = pd.DataFrame({"merit": rng.normal(size=rows), "area": rng.normal(standing, 0.4)})
    X["branch"] = rng.normal(group == 1, 0.7)
    return X, 1 * (rng.random(rows) < expit(2 * X["merit"] + bias * standing)), group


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
    return pd.Series(approved[rows]).groupby(data[2][rows]).mean().to_numpy()


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize(
    ("target", "labels"),
    [("statistical_parity", [None]), ("equal_opportunity", [1]), ("equalized_odds", [0, 1])],
)
def test_the_gap_closes_for_new_people(target, labels, action):
    result = run(target=target, action=action, tolerance=0.02)
    before, after = (
        max(np.ptp(rates(model, label=label)) for label in labels)
        for model in (result.full_model, result.model)
    )
    assert after < 0.04 < 0.07 < before
    assert result.model.score(*NEW[:2]) > result.full_model.score(*NEW[:2]) - 0.03


@pytest.mark.parametrize("action", ACTIONS)
def test_disparate_impact_goes_no_further_than_four_fifths(action):
    result = run(trees(), target="disparate_impact", action=action)
    before, after = (np.divide(*rates(m)) for m in (result.full_model, result.model))
    assert result.reached
    assert before < 0.72
    assert 0.77 < after < 0.88


@pytest.mark.parametrize("action", ACTIONS)
def test_the_forecast_agrees_with_retraining(action):
    problem = read_problem(X, y, sensitive_features=group)
    task = prepare(problem, Options(action=action, model=trees(), seed=0))
    trial = TrialRun(task, Rates.chased(task.target, problem))
    planner = trial.planners(Margins.calibrated(problem, trial.before.values))[0]
    before = rates(task.train(edits_from(np.zeros(len(y)), task.action, problem)).model)
    for narrowing in (0.08, 0.16):
        prices = planner.prices(
            Request(np.array([[-1.0, 1, 0]]), np.array([-narrowing]), np.ones(1) * 9)
        )
        forecast = planner.forecast(prices)[:2]
        edits = edits_from(planner.doses(prices), task.action, problem)
        seen = rates(task.train(edits).model) - before
        assert np.diff(forecast) == pytest.approx(-narrowing, abs=0.002)
        assert np.diff(seen) == pytest.approx(-narrowing, rel=0.4)
        assert seen == pytest.approx(forecast, abs=0.04)


def test_the_default_network_is_repaired_through_its_gradients():
    result = repair(X[:2000], y[:2000], sensitive_features=group[:2000], seed=0)
    assert np.ptp(rates(result.model)) < 0.3 * np.ptp(rates(result.full_model))


@pytest.mark.parametrize("model", [LinearSVC(), LogisticRegression(class_weight={0: 3, 1: 1})])
def test_a_model_without_probabilities_or_with_its_own_threshold(model):
    result = run(model, action="relabel")
    assert np.ptp(rates(result.model)) < 0.05 < 0.12 < np.ptp(rates(result.full_model))


def test_three_groups():
    result, new = run(data=people(6000, groups=3)), people(30_000, 1, groups=3)
    assert np.ptp(rates(result.model, new)) < 0.05 < 0.12 < np.ptp(rates(result.full_model, new))


@pytest.mark.parametrize("action", ACTIONS)
def test_three_classes(action):
    def graded(data):
        return data[0], np.where(data[1], np.where(data[0]["merit"] > 1, "A", "B"), "F"), data[2]

    result = run(data=graded((X, y, group)), favorable=["A", "B"], action=action)
    assert list(result.model.classes_) == ["A", "B", "F"]
    assert np.ptp(rates(result.model, favorable=["A", "B"])) < 0.04


def test_a_group_too_small_to_measure_is_named_and_not_chased():
    tiny = np.where(np.arange(len(y)) < 12, 2, group)
    with pytest.warns(DataWarning, match=r"Too small to measure.*group: 2"):
        result = run(data=(X, y, tiny))
    assert result.reached
    assert np.corrcoef(result.rows["weight"], run().rows["weight"])[0, 1] > 0.97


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
    assert np.ptp(rates(result.model)) < np.ptp(rates(result.full_model)) - 0.01


@pytest.mark.parametrize("action", ACTIONS)
def test_it_does_not_approve_everybody_or_nobody(action):
    """With one column that all but names the group, that is the only way to parity."""
    only_area = X[["area"]], (X["area"] + 0.1 * X["merit"] > 0.3) * 1, group
    result = run(data=only_area, action=action, max_changed=1)
    assert 0.06 < result.model.predict(only_area[0]).mean() < 0.85
    assert not result.reached


def test_a_constant_model_is_no_success():
    with pytest.warns(UserWarning, match="same decision"):
        result = run(DummyClassifier())
    assert (result.reached, result.stop_reason) == (False, StopReason.CONSTANT_MODEL)


def test_weights_are_bounded():
    weights = run(data=people(bias=6), max_changed=1).rows["weight"]
    assert 0.0199 < weights.min() < 0.2 < 2 < weights.max() <= 4


def test_no_group_is_emptied_of_a_class():
    problem = read_problem(X, y, sensitive_features=group)
    action = prepare(problem, Options(action="remove", model=trees())).action
    wanted = 1.0 * ((group == 0) & (y == 0))
    doses = sparing_last_rows(wanted, action, problem, X["merit"].to_numpy())
    assert (wanted - doses).sum() == np.ceil(0.1 * wanted.sum())
    assert X["merit"][wanted > doses].max() < X["merit"][doses > 0].min()


def test_only_editable_rows_change():
    result = run(action="relabel", editable=np.arange(len(y)) % 3 > 0)
    assert not result.rows["changed"][::3].any()
    assert np.ptp(rates(result.model)) < 0.04


def test_the_search_ends_once_every_editable_row_is_used():
    result = run(action="relabel", editable=np.arange(len(y)) < 20)
    assert result.stop_reason is StopReason.NO_CANDIDATES
    assert len(result.history) <= 4


def test_losing_most_approvals_is_warned_of():
    result = run(action="relabel")
    history = result._case.outcome.history
    history.loc[history["chosen"], "selection_rate"] = history["selection_rate"].iloc[0] / 3
    with pytest.warns(RepairWarning, match="over half of the approvals are gone"):
        warn_of_concerns(result._case)


def test_a_model_without_weights_is_offered_the_other_actions():
    with pytest.raises(ValueError, match=r"KNeighborsClassifier.*'remove' or action='relabel'"):
        run(KNeighborsClassifier())


def test_workers_give_the_same_rows():
    with joblib.parallel_config("threading"):
        pd.testing.assert_frame_equal(run(n_jobs=2).rows, run().rows)


def test_a_large_table_is_searched_on_a_sample(monkeypatch):
    sizes = []

    class Counting(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            sizes.append(len(X))
            return super().fit(X, y, sample_weight)

    monkeypatch.setattr(task_module, "LARGE_TABLE", 10_000)
    monkeypatch.setattr(tuning, "SEARCH_ROWS", 3000)
    result = run(Counting(), data=people(30_000, seed=2), tolerance=0.02)
    assert 2 <= sum(size > 3000 for size in sizes) <= 3
    assert np.ptp(rates(result.model)) < 0.03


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
