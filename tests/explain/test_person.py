"""explain(): the pushes against training again, overturn(), and what a person reads."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from scipy.special import expit, logit
from sklearn import ensemble, linear_model
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier, XGBRegressor

from aif360_influence import MLP, CutoffClassifier, explain, repair
from aif360_influence._models import attribution
from aif360_influence.exceptions import ModelWarning

pytestmark = pytest.mark.filterwarnings(
    "ignore:X does not have valid feature names", "ignore::FutureWarning"
)
rng = np.random.default_rng(0)
X = rng.normal(size=(600, 3))
y = 1 * (rng.random(600) < expit(X @ [1.5, -1, 0] - 0.8))
PERSON = np.array([[0.5, 0.3, -0.4]])
EXACT = {"solver": "newton-cholesky", "tol": 1e-10}


def score(model, rows=PERSON):
    if hasattr(model, "predict_proba"):
        return logit(model.predict_proba(rows)[:, 1])
    return model.decision_function(rows)


def without(model, rows, X=X, y=y):
    return clone(model).fit(np.delete(X, rows, axis=0), np.delete(y, rows))


LINEAR = {
    "penalised": LogisticRegression(C=0.05, **EXACT),
    "unpenalised": LogisticRegression(C=np.inf, **EXACT),
    "class weights": LogisticRegression(class_weight={0: 1, 1: 6}, C=0.05, **EXACT),
    "balanced": LogisticRegression(class_weight="balanced", **EXACT),
    "searched": linear_model.LogisticRegressionCV(Cs=[0.02], cv=2, **EXACT),
    "liblinear": LogisticRegression(C=0.02, solver="liblinear", tol=1e-10),
    "no intercept": LogisticRegression(fit_intercept=False, **EXACT),
    "ridge": linear_model.RidgeClassifier(alpha=30),
    "svm": LinearSVC(C=0.02, tol=1e-10),
}


@pytest.mark.parametrize("name", LINEAR)
def test_a_linear_models_push_is_what_leaving_the_row_out_does(name):
    model = clone(LINEAR[name]).fit(X[:150], y[:150])
    pushes = explain(model, X[:150], y[:150], PERSON).pushes[:12]
    real = [(score(model) - score(without(model, row, X[:150], y[:150])))[0] for row in range(12)]
    np.testing.assert_allclose(pushes, real, atol=0.04 * np.abs(real).max())


def test_weights_the_favourable_class_and_the_form_of_the_table_are_followed(monkeypatch):
    weights = 1.0 + 9 * (X[:, 2] > 0)
    model = LogisticRegression(C=0.01, **EXACT).fit(X, y, weights)
    pushes = explain(model, X, y, PERSON, sample_weight=weights).pushes
    row = pushes.argmin()
    again = clone(model).fit(X, y, weights * (np.arange(600) != row))
    assert pushes[row] == pytest.approx((score(model) - score(again))[0], rel=0.03)
    turned = explain(model, sparse.csr_array(X), y, PERSON, sample_weight=weights, favorable=0)
    np.testing.assert_allclose(turned.pushes, -pushes)
    monkeypatch.setattr(attribution, "_MOST_INVERTED", 2)
    wide = explain(model, X, y, PERSON, sample_weight=weights, seed=1)
    assert np.corrcoef(wide.pushes, pushes)[0, 1] > 0.999


TREES = {
    "lightgbm": LGBMClassifier(n_estimators=30, num_leaves=6, n_jobs=1, verbose=-1),
    "xgboost": XGBClassifier(n_estimators=30, max_depth=2, learning_rate=0.2, n_jobs=1),
    "histogram": ensemble.HistGradientBoostingClassifier(max_iter=20, max_leaf_nodes=6),
    "classic": ensemble.GradientBoostingClassifier(n_estimators=20, random_state=0),
    "forest": ensemble.RandomForestClassifier(15, min_samples_leaf=15, random_state=0),
}


@pytest.mark.parametrize("model", [*TREES.values(), MLP(seed=0)], ids=[*TREES, "network"])
def test_the_forecast_agrees_with_retraining(model):
    model = clone(model).fit(X, y)
    ratios = []
    for person in X[np.abs(score(model, X)) < 0.7][:5, None] + 0.01:
        pushes = explain(model, X, y, person).pushes
        rows = pushes.argsort()[:20]
        ratios.append(
            (score(model, person) - score(without(model, rows), person))[0] / pushes[rows].sum()
        )
    assert 0.6 < np.median(ratios) < 1.7


def test_another_model_is_said_to_be_rough_and_how_rough():
    found = explain(GaussianNB().fit(X, y), X, y, PERSON)
    assert "stands in for the model. They are rough. In a check on 4 other people" in found.note
    frozen = explain(FrozenEstimator(clone(TREES["xgboost"]).fit(X, y)), X, y, PERSON)
    assert "could not be checked" in frozen.note
    with pytest.raises(ValueError, match="cannot be trained again"):
        frozen.overturn()


@pytest.mark.parametrize(
    "person", [PERSON, PERSON + 0.9 * np.eye(3)[0]], ids=["refused", "approved"]
)
@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        TREES["lightgbm"],
        FixedThresholdClassifier(LogisticRegression(), threshold=0.55),
    ],
)
def test_overturn_gives_few_rows_that_do_turn_the_decision(model, person):
    model = clone(model).fit(X, y)
    rows = explain(model, X, y, person).overturn()["position"].to_numpy()
    assert without(model, rows).predict(person) != model.predict(person)
    assert without(model, rows[: len(rows) * 2 // 3]).predict(person) == model.predict(person)


def test_overturn_keeps_a_cutoff_and_gives_up_on_a_clear_case():
    inner = LogisticRegression().fit(X, y)
    rows = explain(CutoffClassifier(inner, 0.36, [1]), X, y, [[0.3, 0.3, 0]]).overturn()["position"]
    assert 0.36 < without(inner, rows).predict_proba([[0.3, 0.3, 0]])[0, 1] < 0.4
    assert explain(inner, X, y, [[-4, 4, 0]]).overturn() is None


def test_overturn_refuses_rows_that_the_model_did_not_train_on():
    model = LogisticRegression().fit(X, 1 - y)
    with pytest.raises(ValueError, match="Give the rows and weights that it was trained on"):
        explain(model, X, y, PERSON - 2 * np.eye(3)[0]).overturn()


def test_a_model_or_rows_that_changed_are_explained_afresh():
    model, labels = LogisticRegression().fit(X, y), y.copy()
    first = explain(model, X, labels, PERSON).pushes
    labels[first.argmin()] = 1
    assert explain(model, X, labels, PERSON).pushes[first.argmin()] > 0
    model.set_params(C=0.001).fit(X, labels)
    assert np.abs(explain(model, X, labels, PERSON).pushes).max() < np.abs(first).max() / 2


TABLE = pd.DataFrame(
    {"income": (50 + 10 * X[:, 0]).round(), "sex": np.where(X[:, 1] > 0, "female", "male")}
)
DENY = pd.Series(np.where(y, "no", "yes"), name="deny")
ENCODED = make_pipeline(
    make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough"),
    LogisticRegression(**EXACT),
)
ANNA = {"income": 58, "sex": "female"}


def test_a_twins_pushes_are_on_the_gap_between_the_two():
    model, pair = clone(ENCODED).fit(TABLE, DENY), pd.DataFrame([ANNA, ANNA | {"sex": "male"}])
    found = explain(
        model, TABLE, DENY, ANNA, favorable="no", sensitive_features="sex", about="twin"
    )
    assert found.decisions["favorable"].to_dict() == {"person": False, "twin (sex: male)": True}
    row, push = found.against[["position", "push"]].iloc[0]
    again = clone(model).fit(TABLE.drop(row), DENY.drop(row))
    assert push == pytest.approx(np.diff(score(model, pair) - score(again, pair))[0], rel=0.03)
    with pytest.raises(ValueError, match="A twin differs in a protected column"):
        explain(model, TABLE, DENY, ANNA, favorable="no", about="twin")


def test_the_printed_form_the_plot_and_the_pickle():
    model = clone(ENCODED).fit(TABLE, DENY)
    found = explain(model, TABLE, DENY, ANNA, favorable="no", sensitive_features="sex", count=3)
    chance, text = model.predict_proba(pd.DataFrame([ANNA]))[0, 0], repr(found)
    assert text.startswith(
        f"This person gets an unfavourable decision (the model gives a good outcome {chance:.0%})."
    )
    assert f"row {found.against.index[0]}" in text and max(map(len, text.splitlines())) <= 96
    widths = [bar.get_width() for bar in found.plot().patches]
    np.testing.assert_allclose(widths, [*found.towards["push"], *found.against["push"][::-1]])
    saved = pickle.dumps(found)
    assert repr(pickle.loads(saved)) == text and b"LogisticRegression" not in saved
    with pytest.raises(ValueError, match="Call explain again"):
        pickle.loads(saved).overturn()


def test_rows_whose_index_repeats_are_told_apart_by_position():
    table = pd.DataFrame(X, pd.Index(TABLE["sex"]), list("abc"))
    found = explain(LogisticRegression().fit(table, y), table, y, table.iloc[[3]], count=1)
    position = found.against["position"].item()
    assert found.against["a"].item() == X[position, 0] and f"position {position}" in repr(found)


def test_a_repairs_explanation_is_that_of_its_model():
    roles = {"favorable": "no", "sensitive_features": "sex"}
    result = repair(TABLE, DENY, **roles, model=ENCODED, target="flips", action="relabel", seed=0)
    plain = explain(result.full_model, TABLE, DENY, ANNA, **roles, about="twin")
    np.testing.assert_allclose(result.explain(ANNA, about="twin").pushes, plain.pushes)
    assert result.explain(ANNA).overturn()["position"].equals(plain.overturn()["position"])


@pytest.mark.filterwarnings("error")
def test_a_repairs_explanation_marks_the_changed_rows_and_warns_of_nothing():
    table = pd.DataFrame(X, columns=["a", "b", "changed"])
    model = ensemble.GradientBoostingClassifier(n_estimators=5)
    result = repair(
        table, y, sensitive_features=np.arange(600) % 2, model=model, tolerance=0.5, seed=0
    )
    rows = result.explain(table[:1]).against
    assert rows["changed"].tolist() == result.rows["changed"][rows.index].tolist()
    assert rows["changed (feature)"].tolist() == table["changed"][rows.index].tolist()


def test_a_column_that_the_model_never_saw_stays_out_of_its_retraining():
    table = pd.DataFrame(X, columns=list("abc"))
    model, wider = LogisticRegression().fit(table, y), table.assign(outcome=y).iloc[:, ::-1]
    person = {"a": 0.5, "b": 0.3, "c": -0.4, "outcome": 0}
    first, second = (explain(model, rows, y, person).overturn() for rows in (table, wider))
    assert first["position"].equals(second["position"])


PAY = 40_000 + X @ [6000, -3000, 0] + rng.normal(0, 4000, 600)


@pytest.mark.parametrize(
    ("model", "rows", "within"),
    [
        (linear_model.LinearRegression(), 1, 1e-6),
        (linear_model.Ridge(300), 1, 1e-6),
        (linear_model.ElasticNet(), 20, 0.3),
        (LGBMRegressor(n_estimators=30, num_leaves=6, n_jobs=1, verbose=-1), 20, 0.7),
        (XGBRegressor(n_estimators=30, max_depth=2, n_jobs=1), 20, 0.7),
        (ensemble.HistGradientBoostingRegressor(max_iter=20, max_leaf_nodes=6), 20, 0.7),
        (ensemble.RandomForestRegressor(15, min_samples_leaf=15, random_state=0), 20, 0.7),
        (KNeighborsRegressor(30), 20, 0.7),
    ],
)
def test_a_regressors_pushes_are_in_the_amounts_unit(model, rows, within):
    model, ratios = clone(model).fit(X, PAY), []
    for person in X[:3, None] + 0.01:
        found = explain(model, X, PAY, person, count=rows)
        again = without(model, found.against["position"], y=PAY)
        ratios.append(
            (model.predict(person) - again.predict(person))[0] / found.against["push"].sum()
        )
    assert np.median(ratios) == pytest.approx(1, abs=within)
    assert found.decisions["amount"].item() == pytest.approx(model.predict(person)[0])
    assert found.against["label"].tolist() == PAY[found.against["position"]].tolist()


def test_a_repair_of_prices_is_explained_in_prices():
    options = {"target": "equal_means", "higher_is_better": False, "seed": 0}
    model = XGBRegressor(n_estimators=10, max_depth=2, n_jobs=1)
    result = repair(X, PAY, sensitive_features=X[:, 1] > 0, model=model, **options)
    found = result.explain(PERSON, repaired=True)
    before, after = (each.predict(PERSON)[0] for each in (result.full_model, result.model))
    assert before == pytest.approx(clone(model).fit(X, PAY).predict(PERSON)[0])
    assert repr(found).startswith(
        f"This person gets the amount {before:,.6g} before the repair, and the amount {after:,.6g}"
    )
    assert found.towards["label"].mean() > found.against["label"].mean()
    with pytest.raises(ValueError, match="no decision to overturn"):
        found.overturn()


def test_rows_that_a_linear_model_did_not_learn_from_are_noticed():
    weights = 1.0 + 2 * y
    model = LogisticRegression().fit(X[:300], y[:300], weights[:300])
    with warnings.catch_warnings(action="error", category=ModelWarning):
        explain(model, X[:300], y[:300], X[0], sample_weight=weights[:300])
    for rows, given in (slice(300), None), (slice(300, None), weights[300:]):
        with pytest.warns(ModelWarning, match="these pushes are not its own"):
            explain(model, X[rows], y[rows], X[0], sample_weight=given)
