"""The widest gap on test rows, before and after, for other targets and models.

python examples/harder_gaps.py    # needs xgboost and lightgbm, and downloads COMPAS
"""

from __future__ import annotations

import argparse
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

from aif360_influence import MLP, audit, repair
from aif360_influence.datasets import adult_table, load_adult, load_compas

TREES = HistGradientBoostingClassifier(max_iter=60, max_leaf_nodes=15, early_stopping=False)


class Case(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    groups: pd.DataFrame
    model: Any
    options: dict[str, Any]


def adult(classifier: Any, *columns: str) -> Case:
    table = adult_table()
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    text = make_column_selector(dtype_exclude="number")
    encoding = make_column_transformer((encoder, text), remainder="passthrough")
    X = table.drop(columns=["income", "sex", "race", "relationship", "fnlwgt"])
    options = {"target": "statistical_parity", "favorable": ">50K"}
    model = make_pipeline(encoding, classifier)
    return Case(X, table["income"], table[list(columns)], model, options)


def network(model: Any) -> Case:
    X = load_adult("sex").convert_to_dataframe()[0]
    y, sex = X.pop("income"), X.pop("sex")
    return Case(X, y, sex.to_frame(), model, {"target": "statistical_parity"})


def compas() -> Case:
    X = load_compas().convert_to_dataframe()[0]
    y, race = X.pop("two_year_recid"), X.pop("race")
    return Case(X, y, race.to_frame(), TREES, {"target": "equalized_odds"})


CASES: dict[str, Callable[[], Case]] = {
    "compas_odds": compas,
    "xgboost": functools.partial(adult, XGBClassifier(), "sex"),
    "lightgbm": functools.partial(adult, LGBMClassifier(n_jobs=1, verbose=-1), "sex"),
    "network_by_influence": lambda: network(MLP()),
    # In a Pipeline a network is a model like any other, whose gradients are not read.
    "network_by_regression": lambda: network(make_pipeline(MLP(seed=0))),
}


def measure(case: Case, action: str, rows: int | None, seed: int) -> dict[str, Any]:
    parts = train_test_split(case.X, case.y, case.groups, test_size=0.4, random_state=seed)
    X, X_test, y, y_test, groups, groups_test = (part[:rows] for part in parts)
    result = repair(
        X, y, sensitive_features=groups, model=case.model, action=action, seed=seed, **case.options
    )
    before, after = (
        audit(X_test, y_test, sensitive_features=groups_test, model=model, **case.options)
        for model in (result.full_model, result.model)
    )
    return {
        "gap before": before.distance,
        "gap after": after.distance,
        "accuracy before": before.measures["value"]["accuracy"],
        "accuracy after": after.measures["value"]["accuracy"],
        "reached": result.reached,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--actions", nargs="+", default=["reweight", "relabel", "remove"])
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--rows", type=int, help="train and test on only this many")
    options = parser.parse_args()
    runs = pd.DataFrame(
        {"case": name, "action": action} | measure(CASES[name](), action, options.rows, seed)
        for name in options.cases
        for action in options.actions
        for seed in range(options.splits)
    )
    print((100 * runs.groupby(["case", "action"], sort=False).mean()).round(1).to_string())


if __name__ == "__main__":
    main()
