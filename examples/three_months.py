"""Repair and approve once, then apply the policy, train and check in each later month.

    python examples/three_months.py [--rows 12000]

Adult's rows are dealt into three months and a test set, so nothing drifts. Each month's model is
trained on that month's rows alone, and approves 30%. It sees neither sex nor the columns that
restate it.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from aif360_influence import Policy, audit, repair
from aif360_influence.datasets import load_adult
from aif360_influence.exceptions import RepairWarning

AIM = {"target": "disparate_impact", "approval_rate": 0.3}
MODEL = LogisticRegression(max_iter=1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=12_000, help="in each month")
    rows = parser.parse_args().rows
    # The printed policy shows the same: whose rows lose much of their weight.
    warnings.simplefilter("ignore", RepairWarning)

    adult = load_adult()
    X = pd.DataFrame(scale(adult.features), columns=adult.feature_names)
    X = X.loc[:, ~X.columns.str.match("sex|relationship")]
    y, sex = (
        pd.Series(adult.labels.ravel()),
        pd.Series(adult.protected_attributes[:, 0], name="sex"),
    )
    sex = sex.map({0: "female", 1: "male"})
    order = np.random.default_rng(0).permutation(len(X))
    first, *later, test = np.split(order, [rows, 2 * rows, 3 * rows])

    result = repair(
        X.loc[first], y[first], sensitive_features=sex[first], model=MODEL, seed=0, **AIM
    )
    print(result.policy)
    with tempfile.TemporaryDirectory() as folder:
        result.policy.save(path := Path(folder) / "policy.json")
        approved, policy = result.policy.fingerprint, Policy.load(path)
    assert policy.fingerprint == approved

    for number, month in enumerate(later, start=2):
        # The model in use is watched on the month's applicants, before their outcomes are known.
        watched = result.validate(X.loc[month], sensitive_features=sex[month])
        print(f"\nThe first model in month {number}. {watched.headline}")
        edits = policy.apply(X.loc[month], y[month], sensitive_features=sex[month])
        print(f"{'trained with':14}ratio  verdict")
        for name, weights in ("no edits", None), ("the policy", edits["weight"]):
            model = clone(MODEL).fit(X.loc[month], y[month], sample_weight=weights)
            scores = model.predict_proba(X.loc[test])[:, 1]
            found = audit(scores=scores, sensitive_features=sex[test], **AIM)
            print(f"{name:14}{1 - found.distance:5.2f}  {found.verdict}")


if __name__ == "__main__":
    main()
