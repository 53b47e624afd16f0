"""What format 2 stored still opens. Never regenerate these files: users have the like.

Their models are MLPs, so that they hold nothing but NumPy arrays and this package's classes.
"""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import TESTS

from aif360_influence import Repair, from_dataframe, write_report

FOLDER = TESTS / "fixtures" / "format-2"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
TABLE = pd.read_csv(FOLDER / "loans.csv", index_col="id", float_precision="round_trip")
X = TABLE.drop(columns="deny")
BLIND = X.drop(columns="sex")

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")


def opened(name):
    return pickle.loads((FOLDER / f"{name}.pkl").read_bytes())


@pytest.fixture(scope="module")
def dataset():
    return from_dataframe(TABLE, schema=opened("schema"))


def assert_same_edits(result, expected):
    rows = result.rows
    assert np.flatnonzero(rows["changed"]).tolist() == expected["changed"] != []
    assert rows["weight"].sum() == pytest.approx(expected["weight"])


@pytest.mark.parametrize(("name", "rows"), [("flips", X), ("parity", BLIND), ("labels", BLIND)])
def test_a_repair_has_its_edits_model_and_measures_and_can_work_on(name, rows, tmp_path):
    result, expected = Repair.load(FOLDER / f"{name}.pkl"), EXPECTED[name]
    assert_same_edits(result, expected)
    assert result.rows.index.equals(TABLE.index)
    assert result.stop_reason == expected["stop_reason"]
    assert result.record["sha256"] == expected["sha256"]
    chances = result.model.predict_proba(rows[:10])[:, 0]
    np.testing.assert_allclose(chances, expected["chances"], atol=1e-5)
    assert result.measures.loc["accuracy", "after"] == pytest.approx(expected["accuracy"])
    assert len(result.explain(rows[:1]).towards)
    rejected = np.arange(len(rows)) == expected["changed"][0]
    assert not result.review(reject=rejected).rows["changed"][rejected].any()


@pytest.mark.parametrize("name", ["pruner", "repairer"])
def test_a_transformer_transforms_and_predicts_as_it_did(name, dataset):
    transformer, expected = opened(name), EXPECTED[name]
    assert_same_edits(transformer.result_, expected)
    repaired = transformer.transform(dataset)
    assert [len(repaired.labels), repaired.labels.sum()] == expected["output"]
    scores = transformer.predict(dataset).scores[:10, 0]
    np.testing.assert_allclose(scores, expected["chances"], atol=1e-5)


def test_a_pruner_gives_its_rows_and_a_report(dataset, tmp_path):
    pruner, changed = opened("pruner"), EXPECTED["pruner"]["changed"]
    assert pruner.removed_rows().index.tolist() == TABLE.index[changed].tolist()
    write_report(pruner, dataset, tmp_path / "report.html")
    assert f"{len(changed)} of {len(TABLE)}" in (tmp_path / "report.html").read_text("utf-8")


def test_a_sampler_keeps_its_rows():
    sampler = opened("sampler")
    assert_same_edits(sampler.result_, EXPECTED["sampler"])
    assert sorted({*range(len(X))} - {*sampler.sample_indices_}) == EXPECTED["sampler"]["changed"]
    assert sampler.get_params()["damping"] == 0.001


def test_a_classifier_predicts_as_it_did():
    classifier, expected = opened("classifier"), EXPECTED["classifier"]
    assert_same_edits(classifier.result_, expected)
    chances = classifier.predict_proba(BLIND[:10])[:, 0]
    np.testing.assert_allclose(chances, expected["chances"], atol=1e-5)


def test_a_schema_encodes_as_it_did():
    assert opened("schema").encode(X[:5]).to_dict("list") == EXPECTED["schema"]


def test_an_audit_measures_as_it_did():
    found = opened("audit")
    assert found.distance == pytest.approx(EXPECTED["audit"])
    assert found.summary().startswith("Inconclusive")
    assert pickle.loads(pickle.dumps(found)).proxies().equals(found.proxies())
