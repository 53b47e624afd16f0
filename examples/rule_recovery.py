"""Do the rules find a planted subgroup of bias, stay silent without one, and come quickly?

Each real table gets a group drawn at random, so its labels start clean. Two columns are then
picked, and where both meet a condition, 85% of one group's approvals are turned into denials.
Times are CPU seconds.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from aif360.datasets import BinaryLabelDataset
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from aif360_influence import repair
from aif360_influence.datasets import load_adult, load_german
from aif360_influence.exceptions import InfluenceWarning

TARGETS = {"label_bias": "relabel", "flips": "remove", "statistical_parity": "relabel"}


def as_table(dataset: BinaryLabelDataset) -> tuple[pd.DataFrame, np.ndarray]:
    frame = dataset.convert_to_dataframe(de_dummy_code=True, set_category=False)[0]
    favorable = dataset.labels.ravel() == dataset.favorable_label
    return frame.drop(columns=dataset.label_names), favorable.astype(int)


def pipeline(classifier: object) -> Pipeline:
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    text = encoder, make_column_selector(dtype_exclude="number")
    return make_pipeline(make_column_transformer(text, remainder=StandardScaler()), classifier)


def pick_subgroup(X: pd.DataFrame, y: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Two conditions that each hold 30% to 60% of the approved rows, and of the other's."""
    options = []
    for _, column in X.items():
        if column.dtype.kind == "f":
            options += [column < column.median(), column > column.median()]
        else:
            options += [column == level for level in column.unique()]
    options = [each for each in options if 0.3 <= each[y == 1].mean() <= 0.6]
    while True:
        subgroup = pd.concat([options[k] for k in rng.choice(len(options), 2)], axis=1)
        approved = subgroup[y == 1]
        if (
            subgroup.columns.is_unique
            and (approved.all(axis=1).sum() / approved.sum()).between(0.3, 0.6).all()
        ):
            return subgroup


def timed_rules(X: pd.DataFrame, y: np.ndarray, **options: object) -> tuple[pd.DataFrame, dict]:
    start = time.process_time()
    result = repair(X, y, **options)
    middle = time.process_time()
    rules = result.rules()
    seconds = {"repair_s": middle - start, "rules_s": time.process_time() - middle}
    return rules, {"edited": result.rows["changed"].any()} | seconds


def trial(X: pd.DataFrame, y: np.ndarray, target: str, planted: bool, seed: int) -> dict:
    rng = np.random.default_rng(seed)
    group, subgroup = rng.choice(["a", "b"], len(X)), pick_subgroup(X, y, rng)
    denied = planted & subgroup.all(axis=1) & (group == "b") & (rng.random(len(X)) < 0.85)
    rules, facts = timed_rules(
        X.assign(group=group),
        np.where(denied, 0, y),
        sensitive_features="group",
        privileged="a",
        model=pipeline(HistGradientBoostingClassifier(max_iter=30, max_leaf_nodes=15)),
        target=target,
        action=TARGETS[target],
        seed=seed,
    )
    words = rules["rule"].iloc[0].split() if len(rules) else []
    exact = {name for name in X if name in words} == set(subgroup)
    if planted and not exact:
        print(f"Missed {list(subgroup)} for {target}, seed {seed}: {' '.join(words) or 'no rule'}")
    return facts | {"any_rule": len(rules) > 0, "exact": exact}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--rows", type=int, default=3000, help="of Adult")
    parser.add_argument("--targets", nargs="*", default=list(TARGETS), choices=list(TARGETS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", InfluenceWarning)
    adult = load_adult().subset(list(range(arguments.rows)))
    tables = {"German": as_table(load_german()), "Adult": as_table(adult)}
    trials = pd.DataFrame(
        {"target": target, "planted": planted, "table": name} | trial(*table, target, planted, seed)
        for target in arguments.targets
        for planted in (True, False)
        for name, table in tables.items()
        for seed in range(arguments.seeds)
    )
    if len(trials):
        trials["rules_sooner"] = trials["rules_s"] < trials["repair_s"]
        print(
            trials.groupby(["target", "planted", "table"], sort=False).mean().round(2).to_string()
        )


if __name__ == "__main__":
    main()
