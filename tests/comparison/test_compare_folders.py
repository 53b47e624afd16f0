"""A folder gives back a result only if running again would give the same."""

import functools
import json
import shutil
import threading

import numpy as np
import pandas as pd
import pytest
from helpers import TESTS, as_dataset, biased_dataset
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from aif360_influence import Technique, compare

LEVEL = 0


class Custom(Technique):
    def __init__(self, name, fit):
        self.name, self.function = name, fit

    def fit(self, trial):
        return self.function(trial)


def figures(result):
    return result.runs.drop(columns="seconds")


def test_a_stopped_run_resumes_and_other_settings_are_refused(biased, tmp_path):
    log = tmp_path / "calls.txt"

    def stops_on_the_second_call(trial):
        with log.open("a") as calls:
            print(trial.seed, file=calls)
        if len(log.read_text().split()) == 2:
            raise KeyboardInterrupt
        return trial.fit_model(trial.train)

    own = Custom("own", stops_on_the_second_call)
    options = {"techniques": own, "splits": 3, "model": LogisticRegression()}
    with pytest.raises(KeyboardInterrupt):
        compare(biased, results_dir=tmp_path, seed=0, **options)
    resumed = compare(biased, results_dir=tmp_path, **options)
    calls = log.read_text().split()
    assert len(calls) == 4 and calls.count(calls[0]) == 1
    pd.testing.assert_frame_equal(figures(resumed), figures(compare(biased, seed=0, **options)))
    with pytest.raises(ValueError, match=r"made with similarity=0\.0, not 0\.1"):
        compare(biased, results_dir=tmp_path, similarity=0.1, **options)
    with pytest.raises(ValueError, match="made with data="):
        compare(biased_dataset(seed=1), results_dir=tmp_path, **options)


def test_a_technique_whose_code_or_settings_changed_is_run_again(biased, tmp_path):
    def rate(technique):
        runs = compare(biased, techniques=[technique], splits=1, results_dir=tmp_path).runs
        assert np.isnan(runs["removed"].item())
        return runs["selection_rate"].item()

    assert rate(Custom("own", lambda trial: lambda X: np.full(len(X), 0))) == 0
    assert rate(Custom("own", lambda trial: lambda X: np.full(len(X), 1))) == 1
    for value in (0, 1):
        technique = Custom("own", lambda trial: lambda X: np.full(len(X), technique.table[1000]))  # noqa: B023
        technique.table = value * (np.arange(2000) == 1000)
        assert rate(technique) == value


def in_a_closure(value):
    return Custom("own", lambda trial: lambda X: np.full(len(X), value))


def in_a_methods_closure(value):
    class Own(Technique):
        name = "own"

        def fit(self, trial):
            return lambda X: np.full(len(X), value)

    return Own()


def constant(X, *, value):
    return np.full(len(X), value)


def in_a_partial(value):
    decide = functools.partial(constant, value=value)
    return Custom("own", lambda trial: decide)


def in_a_keyword_default(value):
    return Custom("own", lambda trial, *, value=value: lambda X: np.full(len(X), value))


def at_the_level(X):
    return np.full(len(X), LEVEL)


def in_a_global_that_a_helper_reads(value):
    global LEVEL
    LEVEL = value
    return Custom("own", lambda trial: at_the_level)


def beside_a_lock(value):
    lock = threading.Lock()
    return Custom("own", lambda trial: lock and (lambda X: np.full(len(X), value)))


@pytest.mark.parametrize(
    "holding",
    [
        in_a_closure,
        in_a_methods_closure,
        in_a_partial,
        in_a_keyword_default,
        in_a_global_that_a_helper_reads,
        beside_a_lock,
    ],
)
def test_a_technique_runs_again_if_and_only_if_a_value_that_it_reads_changed(
    holding, biased, tmp_path
):
    first, other, same = (
        compare(biased, techniques=holding(value), splits=1, results_dir=tmp_path).runs.iloc[0]
        for value in (0, 1, 0)
    )
    assert (first["selection_rate"], other["selection_rate"]) == (0, 1)
    assert same["seconds"] == first["seconds"]


def test_a_model_whose_closure_holds_another_value_is_refused(biased, tmp_path):
    def run(factor):
        model = make_pipeline(FunctionTransformer(lambda X: factor * X), LogisticRegression())
        return compare(biased, techniques="full", model=model, splits=1, results_dir=tmp_path).runs

    assert run(1)["seconds"].item() == run(1)["seconds"].item()
    with pytest.raises(ValueError, match="were made with model="):
        run(0)


@pytest.fixture
def released(tmp_path):
    """The arguments that resume a folder of release 0.1.0."""
    fixtures, exactly = TESTS / "fixtures", dict.fromkeys(range(7), float)
    frame = pd.read_csv(fixtures / "pruner-format-1.csv", converters=exactly).iloc[:, :7]
    folder = shutil.copytree(fixtures / "format-1" / "compare-default", tmp_path / "results")
    return {"dataset": as_dataset(frame), "splits": 1, "results_dir": folder}


def test_a_released_folder_is_not_mistaken_for_a_blind_one(released):
    with pytest.raises(ValueError, match=r"made with (blind=False|target=None)"):
        compare(**released, techniques="full", blind=True)
    assert "greedy" in repr(compare(**released, techniques=["full", "greedy"]))


def test_a_released_folder_is_not_mistaken_for_one_at_an_approval_rate(tmp_path, biased):
    options = {"techniques": "full", "splits": 1, "blind": True, "results_dir": tmp_path}
    compare(biased, model=LogisticRegression(), **options)
    settings = json.loads((tmp_path / "settings.json").read_text())
    del settings["approval_rate"]
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    with pytest.raises(ValueError, match=r"made with approval_rate=None, not 0\.3"):
        compare(biased, model=LogisticRegression(), approval_rate=0.3, **options)


def test_a_model_is_known_by_the_digest_that_released_folders_hold(tmp_path, biased):
    compare(
        biased, techniques="full", model=LogisticRegression(C=3), splits=1, results_dir=tmp_path
    )
    settings = json.loads((tmp_path / "settings.json").read_text())
    assert settings["model"] == "LogisticRegression 3790b1f1891f"


def test_a_released_result_of_lfr_is_replaced(released):
    stale = [{"key": "lfr/0", "accuracy": 0.0, "collapsed": True, "error": None}]
    (released["results_dir"] / "result-lfr.json").write_text(json.dumps(stale))
    assert compare(**released, techniques="lfr").runs["accuracy"].item() > 0.5
