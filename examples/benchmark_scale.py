"""Time and memory on large, wide and repeated fits. Each case runs in a process of its own.

python examples/benchmark_scale.py [rows wide repeated paper] [--small]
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

from aif360_influence import MLP, IndividualFairnessMetric, InfluencePruner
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
    merit = values[:, 1:-1] @ np.random.default_rng(1).normal(size=len(names) - 1)
    logits = 2 * (merit - merit.mean()) / merit.std() + 0.6 * values[:, 0] - 0.3
    values[:, -1] = rng.random(rows) < expit(logits)
    table = pd.DataFrame(values, columns=[*names, "label"], copy=False)
    return BinaryLabelDataset(df=table, label_names=["label"], protected_attribute_names=["group"])


def timed_fit(title: str, dataset: BinaryLabelDataset, **options: Any) -> float:
    gc.collect()
    samples, finished = [gibibytes()], threading.Event()

    def watch() -> None:
        while not finished.wait(0.02):
            samples.append(gibibytes())

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    history = InfluencePruner(seed=0, **options).fit(dataset).history_
    elapsed = time.perf_counter() - started
    finished.set()
    full, chosen = history.iloc[0], history[history["chosen"]].iloc[0]
    print(
        f"{title}, {len(dataset.labels):,} × {dataset.features.shape[1]}: {elapsed:.1f} s, "
        f"{len(history)} trainings, {max(samples) - samples[0]:.2f} GiB added "
        f"({max(samples):.2f} at peak); {chosen['removed']:.1%} removed, "
        f"flips {full['observed']:.2%} → {chosen['observed']:.2%}",
        flush=True,
    )
    return elapsed


def long_table(rows: int) -> float:
    options = {"max_removed": 0.01} if rows < 10**5 else {}
    return timed_fit("Default fit", biased_table(rows, numbers=49, categories=5), **options)


def wide(small: bool) -> None:
    rows, most = (300, 0.01) if small else (6_000, 0.2)
    timed_fit("400 one-hot columns", biased_table(rows, 2, 40), max_removed=most)
    model = MLP((64, 32) if small else (256, 128))
    timed_fit(
        f"Network {model.hidden_units}", biased_table(rows, 9, 5), model=model, max_removed=most
    )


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


def main(cases: list[str], small: bool) -> None:
    if "rows" in cases:
        fewer, more = (alone(long_table, rows // (200 if small else 1)) for rows in (10**5, 10**6))
        print(f"Ten times the rows took {more / fewer:.1f} times as long", flush=True)
    for case in (wide, repeated, paper):
        if case.__name__ in cases:
            alone(case, small)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["rows", "wide", "repeated", "paper"])
    parser.add_argument("--small", action="store_true", help="tiny sizes, to see that it runs")
    main(**vars(parser.parse_args()))
