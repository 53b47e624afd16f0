"""What a Repair measures and says of itself."""

import dataclasses
import json
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_ratio, equalized_odds_difference
from pockets import loans, pipeline
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from aif360_influence import repair
from aif360_influence._estimators.result import case_of
from aif360_influence.exceptions import ModelWarning, RepairWarning

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")
X, Y, SEX, _ = loans(1200, lead=0.8)


def run(X=X, y=Y, sex=SEX, **options):
    defaults = {"model": pipeline(), "action": "relabel", "tolerance": 0.05, "seed": 0}
    return repair(X, y, sensitive_features=sex, **defaults | options)


@pytest.fixture(scope="module")
def result():
    return run()


@pytest.fixture(scope="module")
def mended():
    X, y, sex, _ = loans(1500, pocket=("debt", "tenure"))
    return run(X, y, sex, target="label_bias", privileged="male", tolerance=None)


def test_measures_agree_with_other_libraries(result):
    case = case_of(result)
    for measured in case.before, case.after:
        ours, seen = (
            replace(measured, adjustment=None).table("statistical_parity")["value"],
            measured.scores,
        )
        arguments = Y, seen.decisions * 1
        assert ours["accuracy"] == pytest.approx(np.mean(seen.decisions == Y))
        assert ours["auc"] == pytest.approx(roc_auc_score(Y, seen.values))
        for name, theirs in (
            ("disparate_impact", demographic_parity_ratio),
            ("equalized_odds", equalized_odds_difference),
        ):
            assert ours[name] == pytest.approx(theirs(*arguments, sensitive_features=SEX))


def test_intervals_hold_their_values(result):
    for table in result.measures, result.group_measures:
        for when in "before", "after":
            assert table[when].between(table[f"{when}_low"], table[f"{when}_high"]).all()


def test_a_model_that_memorises_is_not_flattered():
    found = run(model=pipeline(DecisionTreeClassifier()), max_changed=0.02)
    assert found.full_model.score(X, Y) == 1
    assert found.measures.loc["accuracy", "before_high"] < 0.8


def test_groups_are_compared_with_the_reference(result):
    assert result.groups["reference"].to_dict() == {"sex: female": False, "sex: male": True}
    women, men = (result.group_measures.loc[f"sex: {sex}", "before"] for sex in ("female", "male"))
    assert women["disparate_impact"] == women["selection_rate"] / men["selection_rate"]
    assert women["equal_opportunity"] == women["true_positive_rate"] - men["true_positive_rate"]


def test_gains_less_losses_are_the_change_in_approval(result):
    rates = result.group_measures.xs("selection_rate", level="measure")
    net = result.groups["gained"] - result.groups["lost"]
    np.testing.assert_allclose(net, rates["after"] - rates["before"])
    assert net["sex: female"] > net["sex: male"]


def test_changes_count_the_delivered_edits(result):
    expected = result.rows["changed"].groupby([SEX, Y]).agg(["sum", "mean"])
    np.testing.assert_allclose(result.changes[["changed", "share"]], expected)


def test_summary_names_the_target_and_what_was_measured(result, mended):
    words = " ".join(result.summary().split())
    assert words.startswith(result.verdict.capitalize())
    assert f"Repair for statistical parity: {result.rows.changed.sum()} of 1,200" in words
    for figure in result.measures.loc[
        ["statistical_parity", "accuracy"], ["before", "after"]
    ].stack():
        assert f"{figure:.1%} (" in words
    assert "chosen without that row" in words and "corrected for how the final model" in words
    assert "chosen with those rows in view" in mended.measures_note


def test_the_supposition_goes_with_a_probability_of_bias(mended, tmp_path):
    mended.write_sheet(tmp_path / "sheet.csv")
    for text in mended.summary(), mended._repr_html_(), (tmp_path / "sheet.csv").read_text():
        assert "supposing" in text
    assert "tolerance" not in mended.summary()


