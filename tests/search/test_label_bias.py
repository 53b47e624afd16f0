"""The label_bias target without a checked sample."""

from dataclasses import replace

import numpy as np
import pytest
from planted import mend, planted
from sklearn.metrics import average_precision_score

from aif360_influence._estimators.repair import carry_out
from aif360_influence._estimators.result import case_of
from aif360_influence._search.labels import cross_fit
from aif360_influence.exceptions import DataWarning, RepairWarning

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")


def ranks_well(data, result, share=0.9):
    limit = average_precision_score(data.wrong, data.posterior)
    return average_precision_score(data.wrong, result.rows["score"]) > share * limit


@pytest.mark.parametrize("bias", ["flat", "bar", "pocket"])
def test_each_kind_of_bias_gets_calibrated_scores(bias):
    data = planted(bias, rows=5000)
    result = mend(data)
    scores, found = result.rows["score"].to_numpy(), result.findings["effects"].iloc[0]
    assert ranks_well(data, result, 0.95)
    for band in np.array_split(np.argsort(-scores)[: np.count_nonzero(scores)], 5):
        assert scores[band].mean() == pytest.approx(data.wrong[band].mean(), abs=0.08)
    assert found["wrong_low"] < data.wrong.sum() < found["wrong_high"]
    assert found["effect_low"] < -data.wrong[data.low].mean() < found["effect_high"] < 0
    assert "cannot prove" in result.notes[0]
    assert ("one subgroup" in result.notes[1]) == (bias == "pocket")


def test_the_test_keeps_its_error_rate_though_the_groups_differ():
    results = [mend(planted("none", 300, seed)) for seed in range(30)]
    p_values = np.array([result.findings["effects"]["p_value"].item() for result in results])
    # Each bound is passed by a valid test 98 times in 100.
    assert np.sum(p_values <= 0.05) <= 4
    assert np.sum(p_values <= 0.2) <= 11
    for result, p_value in zip(results, p_values, strict=True):
        assert (result.stop_reason == "no_evidence") == (p_value > 0.01)
        assert result.rows["changed"].any() == (p_value <= 0.01)


def test_copies_of_a_person_add_no_evidence():
    data = planted(rows=400)
    once = mend(data).findings["effects"].iloc[0]
    people = np.repeat(np.arange(400), 6)
    data.X, data.y, data.group = data.X.iloc[people], data.y[people], data.group[people]
    widths = {}
    for subjects in (None, False):
        found = mend(data, subjects=subjects).findings["effects"].iloc[0]
        widths[subjects] = (found.effect_high - found.effect) / (once.effect_high - once.effect)
        assert (found.p_value < once.p_value**2.5) == (subjects is False)
    assert widths[False] < 0.7 < 0.85 < widths[None] < 1.3


def test_the_omitted_difference_that_would_explain_the_effect_is_stated():
    result = mend(planted(rows=4000))
    # Denying 40% of the deserving is a ratio of 1 / 0.6, whose E-value is 2.72.
    e_value = result.findings["effects"]["e_value"].item()
    assert e_value == pytest.approx(2.72, abs=0.35)
    assert f"a trait that is {e_value:.2f} times as common" in result.notes[1]
    assert "check=200" in result.notes[2]


def test_clean_labels_are_ranked_but_not_counted():
    data = planted("none", 300)
    result = mend(data)
    doubted = data.low & (data.y == 0)
    merit = (1.5 * data.X["income"] - data.X["debt"])[doubted]
    assert result.stop_reason == "no_evidence"
    assert result.findings["effects"].filter(like="wrong").isna().all(axis=None)
    assert result.rows["score"][doubted].corr(merit, method="spearman") > 0.7


@pytest.mark.parametrize("action", ["remove", "relabel", "reweight"])
def test_each_action_undoes_most_of_what_a_seeing_model_learnt(action):
    data = planted()
    data.X["group"] = 1 * data.low
    result = mend(data, action=action, sensitive_features="group", privileged=0)
    assert abs(result.model.coef_[0, -1]) < 0.4 * -result.full_model.coef_[0, -1]
    assert not result.rows["changed"][~data.low | (data.y == 1)].any()
    assert result.reached
    assert result.history["chosen"].tolist() == [False, True]


