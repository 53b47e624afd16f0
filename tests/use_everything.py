"""Use all that is public in a fresh process, and print the results and the global state.

With the argument "graph", eager mode is switched off first.
"""

import json
import logging
import pickle
import random
import sys
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

if "graph" in sys.argv:
    tf.compat.v1.disable_eager_execution()
own_model = keras.Sequential([keras.Input((58,)), keras.layers.Dense(1, "sigmoid")])
keras_seeds = keras.src.random.seed_generator


def global_state():
    generator = keras_seeds.global_state.get_global_attribute("global_seed_generator")
    numpy_state = np.random.get_state()
    loggers = logging.root.handlers, logging.root.level
    return repr([numpy_state[1].tolist(), numpy_state[2:], random.getstate(), generator, loggers])


def use_everything(folder):
    import aif360_influence as package
    from aif360_influence import datasets, study

    data = datasets.load_german().subset(np.arange(300))
    X, y = data.features, data.labels.ravel()
    pruner = package.InfluencePruner(seed=0).fit(data)
    exported = package.MLP(solver="adam", steps=50, seed=0).fit(X, y).keras_model
    package.write_report(pruner, data, folder / "report.html")
    techniques = ["massaging", "preferential_sampling", "lfr", "adversarial_debiasing"]
    tiny = {"permutations": 1, "architectures": 1, "steps": 20, "max_pairs": 999}
    return [
        pickle.loads(pickle.dumps(pruner)).predict(data).scores,
        package.InfluencePruner(method="paper", model=own_model, seed=0).fit(data).scores_,
        package.InfluenceSampler(data.feature_names.index("sex"), seed=0).fit(X, y).sample_indices_,
        package.influence_scores(exported, (X, y), (X[:9], y[:9])),
        package.IndividualFairnessMetric(data, exported, seed=0).individual_discrimination(
            "uniform"
        ),
        package.compare(data, techniques=techniques, splits=1, seed=0).runs["uniform"],
        study.run_study(folder, ["D3"], techniques=["Our"], **tiny).runs["uniform"],
    ]


before = global_state()
with tempfile.TemporaryDirectory() as scratch:
    results = [np.asarray(each).tolist() for each in use_everything(Path(scratch))]
print(json.dumps({"results": results, "untouched": global_state() == before}))
