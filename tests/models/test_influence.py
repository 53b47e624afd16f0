import keras
import numpy as np
import pytest
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from aif360_influence import MLP, influence_scores
from aif360_influence._models.keras import influence
from aif360_influence._models.keras.dense import DenseNetwork
from aif360_influence._models.keras.mlp import ACTIVATIONS
from aif360_influence._models.keras.model_network import ModelNetwork
from aif360_influence.exceptions import ModelWarning

L2 = 0.01
rng = np.random.default_rng(0)
ALL_X = rng.normal(size=(340, 5))
ALL_Y = 1.0 * (rng.random(340) < expit(ALL_X @ [1, -1, 0.5, 0, 0.3]))
(X, y), QUERY = TRAIN, _ = (ALL_X[:300], ALL_Y[:300]), (ALL_X[300:], ALL_Y[300:])


def exact_logistic(weights=None):
    model = LogisticRegression(C=1 / (L2 * len(X)), solver="newton-cholesky", tol=1e-12)
    return model.fit(X, y, sample_weight=weights)


def as_keras(logistic, activation=None):
    layer = keras.layers.Dense(1, activation, dtype="float64")
    model = keras.Sequential([keras.Input((5,), dtype="float64"), layer])
    model.set_weights([logistic.coef_.T, logistic.intercept_])
    return model


@pytest.fixture(scope="module")
def mlp():
    return MLP((6, 4), l2=L2, seed=0).fit(X, y).keras_model


@pytest.mark.parametrize("activation", [None, "sigmoid"])
def test_logistic_matches_the_closed_form(activation):
    logistic = exact_logistic()
    A, Q = (np.c_[rows, np.ones(len(rows))] for rows in (X, QUERY[0]))
    p, q = (logistic.predict_proba(rows)[:, 1] for rows in (X, QUERY[0]))
    H = (A.T * p * (1 - p)) @ A / len(X) + L2 * np.diag([1, 1, 1, 1, 1, 0])
    expected = (p - y) * (A @ np.linalg.solve(H, Q.T @ (q - QUERY[1]) / len(Q))) / len(X)
    scores = influence_scores(as_keras(logistic, activation), TRAIN, QUERY, l2=L2, damping=0)
    np.testing.assert_allclose(scores, expected, rtol=1e-7)


def test_logistic_matches_leave_one_out_retraining():
    def query_loss(model):
        return log_loss(QUERY[1], model.predict_proba(QUERY[0]))

    full = exact_logistic()
    actual = [query_loss(exact_logistic(1 - row)) - query_loss(full) for row in np.eye(len(X))]
    scores = influence_scores(as_keras(full), TRAIN, QUERY, l2=L2, damping=0)
    assert np.corrcoef(scores, actual)[0, 1] > 0.99
    assert np.polyfit(scores, actual, 1)[0] == pytest.approx(1, abs=0.08)


def test_derivatives_of_an_mlp_match_finite_differences():
    layers = [keras.layers.Dense(units, "tanh", dtype="float64") for units in (4, 3, 1)]
    network = ModelNetwork(keras.Sequential([keras.Input((5,), dtype="float64"), *layers]), 5)
    theta, rows = np.random.default_rng(1).normal(size=network.size), X[:7]
    steps = 1e-6 * np.eye(network.size)
    J = np.transpose(
        [(network.logits(theta + h, rows) - network.logits(theta - h, rows)) / 2e-6 for h in steps]
    )
    np.testing.assert_allclose(network.jacobian(theta, rows), J, atol=1e-7)
    np.testing.assert_allclose(network.pull_back(theta, rows, np.eye(7)), J, atol=1e-7)
    np.testing.assert_allclose(network.push_forward(theta, rows, steps * 1e6), J.T, atol=1e-7)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_closed_form_derivatives_match_those_of_the_keras_model(activation):
    layers = [keras.layers.Dense(4, activation), keras.layers.Dense(3, activation)]
    model = keras.Sequential([keras.Input((5,)), *layers, keras.layers.Dense(1)])
    dense, random = DenseNetwork((5, 4, 3, 1), activation), np.random.default_rng(1)
    theta, rows = random.normal(size=dense.size), X[:7]
    J = ModelNetwork(model, 5).jacobian(theta, rows)
    np.testing.assert_allclose(dense.jacobian(theta, rows), J, atol=1e-4)
    np.testing.assert_allclose(dense.pull_back(theta, rows, np.eye(7)), J, atol=1e-4)
    np.testing.assert_allclose(dense.push_forward(theta, rows, np.eye(dense.size)), J.T, atol=1e-4)