def test_a_result_cannot_be_changed(result):
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.model = None
    rows, measures, record = result.rows, result.measures, result.record
    rows.iloc[:, 3], measures.iloc[:], record["settings"]["seed"] = -9.0, -9.0, -9
    assert result.rows["score"].min() > -9
    assert result.measures.min(axis=None) >= 0 == result.record["settings"]["seed"]


def test_editing_the_table_later_does_not_reach_the_models(result):
    mine, model = X.copy(), pipeline()
    found = run(mine, model=model)
    mine.loc[:, "income"] = 0.0
    model.set_params(logisticregression__C=1e-9)
    np.testing.assert_allclose(
        found.at(1).model.predict_proba(X), result.at(1).model.predict_proba(X)
    )


class Counting(LogisticRegression):
    fits = 0

    def fit(self, X, y, sample_weight=None):
        Counting.fits += 1
        return super().fit(X, y, sample_weight)


def test_displays_train_nothing_and_answers_train_once():
    found = run(model=pipeline(Counting()))
    Counting.fits = 0
    assert "statistical parity" in repr(found) + found._repr_html_()
    assert Counting.fits == 0
    counts = []
    for _ in range(2):
        found.rules(), found.trade_off(), found.at(1).summary(), found.model
        counts.append(Counting.fits)
    assert counts[0] == counts[1] > 0


def test_users_text_stays_text_in_a_notebook():
    X, y, sex, _ = loans(600)
    names = sex.map({"male": "m", "female": "<script>$x$"})
    page = run(X, y, names, target="label_bias", privileged="m", tolerance=None)._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_the_record_tells_inputs_apart(result):
    record = json.loads(json.dumps(result.record))
    assert record["settings"]["tolerance"] == 0.05
    assert record["versions"]["pandas"] == pd.__version__
    first = X.index == X.index[0]
    variants = [
        (X.copy(), Y, SEX),
        (
            X.assign(job=X["job"].mask(first, "cook" if X["job"].iloc[0] != "cook" else "clerk")),
            Y,
            SEX,
        ),
        (X, Y.mask(first, 1 - Y), SEX),
        (X, Y, SEX.mask(first, SEX.map({"male": "female", "female": "male"}))),
    ]
    digests = [run(*each, tolerance=1).record["sha256"] for each in variants]
    assert digests[0] == record["sha256"]
    assert len(set(digests)) == 4


def test_a_seed_that_was_drawn_is_recorded():
    first = run(seed=None, max_changed=0.02)
    pd.testing.assert_frame_equal(
        run(seed=first.record["settings"]["seed"], max_changed=0.02).rows, first.rows
    )


def test_a_missed_target_warns_with_its_figures():
    with pytest.warns(RepairWarning, match=r"missed.* \d+\.\d%; the tolerance is 5\.0%"):
        assert not run(max_changed=0.01).reached


def test_a_model_that_learnt_nothing_warns():
    with pytest.warns(ModelWarning, match="same decision"):
        run(model=DummyClassifier())
    with pytest.warns(ModelWarning, match="no better than chance"):
        run(y=np.random.default_rng(0).integers(2, size=len(X)), tolerance=1)


def test_a_heavy_change_to_an_intersection_warns():
    X, y, sex, _ = loans(1500, seed=1)
    both = pd.DataFrame({"sex": sex, "town": X.pop("branch")})
    y = y.mask((sex == "female") & (both["town"] == "C") & (X["age"] % 4 > 0), 0)
    options = {"target": "label_bias", "privileged": {"sex": "male"}, "tolerance": None}
    with pytest.warns(RepairWarning, match=r"label '0' in \(sex: female, town: C\)"):
        run(X, y, both, **options)


def test_a_light_repair_that_succeeds_is_quiet(result):
    with warnings.catch_warnings():
        warnings.simplefilter("error", RepairWarning)
        warnings.simplefilter("error", ModelWarning)
        found = run(tolerance=result.measures.loc["statistical_parity", "before"] - 0.02)
    assert found.rows["changed"].any()
