"""The same table in another coding, order or type gives the same result, or a warning."""

import numpy as np
import pandas as pd
import pytest
from helpers import loans_table
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from aif360_influence import IndividualFairnessMetric, InfluenceSampler, Schema, from_dataframe
from aif360_influence._tables.reading import read_problem
from aif360_influence.exceptions import DataWarning, ModelWarning

TABLE = loans_table(300)
X = TABLE[["income", "debt"]].assign(sex=(TABLE["sex"] == "male") * 1)
y = (TABLE["deny"] == "no") * 1
ROLES = {"label": "deny", "favorable": 1, "protected": "sex"}


@pytest.mark.parametrize(("male", "female"), [(1, 2), (0, 1)])
def test_a_protected_number_that_the_dataset_recoded_is_named(male, female):
    rows = X.assign(sex=np.where(X["sex"], male, female))
    model = LogisticRegression(max_iter=1000).fit(rows, y)
    data = from_dataframe(rows.assign(deny=y), **ROLES, privileged=male)
    with pytest.warns(ModelWarning, match="'sex' as 1 for privileged.*table="):
        IndividualFairnessMetric(data, model)
    assert IndividualFairnessMetric(data, model, table=rows).accuracy() == model.score(rows, y)


def test_columns_are_matched_by_name_behind_a_passthrough_step():
    trees = LGBMClassifier(n_estimators=10, n_jobs=1, verbose=-1)
    model = make_pipeline("passthrough", trees).fit(X, y)
    data = from_dataframe(X.iloc[:, ::-1].assign(deny=y), **ROLES, privileged=1)
    assert IndividualFairnessMetric(data, model).accuracy() == model.score(X, y)


@pytest.mark.filterwarnings("error::aif360_influence.exceptions.DataWarning")
def test_a_sampler_takes_categorical_labels_by_position():
    sampler = InfluenceSampler("sex", model=LogisticRegression(), max_removed=0)
    sampler.fit(X.set_axis(X.index + 1000), y.astype("category"))
    assert sampler.result_.rows["label"].tolist() == y.tolist()


def test_a_sampler_says_when_only_x_was_shuffled():
    with pytest.warns(DataWarning, match="index of y disagrees.*by position"):
        InfluenceSampler("sex", model=LogisticRegression(), max_removed=0).fit(X[::-1], y)


def test_fullwidth_letters_and_unseen_marks_make_no_new_level():
    rows = pd.DataFrame({"job": ["cook", "cook", "\uff43ook", "co\u200bok", "\ufeffcook", "clerk"]})
    assert Schema.learn(rows).encode(rows).sum().to_dict() == {"job=clerk": 1, "job=cook": 5}


def test_later_booleans_may_have_a_blank():
    schema = Schema.learn(pd.DataFrame({"owner": [True, False, False]}))
    with pytest.warns(DataWarning, match="blanks in 'owner'"):
        assert schema.encode(pd.DataFrame({"owner": [True, None]}))["owner"].tolist() == [1, 0]


@pytest.mark.parametrize("names", [[0.5, 1.5, 2.5], [("a", "x"), ("a", "y"), ("b", "x")]])
def test_a_sensitive_column_is_found_by_a_name_of_any_type(names):
    rows = X.set_axis(pd.Index(names), axis=1)
    for name in (rows.columns[2], rows.columns[2:]):
        problem = read_problem(rows, y, sensitive_features=name)
        assert problem.groups.codes.tolist() == X["sex"].tolist() and problem.space is not None
