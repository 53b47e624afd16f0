import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import biased_frame, loans_table
from imblearn.pipeline import make_pipeline
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from xgboost import XGBClassifier

from aif360_influence import MLP, InfluencePruner, InfluenceSampler
from aif360_influence._estimators import sampler as sampler_module
from aif360_influence.exceptions import RepairWarning

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")
X = biased_frame()
y = X.pop("granted")


def test_estimator_checks_pass_while_rows_are_removed(monkeypatch):
    removed, carry_out = [], sampler_module.carry_out

    def counting(task):
        result = carry_out(task)
        removed.append(result.rows["changed"].sum())
        return result

    monkeypatch.setattr(sampler_module, "carry_out", counting)
    refused = {"check_estimators_pickle": "it blanks the protected column"}
    # Their classes lie far apart, so only distant twins get different decisions.
    options = {"similarity": 0.3, "method": "paper", "stop": "grid_minimum", "guards": False}
    cheaply = {"model": MLP((), steps=15), "chunk_size": 0.2, "pairs_per_row": 30}
    sampler = InfluenceSampler(0, seed=0, **options, **cheaply)
    with warnings.catch_warnings(action="ignore"):
        check_estimator(sampler, expected_failed_checks=refused)
    assert np.count_nonzero(removed) > len(removed) / 2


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
    with pytest.raises(ValueError, match="'id' has 400 different values"):
        InfluenceSampler().fit(X.set_index(loans_table(400)["id"]), y)
    with pytest.raises(ValueError, match=r"'when' holds dates.*Convert or drop it"):
        InfluenceSampler("sex").fit(X.assign(when=pd.Timestamp("2020-01-01")), y)


def test_the_index_gives_the_groups_where_a_column_holds_the_raw_number():
    table = X.set_index(pd.Index(np.where(X["debt"] > 0, "high", "low"), name="debt"))
    history = InfluenceSampler("debt", max_removed=0, seed=0).fit(table, y).history_
    assert history["observed"][0] > 0.1


@pytest.mark.parametrize(
    "trees",
    [XGBClassifier(n_estimators=20, max_depth=3), LGBMClassifier(n_estimators=20, verbose=-1)],
    ids=["xgboost", "lightgbm"],
)
def test_a_pipeline_of_trees_gets_the_raw_table_with_its_text_blanks_and_labels(trees):
    table = loans_table(600).drop(columns="id")
    table.loc[::11, "income"], table.loc[::13, "job"] = np.nan, None
    labels = table.pop("deny")
    encoder = make_column_transformer((OneHotEncoder(), ["sex", "job"]), remainder="passthrough")
    model = Pipeline([("encode", encoder), ("trees", trees.set_params(n_jobs=1))])
    sampler = InfluenceSampler("sex", model=model, pos_label="no", seed=0)
    X_kept, _ = sampler.fit_resample(table, labels)
    pd.testing.assert_frame_equal(X_kept, table[~sampler.result_.rows["changed"]])

    def flips(fitted):
        men, women = (fitted.predict(table.assign(sex=sex)) for sex in ("male", "female"))
        assert set(men) == {"no", "yes"}
        return np.mean(men != women)

    assert flips(sampler.result_.model) < flips(sampler.result_.full_model) / 2


def test_it_has_the_pruners_options_with_the_same_defaults_and_effect(biased):
    ours, theirs = InfluenceSampler().get_params(), InfluencePruner().get_params()
    del ours["prot_attr"], ours["pos_label"], theirs["privileged_groups"]
    assert ours | {"unprivileged_groups": None} == theirs
    options = {"method": "paper", "stop": "grid_minimum", "damping": 0.1, "guards": False}
    options |= {"model": MLP(()), "max_removed": 0.04, "pairs_per_row": 10, "seed": 0}
    sampler = InfluenceSampler("sex", **options).fit(X, y)
    assert sampler.history_["removed_rows"].tolist() == [0, 4, 8, 12, 16]
    np.testing.assert_allclose(sampler.scores_, InfluencePruner(**options).fit(biased).scores_)


def test_a_missed_aim_is_warned_of_at_the_callers_line():
    with pytest.warns(RepairWarning, match="missed.*max_removed") as caught:
        sampler = InfluenceSampler("sex", model=MLP(()), max_removed=0.01, seed=0).fit(X, y)
    assert caught[0].filename == __file__ and sampler.result_.stop_reason == "budget"
    assert sampler.stop_reason_ == sampler.result_.stop_reason.sentence
