import numpy as np
import pytest
from helpers import biased_frame
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from aif360_influence import MLP

X = biased_frame().to_numpy()[:, :-1]
y = biased_frame()["granted"].to_numpy()


@parametrize_with_checks(
    [MLP((3,), l2=0.01, seed=0)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "it asks for more than float32 gives",
        "check_methods_subset_invariance": "float32 rounds by batch on some processors",
        "check_methods_sample_order_invariance": "float32 rounds by batch on some processors",
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("solver", "tolerance"), [("lbfgs", 1e-3), ("adam", 2e-2)])
def test_both_solvers_reach_the_stated_objective(solver, tolerance):
    weights = np.random.default_rng(0).uniform(0, 3, len(y))
    ours = MLP((), l2=0.01, solver=solver, steps=20_000, scaling="minmax", seed=0).fit(
        X, y, weights
    )
    scaled = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    exact = LogisticRegression(C=1 / (0.01 * weights.sum()), tol=1e-10).fit(scaled, y, weights)
    np.testing.assert_allclose(ours.predict_proba(X), exact.predict_proba(scaled), atol=tolerance)


def test_a_large_table_sorted_by_label_is_fitted_as_well_as_by_long_training():
    frame = biased_frame(30_000).sort_values("granted")
    X, y = frame.to_numpy()[:, :-1], frame["granted"].to_numpy()
    quick, long = (MLP(steps=steps, seed=0).fit(X, y).predict_proba(X) for steps in (None, 300))
    assert log_loss(y, quick) == pytest.approx(log_loss(y, long), abs=1e-3)


def test_zero_weight_is_removal():
    kept = np.arange(len(y)) % 3 > 0
    weighted, subset = MLP(seed=0).fit(X, y, kept * 1.0), MLP(seed=0).fit(X[kept], y[kept])
    np.testing.assert_allclose(weighted.predict_proba(X), subset.predict_proba(X), atol=5e-3)


def test_units_do_not_matter_even_for_timestamps():
    plain, moved = (MLP(seed=0).fit(rows, y).predict_proba(rows) for rows in (X, 60 * X + 1.7e9))
    np.testing.assert_allclose(plain, moved, atol=5e-3)


@pytest.mark.parametrize(("pos_label", "column"), [(None, 1), (0.0, 0)])
def test_the_keras_model_gives_the_probability_of_the_positive_label(pos_label, column):
    mlp = MLP(pos_label=pos_label, seed=0).fit(100 * X, y)
    from_keras = mlp.keras_model.predict(100 * X, verbose=0).ravel()
    np.testing.assert_allclose(from_keras, mlp.predict_proba(100 * X)[:, column], atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [{"hidden_units": 8}, {"hidden_units": (0,)}, {"activation": "tahn"}, {"l2": -1}, {"steps": 0}],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        MLP(**options).fit(X, y)


def test_a_network_past_the_limit_is_refused_before_it_is_built():
    with pytest.raises(ValueError, match="the limit is 1,000,000"):
        MLP((10**6, 10**6)).fit(X, y)


@pytest.mark.parametrize("options", [{"class_weight": "balanced"}, {"scaling": "minmax"}])
def test_rows_of_weight_zero_count_in_neither_class_weights_nor_ranges(biased, options):
    X, y = biased.features, biased.labels.ravel()
    kept = (y == 0) | (X[:, 1] < 0.5)
    weighed, deleted = (
        MLP((), **options).fit(X, y, 1.0 * kept),
        MLP((), **options).fit(X[kept], y[kept]),
    )
    np.testing.assert_allclose(weighed.predict_proba(X), deleted.predict_proba(X), atol=0.01)