def test_the_reverse_doubts_the_privileged_approvals():
    data = planted()
    data.y = 1 - data.y
    result = mend(data, privileged="b", reference="unprivileged")
    assert ranks_well(data, result)
    assert result.findings["effects"]["effect_low"].item() > 0
    assert set(result.rows["label"][result.rows["changed"]]) == {0}
    assert "unprivileged rows' labels are right" in result.notes[0]


def test_each_group_has_its_own_effect_with_several_classes():
    data = planted(rows=2400)
    data.group[np.flatnonzero(~data.low)[::3]] = "c"
    data.y = np.where(data.y, "granted", np.where(data.X["age"] > 0, "denied", "deferred"))
    with pytest.warns(DataWarning, match="count as unfavo"):
        result = mend(data, favorable="granted")
    assert result.findings["effects"]["evidence"].tolist() == [True, False]
    assert set(data.group[result.rows["changed"]]) == {"b"}
    assert set(result.rows["label"][result.rows["changed"]]) == {"granted"}


def test_rows_without_counterparts_are_not_judged():
    data = planted()
    apart = data.low & (np.arange(len(data.y)) % 3 == 0)
    data.X["abroad"] = 1.0 * apart
    with pytest.warns(DataWarning, match="no counterparts"):
        result = mend(data)
    assert not result.rows["score"][apart].any()
    assert result.rows["changed"].any()
    data.X["abroad"] = data.low * (1 + np.arange(len(data.y)) % 3)
    with pytest.warns(DataWarning, match="no counterparts"):
        result = mend(data)
    assert (result.stop_reason, result.reached) == ("no_counterparts", False)
    assert not result.rows["score"].any()


def test_groups_that_only_meet_in_one_bin_are_not_compared():
    data = planted(rows=1000)
    data.X["district"] += 12 * data.low
    with pytest.warns(DataWarning, match="no counterparts"):
        result = mend(data)
    assert (result.stop_reason, result.reached) == ("no_counterparts", False)
    assert not result.rows["score"].any()


@pytest.mark.parametrize("reference", ["privileged", "unprivileged"])
def test_an_effect_against_the_supposition_is_pointed_out(reference):
    result = mend(planted(), privileged="b", reference=reference)
    assert not result.rows["changed"].any()
    assert "opposite of the supposed bias" in result.notes[1]


def test_limits_and_confirmed_edits_hold():
    data = planted()
    with pytest.warns(RepairWarning, match="max_changed"):
        assert mend(data, max_changed=0.02).rows["changed"].sum() == 30
    editable = np.arange(len(data.y)) % 2 == 0
    result = mend(data, editable=editable)
    assert result.stop_reason == "no_candidates"
    assert not result.rows["changed"][~editable].any()
    task, confirmed = case_of(result).task, 1.0 * (data.wrong & ~editable)
    reviewed = carry_out(replace(task, problem=replace(task.problem, confirmed=confirmed)))
    assert reviewed.rows["changed"][confirmed > 0].all()


def test_weights_count_in_the_test():
    data = planted("pocket")
    weights = np.where(data.X["age"] > 0.3, 1e-4, 1.0)
    effect = mend(data, sample_weight=weights).findings["effects"].iloc[0]
    assert effect["effect_low"] < 0 < effect["effect_high"]


def test_rows_outside_the_sample_are_scored(monkeypatch):
    monkeypatch.setattr(cross_fit, "MOST_ROWS", 1500)
    data = planted(rows=6000)
    assert ranks_well(data, mend(data))


def test_a_missing_standard_is_refused():
    data = planted(rows=200)
    with pytest.raises(ValueError, match="privileged="):
        mend(data, privileged=None)
    data.y[~data.low] = 1
    with pytest.raises(ValueError, match="show no standard"):
        mend(data)
