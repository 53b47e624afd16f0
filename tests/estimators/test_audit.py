import json
import pickle

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_difference
from lightgbm import LGBMClassifier
from pockets import loans, pipeline
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import TimeSeriesSplit
from sklearn.tree import DecisionTreeClassifier

from aif360_influence import audit
from aif360_influence.exceptions import ModelWarning

X, Y, SEX, _ = loans(1000, lead=0.8)
NUMBERS = X.select_dtypes("number")


@pytest.fixture(scope="module")
def model():
    return pipeline().fit(*loans(1000, seed=1)[:2])


def test_a_fitted_model_is_measured_as_it_is(model):
    weights = np.random.default_rng(0).integers(4, size=len(X))
    found = audit(X, Y, sensitive_features=SEX, model=model, sample_weight=weights)
    gap = demographic_parity_difference(
        Y, model.predict(X), sensitive_features=SEX, sample_weight=weights
    )
    assert found.distance == pytest.approx(gap)
    assert found.measures.loc["statistical_parity", "value"] == pytest.approx(gap)


def test_an_unfitted_model_is_measured_out_of_fold():
    tree = DecisionTreeClassifier()
    unfitted = audit(NUMBERS, Y, sensitive_features=SEX, model=tree, seed=0)
    assert not hasattr(tree, "tree_")
    fitted = audit(NUMBERS, Y, sensitive_features=SEX, model=tree.fit(NUMBERS, Y))
    assert unfitted.measures.loc["accuracy", "high"] < 0.8
    assert fitted.measures.loc["accuracy", "value"] == 1
    assert "flatter" in fitted.measures_note


def test_a_models_scores_are_shown_as_probabilities(model):
    bands = audit(X, Y, sensitive_features=SEX, model=model).calibration
    mean = np.average(bands["mean_score"], weights=bands["rows"])
    assert mean == pytest.approx(model.predict_proba(X)[:, 1].mean(), abs=0.01)


def test_cv_says_which_rows_are_held_out():
    found = audit(X, Y, sensitive_features=SEX, model=pipeline(), cv=TimeSeriesSplit(4))
    assert (found.groups["rows"].sum(), "800 held-out rows" in found.measures_note) == (800, True)


def test_columns_are_matched_by_name():
    trees = LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1).fit(NUMBERS, Y)
    same, turned = (
        audit(table, Y, sensitive_features=SEX, model=trees).measures
        for table in (NUMBERS, NUMBERS.iloc[:, ::-1])
    )
    pd.testing.assert_frame_equal(same, turned)


def test_decisions_stand_in_for_a_model(model):
    decisions = pd.Series(model.predict(X), X.index)
    found = audit(X, Y, sensitive_features=SEX, decisions=decisions.iloc[::-1])
    assert found.distance == audit(X, Y, sensitive_features=SEX, model=model).distance
    assert found.to_dict()["measures"]["auc"] == {"value": None, "low": None, "high": None}


def test_flips_are_counted_on_twins():
    seen = X.assign(sex=SEX)
    model = pipeline().fit(seen, Y.mask((SEX == "female") & (X["age"] < 40), 0))
    twins = seen.assign(sex=SEX.map({"male": "female", "female": "male"}))
    found = audit(seen, Y, sensitive_features="sex", model=model, target="flips")
    assert found.distance == pytest.approx(np.mean(model.predict(seen) != model.predict(twins)))
    assert found.distance > 0.1


def test_it_goes_into_json_and_a_pickle(model):
    found = audit(X, Y, sensitive_features=SEX, model=model, target="disparate_impact")
    plain = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert (plain["passed"], plain["tolerance"], plain["reference"]) == (False, 0.2, ["sex: male"])
    ratio = plain["groups"]["sex: female"]["disparate_impact"]["value"]
    assert ratio == pytest.approx(1 - plain["distance"])
    assert pickle.loads(pickle.dumps(found)).to_dict() == plain


@pytest.mark.parametrize(
    ("given", "decision"),
    [({"model": DummyClassifier()}, "approved"), ({"decisions": 0 * Y}, "refused")],
)
def test_one_decision_for_everybody_does_not_pass(given, decision):
    with pytest.warns(ModelWarning, match="same decision"):
        found = audit(X, Y, sensitive_features=SEX, **given)
    assert (found.distance, found.passed) == (0, False)
    assert f"everybody is {decision}" in found.summary()
    assert "same decision" in found.to_dict()["cautions"][0]


def test_the_digest_covers_the_decisions():
    first, again, other = (
        audit(X, Y, sensitive_features=SEX, decisions=each).record["sha256"]
        for each in (Y, Y.to_numpy(), Y.mask(X.index == X.index[0], 1 - Y))
    )
    assert first == again != other


def test_proxies_find_the_column_that_gives_the_group_away():
    table = X.assign(sex=SEX, club=np.where((SEX == "male") & (X["age"] % 5 > 0), "golf", None))
    found = audit(table, Y, sensitive_features="sex", decisions=Y, seed=0).proxies()
    assert list(found.index[:3]) == ["(all columns)", "club", "income"]
    assert "sex" not in found.index
    assert found["importance"].idxmax() == "club"
    assert found.loc["club", "low"] < 0.9 < found.loc["club", "high"]


def test_unrelated_columns_are_no_proxies():
    X, y, sex, _ = loans(1000, seed=2)
    groups = pd.DataFrame({"sex": sex, "job": X.pop("job")})
    found = audit(X, y, sensitive_features=groups, decisions=y, seed=0).proxies()
    assert (found["low"] < 0.5).all()


class Plain:
    def predict(self, X):
        return np.where(X["income"] > 45, "yes", "no")


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"model": Plain()}, TypeError, "fitted=True"),
        ({"model": Plain(), "fitted": True}, ValueError, "predicts '.*', but y holds 0, 1"),
        ({"fitted": True}, TypeError, "has no predict"),
        ({"decisions": Y[:5].to_numpy()}, ValueError, "decisions"),
        ({"decisions": Y, "model": Plain()}, ValueError, "takes the place of a model"),
        ({"decisions": Y, "target": "label_bias"}, ValueError, "Choose from"),
    ],
)
def test_bad_input_is_named(options, error, words):
    with pytest.raises(error, match=words):
        audit(X, Y, sensitive_features=SEX, **options)
