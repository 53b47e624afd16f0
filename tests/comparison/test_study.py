import json
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import TESTS

from aif360_influence._comparison import own_techniques
from aif360_influence._comparison.runner import Store
from aif360_influence.exceptions import ModelWarning
from aif360_influence.study import _design as study_design
from aif360_influence.study import load_study, run_study
from aif360_influence.study._results import pack_rows

SMALL = {
    "experiments": ["D3"],
    "techniques": ["Full", "MA", "Our"],
    "permutations": 2,
    "architectures": 1,
    "steps": 100,
    "max_pairs": 4000,
}


def test_the_grid_is_the_papers():
    assert len(set(study_design.architectures_of(7, 12))) * study_design.PERMUTATIONS == 240
    models = [study_design.printed_options(a, 1000, 1)["model"] for a in study_design.ARCHITECTURES]
    assert {model.batch_size for model in models} == {64, 128}


def test_a_stopped_study_resumes_with_nothing_lost_or_repeated(tmp_path):
    whole = run_study(tmp_path, **SMALL)
    for path in sorted(tmp_path.glob("result-*"))[:2]:
        path.unlink()
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("result-*")}
    assert 0 < len(load_study(tmp_path).runs) < 12
    pd.testing.assert_frame_equal(run_study(tmp_path, **SMALL).runs, whole.runs)
    assert len(Store(tmp_path).records()) == 12
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    with pytest.raises(ValueError, match="made with steps=100, not 200"):
        run_study(tmp_path, **SMALL | {"steps": 200})


def test_a_preprocessor_is_fitted_once_per_permutation(tmp_path, monkeypatch):
    calls, alter = [], own_techniques.massaging
    monkeypatch.setattr(own_techniques, "massaging", lambda split: calls.append(1) or alter(split))
    runs = run_study(tmp_path, **SMALL | {"techniques": ["MA"], "architectures": 2}).runs
    assert (len(runs), len(calls)) == (8, 2)


def test_the_filtered_test_set_and_the_three_choices(tmp_path):
    def record(permutation, uniform, parity, **rows):
        return {
            "key": str(permutation),
            **{"experiment": "D1", "similarity": 0.0, "technique": "Our"},
            **{"permutation": permutation, "architecture": "own", "uniform": uniform},
            **{"observed": 0, "accuracy": 0, "removed": 0, "error": None},
            "statistical_parity_difference": parity,
            "rows": {name: pack_rows(np.array(each), 9) for name, each in rows.items()},
        }

    records = [
        record(0, 0.1, -0.3, test=[0, 1, 2], right=[0, 1], removed=[3]),
        record(1, 0.2, 0.2, test=[3, 4, 5], right=[4, 5], removed=[0]),
        record(2, 0.3, 0.1, test=[6, 7, 8], right=[6], removed=[0]),
    ]
    store = Store(tmp_path)
    store.claim({"kind": "study"})
    store.add(records)
    results = load_study(tmp_path)
    assert results.runs["filtered_accuracy"].tolist() == [1 / 2, 1, 1 / 3]
    choices = ("least_discrimination", "highest_accuracy", "least_parity")
    assert [results.table(choice)["uniform"].item() for choice in choices] == [0.1, 0.2, 0.3]
    assert len(results.plot().axes) == 1


def test_results_stored_in_format_1_still_open():
    runs = load_study(TESTS / "fixtures" / "study-format-1").runs
    expected = pd.read_csv(TESTS / "fixtures" / "study-format-1.csv")
    pd.testing.assert_frame_equal(runs[list(expected)].astype(expected.dtypes), expected)


def test_a_released_folder_resumes_and_only_its_results_of_lfr_are_replaced(tmp_path):
    folder = shutil.copytree(TESTS / "fixtures" / "study-format-1", tmp_path / "study")
    released = load_study(folder).runs
    (full,) = (record for record in Store(folder).records() if record["technique"] == "Full")
    stale = full | {"key": full["key"].replace("Full", "LFR"), "technique": "LFR", "accuracy": 0}
    (folder / "result-lfr.json").write_text(json.dumps([stale]))
    with pytest.warns(ModelWarning, match="1 results of LFR come from an earlier release"):
        load_study(folder)

    grid = {"techniques": ["Full", "LFR", "Our"], "similarities": [0], "permutations": 1}
    runs = run_study(folder, **SMALL | grid | {"steps": 200, "max_pairs": 2000}).runs
    assert runs.query("technique == 'LFR'")["accuracy"].item() > 0.6
    pd.testing.assert_frame_equal(runs.query("technique != 'LFR'").reset_index(drop=True), released)
