"""Any classifier that fits by itself can be repaired and audited, and decides as it did."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_sampler
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    AdaBoostClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    ShuffleSplit,
    StratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import has_fit_parameter
from xgboost import XGBClassifier
from xgboost.callback import EarlyStopping

from aif360_influence import RepairedClassifier, audit, explain, repair
from aif360_influence._models.learners import as_learner
from aif360_influence._tables.problem import Edits
from aif360_influence._tables.reading import read_problem

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")


def people(rows, seed=0):
    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.5
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    X["b"] += male
    y = 1 * (1.5 * X["a"] + X["b"] + 0.5 * X["c"] - 0.5 + rng.logistic(size=rows) > 0)
    return X, y.to_numpy(), np.where(male, "m", "f")


X, y, SEX = people(1200)
NEW, NEW_Y, NEW_SEX = people(6000, seed=1)
UNEVEN = np.where(np.arange(1200) % 4, 0.1, 4)
WORDS = np.array(["no", "yes"])


def gap(model):
    return np.ptp(pd.Series(model.predict(NEW)).groupby(NEW_SEX).mean().to_numpy())


def trained(model, labels=y, rows=X, weights=None, **fit_params):
    """The copy that a repair trains, with no edits."""
    options = {"favorable": max(labels), "tolerance": 0.99, "max_changed": 0, "seed": 0}
    face = RepairedClassifier(model, **options)
    return face.fit(
        rows, labels, sensitive_features=SEX, sample_weight=weights, **fit_params
    ).estimator_


def xgboost(**more):
    return XGBClassifier(**{"n_estimators": 8, "max_depth": 2, "n_jobs": 1} | more)


def search(model, **grid):
    return GridSearchCV(model, grid, cv=2)


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(xgboost(), threshold=0.8),
        TunedThresholdClassifierCV(xgboost(), scoring="f1", cv=2, thresholds=10),
        search(make_pipeline(StandardScaler(), FixedThresholdClassifier(xgboost(), threshold=0.8))),
        VotingClassifier([("trees", xgboost())], voting="hard"),
    ],
    ids=["fixed", "tuned", "search", "hard vote"],
)
def test_xgboost_decides_the_same_under_any_labels(model):
    counts, words = trained(model), trained(model, WORDS[y])
    np.testing.assert_array_equal(words.predict(NEW), WORDS[counts.predict(NEW)])
    assert b"aif360_influence" not in pickle.dumps(words)


def test_a_threshold_keeps_the_label_that_it_is_for():
    model = FixedThresholdClassifier(xgboost(), threshold=0.8, pos_label="no")
    words = trained(model, WORDS[y])
    assert np.array_equal(words.predict(NEW) == "no", words.predict_proba(NEW)[:, 0] >= 0.8)


LINEAR = LogisticRegression()
ADABOOST = AdaBoostClassifier(LogisticRegression(C=1e4), n_estimators=1)
COMPOSITES = {
    "calibrated search": CalibratedClassifierCV(search(LINEAR), cv=2, ensemble=False),
    "AdaBoost in a search": search(ADABOOST),
    "AdaBoost in a vote": VotingClassifier([("a", ADABOOST)], voting="soft"),
    "AdaBoost in a stack": StackingClassifier([("a", ADABOOST)], cv=2),
    "swapped step": search(Pipeline([("last", GaussianNB())]), last=[LINEAR]),
    "imputer": search(
        make_pipeline(IterativeImputer(LinearRegression(), skip_complete=True), LINEAR)
    ),
    "SMOTE": with_sampler(SMOTE(), LINEAR),
    "neighbours": KNeighborsClassifier(40),
}


@pytest.mark.parametrize("name", COMPOSITES)
def test_weights_close_the_gap_of_any_model(name):
    model = COMPOSITES[name]
    result = repair(X, y, sensitive_features=SEX, model=model, tolerance=0.03, seed=0)
    assert type(result.model) is type(model)
    assert gap(result.model) < 0.08 < 0.17 < gap(result.full_model)


@pytest.mark.parametrize("cv", [3, StratifiedKFold(3, shuffle=True), ShuffleSplit(1)])
def test_repeated_rows_do_not_leak_across_the_folds_of_a_search(cv):
    """With a row's copies on both sides, one neighbour would seem nearly always right."""
    model = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 40]}, cv=cv)
    fitted = trained(model, weights=UNEVEN)
    assert fitted.cv_results_["mean_test_score"][0] < 0.8
    assert fitted.best_params_ == {"n_neighbors": 40}


