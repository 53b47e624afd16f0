"""Score our selections by their effect on fresh scikit-learn models, on untouched test rows.

    python examples/evaluate.py [D1 D3 ...] [--method paper] [--black-box]

With --black-box, gradient boosting both steers the selection and is the model that is scored.
"""

from __future__ import annotations

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from aif360.datasets import BinaryLabelDataset
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aif360_influence import IndividualFairnessMetric, InfluencePruner
from aif360_influence.datasets import EXPERIMENTS, load_experiment


def fresh_models(train: BinaryLabelDataset, black_box: bool, seed: int) -> list[BaseEstimator]:
    if black_box:
        return [HistGradientBoostingClassifier(random_state=seed)]
    rows = len(train.labels)
    numeric = np.flatnonzero(pd.DataFrame(train.features).nunique() > 2)
    alpha = rows * np.clip(25 / rows, 0.002, 0.04)
    return [
        make_pipeline(
            make_column_transformer((StandardScaler(), numeric), remainder="passthrough"), model
        )
        for model in (
            MLPClassifier(
                (16, 8), "tanh", solver="lbfgs", alpha=alpha, max_iter=150, random_state=seed
            ),
            LogisticRegression(max_iter=300),
        )
    ]


def one_split(data: BinaryLabelDataset, method: str, black_box: bool, seed: int) -> pd.Series:
    train, test = data.split([0.8], shuffle=True, seed=seed)
    model = HistGradientBoostingClassifier() if black_box else None
    started = time.perf_counter()
    kept = InfluencePruner(method=method, model=model, seed=seed).fit_transform(train)
    figures = {("seconds", ""): time.perf_counter() - started}
    figures["removed", ""] = 100 * (1 - len(kept.labels) / len(train.labels))
    for when, rows in (("before", train), ("after", kept)):
        first, *logistic = (
            IndividualFairnessMetric(
                test,
                fresh.fit(rows.features, rows.labels.ravel()),
                reference=train,
                uniform_size=50_000,
                seed=seed,
            )
            for fresh in fresh_models(rows, black_box, seed + 1_000)
        )
        figures["real rows", when] = 100 * first.individual_discrimination()
        figures["uniform", when] = 100 * first.individual_discrimination("uniform")
        figures["accuracy", when] = 100 * first.accuracy()
        for metric in logistic:
            figures["logistic", when] = 100 * metric.individual_discrimination()
    return pd.Series(figures)


def main(experiments: list[str], method: str, black_box: bool, splits: int) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.filterwarnings("ignore", "The cell")
    means = {}
    for name in experiments:
        data = load_experiment(name)
        means[name] = sum(one_split(data, method, black_box, s) for s in range(splits)) / splits
    table = pd.DataFrame(means).T
    table.loc["mean"] = table.mean()
    order = ["removed", "real rows", "uniform", "logistic", "accuracy", "seconds"]
    print(table[[name for name in order if name in table]].round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=list(EXPERIMENTS))
    parser.add_argument("--method", choices=("greedy", "paper"), default="greedy")
    parser.add_argument("--black-box", action="store_true")
    parser.add_argument("--splits", type=int, default=3)
    main(**vars(parser.parse_args()))
