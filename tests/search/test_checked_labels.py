"""The label_bias target with the true labels of a sample."""

import numpy as np
import pandas as pd
import pytest
from planted import mend, planted
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, log_loss

from aif360_influence import InfluenceRepairer, Repair, RepairedClassifier, from_dataframe
from aif360_influence.exceptions import DataWarning

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")


def checked(data, count=400, **options):
    """The rows come in random order, so the first ones are a random sample."""
    known = pd.Series(data.truth).where(np.arange(len(data.y)) < count)
    return mend(data, **{"checked": known, "privileged": None} | options)


def both_ways(rows):
    """Group b is denied what it deserves, and group a gets what it does not."""
    data = planted(rows=rows)
    gifts = ~data.low & (data.truth == 0) & (np.random.default_rng(1).random(rows) < 0.4)
    data.y, data.wrong = data.y + gifts, data.wrong | gifts
    return data


def test_scores_are_calibrated_whichever_way_errors_run():
    data = both_ways(5000)
    result = checked(data, 800)
    scores = result.rows["score"].to_numpy()
    assert np.array_equal(scores[:800], data.wrong[:800])
    for band in np.array_split(800 + np.argsort(scores[800:]), 6):
        assert scores[band].mean() == pytest.approx(data.wrong[band].mean(), abs=0.08)
    errors = result.findings["errors"]
    true = pd.Series(data.wrong).groupby([data.group, data.y]).mean().to_numpy()
    assert np.all((errors["rate_low"] <= true) & (true <= errors["rate_high"]))
    assert (errors["rate"] > 0.1).tolist() == [False, True, True, False]


def test_a_pocket_is_learnt_from_all_rows():
    data = planted("pocket", rows=4000)
    scores = checked(data, 200).rows["score"]
    limit = average_precision_score(data.wrong, data.posterior)
    assert average_precision_score(data.wrong, scores) > 0.88 * limit


@pytest.mark.parametrize("action", ["remove", "relabel", "reweight"])
def test_each_action_teaches_the_true_labels(action):
    data = both_ways(3000)
    data.X["b"] = 1 * data.low
    result = checked(data, action=action, sensitive_features="b")
    assert abs(result.model.coef_[0, -1]) < 0.25 * -result.full_model.coef_[0, -1]
    assert np.array_equal(result.rows["label"][:400], data.truth[:400])
    assert (result.rows["weight"][:400] == 1).all()
    assert (result.rows["label"][400:] != data.y[400:]).any() == (action == "relabel")
    assert f"{data.wrong[:400].sum()} checked row(s) got their true label" in repr(result)
    assert not result.at(0).rows["changed"].any()


def test_only_a_row_that_may_not_change_keeps_a_label_found_wrong():
    data = planted()
    result = checked(data, max_changed=0)
    assert np.array_equal(np.flatnonzero(result.rows["changed"]), np.flatnonzero(data.wrong[:400]))
    assert result.stop_reason == "budget"
    with pytest.warns(DataWarning, match=f"^{data.wrong[:100].sum()} checked label.* but stay"):
        result = checked(data, editable=np.arange(1500) >= 100)
    assert not result.rows["changed"][:100].any()


def test_a_real_difference_that_noisy_columns_hide_is_left_alone():
    for seed in range(3):
        data = planted("none", 2000, seed)
        data.X["income"] += np.random.default_rng([seed, 1]).normal(0, 3, 2000)
        data.y[:2] = 1 - data.y[:2]
        result = checked(data, 200)
        assert np.flatnonzero(result.rows["changed"]).tolist() == [0, 1]
        assert (result.stop_reason, result.reached) == ("few_errors", True)
    assert mend(data).rows["changed"].sum() > 50


def test_measures_are_against_the_true_labels(tmp_path):
    data = planted(rows=4000)
    data.y[data.low & (data.X["age"] > -0.5)] = 0
    checked(data, 1500).save(tmp_path / "result.pkl")
    result = Repair.load(tmp_path / "result.pkl")
    accuracy = result.measures.loc["accuracy"]
    for when, model in ("before", result.full_model), ("after", result.model):
        true = np.mean(model.predict(data.X) == data.truth)
        assert accuracy[f"{when}_low"] < true < accuracy[f"{when}_high"]
    assert result.model.score(data.X, data.y) < accuracy["after_low"]
    assert "against the true labels" in result.measures_note


