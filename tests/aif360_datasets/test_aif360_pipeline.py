"""AIF360's own German credit pipeline, whose loader works on pandas 2 only."""

import functools
from importlib.resources import files

import pandas as pd
import pytest
from aif360.algorithms.preprocessing import Reweighing
from aif360.datasets import GermanDataset
from helpers import assert_same_rows
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from aif360_influence import IndividualFairnessMetric, InfluencePruner


@pytest.mark.skipif(int(pd.__version__.split(".")[0]) > 2, reason="GermanDataset() needs pandas 2")
@pytest.mark.parametrize("attribute", ["sex", "age"])
def test_the_pruner_stands_where_reweighing_does(attribute, monkeypatch):
    # AIF360 wants the file copied into its own folder; this reads our copy instead.
    ours = functools.partial(pd.read_csv, files("aif360_influence.datasets") / "data/german.data")
    with monkeypatch.context() as patch:
        patch.setattr(pd, "read_csv", lambda _, **options: ours(**options))
        train, test = GermanDataset().split([0.7], shuffle=True, seed=0)
    scaler = StandardScaler().fit(train.features)
    train.features, test.features = (scaler.transform(part.features) for part in (train, test))
    groups = [{attribute: 0}], [{attribute: 1}]

    pruner = InfluencePruner(*groups, seed=0)
    kept = pruner.fit_transform(train)

    assert_same_rows(kept, train.subset(pruner.kept_indices_))
    assert set(pruner.removed_rows()["sex"]) <= {"Male", "Female"}
    assert set(pruner.predict(test).labels.ravel()) == {1, 2}
    assert len(Reweighing(*groups).fit_transform(kept).labels) == len(kept.labels)
    before, after = (
        IndividualFairnessMetric(
            test, LogisticRegression().fit(rows.features, rows.labels.ravel()), *groups, seed=0
        ).individual_discrimination("uniform")
        for rows in (train, kept)
    )
    assert after < before / 3
