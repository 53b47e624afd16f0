import numpy as np
import pandas as pd
import pytest
from aif360.algorithms.postprocessing import EqOddsPostprocessing
from aif360.algorithms.preprocessing import Reweighing
from aif360.datasets.multiclass_label_dataset import MulticlassLabelDataset
from aif360.metrics import BinaryLabelDatasetMetric, ClassificationMetric
from helpers import MEN, WOMEN, as_dataset, assert_same_rows, biased_frame
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

from aif360_influence import (
    IndividualFairnessMetric,
    InfluencePruner,
    InfluenceRepairer,
    InfluenceSampler,
    Massaging,
    PreferentialSampling,
)
from aif360_influence.exceptions import DataWarning

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")
ACTIONS = ["remove", "relabel", "reweight"]


def frame_with_proxy(rows=1500, seed=0):
    frame = biased_frame(rows, seed, bias=1.8)
    frame.insert(1, "area", frame["sex"] + np.random.default_rng([seed, 1]).normal(0, 0.4, rows))
    return frame


def loans(*arguments):
    """Coded as German is, where the favourable label is the lesser."""
    frame = frame_with_proxy(*arguments)
    return as_dataset(
        frame.assign(granted=2 - frame["granted"]), favorable_label=1, unfavorable_label=2
    )


def repairer(**options):
    options = {"model": LogisticRegression(), "blind": True, "seed": 0} | options
    return InfluenceRepairer(WOMEN, MEN, **options)


def gap(dataset, decisions):
    approved = np.isin(decisions.ravel(), dataset.favorable_label)
    return np.ptp(pd.Series(approved).groupby(dataset.protected_attributes[:, 0]).mean().to_numpy())


@pytest.fixture(scope="module", params=ACTIONS)
def blind(request):
    return repairer(action=request.param).fit(loans())


def test_the_output_holds_the_results_edits_and_trains_its_model(blind):
    train, rows = loans(), blind.result_.rows
    repaired, kept = blind.transform(train), rows[rows["weight"] > 0]
    assert rows["changed"].any() and repaired.instance_names == list(kept.index)
    np.testing.assert_array_equal(repaired.labels[:, 0], kept["label"])
    np.testing.assert_array_equal(repaired.instance_weights, kept["weight"])
    assert_same_rows(train, loans())
    assert repaired.metadata["params"]["model"] == "LogisticRegression"
    assert blind.feature_names_ == train.feature_names[1:]
    again = LogisticRegression().fit(repaired.features[:, 1:], kept["label"], kept["weight"])
    np.testing.assert_allclose(again.coef_, blind.model_.coef_, atol=1e-6)


def test_a_blind_repair_closes_the_gap_on_new_rows_without_reading_the_group(blind):
    test = loans(6000, 1)
    predicted = blind.predict(test)
    after = ClassificationMetric(test, predicted, WOMEN, MEN).statistical_parity_difference()
    assert abs(after) < gap(test, blind.predict(test, repaired=False).labels.ravel()) / 3
    np.testing.assert_array_equal(predicted.scores > blind.result_.threshold, predicted.labels == 1)
    assert IndividualFairnessMetric(test, blind, seed=0).individual_discrimination() == 0


def test_aif360s_metrics_and_algorithms_accept_the_output(blind):
    repaired = blind.transform(loans())
    repaired.validate_dataset()
    reweighed = Reweighing(WOMEN, MEN).fit_transform(repaired)
    assert BinaryLabelDatasetMetric(reweighed, WOMEN, MEN).mean_difference() == pytest.approx(0)
    adjusted = EqOddsPostprocessing(WOMEN, MEN, seed=0).fit_predict(
        repaired, blind.predict(repaired)
    )
    assert ClassificationMetric(repaired, adjusted, WOMEN, MEN).accuracy() > 0.62


def test_the_edits_follow_their_rows_in_any_order_and_spare_a_test_set(blind):
    order = np.random.default_rng(0).permutation(1500)
    shuffled, straight = blind.transform(loans().subset(order)), blind.transform(loans())
    assert_same_rows(shuffled.subset(np.argsort(list(map(int, shuffled.instance_names)))), straight)
    with pytest.warns(DataWarning, match="not the rows that it was fitted on") as caught:
        assert_same_rows(blind.transform(loans(200, 1)), loans(200, 1))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("target", "action"),
    [
        ("disparate_impact", "remove"),
        ("equal_opportunity", "reweight"),
        ("equalized_odds", "relabel"),
        ("label_bias", "relabel"),
        ("flips", "reweight"),
    ],
)
def test_each_target_is_approached_by_editable_rows_alone(target, action):
    data, editable = loans(), np.arange(1500) % 5 > 0
    if target == "equal_opportunity":
        # Recorded incomes that flatter men open a gap among those who deserve approval.
        data.features[:, data.feature_names.index("income")] += 2 * data.features[:, 0]
    fitted = repairer(target=target, action=action, blind=target != "flips").fit(data, editable)
    history, changed = fitted.result_.history, fitted.result_.rows["changed"]
    assert (fitted.result_.target, fitted.result_.action) == (target, action)
    assert changed.any() and not changed[~editable].any()
    assert history.query("chosen")["distance"].item() < 0.75 * history["distance"][0]


@pytest.mark.parametrize("action", ACTIONS)
def test_a_multiclass_dataset_keeps_its_classes(action):
    frame = frame_with_proxy()
    frame["granted"] = 2 * frame["granted"] + (frame["debt"] < 0)
    options = {"label_names": ["granted"], "protected_attribute_names": ["sex"]}
    data = MulticlassLabelDataset([2.0, 3.0], [0.0, 1.0], df=frame, **options)
    fitted = repairer(action=action)
    repaired, predicted = fitted.fit_transform(data), fitted.predict(data)
    repaired.validate_dataset()
    assert type(repaired) is MulticlassLabelDataset
    assert set(repaired.labels[:, 0]) == set(predicted.labels[:, 0]) == {0, 1, 2, 3}
    chances = fitted.model_.predict_proba(data.features[:, 1:])
    np.testing.assert_allclose(predicted.scores[:, 0], chances[:, 2:].sum(axis=1))
    after = ClassificationMetric(data, predicted, WOMEN, MEN).statistical_parity_difference()
    assert abs(after) < gap(data, fitted.full_model_.predict(data.features[:, 1:])) / 2


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="blind=True leaves no protected column to flip"):
        repairer(target="flips").fit(loans(100))
    with pytest.raises(ValueError, match="target='parity'"):
        repairer(target="parity").fit(loans(100))
    with pytest.raises(ValueError, match="blind='sex'"):
        repairer(blind="sex").fit(loans(100))
    for use in ("transform", "predict"):
        with pytest.raises(NotFittedError, match="Call fit"):
            getattr(repairer(), use)(loans(100))


@pytest.mark.parametrize(
    "face", [InfluencePruner, InfluenceRepairer, InfluenceSampler, Massaging, PreferentialSampling]
)
def test_a_face_can_be_cloned_and_shows_its_options(face):
    assert repr(clone(face(seed=3))) == f"{face.__name__}(seed=3)"
    name = "ranker" if face in (Massaging, PreferentialSampling) else "model"
    original = face(**{name: LogisticRegression()})
    copy = clone(original).set_params(**{f"{name}__max_iter": 5})
    assert (getattr(original, name).max_iter, getattr(copy, name).max_iter) == (100, 5)
