"""Networks learn, whatever their depth, precision and output, and whatever one cell holds."""

import os
import subprocess
import sys

import keras
import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone

from aif360_influence import MLP, influence_scores
from aif360_influence._models.learners import as_learner
from aif360_influence.exceptions import ModelWarning

pytestmark = pytest.mark.filterwarnings("error::aif360_influence.exceptions.ModelWarning")

Dense, BatchNormalization = keras.layers.Dense, keras.layers.BatchNormalization
rng = np.random.default_rng(0)
X = np.c_[rng.normal(50, 12, 400), rng.normal(size=400), rng.integers(2, size=400)]
y = 1 * (rng.random(400) < expit((X[:, 0] - 50) / 5 + X[:, 1] / 2))


def classifier_of(*layers, n_features=3):
    model = keras.Sequential([keras.Input((n_features,)), *layers])
    return clone(as_learner(model, n_features).template).set_params(seed=0)


def deep(*layers):
    return classifier_of(*layers, Dense(1, "sigmoid"), n_features=58)


DEEP = {
    "relu": lambda: deep(*(Dense(units, "relu") for units in (64, 32, 16))),
    "sigmoid": lambda: deep(Dense(16, "sigmoid"), Dense(8, "sigmoid")),
    "batch norm": lambda: deep(
        *(each for n in (16, 8, 8) for each in (Dense(n, "relu"), BatchNormalization()))
    ),
    "sigmoid MLP": lambda: MLP(activation="sigmoid", seed=0),
    "timid MLP": lambda: MLP((8,), "sigmoid", seed=0),
}


@pytest.mark.parametrize("name", DEEP)
def test_deep_and_flat_networks_learn(name, german):
    (features, labels), test = ((part.features, part.labels.ravel()) for part in german)
    model = DEEP[name]().fit(features, labels)
    assert model.l2_ < 25 / 800
    assert model.score(*test) > np.mean(test[1] == 1) + 0.01


def test_the_default_network_keeps_the_usual_penalty(german):
    assert MLP(seed=0).fit(german[0].features, german[0].labels.ravel()).l2_ == 25 / 800


@pytest.mark.parametrize(
    ("options", "labels", "remedy"),
    [({"l2": 5}, y, "lower l2=5"), ({}, np.arange(400) % 2, "say too little about the label")],
)
def test_a_network_that_learns_nothing_says_so_and_is_not_made_to_fit_noise(
    options, labels, remedy
):
    with pytest.warns(ModelWarning, match=f"learnt nothing.*{remedy}"):
        model = MLP(**options, seed=0).fit(X, labels)
    assert np.ptp(model.predict_proba(X)[:, 1]) < 0.01


@pytest.mark.parametrize("options", [{}, {"hidden_units": ()}, {"scaling": "minmax", "l2": 1e-3}])
@pytest.mark.parametrize("row", [[5_000, 0, 1], [-1e300, 0, 1], X.sum(axis=0)], ids=str)
def test_one_wild_value_or_a_row_of_totals_changes_little(options, row):
    wild = np.r_[X, [row]]
    clean, model = (MLP(**options, seed=0).fit(*each) for each in ((X, y), (wild, np.r_[y, 0])))
    assert np.mean(model.predict(X) == clean.predict(X)) > 0.97
    rows = wild.clip(-1e30, 1e30)
    np.testing.assert_allclose(
        model.keras_model(rows)[:, 0], model.predict_proba(rows)[:, 1], atol=1e-4
    )


def test_long_tails_and_rare_amounts_are_not_wild():
    random = np.random.default_rng(0)
    rare = random.uniform(1, 1e6, 400) * (np.arange(400) < 3)
    rows = np.c_[X[:, 0], random.lognormal(size=400), rare]
    np.testing.assert_allclose(MLP((), seed=0).fit(rows, y).scale_, rows.std(axis=0))


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 3}])
def test_with_class_weights_a_sample_weight_is_still_a_repeated_row(class_weight):
    counts, mlp = np.where(y == 0, 6, 1), MLP((), l2=0.01, class_weight=class_weight, seed=0)
    weighted = clone(mlp).fit(X, y, counts)
    repeated = mlp.fit(X.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-3)


