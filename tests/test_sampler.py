import numpy as np
import pandas as pd
import pytest
from helpers import biased_frame, loans_table
from imblearn.pipeline import make_pipeline
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from aif360_influence import InfluenceSampler

pytestmark = pytest.mark.filterwarnings("ignore:The cell")
X = biased_frame()
y = X.pop("granted")


@parametrize_with_checks(
    [InfluenceSampler(0, max_removed=0, seed=0)],
    expected_failed_checks=lambda _: {"check_estimators_pickle": "it blanks the protected column"},
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("table", "prot_attr"),
    [
        (X, "sex"),
        (X.to_numpy(), 0),
        (X.set_index("sex", drop=False), "sex"),
        (X.set_index("sex", drop=False), None),
        (X.set_index("sex", drop=False).rename(columns={"sex": "encoder__sex_Male"}), "sex"),
    ],
)
def test_it_makes_the_pruners_selection_from_a_column_or_the_index(fitted, table, prot_attr):
    sampler = InfluenceSampler(prot_attr, seed=0)
    X_kept, y_kept = sampler.fit_resample(table, y.tolist())
    np.testing.assert_array_equal(sampler.sample_indices_, fitted.kept_indices_)
    assert type(X_kept) is type(table) and y_kept == y[fitted.kept_indices_].tolist()


def test_dtypes_and_a_repeating_index_are_kept():
    table = loans_table().drop(columns="id").astype({"job": "category"}).set_index("sex")
    labels = table.pop("deny")
    sampler = InfluenceSampler("sex", pos_label="no", seed=0)
    X_kept, y_kept = sampler.fit_resample(table, labels)
    assert len(X_kept) < len(table)
    pd.testing.assert_frame_equal(X_kept, table.iloc[sampler.sample_indices_])
    pd.testing.assert_series_equal(y_kept, labels.iloc[sampler.sample_indices_])


def test_dummies_with_a_dropped_level_are_flipped_as_one_attribute():
    table = X.drop(columns="job=clerk").rename(columns=lambda name: name.replace("=", "_"))
    table.index = pd.Index(X.filter(like="job").idxmax(axis=1), name="job")
    ours = InfluenceSampler(max_removed=0, seed=0).fit(table, y)
    named = InfluenceSampler("job=cook", max_removed=0, seed=0).fit(X.drop(columns="job=clerk"), y)
    assert ours.history_["observed"][0] == named.history_["observed"][0] > 0


def test_in_a_pipeline_under_cross_validation_and_grid_search():
    table = loans_table(400).drop(columns="id")
    labels = table.pop("deny")
    encoder = make_column_transformer((OneHotEncoder(), ["sex", "job"]), remainder=StandardScaler())
    pipeline = make_pipeline(InfluenceSampler("sex", seed=0), encoder, LogisticRegression())

    def consistency(model, rows, _):
        return np.mean(
            model.predict(rows.assign(sex="male")) == model.predict(rows.assign(sex="female"))
        )

    assert cross_val_score(pipeline, table, labels, cv=2, error_score="raise").min() > 0.7
    grid = {"influencesampler__max_removed": [0.0, 0.2]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring=consistency).fit(table, labels)
    assert search.best_params_ == {"influencesampler__max_removed": 0.2}


def test_mistakes_are_named():
    with pytest.raises(ValueError, match=r"prot_attr='race' is not in X.*'sex'"):
        InfluenceSampler("race").fit(X, y)
    with pytest.raises(ValueError, match="3 classes"):
        InfluenceSampler("sex").fit(X, np.arange(400) % 3)
    with pytest.raises(ValueError, match="index level 'id' has 400 values"):
        InfluenceSampler().fit(X.set_index(loans_table(400)["id"]), y)
    with pytest.raises(ValueError, match=r"'when' holds dates.*in an earlier step\.$"):
        InfluenceSampler("sex").fit(X.assign(when=pd.Timestamp("2020-01-01")), y)


def test_the_index_gives_the_groups_where_a_column_holds_the_raw_number():
    table = X.set_index(pd.Index(np.where(X["debt"] > 0, "high", "low"), name="debt"))
    with pytest.warns(UserWarning, match="varies within"):
        history = InfluenceSampler("debt", max_removed=0, seed=0).fit(table, y).history_
    assert history["observed"][0] > 0.1
