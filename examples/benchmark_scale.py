"""Time and memory on large, wide and repeated fits. Each case runs in a process of its own.

python examples/benchmark_scale.py [flips parity wide network repeated paper] [--rows N ...]
"""

from __future__ import annotations

import argparse
import gc
import multiprocessing
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import psutil
from aif360.datasets import BinaryLabelDataset
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier

from aif360_influence import MLP, IndividualFairnessMetric, InfluencePruner, repair
from aif360_influence.datasets import load_adult, load_german


def gibibytes() -> float:
    return psutil.Process().memory_info().rss / 2**30


def biased_table(rows: int, numbers: int, categories: int) -> BinaryLabelDataset:
    """One protected column, some numbers, and some categories of ten levels each."""
    rng = np.random.default_rng(0)
    names = ["group", *(f"x{k}" for k in range(numbers))]
    names += [f"c{k}={level}" for k in range(categories) for level in range(10)]
    values = np.zeros((rows, len(names) + 1))
    values[:, 0] = rng.random(rows) < 0.6
    values[:, 1 : 1 + numbers] = rng.normal(size=(rows, numbers))
    for k in range(categories):
        values[np.arange(rows), 1 + numbers + 10 * k + rng.integers(10, size=rows)] = 1
    signal = values[:, 1:-1] @ np.random.default_rng(1).normal(size=len(names) - 1)
    logits = 2 * (signal - signal.mean()) / signal.std() + 0.6 * values[:, 0] - 0.3
    values[:, -1] = rng.random(rows) < expit(logits)
    table = pd.DataFrame(values, columns=[*names, "label"], copy=False)
    return BinaryLabelDataset(df=table, label_names=["label"], protected_attribute_names=["group"])


def watched(work: Callable[[], Any]) -> tuple[Any, float, str]:
    """What ``work`` returns, its seconds, and its memory in words."""
    gc.collect()
    samples, finished = [gibibytes()], threading.Event()

    def watch() -> None:
        while not finished.wait(0.02):
            samples.append(gibibytes())

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    result = work()
    elapsed = time.perf_counter() - started
    finished.set()
    return (
        result,
        elapsed,
        f"{max(samples) - samples[0]:.2f} GiB added ({max(samples):.2f} at peak)",
    )


def timed_fit(title: str, dataset: BinaryLabelDataset, **options: Any) -> float:
    pruner = InfluencePruner(seed=0, **options)
    history, elapsed, memory = watched(lambda: pruner.fit(dataset).history_)
    full, chosen = history.iloc[0], history[history["chosen"]].iloc[0]
    print(
        f"{title}, {len(dataset.labels):,} × {dataset.features.shape[1]}: {elapsed:.1f} s, "
        f"{len(history)} rounds, {memory}; {chosen['removed']:.1%} removed, "
        f"flips {full['observed']:.2%} → {chosen['observed']:.2%}",
        flush=True,
    )
    return elapsed


def flips(rows: int) -> float:
    options = {"max_removed": 0.01} if rows < 10**4 else {}
    return timed_fit("Default fit", biased_table(rows, numbers=49, categories=5), **options)


def parity(rows: int) -> float:
    """Blind boosted trees on 20 numbers, of which five give the group away."""
    rng = np.random.default_rng(0)
    group, X = rng.random(rows) < 0.6, rng.normal(size=(rows, 20))
    X[:, :5] += 0.5 * group[:, None]
    y = rng.random(rows) < expit(X[:, 3:10].sum(axis=1) / 1.5 + X[:, 10] * X[:, 11] - 0.5)
    # With weights, each bin costs a sort, which would swamp a trial run on a tiny table.
    trees = HistGradientBoostingClassifier(max_bins=255 if rows > 10**4 else 8, random_state=0)
    _, one_fit, _ = watched(lambda: clone(trees).fit(X, y))

    def repaired() -> tuple[Any, Any]:
        result = repair(X, y, sensitive_features=group, model=trees, seed=0)
        return result.history, result.model

    (history, _), elapsed, memory = watched(repaired)
    full, chosen = history.iloc[0], history[history["chosen"]].iloc[0]
    print(
        f"Parity repair for boosted trees, {rows:,} × 20: {elapsed:.1f} s, "
        f"{elapsed / one_fit:.1f} fits of that model, {memory}; "
        f"gap {full['distance']:.2%} → {chosen['distance']:.2%}",
        flush=True,
    )
    return elapsed


def wide(small: bool) -> None:
    rows, most = (300, 0.01) if small else (6_000, 0.2)
    timed_fit("400 one-hot columns", biased_table(rows, 2, 40), max_removed=most)


def network(small: bool) -> None:
    rows, most, units = (300, 0.01, (64, 32)) if small else (6_000, 0.2, (256, 128))
    timed_fit(f"Network {units}", biased_table(rows, 9, 5), model=MLP(units), max_removed=most)


def repeated(small: bool) -> None:
    fits, metrics = (2, 5) if small else (30, 200)
    for differing in ("lengths", "lengths and widths"):
        for count in range(1, fits + 1):
            numbers = 3 if differing == "lengths" else 3 + count
            dataset = biased_table(400 + 53 * count, numbers, categories=1)
            pruner = InfluencePruner(seed=count).fit(dataset)
            if count % 5 == 0 or count == fits:
                gc.collect()
                print(f"After {count} fits of different {differing}: {gibibytes():.3f} GiB")
    for count in range(1, metrics + 1):
        metric = IndividualFairnessMetric(dataset.copy(deepcopy=True), pruner, uniform_size=10_000)
        metric.accuracy(), metric.individual_discrimination("uniform")
        if count % 50 == 0 or count == metrics:
            print(f"After {count} metric objects: {gibibytes():.3f} GiB", flush=True)


def paper(small: bool) -> None:
    train = (load_german if small else load_adult)().split([0.8], shuffle=True, seed=0)[0]
    timed_fit(f"Algorithm 2 with {100 * len(train.labels):,} pairs", train, method="paper")


def alone(case: Callable[[Any], Any], argument: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(case, argument).result()


def main(cases: list[str], rows: list[int] | None, small: bool) -> None:
    rows = rows or ([500, 5_000] if small else [10**5, 10**6])
    known = {case.__name__: case for case in (flips, parity, wide, network, repeated, paper)}
    for case in (known[name] for name in cases or known):
        if case not in (flips, parity):
            alone(case, small)
            continue
        times = [alone(case, count) for count in rows]
        if len(rows) > 1:
            longer, slower = rows[-1] / rows[0], times[-1] / times[0]
            print(f"{longer:g} times the rows took {slower:.1f} times as long", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="all by default")
    parser.add_argument("--rows", type=int, nargs="+", help="the lengths for flips and parity")
    parser.add_argument("--small", action="store_true", help="tiny sizes, to see that it runs")
    main(**vars(parser.parse_args()))
