"""Score our selections by their effect on fresh scikit-learn models, on untouched test rows.

    python examples/evaluate.py [D1 D3 ...] [--method paper] [--action relabel] [--black-box]

The fresh network is scikit-learn's, from another seed. It has the layers and the penalty of the
network that steers the selection, so it is a near relative; the logistic regression is not.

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

from aif360_influence import IndividualFairnessMetric, InfluenceRepairer
from aif360_influence.datasets import EXPERIMENTS, load_experiment
from aif360_influence.exceptions import RepairWarning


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


def trained(model: BaseEstimator, rows: BinaryLabelDataset) -> BaseEstimator:
    name = f"{model.steps[-1][0]}__sample_weight" if hasattr(model, "steps") else "sample_weight"
    weights = {name: rows.instance_weights} if np.ptp(rows.instance_weights) else {}
    return model.fit(rows.features, rows.labels.ravel(), **weights)


def one_split(
    data: BinaryLabelDataset, method: str, action: str, black_box: bool, seed: int
) -> pd.Series:
    train, test = data.split([0.8], shuffle=True, seed=seed)
    model = HistGradientBoostingClassifier() if black_box else None
    started = time.perf_counter()
    transformer = InfluenceRepairer(
        target="flips", action=action, method=method, model=model, seed=seed
    )
    kept = transformer.fit_transform(train)
    figures = {("seconds", ""): time.perf_counter() - started}
    history = transformer.result_.history
    figures["changed", ""] = 100 * history.loc[history["chosen"], "changed"].item()
    for when, rows in (("before", train), ("after", kept)):
        first, *logistic = (
            IndividualFairnessMetric(
                test,
                trained(fresh, rows),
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


def main(experiments: list[str], method: str, action: str, black_box: bool, splits: int) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.simplefilter("ignore", RepairWarning)
    means = {}
    for name in experiments:
        data = load_experiment(name)
        figures = (one_split(data, method, action, black_box, seed) for seed in range(splits))
        means[name] = sum(figures) / splits
    table = pd.DataFrame(means).T
    table.loc["mean"] = table.mean()
    order = ["changed", "real rows", "uniform", "logistic", "accuracy", "seconds"]
    print(table[[name for name in order if name in table]].round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=list(EXPERIMENTS))
    parser.add_argument("--method", choices=("greedy", "paper"), default="greedy")
    parser.add_argument("--action", choices=("remove", "relabel", "reweight"), default="remove")
    parser.add_argument("--black-box", action="store_true")
    parser.add_argument("--splits", type=int, default=3)
    main(**vars(parser.parse_args()))