@pytest.mark.parametrize("activation", [None, "softmax"])
def test_two_units_are_read_as_the_difference_of_their_logits(activation):
    # The halves have half the squared norm, so twice the penalty is the same objective.
    logistic, layer = exact_logistic(), keras.layers.Dense(2, activation, dtype="float64")
    model = keras.Sequential([keras.Input((5,), dtype="float64"), layer])
    model.set_weights([logistic.coef_.T * [-0.5, 0.5], logistic.intercept_ * [-0.5, 0.5]])
    np.testing.assert_allclose(
        influence_scores(model, TRAIN, QUERY, l2=2 * L2, damping=2e-4),
        influence_scores(as_keras(logistic), TRAIN, QUERY, l2=L2, damping=1e-4),
        rtol=1e-6,
    )


@pytest.mark.parametrize(
    "options", [{"solver": "iterative"}, {"block_size": 1}, {"block_size": 77}]
)
def test_solver_and_block_size_do_not_matter(mlp, options):
    direct = influence_scores(mlp, TRAIN, QUERY, l2=L2, solver="direct")
    other = influence_scores(mlp, TRAIN, QUERY, l2=L2, **options)
    np.testing.assert_allclose(other, direct, atol=1e-4 * np.abs(direct).max())


def test_a_block_is_solved_though_its_sides_repeat_vanish_or_differ_in_scale():
    rng = np.random.default_rng(0)
    network = DenseNetwork((X.shape[1], 8, 1), "tanh")
    theta, sides = rng.normal(size=network.size) / 2, rng.normal(size=(2, network.size))
    B = np.vstack([sides[0], sides[0], 0 * sides[0], 1e-9 * sides[1]])
    parts = network, theta, X, np.full(len(X), 0.2 / len(X)), np.full(network.size, 1e-2)
    direct, block = (
        influence.Curvature(*parts, solver=s).solve(B) for s in ("direct", "iterative")
    )
    assert np.all(np.linalg.norm(block - direct, axis=1) <= 1e-4 * np.linalg.norm(direct, axis=1))


def test_a_saturated_sigmoid_keeps_its_gradient():
    logistic = exact_logistic()
    far = (60 * np.sign(logistic.coef_), [0])
    scores = [
        influence_scores(as_keras(logistic, last), TRAIN, far, l2=L2) for last in (None, "sigmoid")
    ]
    assert np.abs(scores[0]).max() > 0.1
    np.testing.assert_allclose(*scores)


def test_changed_weights_are_seen_on_the_next_call():
    model = as_keras(exact_logistic())
    before = influence_scores(model, TRAIN, QUERY)
    model.set_weights([2 * w for w in model.get_weights()])
    assert not np.allclose(influence_scores(model, TRAIN, QUERY), before)


def test_a_solve_that_does_not_converge_warns(mlp, monkeypatch):
    monkeypatch.setattr(influence, "MAX_ITERATIONS", 2)
    with pytest.warns(ConvergenceWarning, match="Raise damping") as caught:
        assert np.isfinite(influence_scores(mlp, TRAIN, QUERY, solver="iterative")).all()
    assert issubclass(caught[0].category, ModelWarning) and caught[0].filename == __file__


@pytest.mark.parametrize("solver", ["direct", "iterative"])
def test_nan_is_never_ranked(solver):
    model = as_keras(exact_logistic())
    model.set_weights([np.nan * w for w in model.get_weights()])
    with pytest.raises(FloatingPointError, match="no rows were ranked"):
        influence_scores(model, TRAIN, QUERY, solver=solver)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train": (X, y + 1)}, "labels 1.0, 2.0. Code them 0 and 1"),
        ({"train": X}, "Give a tuple"),
        ({"query": (X[:, :4], y)}, "has 4 features"),
        ({"query": (X[:0], y[:0])}, "at least one row"),
        ({"query": (X * np.nan, y)}, "NaN in query's X at row 0"),
        ({"damping": -1}, "damping=-1"),
        ({"model": "mlp"}, "Give a Keras 3 model"),
        ({"model": keras.Sequential([keras.Input((5,)), keras.layers.Dense(3)])}, "one logit"),
    ],
)
def test_bad_input_is_named(mlp, change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        influence_scores(**{"model": mlp, "train": TRAIN, "query": QUERY, **change})
