"""Audits of scores and decisions, with no model."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from aif360.datasets import BinaryLabelDataset
from aif360.metrics import ClassificationMetric
from fairlearn import metrics
from helpers import run_python
from scipy.special import expit
from scipy.stats import chi2_contingency
from sklearn.metrics import precision_score, roc_auc_score

from aif360_influence import audit

ROWS = 3000
RNG = np.random.default_rng(0)
SEX, RACE = RNG.choice(["f", "m"], ROWS), RNG.choice(["x", "y", "z"], ROWS)
GROUPS = pd.DataFrame({"sex": SEX, "race": RACE})
SCORES = expit(RNG.normal(size=ROWS) + 0.6 * (SEX == "m"))
Y, APPROVED = 1 * (RNG.random(ROWS) < SCORES), SCORES >= 0.5
WEIGHTS = RNG.integers(1, 5, ROWS) / 2


def of_scores(**options):
    return audit(**({"scores": SCORES, "threshold": 0.5, "sensitive_features": GROUPS} | options))


@pytest.mark.parametrize("combine", ["intersections", "each"])
@pytest.mark.parametrize("weights", [np.ones(ROWS), WEIGHTS])
def test_every_attribute_and_the_intersection_have_fairlearns_figures(weights, combine):
    found = of_scores(y=Y, sample_weight=weights, combine=combine)
    rates = {
        "approval_rate": metrics.selection_rate,
        "refused_when_favorable": metrics.false_negative_rate,
        "approved_when_unfavorable": metrics.false_positive_rate,
        "favorable_when_approved": precision_score,
    }
    gaps, weighted = {}, {name: {"sample_weight": weights} for name in rates}
    for columns in (["sex"], ["race"], ["sex", "race"]):
        given = {"y_true": Y, "y_pred": APPROVED, "sensitive_features": GROUPS[columns]}
        frame = metrics.MetricFrame(metrics=rates, sample_params=weighted, **given)
        ours = found.groups.loc[" and ".join(columns)]
        np.testing.assert_allclose(ours[list(rates)], frame.by_group)
        assert ours["impact_ratio"].min() == pytest.approx(frame.ratio()["approval_rate"])
        gaps[len(columns), columns[0]] = frame.difference()["approval_rate"]
    assert list(found.groups.index.unique("attribute")) == ["sex", "race", "sex and race"]
    assert found.distance == pytest.approx(gaps[1 if combine == "each" else 2, "sex"])


@pytest.mark.parametrize("privileged", [["x"], ["x", "y"]])
def test_ratios_against_the_privileged_are_aif360s(privileged):
    frame = pd.DataFrame({"race": pd.factorize(RACE, sort=True)[0], "y": Y, "w": WEIGHTS})
    names = {"protected_attribute_names": ["race"], "instance_weights_name": "w"}
    true, decided = (
        BinaryLabelDataset(df=frame.assign(y=each), label_names=["y"], **names)
        for each in (Y, 1 * APPROVED)
    )
    sides = [{"race": 2}], [{"race": code} for code in range(len(privileged))]
    theirs = ClassificationMetric(true, decided, *sides)
    given = {"sensitive_features": GROUPS["race"], "privileged": privileged}
    found = of_scores(y=Y, sample_weight=WEIGHTS, **given)
    ours, measures = found.groups.loc["race", "race: z"], found.group_measures["value"]["race: z"]
    assert ours["impact_ratio"] == pytest.approx(theirs.disparate_impact())
    assert ours["difference"] == pytest.approx(theirs.statistical_parity_difference())
    assert ours["accuracy"] == pytest.approx(theirs.accuracy(privileged=False))
    assert measures["equal_opportunity"] == pytest.approx(theirs.equal_opportunity_difference())


def test_the_measures_of_scores_are_the_textbooks():
    found, women = of_scores(y=Y), SEX == "f"
    ours, own, other = found.groups.loc["sex", "sex: f"], SCORES[women], SCORES[~women]
    spread = np.sqrt((len(own) * own.var() + len(other) * other.var()) / ROWS)
    assert ours["standardized_difference"] == pytest.approx((own.mean() - other.mean()) / spread)
    assert ours["above_median"] == pytest.approx(np.mean(own > np.median(SCORES)))
    assert ours["auc"] == pytest.approx(roc_auc_score(Y[women], own))
    test = chi2_contingency(pd.crosstab(women, APPROVED), correction=False)
    assert ours["p_value"] == pytest.approx(test.pvalue, rel=1e-6, abs=0)
    ratios = found.cutoffs.xs("sex: f", level="group")["impact_ratio"].droplevel("attribute")
    np.testing.assert_allclose(
        ratios, [np.mean(own > c) / np.mean(other > c) for c in ratios.index]
    )
    bands = found.calibration.loc["sex"]
    assert bands["rows"].sum() == ROWS
    assert bands["favorable_rate"].to_numpy() == pytest.approx(bands["mean_score"], abs=0.12)


def test_what_needs_labels_or_scores_is_absent_without_them():
    found = audit(decisions=APPROVED, sensitive_features=SEX)
    assert list(found.measures.index) == [
        "statistical_parity",
        "disparate_impact",
        "selection_rate",
    ]
    assert not {"accuracy", "above_median"} & set(found.groups)
    assert found.cutoffs is found.calibration is of_scores().calibration is None


def test_a_rate_approves_the_best_and_low_scores_can_be_the_good_ones():
    high = of_scores(threshold=None, approval_rate=0.7)
    low = of_scores(scores=-SCORES, threshold=None, approval_rate=0.7, higher_is_better=False)
    assert high.measures.loc["selection_rate", "value"] == pytest.approx(0.7)
    pd.testing.assert_frame_equal(high.groups, low.groups)
    assert list(low.cutoffs.index.unique("cutoff")) == list(-high.cutoffs.index.unique("cutoff"))
    risk = of_scores(scores=np.arange(ROWS) % 10, threshold=3, higher_is_better=False)
    assert risk.measures.loc["selection_rate", "value"] == pytest.approx(0.4)


def test_a_rate_that_tied_scores_do_not_allow_is_stated():
    found = of_scores(scores=np.arange(ROWS) % 4, threshold=None, approval_rate=0.7)
    assert found.cautions == (
        "Equal scores get one decision, so no cut-off approves 70.0%. The verdict is on the "
        "nearest on each side, which approve 50.0% and 75.0%.",
    )


def test_a_group_that_is_left_out_is_no_part_of_the_reference():
    found = of_scores(privileged={"sex": "m"}, leave_out="z").groups.loc["sex and race"]
    assert list(found["role"]) == [*["compared"] * 2, "left out", *["reference"] * 2, "left out"]
    reference = APPROVED[(SEX == "m") & (RACE != "z")].mean()
    first = found.iloc[0]
    assert first["impact_ratio"] == pytest.approx(first["approval_rate"] / reference)


def test_decisions_are_spelt_as_the_data_spell_them():
    words = np.where(APPROVED, np.where(RACE == "x", "Hired", "Offer made"), "declined")
    found = audit(decisions=words, approved=["hired", "Offer made"], sensitive_features=GROUPS)
    assert found.distance == of_scores().distance


def test_blank_scores_and_labels_are_counted_and_stated():
    blank = np.arange(ROWS) < 300
    found = of_scores(scores=np.where(blank, np.nan, SCORES), y=np.where(APPROVED, Y, np.nan))
    rest = of_scores(scores=SCORES[~blank], sensitive_features=GROUPS[~blank])
    assert (found.distance, found.coverage) == (rest.distance, 0.9)
    assert "Rows with a blank score took no part: 300." in found.cautions
    assert f"{np.sum(~APPROVED[~blank]):,} row(s) have a blank label" in " ".join(found.cautions)


def test_a_pickle_holds_no_rows_and_json_holds_every_table():
    X = pd.DataFrame({"income": SCORES + 1})
    found = of_scores(X=X, y=Y, sensitive_features=SEX)
    saved = pickle.dumps(found)
    assert not any(
        (SCORES[row] + shift).tobytes() in saved for row in range(50) for shift in (0, 1)
    )
    many = of_scores(scores=np.tile(SCORES, 20), sensitive_features=np.tile(SEX, 20))
    assert len(pickle.dumps(many)) < len(saved)
    again = pickle.loads(saved)
    assert again.to_dict() == json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert list(again.to_dict()["tables"]) == ["groups", "cutoffs", "calibration"]
    pd.testing.assert_frame_equal(again.proxies(), found.proxies())


def test_compas_gives_propublicas_figures(data_dir):
    table = pd.read_csv(Path(data_dir) / "compas-scores-two-years.csv")
    risk = {"scores": table["decile_score"], "threshold": 4, "higher_is_better": False}
    found = audit(y=table["two_year_recid"], favorable=0, sensitive_features=table["race"], **risk)
    assert all(each in found.summary() for each in ("44.85%", "23.45%", "27.99%", "47.72%"))


def test_it_loads_no_heavy_library():
    code = """
import sys, aif360_influence
aif360_influence.audit(scores=range(99), threshold=50, sensitive_features=[*"abc"] * 33).summary()
print(*{"tensorflow", "aif360", "sklearn", "scipy.stats"} & set(sys.modules))"""
    assert run_python("-c", code).strip() == ""


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"threshold": None}, "do not say who is approved"),
        ({"approval_rate": 0.5}, "threshold and approval_rate each say"),
        ({"threshold": float("nan")}, "threshold=nan"),
        ({"scores": SEX}, "scores holds '.', '.'. Give numbers"),
        ({"scores": np.full(ROWS, np.nan)}, "blank score"),
        ({"scores": None}, "are for scores"),
        ({"scores": None, "threshold": None}, "nothing to audit"),
        ({"scores": None, "threshold": None, "decisions": SEX}, "as in approved='VALUE'"),
        ({"target": "equalized_odds"}, "need labels"),
        ({"target": "flips"}, "takes the place of a model"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        of_scores(**options)
