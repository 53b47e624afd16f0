"""A user's estimator gets its own table, labels that it can take, weights and a seed."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from aif360_influence import repair
from aif360_influence._models import training
from aif360_influence._models.adapter import FittedModel
from aif360_influence._models.learners import as_learner
from aif360_influence._tables.problem import Edits
from aif360_influence._tables.reading import read_problem
from aif360_influence._tables.table import Table

rng = np.random.default_rng(0)
X = rng.normal(size=(600, 3))
y = 1 * (rng.random(600) < expit(X[:, 0]))
BOOSTERS = {
    "xgboost": lambda **more: XGBClassifier(n_estimators=20, max_depth=3, n_jobs=1, **more),
    "lightgbm": lambda **more: LGBMClassifier(
        n_estimators=30, num_leaves=8, n_jobs=1, verbose=-1, **more
    ),
}


def fit_copy(model, X, y, weights, seed):
    return training.fit_copy(model, Table.read(X), y, weights, seed)


def scaled(model=None):
    return make_pipeline(StandardScaler(), model or LogisticRegression())


def applicants(rows, seed):
    rng = np.random.default_rng(seed)
    sex = rng.choice(["female", "male"], rows)
    job = np.where(rng.random(rows) < np.where(sex == "male", 0.8, 0.2), "driver", "nurse")
    table = pd.DataFrame({"income": rng.normal(50, 12, rows), "job": job})
    granted = rng.random(rows) < expit((table["income"] - 55) / 6 + 2 * (sex == "male"))
    return table.mask(rng.random((rows, 2)) < 0.05), np.where(granted, "yes", "no"), sex


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("action", ["remove", "relabel", "reweight"])
@pytest.mark.parametrize("booster", BOOSTERS)
def test_boosted_trees_in_a_pipeline_on_a_raw_table(booster, action):
    encoder = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    table, labels, sex = applicants(6000, 0)
    model = make_pipeline(encoder, BOOSTERS[booster]())
    options = {"favorable": "yes", "action": action, "tolerance": 0.03, "seed": 0}
    result = repair(table, labels, sensitive_features=sex, model=model, **options)
    new, _, sex = applicants(10_000, 1)
    before, after = (
        np.ptp(pd.Series(each.predict(new) == "yes").groupby(sex).mean().to_numpy())
        for each in (result.full_model, result.model)
    )
    assert after < 0.07 < 0.14 < before


@pytest.mark.parametrize("labels", [(1, 2), ("no", "yes"), (-1, 1)])
def test_xgboost_takes_any_labels(labels):
    plain = fit_copy(BOOSTERS["xgboost"](), X, y, 1.0 + y, 0)
    model = fit_copy(BOOSTERS["xgboost"](), X, np.array(labels)[y], 1.0 + y, 0)
    assert type(plain) is XGBClassifier
    np.testing.assert_array_equal(model.predict(X), np.array(labels)[plain.predict(X)])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("booster", BOOSTERS)
def test_the_seed_reaches_boosted_trees_unless_they_have_their_own(booster):
    def chances(seed, **own):
        model = scaled(BOOSTERS[booster](colsample_bytree=0.5, **own))
        return fit_copy(model, X, y, np.ones(600), seed).predict_proba(X)

    assert np.array_equal(chances(1), chances(1))
    assert not np.array_equal(chances(1), chances(2))
    assert np.array_equal(chances(1, random_state=5), chances(2, random_state=5))


GRID = {"logisticregression__C": [1, 2]}
WRAPPED = {
    "pipeline": scaled(),
    "search": GridSearchCV(scaled(), GRID, cv=2),
    "scored search": GridSearchCV(scaled(), GRID, cv=2, scoring="roc_auc"),
    "search in a pipeline": scaled(GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2)),
    "vote": ensemble.VotingClassifier([("a", scaled()), ("b", scaled())]),
    "stack": ensemble.StackingClassifier([("a", scaled())], cv=2),
    "calibrated": CalibratedClassifierCV(scaled(), cv=2),
    "threshold": FixedThresholdClassifier(scaled()),
    "adaboost": ensemble.AdaBoostClassifier(LogisticRegression(C=1e4), n_estimators=2),
}


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("name", WRAPPED)
def test_weights_reach_the_classifier(name, routing):
    with sklearn.config_context(enable_metadata_routing=routing):
        model = fit_copy(WRAPPED[name], X, y, 1.0 + 9 * y, 0)
    assert model.predict(X).mean() > 0.9


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (ensemble.HistGradientBoostingClassifier(max_iter=2, monotonic_cst={"a": 1}), True),
        (make_pipeline(make_column_transformer(("passthrough", ["a"])), scaled()), True),
        (
            make_pipeline(
                make_column_transformer(("passthrough", make_column_selector("a"))), scaled()
            ),
            True,
        ),
        (make_pipeline(make_column_transformer(("passthrough", [0])), scaled()), False),
    ],
)
def test_an_array_gets_names_only_for_a_model_that_uses_them(model, named):
    fitted = training.fit_copy(model, Table.of_numbers(X, ["a", "b", "c"]), y, np.ones(600), 0)
    assert hasattr(fitted, "feature_names_in_") == named


@pytest.mark.parametrize("model", [LogisticRegression(), *(make() for make in BOOSTERS.values())])
def test_text_that_a_model_refuses_is_named(model):
    table = pd.DataFrame({"pay": X[:, 0], "job": ["a", "b"] * 300, "town": ["p", "q", "r"] * 200})
    with pytest.raises(ValueError, match=r"text in 'job', 'town'\. Use a Pipeline with an encoder"):
        repair(table, y, sensitive_features=X[:, 1] > 0, model=model)


def test_text_is_not_blamed_for_another_error():
    table = pd.DataFrame({"pay": X[:, 0], "job": ["a", "b"] * 300})
    with pytest.raises(ValueError, match="max_iter") as caught:
        fit_copy(LogisticRegression(max_iter=-1), table, y, np.ones(600), 0)
    assert not hasattr(caught.value, "__notes__")


@pytest.mark.parametrize("favorable", [0, 1])
@pytest.mark.parametrize(
    "model",
    [
        None,
        scaled(),
        ensemble.RandomForestClassifier(2),
        FixedThresholdClassifier(scaled(), threshold=0.3),
    ],
)
def test_a_fitted_model_answers_as_the_trained_one_does_and_holds_no_rows(model, favorable):
    problem = read_problem(X, y, sensitive_features=X[:, 2] > 0, favorable=favorable)
    trained = as_learner(model, 3).fit(problem, Edits.none(problem), 0)
    fitted = FittedModel.of(trained.model, problem.labels, 0)
    for each in (fitted, pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(each.scores(problem.table), trained.scores(problem.table))
        np.testing.assert_array_equal(
            each.decide(problem.table), trained.model.predict(X) == favorable
        )
    assert len(pickle.dumps(fitted)) < len(pickle.dumps(trained.model)) + 1000


def test_scores_and_decisions_take_one_pass(monkeypatch):
    problem, passes = read_problem(X, y, sensitive_features=X[:, 2] > 0), []
    trained = as_learner(scaled(), 3).fit(problem, Edits.none(problem), 0)
    monkeypatch.setattr(trained.model[0], "transform", lambda X: passes.append(X) or X)
    for ask in (trained.scores, trained.decide, trained.logits):
        ask(problem.table)
    assert len(passes) == 1
