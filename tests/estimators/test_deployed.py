"""An estimator's pickle works, and holds no one's rows."""

import hashlib
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import MEN, WOMEN, as_dataset, assert_same_rows, biased_frame
from sklearn.linear_model import LogisticRegression

from aif360_influence import (
    InfluencePruner,
    InfluenceRepairer,
    InfluenceSampler,
    RepairedClassifier,
    write_report,
)

FRAME = biased_frame(600, bias=2).set_axis([f"person-{k}" for k in range(600)])
X, Y, DATASET = FRAME.drop(columns="granted"), FRAME["granted"], as_dataset(FRAME)

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")


@pytest.fixture(scope="module")
def fitted():
    model, options = LogisticRegression(), {"seed": 0, "action": "relabel"}
    return {
        "classifier": RepairedClassifier(model, **options).fit(X, Y, sensitive_features="sex"),
        "sampler": InfluenceSampler("sex", model=model, seed=0).fit(X, Y),
        "repairer": InfluenceRepairer(WOMEN, MEN, model=model, **options).fit(DATASET),
        "pruner": InfluencePruner(WOMEN, MEN, model=model, seed=0).fit(DATASET),
    }


def reopened(estimator):
    return pickle.loads(pickle.dumps(estimator))


def people_in(stored):
    incomes = sum(value.tobytes() in stored for value in X["income"].to_numpy())
    return incomes + stored.count(b"person-")


@pytest.mark.parametrize("name", ["classifier", "sampler", "repairer", "pruner"])
def test_a_pickle_holds_no_cell_and_no_name_but_says_what_was_done(name, fitted):
    result = fitted[name].result_
    assert result.rows["changed"].any() and people_in(pickle.dumps(result)) >= len(X)
    assert people_in(pickle.dumps(fitted[name])) == 0
    kept = reopened(reopened(fitted[name])).result_
    assert (kept.reached, kept.record) == (result.reached, result.record)
    pd.testing.assert_frame_equal(kept.history, result.history)
    assert f"of {len(X)} rows" in kept.summary()
    with pytest.raises(AttributeError, match=r"result_\.save"):
        _ = kept.rows
    assert fitted[name].result_ is result


@pytest.mark.parametrize("name", ["repairer", "pruner"])
def test_a_pickle_holds_no_digest_that_a_known_name_would_find(name, fitted):
    assert hashlib.blake2b(b"person-7", digest_size=8).digest() not in pickle.dumps(fitted[name])


def test_a_pickled_classifier_predicts(fitted):
    classifier = fitted["classifier"]
    np.testing.assert_array_equal(reopened(classifier).predict(X), classifier.predict(X))


@pytest.mark.parametrize("name", ["repairer", "pruner"])
def test_a_pickled_transformer_transforms_and_predicts(name, fitted):
    again = reopened(fitted[name])
    assert_same_rows(again.transform(DATASET), fitted[name].transform(DATASET))
    assert_same_rows(again.predict(DATASET), fitted[name].predict(DATASET))


def test_a_pickled_pruner_needs_its_dataset_for_what_shows_rows(fitted, tmp_path):
    pruner = reopened(fitted["pruner"])
    with pytest.raises(ValueError, match=r"result_\.save"):
        pruner.removed_rows()
    write_report(pruner, DATASET, tmp_path / "report.html")
    assert f"{len(pruner.removed_indices_)} of 600" in (tmp_path / "report.html").read_text("utf-8")
