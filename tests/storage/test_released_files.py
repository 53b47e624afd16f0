"""What release 0.1.0 stored still opens. Never regenerate these files: users have the like."""

import json
import pickle
import shutil

import keras
import numpy as np
import pandas as pd
import pytest
from helpers import TESTS, as_dataset

from aif360_influence import MLP, compare, write_report

FOLDER = TESTS / "fixtures" / "format-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())

holds_pandas_3_tables = pytest.mark.skipif(
    int(pd.__version__[0]) < 3, reason="pandas 2 cannot open the text columns of pandas 3"
)


@pytest.fixture
def dataset():
    path, exactly = TESTS / "fixtures" / "pruner-format-1.csv", dict.fromkeys(range(7), float)
    return as_dataset(pd.read_csv(path, converters=exactly).iloc[:, :7])


def opened(name):
    """The stored object, after a further round trip in today's format."""
    return pickle.loads(pickle.dumps(pickle.loads((FOLDER / f"{name}.pkl").read_bytes())))


@pytest.mark.parametrize("name", ["mlp", "keras-model"])
def test_a_network_predicts_as_it_did(name, dataset):
    chances = opened(name).predict_proba(dataset.features)[:, 1]
    np.testing.assert_allclose(chances, EXPECTED[name], atol=1e-5)


def test_a_pruner_transforms_as_it_did_and_gives_a_report(dataset, tmp_path):
    pruner = opened("pruner-pipeline")
    assert pruner.transform(dataset).instance_names == list(map(str, EXPECTED["pruner-pipeline"]))
    write_report(pruner, dataset, tmp_path / "report.html")
    assert "7 of 150" in (tmp_path / "report.html").read_text()


@holds_pandas_3_tables
def test_a_sampler_keeps_its_rows_and_fits_again(dataset):
    sampler = opened("sampler")
    assert sampler.sample_indices_.tolist() == EXPECTED["sampler"]
    assert sampler.history_.query("chosen")["removed_rows"].item() == 28
    X = pd.DataFrame(dataset.features, columns=dataset.feature_names)
    assert len(sampler.fit_resample(X, dataset.labels.ravel())[0]) < 150


def test_the_kamiran_calders_transformers_transform_as_they_did(dataset):
    assert opened("massaging").transform(dataset).labels.ravel().tolist() == EXPECTED["massaging"]
    sampled = opened("preferential-sampling").transform(dataset)
    assert sampled.instance_names == EXPECTED["preferential-sampling"]


@holds_pandas_3_tables
def test_a_metric_and_its_explainer_measure_as_they_did():
    metric = opened("metric")
    flips = [metric.individual_discrimination(pool) for pool in ("observed", "uniform")]
    assert [*flips, metric.accuracy()] == pytest.approx(EXPECTED["metric"], abs=1e-3)
    assert opened("explainer").individual_discrimination().endswith("24.00%")


def test_a_trial_trains_as_it_did(dataset):
    trial = opened("trial")
    assert trial.fit_model(trial.train).predict(dataset.features).tolist() == EXPECTED["trial"]


@holds_pandas_3_tables
def test_results_read_as_they_did():
    assert repr(opened("comparison")) == EXPECTED["comparison"]
    assert len(opened("study-results").table("least_discrimination")) > 0


def keras_network():
    hidden, last = keras.layers.Dense(3, "tanh", name="a"), keras.layers.Dense(1, name="b")
    return keras.Sequential([keras.Input((6,), name="in"), hidden, last], name="net")


@pytest.mark.parametrize(
    ("name", "model"),
    [("default", lambda: None), ("mlp", lambda: MLP((4,), l2=0.01)), ("keras", keras_network)],
)
def test_a_compare_folder_resumes_with_its_own_model_only(name, model, dataset, tmp_path):
    folder = shutil.copytree(FOLDER / f"compare-{name}", tmp_path / "results")
    options = {"techniques": ["full", "greedy", "reweighing"], "splits": 1, "results_dir": folder}
    runs = compare(dataset, model=model(), **options).runs
    # The stored seconds show that those two were read, and not run again.
    assert runs[["accuracy", "seconds"]][:2].to_numpy().tolist() == EXPECTED[f"compare-{name}"]
    assert runs["error"].isna().all()
    with pytest.raises(ValueError, match="were made with model="):
        compare(dataset, model=MLP((5,)), **options)
