import gc
import weakref

import numpy as np
import pytest
from aif360.algorithms.postprocessing import EqOddsPostprocessing
from aif360.metrics import ClassificationMetric
from helpers import MEN, WOMEN, as_dataset, biased_frame
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

from aif360_influence import MLP, IndividualFairnessMetric, IndividualFairnessTextExplainer


def rule(X):
    """Men need an income above 0, and women above 0.5."""
    return 1.0 * (X[:, 1] > 0.5 - 0.5 * X[:, 0])


def between(dataset):
    return (dataset.features[:, 1] > 0) & (dataset.features[:, 1] <= 0.5)


def test_rates_interval_and_pairs_for_a_known_rule(biased):
    metric, split = IndividualFairnessMetric(biased, rule, seed=0), between(biased)
    assert metric.individual_discrimination() == split.mean()
    uniform = 0.5 / np.ptp(biased.features[:, 1])
    assert metric.individual_discrimination("uniform") == pytest.approx(uniform, abs=0.005)
    wilson = binomtest(int(split.sum()), 400).proportion_ci(0.9, "wilson")
    assert metric.individual_discrimination_interval(confidence=0.9) == pytest.approx(wilson)
    pairs = metric.discriminatory_pairs()
    assert list(map(int, pairs.index)) == np.flatnonzero(split).tolist()
    assert ((pairs["sex"] == 1) == (pairs["decision"] == "favorable")).all()
    assert (pairs["twin_value"] == 1 - pairs["sex"]).all()
    assert len(metric.discriminatory_pairs("uniform", limit=3)) == 3


def test_observed_pairs_count_by_instance_weight(biased):
    biased.instance_weights = np.linspace(0, 2, 400)
    expected = np.average(between(biased), weights=biased.instance_weights)
    assert IndividualFairnessMetric(biased, rule).individual_discrimination() == pytest.approx(
        expected
    )


def test_similarity_splits_near_neighbours_of_a_blind_model(biased):
    exact, near = (
        IndividualFairnessMetric(biased, lambda X: X[:, 1] > 0, similarity=s, seed=0)
        for s in (0, 0.1)
    )
    assert exact.individual_discrimination() == len(exact.discriminatory_pairs()) == 0
    pairs = near.discriminatory_pairs()
    assert len(pairs) == round(800 * near.individual_discrimination()) > 0
    assert (pairs["income"] * pairs["twin:income"] < 0).all()


def test_each_attribute_has_its_rate_and_a_block_is_flipped_whole():
    dataset = as_dataset(biased_frame(), ["sex", "job=clerk", "job=cook"])
    metric = IndividualFairnessMetric(dataset, lambda X: X[:, 3:].sum(axis=1) * X[:, 4], seed=0)
    cooks = dataset.features[:, 4].mean()
    assert metric.individual_discrimination(attribute="sex") == 0
    for name in ("job", "job=cook"):
        assert metric.individual_discrimination(attribute=name) == pytest.approx((1 + cooks) / 2)
    assert metric.individual_discrimination() == pytest.approx((1 + cooks) / 4)


def test_all_forms_of_one_classifier_agree(biased, fitted):
    forms = (fitted, fitted.model_, fitted.model_.keras_model)
    metrics = [IndividualFairnessMetric(biased, form, WOMEN, MEN, seed=0) for form in forms]
    plain = ClassificationMetric(biased, fitted.predict(biased), WOMEN, MEN)
    for metric in metrics:
        assert metric.average_odds_difference() == plain.average_odds_difference()
        assert metric.num_generalized_true_positives() == pytest.approx(
            plain.num_generalized_true_positives()
        )
    rates = [metric.individual_discrimination("uniform") for metric in metrics]
    assert np.ptp(rates) < 1e-4


