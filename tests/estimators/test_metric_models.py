"""The metric gives each fitted model the columns, values and groups that it was trained on."""

import pickle

import keras
import numpy as np
import pandas as pd
import pytest
from aif360.sklearn.inprocessing import ExponentiatedGradientReduction
from aif360.sklearn.postprocessing import PostProcessingMeta, RejectOptionClassifier
from fairlearn.postprocessing import ThresholdOptimizer
from helpers import as_dataset, biased_frame, loans_table
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

from aif360_influence import IndividualFairnessMetric, from_dataframe
from aif360_influence.exceptions import ModelWarning

pytestmark = pytest.mark.filterwarnings("ignore:Blank cells")
ROLES = {"label": "deny", "favorable": "no", "protected": "sex", "privileged": "male"}
SWAP = {"sex": {"male": "female", "female": "male"}}


def trees(kind):
    if kind == "xgboost":
        return XGBClassifier(n_estimators=10, n_jobs=1)
    return LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1)


def pipeline(last, text=("sex", "job")):
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(
        make_column_transformer((encoder, list(text)), remainder="passthrough"), last
    )


@pytest.fixture
def table():
    table = loans_table(400).drop(columns="id")
    table.loc[::9, "income"], table.loc[::11, "job"] = np.nan, None
    return table


def assert_measures(metric, decide, X, twins, good):
    assert metric.accuracy() == np.mean(decide(X) == good)
    assert metric.individual_discrimination() == np.mean(decide(X) != decide(twins)) > 0


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(("kind", "text_labels"), [("lightgbm", True), ("xgboost", False)])
def test_a_pipeline_gets_the_tables_text_and_blanks(kind, text_labels, given, table):
    X, good = table.drop(columns="deny"), table["deny"] == "no"
    model = pipeline(trees(kind)).fit(X, table["deny"] if text_labels else 1 * good)
    rows = np.arange(399, 0, -2)
    data = from_dataframe(table, **ROLES).subset(rows)
    metric = IndividualFairnessMetric(data, model, uniform_size=300, table=table if given else None)
    metric, X = pickle.loads(pickle.dumps(metric)), X.iloc[rows]
    favorable = "no" if text_labels else 1
    assert_measures(metric, lambda X: model.predict(X) == favorable, X, X.replace(SWAP), good[rows])
    assert metric.individual_discrimination("uniform") > 0


def test_text_is_told_from_codes_where_the_names_are_the_same():
    table = loans_table(400).drop(columns=["id", "job"])
    data, good = from_dataframe(table, **ROLES), table["deny"] == "no"
    text = table.drop(columns="deny")
    codes = text.assign(sex=1.0 * (text["sex"] == "male"))
    for X, twins in ((text, text.replace(SWAP)), (codes, codes.assign(sex=1 - codes["sex"]))):
        model = pipeline(trees("lightgbm"), ["sex"]).fit(X, 1 * good)
        assert_measures(IndividualFairnessMetric(data, model), model.predict, X, twins, good)


def test_what_the_dataset_lost_is_asked_for_and_the_right_table_is_required(table):
    table = table.assign(age=18.0 + np.arange(400) * 7 % 60).drop(columns="sex")
    table["deny"] = table["deny"].where(table["age"] < 60, "yes")
    X = table.drop(columns="deny")
    model = pipeline(trees("lightgbm"), ["job"]).fit(X, table["deny"])
    data = from_dataframe(table, **ROLES | {"protected": "age", "privileged": "<60"})
    with pytest.raises(ValueError, match=r"'age', whose own values.*table="):
        IndividualFairnessMetric(data, model)
    with pytest.raises(ValueError, match="table and dataset differ"):
        IndividualFairnessMetric(data, model, table=table[::-1].reset_index(drop=True))
    metric = IndividualFairnessMetric(data, model, table=table)
    young, decisions = X["age"] < 60, model.predict(X)
    others = [X["age"][side].sample(400, replace=True, random_state=0) for side in (~young, young)]
    expected = np.mean(model.predict(X.assign(age=np.where(young, *others))) != decisions)
    assert metric.individual_discrimination() == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("model", [trees("lightgbm"), trees("xgboost"), LogisticRegression()])
def test_columns_are_matched_by_name_or_refused(model):
    frame = biased_frame().rename(columns={"debt": "old debt"})
    X, y = frame.drop(columns="granted"), frame["granted"]
    model.fit(X, y)
    metric = IndividualFairnessMetric(as_dataset(frame.iloc[:, ::-1]), model)
    assert_measures(metric, model.predict, X, X.assign(sex=1 - X["sex"]), y)
    with pytest.raises(ValueError, match=r"takes the columns.*'income'"):
        IndividualFairnessMetric(as_dataset(frame.rename(columns={"income": "pay"})), model)


