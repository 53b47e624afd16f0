"""Time explain() on Adult, and hold its pushes and overturn() against training again.

python examples/benchmark_explain.py [--small] [--parts time worth]
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.special import logit
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

from aif360_influence import explain
from aif360_influence.datasets import load_adult


def network() -> Any:
    from aif360_influence import MLP

    return MLP(seed=0)


MODELS: dict[str, Callable[[], Any]] = {
    "Logistic": lambda: LogisticRegression(solver="newton-cholesky"),
    "LightGBM": lambda: LGBMClassifier(n_jobs=1, verbose=-1),
    "XGBoost": lambda: XGBClassifier(n_jobs=1),
    "Forest": lambda: RandomForestClassifier(50, random_state=0),
    "MLP": network,
}


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def timing(X: Any, y: Any, people: Any) -> None:
    models = [MODELS["LightGBM"]() for _ in range(5)]
    fit = np.median([seconds(model.fit, X, y) for model in models])
    first = np.median([seconds(explain, model, X, y, people[0]) for model in models])
    further = np.median([seconds(explain, models[-1], X, y, row) for row in people[1:6]])
    print(
        f"LightGBM on {len(y):,} rows fits in {fit:.2f} CPU seconds. The first person takes "
        f"{first / fit:.1f} fits, and each further person {further / fit:.1f}."
    )


def worth(model: Any, X: Any, y: Any, new: Any, count: int, draws: int) -> dict[str, float]:
    """For refused people with a probability of 0.3 or more."""
    chances = model.fit(X, y).predict_proba(new)[:, 1]
    people = new[(chances > 0.3) & (chances < 0.5)][:count]

    def scores(gone: Any) -> Any:
        again = clone(model).fit(np.delete(X, gone, axis=0), np.delete(y, gone))
        return logit(again.predict_proba(people)[:, 1].clip(0.001, 0.999))

    found, before = [explain(model, X, y, row) for row in people], scores([])
    pushes = np.array([each.pushes for each in found])
    tenths = np.random.default_rng(0).random((draws, len(y))) < 0.1
    real, forecast = np.array([scores(gone) for gone in tenths]), -(tenths @ pushes.T)
    against = pushes.argsort(axis=1)[:, :20]
    ratios = [(before - scores(rows))[k] / pushes[k, rows].sum() for k, rows in enumerate(against)]
    turning = [(k, each.overturn()) for k, each in enumerate(found)]
    sets = [(k, rows["position"]) for k, rows in turning if rows is not None]
    return {
        "correlation": np.mean(
            [spearmanr(*pair)[0] for pair in zip(real.T, forecast.T, strict=True)]
        ),
        "real/forecast": np.median(ratios),
        "people": len(people),
        "overturned": len(sets),
        "confirmed": sum(scores(rows)[k] > 0 for k, rows in sets),
        "median rows": np.median([len(rows) for _, rows in sets]),
    }


def main(small: bool, parts: list[str]) -> None:
    adult = load_adult()
    order = np.random.default_rng(0).permutation(len(adult.labels))
    X, y = adult.features[order], adult.labels.ravel()[order]
    many, few, count, draws = (500, 500, 2, 5) if small else (30_000, 2_000, 20, 60)
    if "time" in parts:
        timing(X[:many], y[:many], X[-6:])
    if "worth" in parts:
        names = ["Logistic"] if small else MODELS
        rows = {
            name: worth(MODELS[name](), X[:few], y[:few], X[-2000:], count, draws) for name in names
        }
        print(pd.DataFrame.from_dict(rows, "index").round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--small", action="store_true", help="only check that it runs")
    parser.add_argument("--parts", nargs="+", choices=["time", "worth"], default=["time", "worth"])
    main(**vars(parser.parse_args()))
