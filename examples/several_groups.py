"""Repair blind boosted trees on Adult for groups that are several, guessed, or crossed.

python examples/several_groups.py    # figures are in %, on test rows
"""

from __future__ import annotations

import argparse
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split

from aif360_influence import repair
from aif360_influence.datasets import adult_table

TREES = HistGradientBoostingClassifier(max_iter=60, max_leaf_nodes=15, early_stopping=False)


class Rows(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    people: pd.DataFrame

    @classmethod
    def of(cls, table: pd.DataFrame) -> Rows:
        hidden = ["income", "sex", "race", "age", "relationship", "fnlwgt"]
        people = table[["sex", "race"]].assign(
            white=table["race"] == "White", over_40=table["age"] > 40
        )
        return cls(table.drop(columns=hidden), table["income"] == ">50K", people)


def decisions(train: Rows, test: Rows, **options: Any) -> pd.DataFrame:
    result = repair(train.X, train.y, model=TREES, seed=0, **options)
    models = {"before": result.full_model, "after": result.model}
    found = pd.DataFrame({when: m.predict(test.X) for when, m in models.items()}, test.X.index)
    print(f"Ended as {result.stop_reason}. Approved:", (100 * found.mean()).round(1).to_dict())
    return 100.0 * found


def gaps(found: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: found.groupby(groups[name]).mean().agg(np.ptp) for name in groups})


def each(train: Rows, test: Rows, action: str) -> pd.DataFrame:
    """Three attributes, each with a gap of its own, at one approval rate."""
    names = ["sex", "white", "over_40"]
    options = {"combine": "each", "approval_rate": 0.3, "action": action}
    found = decisions(train, test, sensitive_features=train.people[names], **options)
    return gaps(found, test.people[names])


def guessed(train: Rows, test: Rows, action: str) -> pd.DataFrame:
    """The repair gets only a calibrated guess, from a noisy sign such as a surname."""
    white = train.people["white"]
    sign = 2 * white - 1 + np.random.default_rng(0).normal(size=len(white))
    chance = expit(logit(white.mean()) + 2 * sign)
    guesses = pd.DataFrame({"white": chance, "other": 1 - chance})
    found = decisions(train, test, group_probabilities=guesses, approval_rate=0.3, action=action)
    return gaps(found, test.people[["white"]])


def crossed(train: Rows, test: Rows, action: str) -> pd.DataFrame:
    """Ten groups of sex by race. Each rate is shown less the overall one, beside its error."""
    names = ["sex", "race"]
    found = decisions(train, test, sensitive_features=train.people[names], action=action)
    groups = (found - found.mean()).groupby([test.people[name] for name in names])
    rate = found["after"].mean()
    return groups.mean().assign(
        rows=groups.size(), error=(rate * (100 - rate) / groups.size()) ** 0.5
    )


def main() -> None:
    cases = {case.__name__: case for case in (each, guessed, crossed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--action", default="relabel")
    parser.add_argument("--rows", type=int, default=48_842)
    options = parser.parse_args()
    table = adult_table().sample(options.rows, random_state=0)
    text = table.select_dtypes(exclude="number").columns.difference(["income", "sex", "race"])
    table = table.astype(dict.fromkeys(text, "category"))
    train, test = map(Rows.of, train_test_split(table, test_size=0.4, random_state=0))
    for name in options.cases:
        print(f"\n{cases[name].__doc__}")
        print(cases[name](train, test, options.action).round(1).to_string())


if __name__ == "__main__":
    main()
