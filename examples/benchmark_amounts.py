"""Time a repair of amounts, try it on a skewed count, and check the intervals of its verdict.

python examples/benchmark_amounts.py [--rows 30000] [--draws 20]
"""

from __future__ import annotations

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.linear_model import PoissonRegressor, Ridge

from aif360_influence import Repair, repair

TARGETS = ("equal_means", "statistical_parity")
TREES = LGBMRegressor(n_jobs=1, verbose=-1)


def claims(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A count with 40% zeros and a long tail, and ten columns, of which two are proxies."""
    rng = np.random.default_rng(seed)
    group, X = rng.random(rows) < 0.4, rng.normal(size=(rows, 10))
    X[:, 1:3] += np.outer(group, [1, 0.5])
    mean = np.exp(0.4 + X[:, :4] @ [0.5, 0.3, 0, 0.2])
    return X, rng.negative_binomial(0.8, 0.8 / (0.8 + mean)), group


def gap(predicted: np.ndarray, group: np.ndarray, target: str) -> float:
    if target == "equal_means":
        return abs(predicted[group].mean() - predicted[~group].mean())
    cutoffs = np.quantile(predicted, np.linspace(0.1, 0.9, 9))
    return max(gap(predicted > cutoff, group, "equal_means") for cutoff in cutoffs)


def repaired(rows: int, seed: int, model: Any, target: str) -> Repair:
    X, y, group = claims(rows, seed)
    return repair(X, y, sensitive_features=group, model=model, target=target, seed=seed)


def seconds(work: Callable[..., object], *arguments: Any) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def main(rows: int, draws: int) -> None:
    warnings.simplefilter("ignore")
    X, y, group = claims(100_000, 1000)
    fit = min(seconds(clone(TREES).fit, *claims(rows, 0)[:2]) for _ in range(3))
    for target in TARGETS:
        took = min(seconds(repaired, rows, 0, TREES, target) for _ in range(2))
        print(f"{target}: {took:.2f} s, which is {took / fit:.1f} fits of LightGBM")

    print(f"\nOn counts with {np.mean(y == 0):.0%} zeros, in percent; means over their deviation")
    poisson = {"linear": PoissonRegressor(), "trees": clone(TREES).set_params(objective="poisson")}
    found = {}
    for name, model in ({"ridge": Ridge()} | poisson).items():
        for target in TARGETS:
            result, unit = repaired(rows, 0, model, target), y.std() ** (target == "equal_means")
            old, new = (each.predict(X) for each in (result.full_model, result.model))
            gaps = [gap(each, group, target) / unit for each in (old, new)]
            explained = [1 - np.mean((each - y) ** 2) / y.var() for each in (old, new)]
            found[name, target] = *gaps, *explained, abs(new.mean() - y.mean()) / y.std()
    names = ["gap before", "gap after", "R2 before", "R2 after", "level"]
    print((100 * pd.DataFrame(found, names).T).round(1).to_string(), end="\n\n")

    for name, model in ("ridge", Ridge()), ("trees", TREES):
        held = 0
        for seed in range(draws):
            result = repaired(min(rows, 3000), seed, model, "equal_means")
            low, high = result.measures.loc["equal_means", ["after_low", "after_high"]]
            held += low <= gap(result.model.predict(X[:30_000]), group[:30_000], TARGETS[0]) <= high
        print(f"{name}: the interval holds the delivered model's gap in {held} of {draws} draws")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=30_000)
    parser.add_argument("--draws", type=int, default=20)
    main(**vars(parser.parse_args()))