def test_rates_allow_for_survey_weights_and_subjects():
    data = planted("pocket", rows=2000)
    weights = np.where(data.X["age"] > 0.3, 1.0, 8.0)
    denied, cell = data.low & (data.y == 0), ("group: b", "unfavourable")
    plain, weighted, paired = (
        checked(data, 1000, **options).findings["errors"].loc[cell]
        for options in ({}, {"sample_weight": weights}, {"subjects": np.arange(2000) // 20})
    )
    true = np.average(data.wrong[denied], weights=weights[denied])
    assert weighted.rate_low < true < weighted.rate_high < plain.rate_low
    assert paired.rate_low < plain.rate_low < plain.rate_high < paired.rate_high


def test_labels_of_a_kind_that_nobody_checked_are_not_judged():
    data = planted()
    denied = data.low & (data.y == 0)
    known = pd.Series(data.truth).where(denied & (np.arange(1500) < 500))
    with pytest.warns(DataWarning, match="No favourable label was checked"):
        result = mend(data, checked=known)
    assert not result.rows["score"][~denied].any()
    assert result.rows["changed"].sum() == pytest.approx(data.wrong.sum(), rel=0.25)
    assert result.findings["errors"]["rate"].notna().sum() == 1


def test_a_checked_row_gets_its_own_class_of_several():
    data = planted()
    other = np.where(data.X["age"] > 0, "denied", "deferred")
    data.y, data.truth = (
        np.where(data.y, "granted", other),
        np.where(data.truth, "granted", "denied"),
    )
    with pytest.warns(DataWarning, match="count as unfavo"):
        result = checked(data, favorable="granted")
    assert np.array_equal(result.rows["label"][:400], data.truth[:400])
    assert result.findings["errors"]["wrong"].sum() == data.wrong[:400].sum()


def test_the_classifier_learns_from_checked_rows():
    data = planted(rows=3000)
    known = pd.Series(data.truth).where(np.arange(3000) < 300)
    model = RepairedClassifier(LogisticRegression(), target="label_bias", seed=0)
    chances = model.fit(data.X, data.y, sensitive_features=data.group, checked=known).predict_proba
    plain = LogisticRegression().fit(data.X, data.y).predict_proba
    assert log_loss(data.truth, chances(data.X)) < log_loss(data.truth, plain(data.X)) - 0.02


def test_the_transformer_corrects_checked_rows_while_it_removes_others():
    data = planted(rows=800)
    frame = data.X.assign(group=data.group, y=data.y)
    dataset = from_dataframe(frame, label="y", favorable=1, protected="group", privileged="a")
    options = {"model": LogisticRegression(), "target": "label_bias", "action": "remove", "seed": 0}
    repairer = InfluenceRepairer([{"group": 0}], [{"group": 1}], **options)
    known = np.where(np.arange(800) < 200, data.truth, np.nan)
    repaired = repairer.fit_transform(dataset, checked=known)
    assert len(repaired.labels) < 780
    assert np.array_equal(repaired.labels[:200, 0], data.truth[:200])


@pytest.mark.parametrize(
    ("known", "options", "words"),
    [
        (lambda y: y.where(y.index < 29), {}, "29 checked row.* too few"),
        (lambda y: y.where(y.index < 60), {"subjects": np.arange(300) // 3}, "of 20 subject"),
        (lambda y: y.replace(0, 2), {}, "2, in row .* is not a label"),
        (lambda y: (1 - y).where(y.index < 40), {}, "also where it was found right"),
        (lambda y: y, {"group_probabilities": "estimate"}, "one recorded group"),
    ],
)
def test_a_sample_that_cannot_teach_is_refused(known, options, words):
    data = planted(rows=300)
    group = pd.Series(data.group).where(np.arange(300) < 290)
    with pytest.raises(ValueError, match=words):
        mend(data, checked=known(pd.Series(data.y)), sensitive_features=group, **options)
