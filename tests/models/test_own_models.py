import pickle

import keras
import numpy as np
import pytest
import tensorflow as tf
from aif360.algorithms.preprocessing import Reweighing
from helpers import MEN, WOMEN, biased_dataset, chosen
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aif360_influence import MLP, IndividualFairnessMetric, InfluencePruner, audit

pytestmark = pytest.mark.filterwarnings("ignore:The cell")
Dense = keras.layers.Dense


class OnlyFitAndPredict:
    def fit(self, X, y):
        self.inner = LogisticRegression().fit(X, y)

    def predict(self, X):
        return self.inner.predict(X)


class Subclassed(keras.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self.hidden, self.last = Dense(4, "tanh"), Dense(1)

    def call(self, X):
        return self.last(self.hidden(X))


def sequential(X):
    layers = [Dense(6, "tanh"), keras.layers.Dropout(0.2), keras.layers.BatchNormalization()]
    model = keras.Sequential([keras.Input((6,)), *layers, Dense(1, "sigmoid")])
    model.compile("adam", "binary_crossentropy")
    return model


def normalising(X):
    normalise, inputs = keras.layers.Normalization(), keras.Input((6,))
    normalise.adapt(X)
    return keras.Model(inputs, Dense(1)(Dense(4, "tanh")(normalise(inputs))))


def with_batch_statistics_of_raw_features(X):
    layers = [keras.layers.BatchNormalization(), Dense(4, tf.nn.softsign), Dense(1, "sigmoid")]
    model = keras.Sequential([keras.Input((6,)), *layers])
    layers[0].moving_mean.assign(X.mean(axis=0)), layers[0].moving_variance.assign(X.var(axis=0))
    return model


def half_a_softmax(X):
    inputs = keras.Input((6,))
    return keras.Model(inputs, Dense(2, "softmax")(Dense(4, "tanh")(inputs))[:, 1:])


@pytest.mark.parametrize(
    "build",
    [
        sequential,
        normalising,
        with_batch_statistics_of_raw_features,
        half_a_softmax,
        lambda X: Subclassed(),
    ],
)
def test_a_keras_architecture_is_retrained_and_never_changed(biased, build):
    biased.features[:, 1] = 50_000 + 10_000 * biased.features[:, 1]
    model = build(biased.features)
    weights = model.get_weights()
    pruner = InfluencePruner(model=model, seed=0).fit(biased)
    assert chosen(pruner)["uniform"] < pruner.history_["uniform"][0] / 5
    assert chosen(pruner)["accuracy"] > 0.75
    np.testing.assert_equal(model.get_weights(), weights)
    scores = pruner.predict(biased).scores
    np.testing.assert_allclose(pruner.model_.keras_model(biased.features), scores, atol=1e-4)
    restored = pickle.loads(pickle.dumps(pruner))
    np.testing.assert_array_equal(restored.predict(biased).scores, scores)
    np.testing.assert_array_equal(restored.fit(biased).kept_indices_, pruner.kept_indices_)


by_name = make_column_transformer((StandardScaler(), ["income", "debt"]), remainder="passthrough")


@pytest.mark.parametrize("method", ["greedy", "paper"])
@pytest.mark.parametrize(
    "model", [OnlyFitAndPredict(), make_pipeline(by_name, LogisticRegression())]
)
def test_a_black_box_finds_the_pairs_and_predicts(biased, method, model):
    pruner = InfluencePruner(method=method, model=model, seed=0).fit(biased)
    assert type(pruner.model_) is type(model) and pruner.model_ is not model
    before, after = (IndividualFairnessMetric(biased, m) for m in (pruner.full_model_, pruner))
    assert pruner.history_["observed"][0] == before.individual_discrimination()
    assert chosen(pruner)["observed"] == after.individual_discrimination()
    # Bare decisions tell the search less than probabilities do.
    fall = 3 if hasattr(model, "predict_proba") else 2
    assert after.individual_discrimination() < before.individual_discrimination() / fall


def test_fresh_boosted_trees_flip_half_as_many_new_rows():
    train, test = biased_dataset(1500), biased_dataset(3000, seed=1)
    trees = HistGradientBoostingClassifier(max_iter=30)
    kept = InfluencePruner(model=trees, seed=0).fit_transform(train)
    before, after = (
        IndividualFairnessMetric(
            test, trees.fit(rows.features, rows.labels.ravel())
        ).individual_discrimination()
        for rows in (train, kept)
    )
    assert after < before / 2


def test_the_seed_reaches_a_black_box_that_draws_random_numbers(biased):
    first, second = (
        InfluencePruner(model=RandomForestClassifier(5), max_removed=0.03, seed=3).fit(biased)
        for _ in range(2)
    )
    assert first.history_.equals(second.history_)


@pytest.mark.parametrize(
    "model", [make_pipeline(StandardScaler(), LogisticRegression()), OnlyFitAndPredict()]
)
def test_weights_reach_a_model_whether_it_takes_them_or_not(biased, model):
    weighted = Reweighing(WOMEN, MEN).fit_transform(biased)
    plain, fair = (InfluencePruner(model=model, max_removed=0).fit(d) for d in (biased, weighted))
    assert fair.history_["observed"][0] < plain.history_["observed"][0] / 1.5


def test_a_large_network_runs_through_the_iterative_solver(biased):
    pruner = InfluencePruner(model=MLP((64, 48)), seed=0).fit(biased)
    assert chosen(pruner)["uniform"] < pruner.history_["uniform"][0] / 10


@pytest.mark.parametrize("model", ["mlp", LogisticRegression, Reweighing(WOMEN, MEN)])
def test_what_cannot_be_trained_is_refused(biased, model):
    with pytest.raises(TypeError, match="cannot be trained"):
        InfluencePruner(model=model).fit(biased)


def test_a_model_that_keras_cannot_rebuild_gets_the_remedy(biased):
    class WithoutOptions(Subclassed):
        def __init__(self):
            super().__init__()

    with pytest.raises(ValueError, match=r"pass \*\*kwargs"):
        InfluencePruner(model=WithoutOptions()).fit(biased)


def test_a_black_box_that_predicts_no_labels_is_refused(biased):
    with pytest.raises(ValueError, match=r"LinearRegression predicts .* Give a classifier"):
        InfluencePruner(model=LinearRegression()).fit(biased)


def test_probabilities_are_used_from_a_model_without_classes(biased):
    class Wrapper(OnlyFitAndPredict):
        def predict_proba(self, X):
            return self.inner.predict_proba(X)

    pruner = InfluencePruner(model=Wrapper(), max_removed=0).fit(biased)
    expected = pruner.model_.inner.predict_proba(biased.features)[:, 1:]
    np.testing.assert_array_equal(pruner.predict(biased).scores, expected)


def test_a_trained_keras_model_is_audited_as_it_is(biased):
    model = keras.Sequential([keras.Input((6,)), Dense(1, "sigmoid", use_bias=False)])
    model.set_weights([np.eye(6)[:, 1:2]])
    X, y = biased.features, biased.labels.ravel()
    found = audit(X, y, sensitive_features=X[:, 0], model=model, fitted=True).measures["value"]
    assert found["selection_rate"] == pytest.approx(np.mean(X[:, 1] > 0))
    assert found["auc"] == pytest.approx(roc_auc_score(y, X[:, 1]))
    options = {"sensitive_features": X[:, 0], "fitted": True, "favorable": 0}
    with pytest.raises(ValueError, match=r"does not say which of 0\.0, 1\.0 its output is for"):
        audit(X, y, model=model, **options)
    turned = audit(X, y, model=lambda X: 1 - model(X), **options).measures["value"]
    assert turned["selection_rate"] == pytest.approx(1 - found["selection_rate"])


class Block(keras.layers.Layer):
    def __init__(self, **options):
        super().__init__(**options)
        self.parts = [Dense(4, "tanh"), keras.layers.BatchNormalization()]

    def call(self, X):
        return self.parts[1](self.parts[0](X))


def test_batch_normalisation_inside_a_custom_layer_is_as_in_flat_layers(biased):
    biased.features[:, 1] = 50_000 + 10_000 * biased.features[:, 1]
    flat, nested = (
        InfluencePruner(
            model=keras.Sequential([keras.Input((6,)), *layers, Dense(1)]), max_removed=0, seed=0
        )
        .fit(biased)
        .history_["accuracy"][0]
        for layers in (Block().parts, [Block()])
    )
    assert nested == pytest.approx(flat, abs=0.02) and flat > 0.75
