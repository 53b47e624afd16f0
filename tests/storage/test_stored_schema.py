"""Every public object pickles by public names alone, with the fields that are listed."""

import io
import pickle
import warnings

import keras
import numpy as np
import pandas as pd
import pytest
from helpers import TESTS, biased_dataset, loans_table, run_python
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import aif360_influence as package
from aif360_influence import study
from aif360_influence._storage.plain import KINDS

# Keras stores the wrappers, as it does their base classes. Their own tests save and load one.
NOTHING_TO_STORE = {"Technique", "WrappedKerasClassifier", "WrappedKerasRegressor"}
# The dicts of a record whose keys depend on the result.
OPEN = {"record", "findings", "cuts", "fit_params"}


def blind_pipeline():
    encoder = make_column_transformer((OneHotEncoder(), ["job"]), remainder=StandardScaler())
    return make_pipeline(encoder, LogisticRegression())


def make_objects():
    """One or more of each public class, in every state that holds something different."""
    data, table = biased_dataset(200), loans_table(400).drop(columns="id")
    X, y = table.drop(columns="deny"), table["deny"]
    aware = {"sensitive_features": "sex", "favorable": "no", "seed": 0}
    blind = {"X": X.drop(columns="sex"), "y": y, "sensitive_features": X["sex"]}
    options = {"favorable": "no", "privileged": "male", "seed": 0}
    recorded = X["sex"].where(X.index % 3 > 0)
    partly_blank = {"sensitive_features": recorded, "group_probabilities": "estimate"}
    network = keras.Sequential([keras.Input((6,)), keras.layers.Dense(1)])
    trees = HistGradientBoostingClassifier(max_iter=5)

    pruner = package.InfluencePruner(model=network, seed=0).fit(data)
    metric = package.IndividualFairnessMetric(data, pruner, uniform_size=100, seed=0)
    metric.individual_discrimination()
    three_classes = y.where(X["debt"] < 550, "later")
    results = [
        package.repair(X, y, target="flips", action="relabel", **aware),
        package.repair(X, three_classes, model=package.MLP(()), **aware),
        package.repair(**blind, model=blind_pipeline(), target="label_bias", **options),
        package.repair(**blind, model=blind_pipeline(), approval_rate=0.5, **options),
    ]
    for result in results:
        result.summary()
    dataset = package.from_dataframe(
        table, label="deny", favorable="no", protected="sex", privileged="male"
    )
    return [
        *results,
        *(result.model for result in results),
        results[0].stop_reason,
        results[3].policy,
        results[0].validate(X, y),
        results[0].explain(X.iloc[[0]]),
        package.audit(**blind, model=blind_pipeline(), **options),
        package.repair(**blind | partly_blank, model=blind_pipeline(), **options),
        pruner,
        pruner.result_,
        pruner.model_,
        metric,
        package.IndividualFairnessTextExplainer(metric),
        package.MLP((), seed=0).fit(data.features, data.labels.ravel()),
        package.InfluenceRepairer(model=trees, blind=True, seed=0).fit(dataset),
        package.InfluenceSampler("sex", pos_label="no", seed=0).fit(X, y),
        package.RepairedClassifier(blind_pipeline(), **options).fit(**blind),
        (
            regressor := package.RepairedRegressor(Ridge(), seed=0).fit(
                X[["debt", "income"]],
                X["debt"] / 50 + X["income"],
                sensitive_features=X["debt"] > 550,
            )
        ),
        regressor.result_,
        package.Massaging().fit(data),
        package.PreferentialSampling().fit(data),
        package.compare(data, techniques=["full", Keeper()], splits=1, seed=0),
        Keeper.trial,
        study.load_study(TESTS / "fixtures" / "study-format-1"),
        dataset,
    ]


class Keeper(package.Technique):
    name = "keeper"

    def fit(self, trial):
        Keeper.trial = trial
        return trial.fit_model(trial.train)


@pytest.fixture(scope="module")
def objects():
    with warnings.catch_warnings(action="ignore"):
        return make_objects()


def names_in(value):
    found = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            found.add((module, name))
            return super().find_class(module, name)

    Reader(io.BytesIO(pickle.dumps(value))).load()
    return found


def stored_fields(objects):
    """The keys that pickling these objects writes, by class, kind or part of a record."""
    found = {}

    def note(flat, part=None):
        if isinstance(flat, tuple):
            note(flat[1], flat[0] if flat[0] in KINDS else None)
        elif isinstance(flat, list):
            for each in flat:
                note(each, part)
        elif isinstance(flat, dict):
            found.setdefault(part, set()).update(flat)
            for key, each in flat.items():
                in_record = str(part).startswith("Repair") and key not in OPEN
                note(each, f"Repair.{key}" if in_record else None)

    class Writer(pickle.Pickler):
        def reducer_override(self, owner):
            if type(owner).__module__.startswith("aif360_") and hasattr(owner, "__setstate__"):
                options = owner.get_params(deep=False) if hasattr(owner, "get_params") else ()
                fields = owner.__getstate__()["fields"]
                note({k: v for k, v in fields.items() if k not in options}, type(owner).__name__)
                note([fields[name] for name in options])
            return NotImplemented

    Writer(io.BytesIO()).dump(objects)
    return {part: keys for part, keys in found.items() if part}


def test_pickles_name_every_public_class_and_nothing_private(objects):
    public = {
        (module.__name__, name)
        for module in (package, study)
        for name in set(module.__all__) - NOTHING_TO_STORE
        if isinstance(getattr(module, name), type)
    }
    names = names_in(objects)
    assert {each for each in names if each[0].startswith("aif360_influence")} == public
    assert not any(module.startswith("keras") for module, _ in names)


@pytest.mark.skipif(int(pd.__version__[0]) < 3, reason="format 1 holds the tables of pandas 3")
def test_what_was_opened_from_format_1_is_saved_without_private_names():
    files = [*TESTS.glob("fixtures/format-1/*.pkl"), *TESTS.glob("fixtures/*.pkl")]
    modules = {module for module, _ in names_in([pickle.loads(f.read_bytes()) for f in files])}
    ours = {module for module in modules if module.startswith("aif360_influence")}
    assert ours == {"aif360_influence", "aif360_influence.study"}


def test_the_stored_fields_are_the_listed_ones(objects):
    """A new field needs a default on its class. A renamed one must keep its key."""
    lines = (TESTS / "storage" / "stored_fields.txt").read_text().splitlines()
    listed = {kind: set(names.split()) for kind, names in (line.split(":") for line in lines)}
    assert stored_fields(objects) == listed


def test_nothing_is_set_up_for_older_formats_until_one_is_opened():
    code = """
import pickle, sys
from aif360_influence import Repair
old = lambda: [name for name in sys.modules if "influence._core" in name or "formats_2" in name]
assert not old()
pickle.loads(b"caif360_influence._core.features\\nFeatureSpace\\n.")
assert old()
"""
    run_python("-c", code)


def test_a_result_is_stored_without_what_can_be_worked_out_again():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 50))
    group, y = X[:, 0] + rng.normal(size=2000) > 0, X[:, :3].sum(axis=1) > 0
    result = package.repair(X, y, sensitive_features=group, model=LogisticRegression(), seed=0)
    result.summary()
    assert X.nbytes < len(pickle.dumps(result)) < 1.5 * X.nbytes