def test_threshold_applies_to_the_favourable_label():
    frame = biased_frame().assign(granted=lambda f: 2 - f["granted"])
    dataset = as_dataset(frame, favorable_label=1, unfavorable_label=2)
    model = LogisticRegression().fit(dataset.features, dataset.labels.ravel())
    expected = (model.predict_proba(dataset.features)[:, 0] > 0.8).mean()
    assert IndividualFairnessMetric(dataset, model, threshold=0.8).selection_rate() == expected


def test_chance_is_not_counted_as_discrimination(biased):
    metric = IndividualFairnessMetric(biased, lambda X: np.random.rand(len(X)))
    assert metric.individual_discrimination() == 0


def test_a_metric_is_freed_after_use_and_leaves_equality_alone(biased):
    untouched = biased.copy()
    metric = IndividualFairnessMetric(biased, rule)
    metric.accuracy(), metric.mean_difference(), metric.num_instances(), metric.theil_index()
    metric.individual_discrimination()
    reference = weakref.ref(metric)
    del metric
    gc.collect()
    assert reference() is None
    assert "labels" not in biased.ignore_fields | untouched.ignore_fields


def test_the_explainer_covers_new_and_inherited_methods(biased):
    explainer = IndividualFairnessTextExplainer(IndividualFairnessMetric(biased, rule))
    assert explainer.individual_discrimination().endswith(f"{between(biased).mean():.2%}")
    assert explainer.individual_discrimination_interval().startswith("95% interval")
    assert explainer.discriminatory_pairs(limit=2).count("with sex changed to") == 2
    assert explainer.accuracy().startswith("Classification accuracy")


@pytest.mark.parametrize(
    ("classifier", "message"),
    [
        (lambda X: 5 * X[:, 1], "not a probability"),
        (lambda X: X[:, :2], "one number per row"),
        (MLP((), steps=1).fit(np.eye(6), [1, 2] * 3), "classes are 1, 2, but the dataset codes"),
        ("model.pkl", "is a str"),
    ],
)
def test_a_wrong_classifier_is_named(biased, classifier, message):
    with pytest.raises((ValueError, TypeError), match=message):
        IndividualFairnessMetric(biased, classifier)


def test_without_the_protected_column_it_says_so_and_does_not_report_zero(biased):
    biased.features, biased.feature_names = biased.features[:, 1:], biased.feature_names[1:]
    with pytest.raises(ValueError, match="nothing to flip"):
        IndividualFairnessMetric(biased, rule)


def test_a_post_processor_is_refused_because_it_would_echo_the_labels(biased):
    with pytest.raises(TypeError, match="EqOddsPostprocessing adjusts another model's"):
        IndividualFairnessMetric(biased, EqOddsPostprocessing(WOMEN, MEN))


def test_a_raw_number_behind_a_threshold_is_flipped_across_it(biased):
    age = 18.0 + np.arange(400) % 50
    biased.features[:, 0], biased.protected_attributes[:, 0] = age, age >= 25
    metric = IndividualFairnessMetric(biased, lambda X: X[:, 0] >= 25)
    assert metric.individual_discrimination() == 1


def test_a_probability_of_the_wrong_label_draws_a_warning():
    dataset = as_dataset(biased_frame(), favorable_label=0, unfavorable_label=1)
    with pytest.warns(UserWarning, match="1 minus it"):
        IndividualFairnessMetric(dataset, lambda X: X[:, 1] > 0)


@pytest.mark.parametrize("names", [("job_cook", "job_nurse"), ("job=cook", "job=nurse")])
def test_dummies_with_a_dropped_level_are_one_attribute(names):
    frame = biased_frame().drop(columns="job=clerk")
    frame = frame.rename(columns=dict(zip(("job=cook", "job=nurse"), names, strict=True)))

    def favours_cooks(X):
        assert (X[:, 3] + X[:, 4]).max() == 1
        return X[:, 3]

    metric = IndividualFairnessMetric(as_dataset(frame, names), favours_cooks, seed=0)
    assert metric.individual_discrimination("uniform") == pytest.approx(2 / 3, abs=0.01)