def test_repeated_rows_do_not_leak_through_a_target_encoder():
    encoder = make_column_transformer((TargetEncoder(), ["noise"]), remainder="passthrough")
    rows = X.assign(noise=np.arange(1200) // 4)
    fitted = trained(search(make_pipeline(encoder, LINEAR)), rows=rows, weights=UNEVEN)
    assert abs(fitted.best_estimator_[-1].coef_[0, 0]) < 1.5


@pytest.mark.parametrize("model", [DecisionTreeClassifier(min_samples_leaf=20), LINEAR])
def test_the_scale_of_the_weights_does_not_matter(model):
    ones, shares = (
        repair(X, y, sensitive_features=SEX, model=model, sample_weight=np.full(1200, w), seed=0)
        for w in (1, 1 / 1200)
    )
    assert ones.rows["changed"].any() and ones.rows["changed"].equals(shares.rows["changed"])
    np.testing.assert_allclose(ones.model.predict_proba(NEW), shares.model.predict_proba(NEW))


STOPPING = xgboost(n_estimators=300, learning_rate=0.6, early_stopping_rounds=2)


def test_early_stopping_uses_a_slice_of_the_training_rows():
    model = repair(X, y, sensitive_features=SEX, model=STOPPING, tolerance=0.05, seed=0).model
    assert 0 < model.best_iteration < 100 and gap(model) < 0.12
    light = LGBMClassifier(learning_rate=0.6, early_stopping_round=2, n_jobs=1, verbose=-1)
    assert 0 < trained(light).best_iteration_ < 50


def test_early_stopping_uses_the_rows_that_the_user_passes(capsys):
    ours = trained(STOPPING, eval_set=[(NEW, NEW_Y)])
    assert capsys.readouterr().out == ""
    assert ours.evals_result() == clone(STOPPING).fit(X, y, eval_set=[(NEW, NEW_Y)]).evals_result()


@pytest.mark.parametrize("given", [False, True])
def test_the_rows_to_stop_on_go_through_the_pipeline(given):
    encoder = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    rows, new = X.assign(sex=SEX), NEW.assign(sex=NEW_SEX)
    params = {"eval_set": [(new, WORDS[NEW_Y])]} if given else {}
    model = trained(make_pipeline(encoder, STOPPING), WORDS[y], rows, **params)
    assert model[-1].estimators_[0].best_iteration < 100
    assert model.score(new, WORDS[NEW_Y]) > 0.74


@pytest.mark.parametrize("model", [search(LINEAR), STOPPING])
def test_the_model_that_is_handed_out_holds_no_rows(model):
    stored = pickle.dumps(trained(model, weights=1.0 + y))
    assert not any(value.tobytes() in stored for value in X["a"].to_numpy()[:50])
    assert b"aif360_influence" not in stored


def measure(name, model, rows=NEW, **options):
    found = audit(rows, NEW_Y, sensitive_features=NEW_SEX, model=model, **options)
    return found.measures.loc[name, "value"]


def test_the_auc_is_scikit_learns():
    svm = LinearSVC().fit(X, y)
    assert measure("auc", svm) == pytest.approx(roc_auc_score(NEW_Y, svm.decision_function(NEW)))
    assert measure("auc", svm, favorable=0) == pytest.approx(measure("auc", svm))
    # Copies of its columns make it sure of nearly everyone.
    rows, sure = np.tile(NEW, 20), GaussianNB().fit(np.tile(X, 20), y)
    expected = roc_auc_score(NEW_Y, sure.predict_proba(rows)[:, 1])
    assert measure("auc", sure, rows) == pytest.approx(expected)
    assert measure("auc", GaussianNB(), rows, seed=0) == pytest.approx(expected, abs=0.01)


class Wrapper(BaseEstimator):
    """scikit-learn cannot tell that it is fitted, as no attribute ends in an underscore."""

    def fit(self, X, y):
        self.inner = LogisticRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.inner.predict(X)


def test_a_fitted_wrapper_is_measured_as_it_is_or_refused():
    strict = Wrapper().fit(X, 1 * (X["b"] > 1.5))
    assert measure("selection_rate", strict) == pytest.approx(strict.predict(NEW).mean())
    assert measure("selection_rate", Wrapper()) == pytest.approx(0.5, abs=0.03)
    with pytest.raises(TypeError, match="Give fitted=True"):
        measure("selection_rate", strict, NEW[["a", "b"]])


def test_a_random_predict_repeats_for_a_seed_and_flips_nobody_by_chance(monkeypatch):
    blind = make_pipeline(make_column_transformer(("passthrough", list("abcd"))), LINEAR)
    model = ExponentiatedGradient(
        blind,
        DemographicParity(),
        max_iter=6,
        sample_weight_name="logisticregression__sample_weight",
    ).fit(X.assign(sex=1 * (SEX == "m")), y, sensitive_features=SEX)
    rows = NEW.assign(sex=1 * (NEW_SEX == "m"))
    assert not np.array_equal(model.predict(rows), model.predict(rows))
    # Twins of a large table are made in blocks.
    monkeypatch.setattr("aif360_influence._tables.pairs.rows_per_block", lambda _: 2500)
    first, second = (
        audit(rows, NEW_Y, sensitive_features="sex", model=model, seed=0) for _ in range(2)
    )
    assert first.distance == second.distance
    assert first.measures.loc["flips", "value"] == 0


@pytest.mark.parametrize(
    "model",
    [
        LGBMClassifier(learning_rate=0.6, n_iter_no_change=2, n_jobs=1, verbose=-1),
        xgboost(n_estimators=300, learning_rate=0.6, callbacks=[EarlyStopping(rounds=2)]),
    ],
)
def test_early_stopping_goes_by_other_names_too(model):
    fitted = trained(model)
    assert 0 < (getattr(fitted, "best_iteration_", 0) or fitted.best_iteration) < 50


@pytest.mark.skipif(
    not has_fit_parameter(HistGradientBoostingClassifier, "X_val"), reason="from scikit-learn 1.7"
)
def test_no_one_is_in_both_the_training_rows_and_those_to_stop_on():
    # The labels are noise, so only a person's own copies could reward more rounds.
    people = np.repeat(np.arange(200), 5)
    noise = np.random.default_rng(0).integers(2, size=200)[people]
    problem = read_problem(
        X.iloc[people].to_numpy(), noise, sensitive_features=SEX[people], subjects=people
    )
    model = make_pipeline(StandardScaler(), HistGradientBoostingClassifier(early_stopping=True))
    fitted = as_learner(model, X.shape[1]).fit(problem, Edits.none(problem), 0).model
    assert fitted[-1].n_iter_ < 30


def test_raw_margins_are_log_odds():
    raw, usual = (
        xgboost(objective=f"binary:{name}", base_score=0.5 * (name == "logistic")).fit(X, y)
        for name in ("logitraw", "logistic")
    )
    first, second = (
        explain(model, X, y, NEW[:1]).decisions["chance"].item() for model in (raw, usual)
    )
    assert first == pytest.approx(second, abs=1e-5)
    assert measure("auc", raw) == pytest.approx(
        roc_auc_score(NEW_Y, raw.predict(NEW, output_margin=True))
    )
    model = repair(X, y, sensitive_features=SEX, model=raw, approval_rate=0.1, seed=0).model
    assert model.predict(NEW).mean() == pytest.approx(0.1, abs=0.03)
    assert 0 < model.predict_proba(NEW).min() < model.predict_proba(NEW).max() < 1


class CopiesItsSettings:
    """As CatBoost does, so that scikit-learn cannot clone it with a list."""

    def __init__(self, columns):
        self.columns = columns

    def __sklearn_tags__(self):
        return BaseEstimator().__sklearn_tags__()

    def get_params(self, deep=True):
        return copy.deepcopy({"columns": self.columns})

    def fit(self, X, y):
        self.inner_ = LogisticRegression().fit(X[list(self.columns)], y)
        return self

    def predict(self, X):
        return self.inner_.predict(X[list(self.columns)])


def test_a_model_that_copies_its_lists_is_trained():
    with pytest.raises(RuntimeError, match="Cannot clone"):
        clone(CopiesItsSettings(["a"]))
    assert trained(CopiesItsSettings(["a"])).inner_.feature_names_in_.tolist() == ["a"]
    assert trained(make_pipeline(CopiesItsSettings(["a"])))[0].inner_.n_features_in_ == 1


def test_catboost_with_a_list_of_categories():
    catboost = pytest.importorskip("catboost")
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model, rows = catboost.CatBoostClassifier(20, cat_features=["sex"], **quiet), X.assign(sex=SEX)
    result = repair(rows, y, sensitive_features="sex", model=model, target="flips", seed=0)
    assert result.model.score(rows, y) > 0.7
    assert "rounds of boosting" in explain(result.full_model, rows, y, rows[:1]).note


@pytest.mark.parametrize("around", [lambda model: model, CalibratedClassifierCV, make_pipeline])
def test_a_frozen_model_cannot_be_repaired(around):
    frozen = FrozenEstimator(LogisticRegression().fit(X, y))
    with pytest.raises(ValueError, match="cannot be retrained, as its classifier is frozen"):
        repair(X, y, sensitive_features=SEX, model=around(frozen))
