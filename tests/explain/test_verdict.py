import runpy

import numpy as np
import pandas as pd
import pytest
from helpers import TESTS, people
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from aif360_influence import audit, repair
from aif360_influence.exceptions import RepairWarning


def decided(*groups, **options):
    """An audit of groups that are each given as (approved rows, rows)."""
    decisions = np.concatenate([np.arange(rows) < approved for approved, rows in groups])
    names = np.repeat([f"g-{chr(65 + k)}" for k in range(len(groups))], [n for _, n in groups])
    return audit(decisions=decisions, sensitive_features=names, **({"tolerance": 0.05} | options))


@pytest.mark.parametrize(
    ("second", "rows", "verdict"),
    [(0.49, 5000, "pass"), (0.49, 500, "inconclusive"), (0.3, 500, "fail")],
)
def test_the_whole_interval_decides(second, rows, verdict):
    found = decided((rows / 2, rows), (second * rows, rows))
    assert (found.verdict, found.passed) == (verdict, verdict == "pass")
    assert found.summary().startswith(f"{verdict.capitalize()}: ")
    assert (" met" in found.summary()) == found.passed
    assert (found.rows_needed is None) == (verdict != "inconclusive")


@pytest.mark.parametrize(("second", "settled"), [(0.48, "pass"), (0.42, "fail")])
def test_the_rows_that_it_asks_for_settle_it(second, settled):
    def on(rows):
        return decided((round(rows / 4), rows // 2), (round(second * rows / 2), rows // 2))

    needed = on(400).rows_needed
    assert f"About {needed:,} rows" in on(400).headline
    assert (on(int(0.8 * needed)).verdict, on(int(1.1 * needed)).verdict) == (
        "inconclusive",
        settled,
    )


@pytest.mark.parametrize("target", ["statistical_parity", "disparate_impact"])
@pytest.mark.parametrize("small", [[(0, 29)], [(0, 25)] * 40])
def test_small_groups_that_are_wholly_refused_fail(small, target):
    found = decided(
        (250, 500), (250, 500), *small, target=target, tolerance=0.2 if target[0] == "d" else 0.05
    )
    assert (found.verdict, found.left_out, found.coverage) == ("fail", (), 1)
    assert "0.0% for 'group: g-C'" in found.headline


def test_luck_in_tiny_groups_is_no_failure():
    assert decided((2, 2), (0, 2)).verdict == "inconclusive"
    assert decided((50, 1000), (2, 2), *[(0, 2)] * 40).verdict == "inconclusive"


def test_an_audit_takes_more_groups_than_a_repair_can_level():
    X, y, _ = people(1200)
    groups = [f"town {k % 60}" for k in range(1200)]
    assert len(audit(X, y, sensitive_features=groups, model=LogisticRegression()).groups) == 60


def test_few_rows_neither_pass_nor_fail_by_luck():
    rng = np.random.default_rng(0)
    unfair = [
        decided(*((k, 100) for k in pair), target="disparate_impact", tolerance=None)
        for pair in rng.binomial(100, [0.5, 0.35], (40, 2))
    ]
    fair = [
        decided((first, 500), (second, 500), tolerance=None)
        for first, second in rng.binomial(500, 0.5, (40, 2))
    ]
    assert sum(each.distance < 0.2 for each in unfair) > 4 * max(sum(a.passed for a in unfair), 1)
    assert sum(each.distance > 0.01 for each in fair) > 20
    assert sum(each.verdict == "inconclusive" for each in fair) >= 38


def test_a_repair_that_leaves_a_small_group_refused_fails_and_names_it():
    X, y, group = people(1029)
    X.loc[1000:, "x1"], y.loc[1000:], group.loc[1000:] = -9, False, "small"
    with pytest.warns(RepairWarning):
        result = repair(X, y, sensitive_features=group, model=LogisticRegression(), max_changed=0)
    assert (result.reached, result.verdict) == (False, "fail")
    assert "0.0% for 'group: small'" in " ".join(result.summary().split())


def test_equalised_odds_counts_a_small_rate_and_names_the_one_that_decides():
    def odds(*cells):
        approved, rows = np.transpose(cells)
        decisions = np.concatenate([np.arange(n) < k for k, n in zip(approved, rows, strict=True)])
        y, group = np.repeat([1, 0, 1, 0], rows), np.repeat(["a", "a", "b", "b"], rows)
        return audit(y=y, decisions=decisions, sensitive_features=group, target="equalized_odds")

    found = odds((150, 150), (0, 150), (0, 25), (0, 275))
    assert (found.verdict, found.distance) == ("fail", 1)
    assert "gap is in the true positive rate" in found.headline
    assert "approval rate" not in found.headline
    found = odds((150, 150), (90, 150), (150, 150), (15, 150))
    assert "gap is in the false positive rate" in found.headline
    assert "60.0% for 'group: a', and 10.0% for 'group: b'" in found.headline


def test_an_undefined_rate_cannot_pass():
    group = np.repeat(["a", "b", "c"], [4000, 4000, 50])
    y = (np.arange(8050) % 2 == 0) & (group != "c")
    given = {"y": y, "decisions": y, "sensitive_features": group, "target": "equal_opportunity"}
    found = audit(**given)
    assert (found.verdict, found.distance, found.rows_needed) == ("inconclusive", 0, None)
    assert "undefined for 'group: c'" in found.headline
    assert list(found.group_measures.loc[("group: c", "true_positive_rate")][1:]) == [0, 1]
    assert audit(**given, leave_out="c").passed


@pytest.mark.filterwarnings("error")
def test_left_out_and_blank_rows_are_listed_and_lessen_what_the_verdict_covers():
    group = np.repeat(["a", "b", "c", None], [4000, 4000, 400, 1600])
    decisions = np.arange(10_000) % np.repeat([2, 2, 10, 4], [4000, 4000, 400, 1600]) == 0
    found = audit(decisions=decisions, sensitive_features=group, leave_out="c", tolerance=0.05)
    assert (found.verdict, found.coverage, found.left_out) == ("pass", 0.8, ("group: c",))
    assert "covers 80.0% of the 10,000 rows" in found.headline
    listed = found.groups[["role", "rows", "approval_rate"]].to_numpy().tolist()
    assert listed[2:] == [
        ["left out", 400, pytest.approx(0.1)],
        ["blank", 1600, pytest.approx(0.25)],
    ]
    assert found.group_measures.loc[("group: (blank)", "selection_rate"), "value"] == pytest.approx(
        0.25
    )
    assert "400 row(s), with an approval rate of 10.0%" in found.cautions[0]
    assert "train" not in found.summary()


def test_a_subject_counts_once():
    _, decisions, group = people(600)
    once = audit(decisions=decisions, sensitive_features=group)
    rows = np.repeat(np.arange(600), 5)
    again = audit(decisions=decisions[rows], sensitive_features=group[rows], subjects=rows)
    pd.testing.assert_frame_equal(again.measures, once.measures)
    pd.testing.assert_frame_equal(*(each.groups.drop(columns="rows") for each in (again, once)))


def test_repeated_people_stay_in_one_fold():
    X, y, group = (each.to_numpy().repeat(5, axis=0) for each in people(600))
    forest = RandomForestClassifier(10, random_state=0)
    found = audit(X, y, sensitive_features=group, model=forest, seed=0)
    assert found.measures.loc["accuracy", "value"] < 0.8


def test_a_range_is_judged_at_every_cut_off():
    rng, group = np.random.default_rng(0), np.arange(20_000) % 2
    given = {"scores": rng.normal(size=20_000) * (1 + group), "sensitive_features": group}
    assert audit(**given, approval_rate=0.5, tolerance=0.05).passed
    assert audit(**given, approval_rate=(0.1, 0.9), tolerance=0.05).verdict == "fail"


def test_for_flips_the_worst_attribute_decides():
    class BySex:
        def predict(self, X):
            return 1 * (X["merit"] > 0.5 - 0.022 * X["sex"])

    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(4000, 3)), columns=["sex", "old", "foreign"])
    X["merit"] = rng.permutation(4000) / 4000
    options = {"model": BySex(), "fitted": True, "target": "flips"}
    y = 1 * (rng.random(4000) < X["merit"])
    found = audit(X, y, sensitive_features=["sex", "old", "foreign"], **options)
    assert (found.verdict, found.distance) == ("fail", pytest.approx(0.022, abs=0.001))
    assert "worst attribute, 'sex'" in found.headline


