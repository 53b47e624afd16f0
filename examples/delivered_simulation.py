"""Whether a repair's verdict, interval and budget hold for the model that it delivers.

python examples/delivered_simulation.py [--models ...] [--sizes ...] [--draws N] [--keep FILE]

Each draw repairs a sample for the four-fifths rule with 30% approved, and again within a loss of
AUC. The truth is what the delivered model then does on 20,000 other rows.
"""

from __future__ import annotations

import argparse
import itertools
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from aif360_influence import repair
from aif360_influence.datasets import adult_table

MAX_LOSS, NEW_ROWS = 0.02, 20_000
MODELS: dict[str, Callable[[], Any]] = {
    "logistic": LogisticRegression,
    "shallow tree": lambda: DecisionTreeClassifier(max_depth=4),
    "deep tree": lambda: DecisionTreeClassifier(min_samples_leaf=3),
    "forest": lambda: RandomForestClassifier(30),
    "lightgbm": lambda: LGBMClassifier(n_jobs=1, verbose=-1),
    "network": lambda: MLPClassifier((16,), learning_rate_init=0.01, early_stopping=True),
}


@cache
def population(name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Standardised columns, labels, and whether each row is of the group that is behind."""
    if name == "drawn":
        rng = np.random.default_rng(0)
        behind, X = rng.random(200_000) < 0.4, rng.normal(size=(200_000, 6))
        X[:, :2] -= 0.9 * behind[:, None]
        y = X[:, 1:4] @ [1, 1.2, 0.6] + X[:, 4] * X[:, 5] / 2 + rng.logistic(size=len(X)) > 0
    else:
        table = adult_table()
        behind, y = np.array(table["sex"] == "Female"), np.array(table["income"] == ">50K")
        columns = ["age", "education-num", "hours-per-week", "capital-gain", "occupation"]
        married = table["marital-status"].str.startswith("Married")
        X = pd.get_dummies(table[columns].assign(married=married)).to_numpy(float)
    return (X - X.mean(axis=0)) / X.std(axis=0), y, behind


def draw(name: str, model: str, rows: int, seed: int) -> dict[str, float]:
    X, y, behind = population(name)
    order = np.random.default_rng([rows, seed]).permutation(len(y))
    own, new = order[:rows], order[rows : rows + NEW_ROWS]

    def repaired(**options: Any) -> Any:
        options |= {"model": MODELS[model](), "approval_rate": 0.3, "seed": seed}
        return repair(X[own], y[own], sensitive_features=behind[own], **options)

    result, budgeted = repaired(target="disparate_impact"), repaired(max_loss=MAX_LOSS)
    low, high = result.measures.loc["disparate_impact", ["after_low", "after_high"]]
    rates = pd.Series(result.model.predict(X[new])).groupby(behind[new]).mean()
    truth = rates.min() / rates.max()
    before, after = (
        roc_auc_score(y[new], each.predict_proba(X[new])[:, 1])
        for each in (budgeted.full_model, budgeted.model)
    )
    return {
        "covered": low <= truth <= high,
        "width": high - low,
        "pass": result.passed,
        "false pass": result.passed and truth < 0.8,
        "overrun": before - after > MAX_LOSS,
        "lost": before - after,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=list(MODELS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000])
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--keep", type=Path, help="a CSV file of the draws, from which to resume")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    keys = ["seed", "table", "model", "rows"]
    found = pd.read_csv(given.keep).to_dict("records") if given.keep and given.keep.exists() else []
    done = {tuple(each[key] for key in keys) for each in found}
    for case in itertools.product(
        range(given.draws), ["drawn", "adult"], given.models, given.sizes
    ):
        if case not in done:
            found.append(dict(zip(keys, case, strict=True)) | draw(*case[1:], case[0]))
            if given.keep:
                pd.DataFrame(found).to_csv(given.keep, index=False)
    draws = pd.DataFrame(found).set_index(keys).astype(float)
    for by in ["model", "rows", "table"], ["model", "rows"]:
        print((100 * draws.groupby(by, sort=False).mean()).round(1).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