class Subclassed(keras.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self.hidden, self.last = Dense(4, "tanh"), Dense(1)

    def call(self, rows):
        return self.last(self.hidden(rows))


@pytest.fixture
def half_precision():
    keras.config.set_dtype_policy("mixed_float16")
    yield
    keras.config.set_dtype_policy("float32")


@pytest.mark.usefixtures("half_precision")
@pytest.mark.parametrize(
    "build",
    [
        MLP,
        lambda: classifier_of(Dense(4, "tanh"), Dense(1)),
        lambda: as_learner(Subclassed(), 3).template,
    ],
)
def test_a_half_precision_policy_changes_nothing(build):
    rows = X + np.array([1e3, 0, 0])
    model = build().set_params(seed=0).fit(rows, y)
    assert model.score(rows, y) > 0.75
    np.testing.assert_allclose(
        model.keras_model(rows)[:, 0], model.predict_proba(rows)[:, 1], atol=1e-4
    )
    assert keras.config.dtype_policy().name == "mixed_float16"


@pytest.mark.usefixtures("half_precision")
def test_a_model_in_half_precision_has_influence_scores():
    rows, scores = X - [50, 0, 0], []
    for dtype in ("mixed_float16", "float32"):
        model = keras.Sequential([keras.Input((3,)), Dense(1, dtype=dtype)])
        model.set_weights([np.array([[0.2], [0.5], [0]]), np.zeros(1)])
        scores.append(influence_scores(model, (rows, y), (rows[:5], y[:5])))
    np.testing.assert_allclose(*scores, atol=0.01 * np.abs(scores[1]).max())


@pytest.mark.parametrize("activation", ["softmax", None])
def test_two_units_learn_what_one_does(activation):
    model = classifier_of(Dense(2, activation)).fit(X, y)
    chances = model.predict_proba(X)[:, 1]
    one = MLP((), l2=model.l2_ / 2).fit(X, y)
    np.testing.assert_allclose(chances, one.predict_proba(X)[:, 1], atol=1e-3)
    np.testing.assert_allclose(model.keras_model(X), chances[:, None], atol=1e-5)


@pytest.mark.parametrize(
    ("last", "fault"),
    [((2, "sigmoid"), "do not add up"), ((3, "softmax"), "3 units, for 2 classes")],
)
def test_other_outputs_are_refused(last, fault):
    with pytest.raises(ValueError, match=fault):
        classifier_of(Dense(*last)).fit(X, y)


def test_another_backend_that_keras_has_loaded_is_named(monkeypatch):
    model = keras.Sequential([keras.Input((3,)), Dense(1)])
    monkeypatch.setattr(keras.backend, "backend", lambda: "jax")
    for call in (lambda: MLP((11, 7)).fit(X, y), lambda: as_learner(model, 3)):
        with pytest.raises(ValueError, match=r"'jax' backend.*KERAS_BACKEND=tensorflow"):
            call()


def stderr_of(code, **variables):
    env = {name: value for name, value in os.environ.items() if name != "TF_CPP_MIN_LOG_LEVEL"}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=env | variables, capture_output=True, text=True).stderr


def test_another_backend_in_the_environment_is_named():
    error = stderr_of("from aif360_influence import MLP", KERAS_BACKEND="jax")
    assert "KERAS_BACKEND is 'jax'" in error


def test_tensorflow_starts_in_silence_and_leaves_stderr_and_the_environment_as_they_were():
    code = (
        "import os, sys; from aif360_influence import MLP; MLP((), l2=0).fit([[0], [1]], [0, 1]);"
        "print('TF_CPP_MIN_LOG_LEVEL' in os.environ, file=sys.stderr)"
    )
    assert stderr_of(code) == "False\n"