def test_a_model_that_has_memorised_the_rows_is_inconclusive():
    X, y, group = people(2000)
    forest = RandomForestClassifier(30, random_state=0).fit(X, y)
    options = {"target": "equalized_odds", "tolerance": 0.05}
    found = audit(X, y, sensitive_features=group, model=forest, **options)
    assert (found.verdict, found.distance < 0.01) == ("inconclusive", True)
    assert "memorised" in found.headline


def test_a_model_that_is_simply_right_passes():
    (X, _, group), (old, _, _) = people(2000), people(5000, seed=1)
    model = LogisticRegression(C=100).fit(old, old.sum(axis=1) > 0)
    options = {"model": model, "target": "equalized_odds", "tolerance": 0.05}
    assert audit(X, X.sum(axis=1) > 0, sensitive_features=group, **options).passed


def test_guessed_groups_show_the_usual_figure_and_the_interval_covers_it():
    rng = np.random.default_rng(0)
    chance = expit(rng.normal(size=20_000) * 2)
    decisions = rng.random(20_000) < np.where(rng.random(20_000) < chance, 0.6, 0.4)
    table = pd.DataFrame({"a": chance, "b": 1 - chance})
    found = audit(decisions=decisions, group_probabilities=table, tolerance=0.12)
    usual = np.ptp([np.average(decisions, weights=column) for column in table.to_numpy().T])
    assert found.distance == pytest.approx(0.2, abs=0.025)
    assert np.ptp(found.groups["usual_approval_rate"]) == pytest.approx(usual)
    _, low, high = found.measures.loc["statistical_parity"]
    assert low < usual < 0.12 < 1.25 * found.distance < high
    assert (found.verdict, found.rows_needed) == ("inconclusive", None)
    assert "suppos" in " ".join(found.cautions)


@pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")
def test_verdicts_are_seldom_wrong_and_a_clear_case_is_settled():
    script = runpy.run_path(str(TESTS.parent / "examples" / "verdict_simulation.py"))
    simulate, populations = script["simulate"], script["POPULATIONS"].values()
    found = pd.DataFrame(simulate(each, rows, 6) for each in populations for rows in (200, 5000))
    assert found[["false pass", "false failure"]].mean().max() <= 5
    assert found["covered"].mean() >= 93
    assert simulate(script["CLEAR"], 4000, 60)["fail"] >= 80
