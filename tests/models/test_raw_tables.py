"""Boosted trees in a Pipeline, on a table with text, blanks, IDs and text labels."""

import numpy as np
import polars as pl
import pytest
from helpers import as_dataset, biased_frame, loans_table
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

from aif360_influence import (
    IndividualFairnessMetric,
    InfluencePruner,
    InfluenceSampler,
    from_dataframe,
    repair,
)

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")
TABLE = loans_table(400)
TABLE.loc[::9, "income"], TABLE.loc[::11, "job"] = np.nan, None
X, y = TABLE.drop(columns="deny"), TABLE["deny"]
TREES = {
    "xgboost": XGBClassifier(n_estimators=8, max_depth=3, n_jobs=1),
    "lightgbm": LGBMClassifier(n_estimators=15, max_depth=3, n_jobs=1, verbose=-1),
}


def pipeline(kind):
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["sex", "job"]
    columns = make_column_transformer(text, ("passthrough", ["income", "debt"]))
    return make_pipeline(columns, TREES[kind])


@pytest.mark.parametrize(("kind", "form"), [("xgboost", pl.from_pandas), ("lightgbm", lambda X: X)])
def test_repair_closes_the_gap_and_the_metric_reads_its_models(kind, form):
    options = {"sensitive_features": "sex", "favorable": "no", "model": pipeline(kind), "seed": 0}
    result = repair(form(X), y, **options)
    data = from_dataframe(
        TABLE, label="deny", favorable="no", protected="sex", privileged="male", ignore="id"
    )
    gaps = []
    for model in (result.full_model, result.model):
        granted, women = model.predict(form(X)) == "no", X["sex"] == "female"
        gaps.append(granted[women].mean() - granted[~women].mean())
        metric = IndividualFairnessMetric(data, model, table=form(TABLE))
        assert metric.statistical_parity_difference() == pytest.approx(gaps[-1])
    assert abs(gaps[1]) < abs(gaps[0]) / 2


@pytest.mark.parametrize("kind", TREES)
def test_the_sampler_lowers_the_pipelines_flips(kind):
    sampler = InfluenceSampler("sex", model=pipeline(kind), pos_label="no", seed=0)
    kept, _ = sampler.fit_resample(X, y)
    twins = X.replace({"sex": {"male": "female", "female": "male"}})
    models = sampler.result_.full_model, sampler.result_.model
    before, after = (np.mean(model.predict(X) != model.predict(twins)) for model in models)
    assert sampler.history_["observed"][0] == pytest.approx(before) and after < before
    assert kept.equals(X.iloc[sampler.sample_indices_])


def test_a_samplers_model_that_takes_only_numbers_still_gets_dummies():
    sampler = InfluenceSampler("sex", model=LogisticRegression(), max_removed=0)
    model = sampler.fit(X.drop(columns="id"), y).result_.full_model
    assert model.n_features_in_ == len(sampler.result_.schema.feature_names) == 9
    with pytest.raises(ValueError, match="'id' looks like an ID"):
        sampler.fit(X, y)


@pytest.mark.parametrize("model", [None, LogisticRegression()])
def test_the_metric_finds_the_columns_of_a_pruners_model_by_name(model):
    frame = biased_frame()
    full = InfluencePruner(model=model, max_removed=0, seed=0).fit(as_dataset(frame)).full_model_
    datasets = as_dataset(frame), as_dataset(frame.iloc[:, ::-1])
    fitted, reordered = (IndividualFairnessMetric(each, full).accuracy() for each in datasets)
    assert fitted == reordered > 0.7
