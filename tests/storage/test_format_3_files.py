"""What release 0.3.0 stored still opens. Never regenerate these files: users have the like."""

import json
import pickle

import keras
import numpy as np
import pandas as pd
import pytest
from helpers import TESTS

from aif360_influence import CutoffClassifier, Repair, from_dataframe

FOLDER = TESTS / "fixtures" / "format-3"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
TABLE = pd.read_csv(FOLDER / "loans.csv", index_col="id", float_precision="round_trip")
BLIND, AWARE = TABLE[["income", "area"]], TABLE[["sex", "job", "income", "area"]]
REPAIRS = [name for name, expected in EXPECTED.items() if "rounds" in expected]

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")


def opened(name):
    """The stored object, after a further round trip in today's format."""
    return pickle.loads(pickle.dumps(pickle.loads((FOLDER / f"{name}.pkl").read_bytes())))


@pytest.fixture(scope="module")
def dataset():
    return from_dataframe(AWARE.join(TABLE["deny"]), schema=opened("schema"))


def assert_edits(result, expected):
    rows = result.rows
    assert expected == {
        "changed": rows["changed"].sum(),
        "positions": np.flatnonzero(rows["changed"]).sum(),
        "weight": pytest.approx(rows["weight"].sum()),
        "denied": (rows["label"] == "yes").sum(),
    }


def assert_summary(result, expected):
    measures = result.measures[["before", "after"]]
    assert expected == {
        "verdict": result.verdict,
        "stop_reason": result.stop_reason,
        "sha256": result.record["sha256"],
        "threshold": result.threshold,
        "accuracy": pytest.approx(measures.loc["accuracy"].tolist()),
        "gap": pytest.approx(measures.loc["statistical_parity"].tolist()),
    }
    assert result.summary()


def assert_predictions(model, X, expected):
    found = model.predict_proba(X[:5])[:, 0]
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-5)
    assert (model.predict(X) == "yes").sum() == expected["denials"]


@pytest.mark.parametrize("name", REPAIRS)
def test_a_repair_has_its_edits_models_and_measures(name):
    if name == "keras" and tuple(map(int, keras.__version__.split(".")[:2])) < (3, 16):
        pytest.skip("Keras cannot build the layers of a later Keras")
    result, expected, X = opened(name), EXPECTED[name], AWARE if name == "flips" else BLIND
    assert_edits(result, expected["edits"])
    assert_summary(result, expected["summary"])
    for model in {"model", "full_model"} & expected.keys():
        assert_predictions(getattr(result, model), X, expected[model])
    assert result.rows.index.equals(TABLE.index)
    assert len(result.history) == expected["rounds"]
    assert sorted(result.findings) == expected["findings"]
    assert len(result.validations) == expected["validations"]
    assert len(result.groups) and len(result.group_measures) and len(result.changes)


@pytest.mark.parametrize("name", ["rate", "range", "labels", "flips"])
def test_a_repair_can_work_on(name):
    result, X = Repair.load(FOLDER / f"{name}.pkl"), AWARE if name == "flips" else BLIND
    changed = result.rows["changed"].to_numpy()
    assert len(result.explain(X[:1]).towards)
    assert result.at(len(result.trade_off()) - 1).rows["changed"].any()
    rejected = np.arange(len(X)) == changed.argmax()
    assert not result.review(reject=rejected).rows["changed"][rejected].any()
    others = {"sensitive_features": TABLE["sex"], "subjects": TABLE["person"]}
    assert result.validate(X, TABLE["deny"], **others).rows == len(X)


def test_the_repair_of_a_dataset_has_its_edits_and_measures():
    result = opened("dataset")
    assert_edits(result, EXPECTED["dataset"]["edits"])
    assert_summary(result, EXPECTED["dataset"]["summary"])


def test_a_validation_and_an_audit_say_what_they_said():
    for name, column in (("validation", "after"), ("audit", "value")):
        found, expected = opened(name), EXPECTED[name]
        assert (found.verdict, found.headline) == (expected["verdict"], expected["headline"])
        assert found.measures.loc["statistical_parity", column] == expected["gap"]
        assert found.summary().startswith(found.headline[:12]) and len(found.group_measures)
    assert opened("validation").rows == EXPECTED["validation"]["rows"]
    assert opened("audit").distance == EXPECTED["audit"]["distance"]
    assert json.dumps(opened("audit").to_dict()) and len(opened("audit").proxies())


def test_the_classifiers_predict_as_they_did():
    cutoff, classifier = opened("cutoff"), opened("classifier")
    assert isinstance(cutoff, CutoffClassifier)
    assert_predictions(cutoff, BLIND, EXPECTED["cutoff"])
    assert_predictions(classifier, BLIND, EXPECTED["classifier"]["model"])
    assert_summary(classifier.result_, EXPECTED["classifier"]["summary"])


@pytest.mark.parametrize("name", ["pruner", "repairer", "massaging", "sampling"])
def test_a_transformer_transforms_and_predicts_as_it_did(name, dataset):
    transformer, expected = opened(name), EXPECTED[name]
    output = transformer.transform(dataset)
    sums = [len(output.labels), output.labels.sum(), output.instance_weights.sum()]
    assert sums == pytest.approx(expected["output"])
    if "scores" in expected:
        scores = transformer.predict(dataset).scores[:5, 0]
        np.testing.assert_allclose(scores, expected["scores"], atol=1e-5)


def test_the_other_objects_answer_as_they_did():
    kept = opened("sampler").sample_indices_
    assert {"kept": len(kept), "positions": kept.sum()} == EXPECTED["sampler"]
    assert opened("schema").encode(AWARE[:3]).to_dict("list") == EXPECTED["schema"]["encoded"]
    assert opened("explanation").towards.index.tolist() == EXPECTED["explanation"]["towards"]


@pytest.mark.skipif(int(pd.__version__[0]) < 3, reason="AIF360's dataset holds a table of pandas 3")
def test_a_metric_measures_as_it_did():
    metric = opened("metric")
    flips = [metric.individual_discrimination(pool) for pool in ("observed", "uniform")]
    assert flips == pytest.approx(EXPECTED["metric"]["flips"])
