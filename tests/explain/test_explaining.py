"""Stability, one person, review and the trade-off."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from pockets import loans, pipeline
from scipy.special import logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from aif360_influence import Repair, repair

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")
X, Y, SEX, _ = loans(1200, pocket=("debt", "tenure"), lead=0.5)
SEEN = X.assign(sex=SEX)
KINDS = [
    ("statistical_parity", "relabel"),
    ("equal_opportunity", "reweight"),
    ("flips", "remove"),
    ("label_bias", "reweight"),
]


def run(table=SEEN, **options):
    defaults = {"model": pipeline(), "action": "relabel", "privileged": "male", "seed": 0}
    return repair(table, Y, sensitive_features="sex", **defaults | options)


@pytest.fixture(scope="module", params=KINDS, ids="-".join)
def any_result(request):
    return run(target=request.param[0], action=request.param[1])


@pytest.fixture(scope="module")
def result():
    return run(tolerance=0.03)


def test_stability_is_the_share_of_reruns(result):
    shares = result.stability(3)
    assert shares.index.equals(X.index)
    assert set((3 * shares).round(9)) == {0, 1, 2, 3}
    assert shares[result.rows["changed"]].mean() > 3 * shares[~result.rows["changed"]].mean()
    with joblib.parallel_config("threading"):
        pd.testing.assert_series_equal(result.stability(3, n_jobs=2), shares)
    with pytest.raises(ValueError, match="runs=0"):
        result.stability(0)


def test_a_person_and_their_twin_get_the_models_decisions(any_result):
    person = loans(1, seed=9)[0].assign(sex="female")
    both = pd.concat([person, person.assign(sex="male")])
    found = any_result.explain(person).decisions
    assert list(found.index) == ["person", "twin (sex: male)"]
    for when, model in ("before", any_result.full_model), ("after", any_result.model):
        assert found[when].tolist() == (model.predict(both) == 1).tolist()
        np.testing.assert_allclose(found[f"chance_{when}"], model.predict_proba(both)[:, 1])


def test_a_push_is_what_leaving_the_row_out_does(result):
    person = SEEN.iloc[[5]]
    found = result.explain(person, 2)
    for name, push in pd.concat([found.towards, found.against])["push"].items():
        without = pipeline().fit(SEEN.drop(name), Y.drop(name))
        fall = result.full_model.decision_function(person) - without.decision_function(person)
        assert push == pytest.approx(fall[0], rel=0.3)


def test_pushes_hold_for_trees():
    forest = pipeline(RandomForestClassifier(30, min_samples_leaf=10, random_state=0))
    result, person = run(model=forest, tolerance=1), loans(1, seed=9)[0].assign(sex="female")
    found = result.explain(person, 20)
    assert set(found.towards["label"]) == {1}
    low, high = (
        logit(forest.fit(SEEN.drop(rows), Y.drop(rows)).predict_proba(person)[0, 1])
        for rows in (found.towards.index, found.against.index)
    )
    assert low + 0.2 < logit(found.decisions["chance_before"].iloc[0]) < high - 0.2


def test_a_row_may_come_in_any_form(result):
    row = SEEN.iloc[3]
    expected = result.explain(SEEN.iloc[[3]])
    for form in row, row[::-1].to_dict():
        assert repr(result.explain(form)) == repr(expected)
    assert repr(pickle.loads(pickle.dumps(expected))) == repr(expected)
    with pytest.raises(ValueError, match="holds 2 rows"):
        result.explain(SEEN[:2])


def test_removed_rows_do_not_push_the_repaired_model():
    found = run(action="remove", tolerance=0.1).explain(SEEN.iloc[0], 2000, repaired=True)
    assert len(found.towards) > 100
    assert not pd.concat([found.towards, found.against])["changed"].any()


def test_a_review_keeps_the_confirmed_and_spares_the_rejected(any_result):
    rows, columns = any_result.rows, ["label", "weight"]
    confirm, reject = rows["changed"] & (X["age"] > 50), X["age"] < 25
    again = any_result.review(confirm=confirm[::-1], reject=reject)
    for each in again, again.at(1):
        pd.testing.assert_frame_equal(each.rows[columns][confirm], rows[columns][confirm])
        assert not each.rows["changed"][reject].any()
    assert again.rows["changed"][~confirm].any()


def test_earlier_verdicts_stand(result):
    changed, young = result.rows["changed"], X["age"] < 30
    again = result.review(confirm=~young).review(reject=young)
    assert again.rows["changed"][changed].equals(~young[changed])


def test_little_is_still_needed_once_all_is_confirmed(any_result):
    changed = any_result.rows["changed"]
    again = any_result.review(confirm=changed)
    assert again.rows["changed"][~changed].sum() <= 0.1 * changed.sum()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_sheet_is_filled_in_and_read_back(result, tmp_path, suffix):
    path = tmp_path / f"edits.{suffix}"
    result.write_sheet(path)
    sheet = pd.read_csv(path, dtype=str) if suffix == "csv" else pd.read_excel(path, dtype=str)
    assert sorted(sheet["row"]) == list(X.index[result.rows["changed"]])
    sheet["verdict"] = [" Confirm", "REJECT", *[""] * (len(sheet) - 2)]
    (sheet[::-1].to_csv if suffix == "csv" else sheet[::-1].to_excel)(path, index=False)
    confirm, reject = (X.index == name for name in sheet["row"][:2])
    expected = result.review(confirm=confirm, reject=reject)
    pd.testing.assert_frame_equal(result.review(sheet=path).rows, expected.rows)


def test_users_text_stays_text_in_a_sheet(tmp_path):
    table = SEEN.rename(columns={"job": "=job"})
    result = run(table.assign(verdict=np.where(X["age"] > 40, "=1+1", "@no")), tolerance=0.1)
    result.write_sheet(tmp_path / "edits.xlsx")
    cells = [cell for row in load_workbook(tmp_path / "edits.xlsx").active for cell in row]
    assert {"=1+1", "=job", "verdict", "verdict (feature)"} <= {cell.value for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}


def test_bad_verdicts_are_named(result, tmp_path):
    path, changed = tmp_path / "edits.csv", result.rows["changed"]
    run(action="remove", tolerance=0.1).write_sheet(path)
    sheet = pd.read_csv(path)
    for verdict, words in ("maybe", "'maybe'"), ("reject", "did not propose"):
        sheet.assign(verdict=verdict).to_csv(path, index=False)
        with pytest.raises(ValueError, match=words):
            result.review(sheet=path)
    with pytest.raises(ValueError, match="both confirmed and rejected"):
        result.review(confirm=changed, reject=changed)
    with pytest.raises(ValueError, match="confirm"):
        result.review(confirm=[3, 4])


def test_the_trade_off_runs_from_nothing_to_the_repair(any_result):
    table = any_result.trade_off()
    assert len(table) >= 4
    assert table["changed"].is_monotonic_increasing
    assert table["distance"].iloc[-1] < table["distance"].iloc[0]
    assert list(table["chosen"]) == [False] * (len(table) - 1) + [True]
    assert list(table["accuracy"].iloc[[0, -1]]) == list(
        any_result.measures.loc["accuracy", ["before", "after"]]
    )
    assert not any_result.at(0).rows["changed"].any()


def test_any_point_is_a_repair_of_its_own(result, tmp_path):
    table = result.trade_off()
    result.at(2).save(tmp_path / "point.pkl")
    point = Repair.load(tmp_path / "point.pkl")
    assert point.rows["changed"].mean() == pytest.approx(table["changed"][2])
    assert point.measures.loc["statistical_parity", "after"] == pytest.approx(table["distance"][2])
    expected = pipeline().fit(SEEN, point.rows["label"])
    np.testing.assert_allclose(point.model.predict_proba(SEEN), expected.predict_proba(SEEN))
    assert not point.reached
    within = result.at(tolerance=table["distance"][2])
    assert within.reached
    pd.testing.assert_frame_equal(within.rows, point.rows)


@pytest.mark.parametrize("asked", [{}, {"point": 99}, {"point": 0.5}, {"tolerance": 0}])
def test_a_point_that_is_not_there_is_refused(result, asked):
    with pytest.raises(ValueError, match="Give"):
        result.at(**asked)


def unedited(model, y=Y):
    numbers = np.random.default_rng(0).normal(size=(len(y), 2))
    options = {"action": "relabel", "tolerance": 1, "favorable": 1, "seed": 0}
    return repair(numbers, y, sensitive_features=SEX, model=model, **options)


def test_a_bare_score_is_not_called_a_chance():
    found = unedited(RidgeClassifier()).explain(np.zeros(2))
    assert found.decisions.filter(like="chance").isna().all(axis=None)
    assert "If the model does not see the group" in found.note


def test_more_classes_give_the_favourable_ones_chance_and_say_what_accuracy_is():
    found = unedited(LogisticRegression(), np.arange(len(Y)) % 3)
    chance = found.explain(np.zeros(2)).decisions["chance_before"].item()
    assert chance == pytest.approx(found.full_model.predict_proba(np.zeros((1, 2)))[0, 1])
    assert "only the favourable classes from the others" in found.measures_note


def test_a_position_is_not_a_person(result):
    with pytest.raises(TypeError, match="row=3 is one value"):
        result.explain(3)


def test_the_recorded_model_has_no_memory_address():
    model = make_pipeline(FunctionTransformer(lambda X: X), LogisticRegression())
    described = unedited(model).record["settings"]["model"]
    assert "lambda" in described
    assert "0x" not in described
