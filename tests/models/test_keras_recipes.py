"""A Keras model is trained by its own recipe if it has one, and explained as it is."""

import pickle

import keras
import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aif360_influence import Repair, explain, repair
from aif360_influence._models.learners import as_learner
from aif360_influence._tables.problem import Edits
from aif360_influence._tables.reading import read_problem

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")
Dense = keras.layers.Dense
rng = np.random.default_rng(0)
GROUP = rng.integers(2, size=600)
X = np.column_stack([rng.normal(size=(600, 2)) + np.outer(GROUP, [0, 1]), GROUP])
y = 1 * (rng.random(600) < expit(X @ [2, 0.4, 1.6] - 1))
FITS = []


class Counting(keras.callbacks.Callback):
    def on_train_end(self, logs=None):
        FITS.append(len(self.model.history.epoch))


def build(X, y):
    start = {"kernel_initializer": keras.initializers.GlorotUniform(seed=0)}
    layers = [
        Dense(4, "tanh", **start),
        keras.layers.Dropout(0.1, seed=0),
        Dense(2, "softmax", **start),
    ]
    model = keras.Sequential([keras.Input(X.shape[1:]), *layers])
    model.compile(keras.optimizers.SGD(1.0), "categorical_crossentropy", steps_per_execution=6)
    return model


def recipe(**more):
    options = {"epochs": 9, "batch_size": 100, "callbacks": [Counting()]} | more
    return keras.wrappers.SKLearnClassifier(build, fit_kwargs=options)


def trained(model, X=X, y=y, factors=1.0):
    problem = read_problem(X, y, sensitive_features=GROUP)
    return as_learner(model, X.shape[1]).fit(problem, Edits(y, factors * np.ones(len(y))), 0)


@pytest.mark.parametrize("target", ["statistical_parity", "flips"])
def test_every_fit_of_a_repair_follows_the_recipe(target, tmp_path, capsys):
    FITS.clear()
    model = make_pipeline(StandardScaler(), recipe())
    options = {
        "target": target,
        "tolerance": 0.02 if target == "flips" else 0.1,
        "cv": 2,
        "seed": 0,
    }
    result = repair(X, y, sensitive_features=GROUP, model=model, **options)
    twins = np.column_stack([X[:, :2], 1 - GROUP])

    def unfairness(model):
        decisions = model.predict(X)
        gap = decisions[GROUP == 1].mean() - decisions[GROUP == 0].mean()
        return np.mean(decisions != model.predict(twins)) if target == "flips" else abs(gap)

    assert unfairness(result.model) < 0.7 * unfairness(result.full_model)
    assert len(FITS) >= 2 and set(FITS) == {9}
    assert set(model[-1].fit_kwargs) == {"epochs", "batch_size", "callbacks"}
    assert capsys.readouterr().out == ""
    if target == "flips":
        assert "traced through the network's gradients" in result.explain(X[:1]).note
    else:
        new = np.random.default_rng(1).normal(size=(2000, 3)) * [1, 1, 0]
        rates = [result.model.predict(new + np.array([0, g, g])).mean() for g in (0, 1)]
        said = result.measures.loc[target]
        assert said["after_low"] <= np.ptp(rates) <= said["after_high"]
        result.save(tmp_path / "repair.pkl")
        np.testing.assert_allclose(
            Repair.load(tmp_path / "repair.pkl").model.predict_proba(X),
            result.model.predict_proba(X),
        )


def test_the_users_model_and_files_are_left_alone_and_both_kinds_of_weight_count(tmp_path):
    network = build(X, y)
    weights, saving = network.get_weights(), keras.callbacks.ModelCheckpoint(tmp_path / "a.keras")
    model = recipe(callbacks=[saving], class_weight={1: 5}).set_params(
        model=network, warm_start=True
    )
    ours = trained(model, factors=1 - 0.8 * y).model
    np.testing.assert_equal(network.get_weights(), weights)
    assert not list(tmp_path.iterdir()) and "sample_weight" not in ours.fit_kwargs
    assert ours.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.08)


@pytest.mark.parametrize(("activation", "favorable"), [("sigmoid", 1), (None, 0)])
def test_a_trained_model_is_explained_as_it_is(activation, favorable):
    linear = LogisticRegression(C=np.inf, tol=1e-8).fit(X, y)
    network = keras.Sequential([keras.Input((3,)), Dense(1, activation)])
    network.set_weights([linear.coef_.T, linear.intercept_])
    ours, exact = (explain(m, X, y, X[0], favorable=favorable) for m in (network, linear))
    np.testing.assert_allclose(ours.decisions["chance"], exact.decisions["chance"], atol=1e-6)
    assert np.corrcoef(ours.pushes, exact.pushes)[0, 1] > 0.9
    assert 0.4 < ours.pushes.std() / exact.pushes.std() < 1
    with pytest.raises(ValueError, match="SKLearnClassifier"):
        ours.overturn()


class Logarithm(keras.layers.Layer):
    def call(self, X):
        return keras.ops.log1p(X)


INCOME = np.exp(10 + X[:, :1])
EDGES = np.exp(np.arange(8.5, 12, 0.25)).tolist()
RAW = {"bins": lambda: keras.layers.Discretization(EDGES), "logarithm": Logarithm}


@pytest.mark.parametrize("name", RAW)
def test_a_layer_that_reads_raw_values_gets_them(name):
    network = keras.Sequential([keras.Input((1,)), RAW[name](), keras.layers.Flatten(), Dense(1)])
    chances = trained(network, INCOME).model.predict_proba(INCOME)[:, 1]
    assert roc_auc_score(y, chances) > roc_auc_score(y, INCOME[:, 0]) - 0.02


def test_a_single_frozen_variable_keeps_its_values_and_its_place():
    network = keras.Sequential([keras.Input((3,)), Dense(3), Dense(3), Dense(1)])
    network.layers[0].kernel.trainable = network.layers[1].trainable = False
    model = pickle.loads(pickle.dumps(trained(network).model))
    inner = next(each for each in model.keras_model.layers if isinstance(each, keras.Sequential))
    for position in (0, 2):
        np.testing.assert_array_equal(
            inner.get_weights()[position], network.get_weights()[position]
        )
    assert inner.get_weights()[1].any()


def test_a_keras_regressor_is_trained_by_its_recipe_and_explained_as_it_is():
    amounts = X @ [2, 1, 0.5] + np.random.default_rng(1).normal(size=600)
    network = keras.Sequential([keras.Input((3,)), Dense(1, kernel_initializer="zeros")])
    network.compile(keras.optimizers.SGD(0.2), "mse")
    model = keras.wrappers.SKLearnRegressor(network, fit_kwargs={"epochs": 40, "batch_size": 600})
    problem = read_problem(X, amounts, sensitive_features=GROUP, amount=True)
    ours = as_learner(model, 3).fit(problem, Edits.none(problem), 0).model
    linear = LinearRegression().fit(X, amounts)
    np.testing.assert_allclose(ours.predict(X), linear.predict(X), atol=0.05)
    found, exact = (explain(each, X, amounts, X[0]).pushes for each in (ours.model_, linear))
    np.testing.assert_allclose(found, exact, atol=0.2 * np.abs(exact).max())
    with pytest.raises(ValueError, match="SKLearnRegressor"):
        repair(X, amounts, sensitive_features=GROUP, model=network, target="equal_means")
