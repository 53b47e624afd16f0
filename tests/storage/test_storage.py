import json
import pickle
import pickletools

import keras
import numpy as np
import pandas as pd
import pytest
from helpers import TESTS, as_dataset, biased_dataset, loans_table, run_python
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from aif360_influence import MLP, InfluencePruner, Repair, repair
from aif360_influence._estimators.pruner import result_of
from aif360_influence._models.keras.learner import NetworkLearner

FIXTURES = TESTS / "fixtures"


def test_a_new_process_chooses_the_same_rows_and_a_pickle_predicts_the_same(fitted, tmp_path):
    (tmp_path / "pruner.pkl").write_bytes(pickle.dumps(fitted))
    code = f"""
import json, pickle, helpers, aif360_influence
data = helpers.biased_dataset()
loaded = pickle.load(open({str(tmp_path / "pruner.pkl")!r}, "rb"))
again = aif360_influence.InfluencePruner(seed=0).fit(data)
print(json.dumps([loaded.predict(data).scores.tolist(), again.kept_indices_.tolist()]))
"""
    scores, kept = json.loads(run_python("-c", code))
    assert scores == fitted.predict(biased_dataset()).scores.tolist()
    assert kept == fitted.kept_indices_.tolist()


def test_a_pickle_names_only_public_classes_and_arrays(fitted):
    listing = pickletools.genops(pickle.dumps(fitted, protocol=3))
    modules = {argument.split()[0] for code, argument, _ in listing if code.name == "GLOBAL"}
    assert {name for name in modules if not name.startswith("numpy")} == {"aif360_influence"}


def test_an_unfitted_pruner_pickles_and_a_later_format_is_refused(fitted):
    assert pickle.loads(pickle.dumps(InfluencePruner(max_removed=0.1))).max_removed == 0.1
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        InfluencePruner().__setstate__(fitted.__getstate__() | {"format": 99})


@pytest.mark.parametrize("name", ["mlp", "keras"])
def test_a_pruner_stored_in_format_1_still_opens_whole(name):
    """Never regenerate these files: they stand for what users have saved."""
    pruner = pickle.loads((FIXTURES / f"pruner-format-1-{name}.pkl").read_bytes())
    stored = pd.read_csv(
        FIXTURES / "pruner-format-1.csv", converters=dict.fromkeys(range(7), float)
    )
    dataset, kept = as_dataset(stored.iloc[:, :7]), stored[f"{name}_kept"]
    np.testing.assert_allclose(
        pruner.predict(dataset).scores[:, 0], stored[f"{name}_score"], atol=1e-5
    )
    assert pruner.transform(dataset).instance_names == list(map(str, np.flatnonzero(kept)))
    assert len(pruner.removed_rows()) == pruner.removal_summary()["removed"].sum() == (~kept).sum()
    assert pruner.history_.query("chosen")["removed_rows"].item() == (~kept).sum()
    assert len(pruner.scores_) == len(pruner.full_model_.predict(dataset.features)) == len(kept)
    assert pruner.seed == 0 and pruner.stop_reason_


@pytest.mark.parametrize("name", ["mlp", "keras"])
def test_a_pruner_from_format_1_gives_a_result_of_its_own_selection(name):
    pruner = pickle.loads((FIXTURES / f"pruner-format-1-{name}.pkl").read_bytes())
    table = pd.read_csv(FIXTURES / "pruner-format-1.csv", converters=dict.fromkeys(range(7), float))
    dataset = as_dataset(table.iloc[:, :7])
    result = result_of(pruner, dataset.subset(np.arange(150)[::-1]))
    assert result.rows["changed"].tolist() == (~table[f"{name}_kept"]).tolist()
    assert result.history["distance"].equals(pruner.history_["observed"])
    assert "chosen by release 0.1.0" in result.notes[-1] and not hasattr(pruner, "result_")
    with pytest.raises(ValueError, match="149 rows are not those"):
        result_of(pruner, dataset.subset(np.arange(149)))


def repaired(model):
    table = loans_table(400)
    X, groups = table[["income", "debt"]], table["sex"]
    options = {"model": model, "action": "relabel", "favorable": "no"}
    return X, repair(X, table["deny"], sensitive_features=groups, **options)


def test_a_saved_result_keeps_its_model_and_measures_and_trains_nothing(tmp_path, monkeypatch):
    X, result = repaired(MLP((3,)))
    summary, path = result.summary(), tmp_path / "repair.pkl"
    result.save(path)
    monkeypatch.setattr(NetworkLearner, "fit", lambda *_: pytest.fail("it trained"))
    again = Repair.load(str(path))
    pd.testing.assert_frame_equal(again.rows, result.rows)
    assert (again.summary(), again.record) == (summary, result.record)
    assert again.stop_reason is result.stop_reason
    np.testing.assert_array_equal(again.model.predict_proba(X), result.model.predict_proba(X))


class Doubling(keras.layers.Layer):
    """Keras does not know this layer, so it could not open a model that holds it."""

    def call(self, inputs):
        return 2 * inputs


def test_a_result_for_a_keras_model_with_its_own_layer_opens_and_trains_again():
    X, result = repaired(keras.Sequential([keras.Input((2,)), Doubling(), keras.layers.Dense(1)]))
    again = pickle.loads(pickle.dumps(result))
    np.testing.assert_allclose(
        again.full_model.predict_proba(X), result.full_model.predict_proba(X)
    )


def test_a_failed_save_spares_the_old_file_and_a_wrong_file_is_named(tmp_path):
    _, result = repaired(
        make_pipeline(FunctionTransformer(lambda X: X / 100), LogisticRegression())
    )
    path = tmp_path / "repair.pkl"
    path.write_text("income,debt")
    with pytest.raises(ValueError, match=r"Nothing was written.*no lambda"):
        result.save(path)
    assert path.read_text() == "income,debt"
    whole = pickle.dumps(InfluencePruner())
    wrong = {b"a,b": "not a pickle", whole[:-9]: "cut short", whole: "type InfluencePruner"}
    for content, message in wrong.items():
        path.write_bytes(content)
        with pytest.raises(ValueError, match=f"repair.pkl.*{message}"):
            Repair.load(path)
