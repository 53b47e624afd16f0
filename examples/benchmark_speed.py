"""Time our fit, retraining and influence beside AIF360 and Keras, in one run.

python examples/benchmark_speed.py [fit retraining influence steadiness] [--small]
"""

from __future__ import annotations

import argparse
import io
import itertools
import time
from collections.abc import Callable
from contextlib import redirect_stdout

import keras
import numpy as np
import tensorflow as tf
from aif360.algorithms.inprocessing import AdversarialDebiasing
from aif360.datasets import BinaryLabelDataset

from aif360_influence import MLP, InfluencePruner, influence_scores
from aif360_influence.datasets import load_adult, load_german

BATCH_SIZE = 256


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def network(features: int) -> keras.Model:
    hidden = [keras.layers.Dense(units, "tanh") for units in (16, 8)]
    return keras.Sequential([keras.Input((features,)), *hidden, keras.layers.Dense(1, "sigmoid")])


def default_fit(train: BinaryLabelDataset) -> None:
    ours = seconds(lambda: InfluencePruner(seed=0).fit(train))
    with tf.Graph().as_default(), tf.compat.v1.Session() as session, redirect_stdout(io.StringIO()):
        adversarial = AdversarialDebiasing([{"sex": 0}], [{"sex": 1}], "scope", session, seed=0)
        theirs = seconds(lambda: adversarial.fit(train))
    print(f"Default fit on {len(train.labels):,} rows, tracing included: {ours:.1f} s")
    print(f"  AdversarialDebiasing.fit: {theirs:.1f} s; ours takes {ours / theirs:.2f} of that")


def retraining(train: BinaryLabelDataset, epochs: int) -> None:
    X, y = train.features, train.labels.ravel()
    steps = epochs * -(-len(X) // BATCH_SIZE)
    mlp = MLP(solver="adam", steps=steps, batch_size=BATCH_SIZE, seed=0)
    first, ours = (seconds(lambda: mlp.fit(X, y)) for _ in range(2))
    model, scaled = network(X.shape[1]), ((X - X.mean(0)) / (X.std(0) + 1e-9)).astype("float32")
    model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy")
    model.fit(scaled, y, batch_size=BATCH_SIZE, verbose=0)
    theirs = seconds(lambda: model.fit(scaled, y, batch_size=BATCH_SIZE, epochs=epochs, verbose=0))
    print(f"Retraining, {steps:,} Adam steps of {BATCH_SIZE} rows: {ours:.2f} s")
    print(f"  with compilation: {first:.2f} s")
    print(f"  Model.fit, warmed up: {theirs:.2f} s; ours is {theirs / ours:.1f} times faster")


def influence() -> None:
    german = load_german()
    X, y = german.features / german.features.max(axis=0), german.labels.ravel()
    train, query, model = (X[:800], y[:800]), (X[800:], y[800:]), network(X.shape[1])
    first, *later = (seconds(lambda: influence_scores(model, train, query)) for _ in range(6))
    print(f"influence_scores on 800 × 58 rows: {np.median(later):.2f} s ({first:.2f} s at first)")


def steadiness(train: BinaryLabelDataset, rows: int, seeds: int) -> None:
    part = train.subset(range(rows))
    removed = [set(InfluencePruner(seed=seed).fit(part).removed_indices_) for seed in range(seeds)]
    overlaps = [len(a & b) / len(a | b) for a, b in itertools.combinations(removed, 2)]
    print(f"Jaccard index of the rows that {seeds} seeds remove from {rows:,}: ", end="")
    print(f"{np.mean(overlaps):.2f} ({min(overlaps):.2f} to {max(overlaps):.2f})")


def main(cases: list[str], small: bool) -> None:
    train = (load_german if small else load_adult)().split([0.8], shuffle=True, seed=0)[0]
    runs = {
        "fit": lambda: default_fit(train),
        "retraining": lambda: retraining(train, epochs=2 if small else 30),
        "influence": influence,
        "steadiness": lambda: steadiness(train, *((400, 2) if small else (5_000, 4))),
    }
    for case in cases or runs:
        runs[case]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="all by default; only the first is cold")
    parser.add_argument("--small", action="store_true", help="German in place of Adult")
    main(**vars(parser.parse_args()))
