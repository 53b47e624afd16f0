"""What must not pass, and what must not be shown."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import people
from pages import words, words_in_plots
from scipy.stats import fisher_exact
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from aif360_influence import audit, repair, write_report
from aif360_influence._cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")

GROUP, PLACE = np.repeat(["a", "b"], 10_000), np.tile(np.arange(10_000) / 10_000, 2)
IS_A = GROUP == "a"


def audited(**options):
    return audit(**({"sensitive_features": GROUP, "tolerance": 0.05} | options))


def by_command(table, path, capsys, *options):
    table.to_parquet(path := path / "table.parquet")
    main(["audit", str(path), "--protected", "group", "--tolerance", "0.05", "--json", *options])
    return json.loads(capsys.readouterr().out)


def page(result, tmp_path, **options):
    write_report(result, tmp_path / "page.html", **options)
    return (tmp_path / "page.html").read_text(encoding="utf-8")


def test_both_neighbours_of_a_tied_cut_off_are_judged():
    scores = 1 + (PLACE >= 0.05) + (IS_A & (PLACE >= 0.92))
    found = audited(scores=scores, approval_rate=0.5)
    assert found.measures.loc["selection_rate", "value"] == pytest.approx(0.95)
    assert (found.verdict, found.distance) == ("fail", pytest.approx(0.08))
    assert "nearest on each side, which approve 4.0% and 95.0%" in found.cautions[0]
    assert audited(scores=scores, approval_rate=0.95).passed
    assert audited(scores=scores, approval_rate=(0.5, 0.9)).verdict == "fail"
    X = pd.DataFrame({"score": scores})
    y = np.random.default_rng(0).random(20_000) < scores / 4
    for tree in DecisionTreeClassifier(), DecisionTreeClassifier().fit(X, y):
        found = audited(X=X, y=y, model=tree, approval_rate=0.55, seed=0)
        assert (found.verdict, found.distance) == ("fail", pytest.approx(0.08))


def test_decisions_beside_a_range_are_judged_too():
    given = {"scores": PLACE, "approval_rate": (0.1, 0.9)}
    assert audited(**given).passed
    found = audited(**given, decisions=np.where(IS_A, 0.15, 0.5) > PLACE)
    assert (found.verdict, found.distance) == ("fail", pytest.approx(0.35))


@pytest.mark.parametrize(("blank", "verdict"), [(80, "inconclusive"), (2, "pass")])
def test_blank_scores_count_as_far_as_they_could_overturn_a_pass(blank, verdict, tmp_path, capsys):
    scores = np.where(IS_A & (np.arange(20_000) % 100 < blank), np.nan, PLACE)
    table = pd.DataFrame({"group": GROUP, "score": scores})
    options = "--scores", "score", "--approve", ">=0.5"
    for found in (
        audited(scores=scores, threshold=0.5).to_dict(),
        audited(scores=scores, threshold=0.5, control_features=PLACE * 0).to_dict(),
        audited(decisions=np.floor(2 * scores)).to_dict(),
        by_command(table, tmp_path, capsys, *options),
    ):
        assert (found["verdict"], found["distance"]) == (verdict, 0)
        assert found["interval"][1] == pytest.approx(blank / 200 + 0.013, abs=0.002)
        assert ("could have gone either way" in found["headline"]) == (blank == 80)


def test_scores_of_32_bits_that_equal_the_threshold_are_approved(tmp_path, capsys):
    scores = np.where(PLACE < 0.5, 0.1, np.where(IS_A, 0.7, 0.9)).astype(np.float32)
    assert audited(scores=scores, threshold=0.7).distance == 0
    assert audited(scores=1 - scores, threshold=0.9, higher_is_better=False).distance == 0
    table = pd.DataFrame({"group": GROUP, "score": scores})
    for rule in ">=0.7", "0.7..1":
        found = by_command(table, tmp_path, capsys, "--scores", "score", "--approve", rule)
        assert found["distance"] == 0


@pytest.mark.parametrize("table", [[[5, 0], [2, 3]], [[9, 11], [30, 10]], [[2, 4000], [11, 5000]]])
def test_a_small_table_gets_fishers_exact_test(table):
    cells = {"decisions": [1, 0, 1, 0], "sensitive_features": list("aabb")}
    found = audit(**cells, counts=np.ravel(table)).groups["p_value"].max()
    assert found == pytest.approx(fisher_exact(table).pvalue)


def test_the_reference_is_the_most_approved_group_that_is_shown():
    cells = {"decisions": [1, 0] * 4, "sensitive_features": list("aabbccdd")}
    found = audit(**cells, counts=[50, 50, 40, 60, 8, 2, 1, 0]).groups
    assert list(found["role"]) == ["compared", "compared", "reference", "compared"]
    assert found["impact_ratio"].tolist()[:2] == pytest.approx([0.5 / 0.8, 0.4 / 0.8])


def test_the_two_predictive_targets_are_the_gaps_that_they_name():
    y = np.where(IS_A, 0.5, 0.7) <= PLACE
    given = {"y": y, "scores": PLACE, "threshold": 0.4}
    assert audited(**given, target="predictive_equality").distance == pytest.approx(3 / 7 - 1 / 5)
    found = audited(**given, target="predictive_parity")
    assert found.measures["value"]["predictive_parity"] == pytest.approx(5 / 6 - 3 / 6)
    assert "The clearest gap is in the precision" in found.headline
    given |= {"threshold": None, "approval_rate": (0.2, 0.6), "control_features": PLACE * 0}
    assert audited(**given, target="predictive_parity").distance == pytest.approx(1 - 3 / 5)
    X, y, group = people(4000)
    options = {"sensitive_features": group, "model": LogisticRegression(), "seed": 0}
    gap = repair(X, y, target="predictive_equality", **options).measures.loc["predictive_equality"]
    assert gap["after"] < 0.03 < gap["before"]
    with pytest.raises(ValueError, match="is for audits"):
        repair(X, y, target="predictive_parity", **options)


def test_a_frozen_model_in_a_calibrator_is_audited_as_a_fitted_one():
    X, y, group = people(2000)
    model = CalibratedClassifierCV(FrozenEstimator(RandomForestClassifier(30).fit(X, y)))
    options = {"target": "equalized_odds", "tolerance": 0.05, "seed": 0}
    found = audit(X, y, sensitive_features=group, model=model, **options)
    assert (found.verdict, "memorised" in found.headline) == ("inconclusive", True)
    assert "no training of the model here" in found.measures_note


def test_the_page_gives_the_cut_off_and_the_share_that_it_approves(tmp_path):
    found = audited(scores=np.floor(PLACE * 4) * 100, approval_rate=0.7)
    assert found.to_dict()["cutoff"] == 50
    sentence = "A score of 50 or more is approved, which is 75.0% of the rows."
    assert sentence in words(page(found, tmp_path)) and sentence in found.measures_note


def test_small_cells_count_in_the_verdict_and_are_in_no_output(tmp_path):
    group, hired = GROUP.astype(object), PLACE >= 0.02
    group[:4], group[5000:5007], group[6000] = "Unst", "Seven", "Yell"
    y = np.arange(20_000) % 4 == 0
    found = audited(y=y, decisions=hired, sensitive_features=group, leave_out="Yell")
    assert (found.verdict, found.distance) == ("fail", 1)
    assert "'group: small group 2', and rests on too few people" in found.headline
    html = page(found, tmp_path)
    outputs = found.summary(), found._repr_html_(), json.dumps(found.to_dict()), html
    assert not any(name in " ".join([*outputs, *words_in_plots(html)]) for name in ("Unst", "Yell"))
    table = found.groups.loc["group"]
    assert table["rows"].tolist()[-2:] == [1, 4]
    assert table.drop(columns=["rows", "role"])[-2:].isna().all(axis=None)
    seven = table.loc["group: Seven"]
    assert seven["approval_rate"] == seven["approved_when_unfavorable"] == 1
    assert seven.filter(like="refused_when_favorable").isna().all()
    assert "group: Unst" in words(page(found, tmp_path, cells=True), "approvals")


def test_a_repair_and_its_validations_hide_them_too_and_the_worst_leads_the_page(tmp_path):
    def rows(count, seed):
        X, y, group = people(count, seed=seed)
        return {"X": X, "y": y, "sensitive_features": group.mask(X.index < 2, "Unst")}

    options = {"model": LogisticRegression(), "approval_rate": 0.5, "tolerance": 0.1, "seed": 0}
    result, shifted = repair(**rows(2000, 0), leave_out="Unst", **options), rows(3000, 1)
    shifted["X"] = shifted["X"].add(2.0 * (shifted["sensitive_features"] == "m"), axis=0)
    checks = result.validate(**shifted), result.validate(**rows(5000, 2))
    assert [each.verdict == "fail" for each in checks] == [True, False]
    html = page(result, tmp_path)
    assert words(html, "verdict").startswith("Fail") and "worst of 2 validations" in html
    share = checks[0].measures["after"]["selection_rate"]
    assert f"scores above {result.threshold:.4g}, which is {share:.1%} of these rows" in html
    tables = result.groups, result.changes, result.group_measures, checks[0].group_measures
    outputs = result.summary(), checks[0].summary(), html, *(each.to_csv() for each in tables)
    assert "Unst" not in " ".join([*outputs, *words_in_plots(html)])
    assert result.group_measures.loc["group: small group 1"].isna().all(axis=None)
    assert result.changes["rows"].sum() == 2000