def test_a_test_set_that_was_encoded_apart_is_sent_to_the_schema():
    table = loans_table().drop(columns="id")
    train = from_dataframe(table, **ROLES)
    X = pd.DataFrame(train.features, columns=train.feature_names)
    model = LogisticRegression(solver="newton-cholesky").fit(X, train.labels.ravel())
    with pytest.raises(ValueError, match=r"'job=cook'.*does not hold.*schema="):
        IndividualFairnessMetric(from_dataframe(table.query("job != 'cook'"), **ROLES), model)


def test_a_keras_model_may_end_in_two_softmax_units(biased):
    model = keras.Sequential([keras.Input((6,)), keras.layers.Dense(2, "softmax", use_bias=False)])
    model.set_weights([np.outer([0, 1, 0, 0, 0, 0], [-1, 1])])
    metric = IndividualFairnessMetric(biased, model)
    assert metric.selection_rate() == np.mean(biased.features[:, 1] > 0)


def test_a_blind_model_gets_only_its_own_columns(biased):
    frame = biased_frame()
    model = LogisticRegression().fit(frame[["debt", "income"]], frame["granted"])
    metric = IndividualFairnessMetric(biased, model)
    assert metric.accuracy() == model.score(frame[["debt", "income"]], frame["granted"])
    assert metric.individual_discrimination() == 0


@pytest.mark.parametrize("groups", ["codes", "words"])
def test_a_threshold_optimizer_gets_the_groups_as_it_knows_them(groups):
    table = loans_table(400).drop(columns=["id", "job"])
    X, y, data = (
        table[["income", "debt"]],
        1 * (table["deny"] == "no"),
        from_dataframe(table, **ROLES),
    )
    sex = table["sex"] if groups == "words" else 1 * (table["sex"] == "male")
    model = ThresholdOptimizer(estimator=LogisticRegression()).fit(X, y, sensitive_features=sex)
    metric = IndividualFairnessMetric(data, model, seed=0)
    expected = model.predict(X, sensitive_features=sex, random_state=0).mean()
    assert metric.selection_rate() == pytest.approx(expected, abs=0.03)
    assert abs(metric.statistical_parity_difference()) < 0.05 < metric.individual_discrimination()
    with pytest.raises(ValueError, match=r"'a'.*which are not those of 'sex'"):
        IndividualFairnessMetric(data, model.fit(X, y, sensitive_features=["a", "b"] * 200))


def test_estimators_of_aif360_get_the_groups_in_the_index(biased):
    X = biased_frame().set_index("sex", drop=False)
    y = X.pop("granted")
    twins = X.assign(sex=1 - X["sex"]).set_index("sex", drop=False)
    adjusted = RejectOptionClassifier("sex", margin=0.2)
    # AIF360 0.6.1 asks for this, which scikit-learn 1.7 took away.
    adjusted.__class__ = type(
        "Tagged", (type(adjusted),), {"_get_tags": lambda _: {"requires_proba": True}}
    )
    model = PostProcessingMeta(LogisticRegression(), adjusted, random_state=0).fit(X, y)
    assert_measures(IndividualFairnessMetric(biased, model), model.predict, X, twins, y)
    with pytest.raises(TypeError, match="adjusts another model's"):
        IndividualFairnessMetric(biased, model.postprocessor_)
    blind = ExponentiatedGradientReduction(
        "sex", LogisticRegression(), "DemographicParity", max_iter=5
    )
    metric = IndividualFairnessMetric(biased, blind.fit(X, y))
    assert metric.individual_discrimination() == 0 and metric.accuracy() > 0.7


def test_a_model_that_cannot_take_the_columns_gets_a_remedy(biased):
    model = make_pipeline(SimpleImputer(), LogisticRegression()).fit(np.eye(4), [0, 1, 0, 1])
    with pytest.raises(ValueError, match=r"(?s)could not decide on the columns 'sex'.*give a func"):
        IndividualFairnessMetric(biased, model)


def test_labels_that_the_dataset_reversed_are_not_read_in_silence():
    table = biased_frame()
    table["deny"] = 1 - table.pop("granted")
    X = table.drop(columns="deny")
    model = LogisticRegression().fit(X, table["deny"])
    data = from_dataframe(table, **ROLES | {"favorable": 0, "privileged": 1})
    with pytest.warns(ModelWarning, match="agrees with only.*table="):
        IndividualFairnessMetric(data, model)
    assert IndividualFairnessMetric(data, model, table=table).accuracy() == model.score(
        X, table["deny"]
    )
