"""Plant label bias in real tables, and see how much accuracy each remedy wins back.

True labels are drawn from a model of the real table that has no group, so the truth is known.
In the case "real difference" the lower approval rate is the truth: the supposition is false.
"""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from aif360.algorithms.preprocessing import Reweighing
from aif360.datasets import BinaryLabelDataset
from cleanlab.filter import find_label_issues
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict

from aif360_influence import Massaging, datasets, repair
from aif360_influence.exceptions import InfluenceWarning

TABLES = ("compas", "german", "adult", "default")
CASES = ("flat rate", "higher bar", "subgroup", "no bias", "real difference")
GROUPS = [{"group": 0}], [{"group": 1}]
# A remedy's name, its decisions for the test rows, and its score for each training row, if any.
Remedy = tuple[str, np.ndarray, np.ndarray | None]


def trees() -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(
        max_iter=40, learning_rate=0.15, max_leaf_nodes=10, max_bins=31, early_stopping=False
    )


def load(name: str, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The features, the group and the label of some rows, shuffled."""
    dataset = getattr(datasets, f"load_{name}")()
    column = dataset.feature_names.index(dataset.protected_attribute_names[0])
    chosen = rng.permutation(len(dataset.labels))[:rows]
    features = dataset.features[chosen]
    return np.delete(features, column, axis=1), features[:, column], dataset.labels[chosen, 0]


def denial_rate(case: str, X: np.ndarray, chance: np.ndarray) -> np.ndarray | float:
    """How often a deserving member of the unprivileged group is denied."""
    if case == "higher bar":
        return 1 - expit(logit(chance) - 1.2) / chance
    if case == "subgroup":
        above = np.median(X, axis=0) < X
        return 0.8 * above[:, np.abs(above.mean(axis=0) - 0.4).argmin()]
    return 0.0 if case == "no bias" else 0.4


def remedies(
    X: np.ndarray, group: np.ndarray, y: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[Remedy]:
    """No remedy's model sees the group, except the one that predicts all as privileged."""
    yield "column dropped", trees().fit(X, y).predict(new), (y == 0) & (group == 0)
    dataset = BinaryLabelDataset(
        df=pd.DataFrame(X).assign(group=group, label=y),
        label_names=["label"],
        protected_attribute_names=["group"],
    )
    weights = Reweighing(*GROUPS).fit_transform(dataset).instance_weights
    yield "Reweighing", trees().fit(X, y, weights).predict(new), None
    massaged = Massaging(*GROUPS, seed=seed).fit_transform(dataset).labels[:, 0]
    yield "massaging", trees().fit(X, massaged).predict(new), None
    chances = cross_val_predict(trees(), X, y, cv=3, method="predict_proba")
    kept = ~find_label_issues(y, chances, n_jobs=1)
    doubt = 1 - chances[np.arange(len(y)), y]
    yield "cleanlab", trees().fit(X[kept], y[kept]).predict(new), doubt
    seeing = trees().fit(np.c_[X, group], y)
    yield "all as privileged", seeing.predict(np.c_[new, np.ones(len(new))]), None
    options = {"target": "label_bias", "action": "relabel", "privileged": 1, "seed": seed}
    result = repair(X, y, sensitive_features=group.astype(int), model=trees(), **options)
    yield "label_bias", result.model.predict(new), result.rows["score"].to_numpy()


def runs(name: str, rows: int, cases: list[str], seed: int) -> Iterator[dict[str, object]]:
    rng = np.random.default_rng(seed)
    X, group, real = load(name, rows, rng)
    chance = trees().fit(X, real).predict_proba(X)[:, 1]
    train = np.arange(len(X)) < 0.6 * len(X)
    for case in cases:
        rate = (group == 0) * denial_rate(case, X, chance)
        deserving = rng.random(len(X)) < chance
        y = (deserving & (rng.random(len(X)) >= rate)).astype(int)
        truth, right = (
            (chance * (1 - rate), y) if case == "real difference" else (chance, deserving)
        )
        wrong, truth = (right != y)[train], truth[~train]
        clean = "true labels", trees().fit(X[train], right[train]).predict(X[~train]), None
        tried = remedies(X[train], group[train], y[train], X[~train], seed)
        for remedy, decisions, scores in (clean, *tried):
            ranked = scores is not None and wrong.any()
            yield {
                "table": name,
                "case": case,
                "remedy": remedy,
                "accuracy": np.where(decisions, truth, 1 - truth).mean(),
                "precision": average_precision_score(wrong, scores) if ranked else np.nan,
            }


def main(tables: list[str], cases: list[str], rows: int, seeds: int) -> None:
    warnings.simplefilter("ignore", InfluenceWarning)
    figures = pd.DataFrame(
        run for name in tables for seed in range(seeds) for run in runs(name, rows, cases, seed)
    )
    for measure, title in (
        ("accuracy", "Accuracy on the true labels of new rows"),
        ("precision", "Average precision at finding the wrong labels"),
    ):
        means = 100 * figures.pivot_table(measure, "remedy", "case", sort=False)
        print(f"{title}, in %:\n{means.round(1).to_string()}\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES[:2])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--rows", type=int, default=10_000, help="the most to take of a table")
    parser.add_argument("--seeds", type=int, default=2)
    main(**vars(parser.parse_args()))
