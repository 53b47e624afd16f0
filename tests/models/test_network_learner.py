"""The network's influence and warm refits against retraining, and the model that it hands out."""

import pickle

import keras
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from aif360_influence import MLP, repair
from aif360_influence._models.keras import influence
from aif360_influence._models.learners import as_learner
from aif360_influence._tables.problem import Edits, Labels, Problem
from aif360_influence._tables.table import Table
from aif360_influence._types import Membership

L2 = 0.01


def made_up(rows, weighted=True):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 4))
    y = 1 * (rng.random(rows) < expit(X @ [1.5, -1, 0.5, 0] + X[:, 0] * X[:, 3]))
    return Problem(
        Table.of_numbers(X, list("abcd")),
        Labels(y, np.array([0, 1]), np.array([False, True])),
        Membership.of_codes(np.zeros(rows, int), ("all",)),
        rng.uniform(0.1, 5, rows) if weighted else np.ones(rows),
        np.ones(rows, bool),
    )


def test_responses_under_unequal_weights_and_edits_match_retraining():
    problem, rng = made_up(300), np.random.default_rng(1)
    y, factors, slopes = problem.labels.codes, rng.choice([0, 0.5, 1, 3], 300), rng.normal(size=20)
    trained = as_learner(MLP((), l2=L2), 4).fit(problem, Edits(y, factors), seed=0)
    X, weights = trained.fit.inputs(problem.table.numbers).astype(float), problem.weights * factors

    def query_sum(row, rise):
        """A label rises as weight moves to a favourable copy of its row from an unfavourable."""
        moved = rise * problem.weights[row] * np.array([1, -1])
        exact = LogisticRegression(C=1 / (L2 * weights.sum()), solver="newton-cholesky", tol=1e-12)
        exact.fit(np.r_[X, X[[row, row]]], np.r_[y, 1, 0], np.r_[weights, 1e-3 + moved])
        return slopes @ exact.decision_function(X[:20])

    expected = [(query_sum(row, 1e-4) - query_sum(row, -1e-4)) / 2e-4 for row in range(15)]
    attributor = trained.attributor(rng, damping=1e-9)
    responses = attributor.responses(problem.table.take(np.arange(20)), slopes[None])[0]
    assert set(factors[:15]) == {0, 0.5, 1, 3}
    np.testing.assert_allclose(responses[:15], expected, atol=1e-3 * np.abs(expected).max())


def test_curvature_from_a_sample_of_rows_gives_nearly_the_exact_responses(monkeypatch):
    problem = made_up(12_000)
    edits = Edits(problem.labels.codes, np.where(problem.table.numbers[:, 1] > 0, 3.0, 0.5))
    trained = as_learner(MLP((6,)), 4).fit(problem, edits, seed=0)
    query = problem.table.take(np.arange(50)), np.random.default_rng(0).normal(size=(1, 50))
    sampled = trained.attributor(np.random.default_rng(0))
    monkeypatch.setattr(influence, "CURVATURE_ROWS", len(problem))
    exact = trained.attributor(np.random.default_rng(0)).responses(*query)
    assert len(sampled.influence.curvature.X) <= 4_000
    # With 37 weights and 4,000 rows, an error of about √(37 / 4,000) = 10% is to be expected.
    assert np.linalg.norm(sampled.responses(*query) - exact) < 0.2 * np.linalg.norm(exact)


def softmax_model(units):
    layers = [keras.layers.Dense(8, "tanh"), keras.layers.Dense(units, "softmax")]
    return keras.Sequential([keras.Input((2,)), *layers])


@pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.DataWarning")
@pytest.mark.parametrize("build", [MLP, lambda: softmax_model(4)])
def test_a_network_learns_every_class_and_favours_a_row_if_it_favours_its_class(build):
    rng = np.random.default_rng(0)
    X, grades = rng.normal(size=(600, 2)), np.array(["top", "fail", "pass", "poor"])
    y, favorable = grades[2 * (X[:, 0] > 0) + (X[:, 1] > 0)], ["top", "pass"]
    result = repair(
        X,
        y,
        sensitive_features=rng.integers(2, size=600),
        favorable=favorable,
        model=build(),
        tolerance=0.2,
        seed=0,
    )
    model = pickle.loads(pickle.dumps(result.model))
    assert model.classes_.tolist() == sorted(grades) and model.score(X, y) > 0.95
    chances = model.predict_proba(X)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    favoured = chances @ np.isin(model.classes_, favorable)
    np.testing.assert_allclose(model.keras_model(X)[:, 0], favoured, atol=1e-5)
    np.testing.assert_array_equal(np.isin(model.predict(X), favorable), favoured > 0.5)


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"job": rng.choice(["cook", "clerk", "nurse"], 300), "debt": rng.random(300)})
    X["income"] = np.where(rng.random(300) < 0.1, np.nan, rng.normal(50, 12, 300))
    y = np.where((X["job"] == "nurse") | (X["income"] > 55), "yes", "no")
    return X, y, {"sensitive_features": rng.integers(2, size=300), "favorable": "yes"}


def test_the_model_predicts_on_text_and_blanks_and_matches_columns_by_name(loans):
    X, y, options = loans
    model = pickle.loads(pickle.dumps(repair(X, y, **options, tolerance=0.2, seed=0).model))
    assert model.score(X, y) > 0.9 and model.feature_names_in_.tolist() == list(X)
    chances = model.predict_proba(X)
    np.testing.assert_array_equal(model.predict_proba(X.assign(label=y).iloc[:, ::-1]), chances)
    np.testing.assert_allclose(model.predict_proba(X[:1].to_numpy()), chances[:1], atol=1e-6)
    exported = model.keras_model(model.schema_.encode(X).to_numpy())
    np.testing.assert_allclose(exported, chances[:, 1:], atol=1e-5)
    with pytest.raises(ValueError, match=r"lack the column.*debt"):
        model.predict(X.drop(columns="debt"))


def test_a_column_that_the_network_could_not_see_is_refused(loans):
    X, y, options = loans
    with pytest.raises(ValueError, match=r"'applied'.*Convert or drop it"):
        repair(X.assign(applied=pd.date_range("2020", periods=300)), y, **options)


@pytest.mark.filterwarnings("error:X .* feature names")
def test_a_pruners_network_takes_arrays_and_matches_a_frames_columns_by_name(fitted, biased):
    model, frame = fitted.full_model_, pd.DataFrame(biased.features, columns=biased.feature_names)
    np.testing.assert_array_equal(
        model.predict(frame.iloc[:, ::-1]), model.predict(biased.features)
    )


@pytest.mark.parametrize("action", ["remove", "relabel", "reweight"])
def test_the_forecast_of_a_gap_agrees_with_retraining(action):
    problem, learner = made_up(2_000, weighted=False), as_learner(None, 4)
    y, table, group = problem.labels.codes, problem.table, problem.table.numbers[:, 1] > 0
    contrast = np.where(group, 1 / group.sum(), -1 / (~group).sum())
    trained = learner.fit(problem, Edits.none(problem), seed=0)
    p = expit(trained.logits(table))
    slopes = (contrast * p * (1 - p))[None]
    responses = trained.attributor(np.random.default_rng(0)).responses(table, slopes)[0]
    rises = {"remove": p - y, "relabel": 1 - 2 * y, "reweight": (p - y) / 2}[action]
    for count in (50, 100):
        chosen = np.isin(np.arange(len(y)), np.flatnonzero(rises * responses > 0)[:count])
        kept = {"remove": 0, "relabel": 1, "reweight": 0.5}[action]
        edits = Edits(np.where(chosen & (kept == 1), 1 - y, y), np.where(chosen, kept, 1.0))
        seen = contrast @ (expit(learner.fit(problem, edits, seed=0).logits(table)) - p)
        assert seen == pytest.approx((rises * responses)[chosen].sum(), rel=0.3)
