"""How far an audit's gap is from the truth, where sex on Adult is guessed or mostly blank.

python examples/guessed_groups.py
"""

from __future__ import annotations

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier

from aif360_influence import audit
from aif360_influence.datasets import load_adult


def errors(X: pd.DataFrame, male: pd.Series, scores: pd.Series, seed: int) -> dict:
    """The error in the gap in approvals, in points, by what is known and by estimate."""
    rng, approved = np.random.default_rng(seed), scores > scores.median()
    # A calibrated guess, with an AUC of 0.92.
    chance = expit(logit(male.mean()) + 2 * (2 * male - 1 + rng.normal(size=len(X))))
    # A fifth answer the question, and the better placed far more often.
    answered = rng.random(len(X)) < 0.03 + 0.5 * scores.rank(pct=True) ** 2
    recorded = male.map({True: "male", False: "female"}).where(answered).rename("group")
    cases = {
        "guessed": {"group_probabilities": pd.DataFrame({"male": chance, "female": 1 - chance})},
        "blank": {"sensitive_features": recorded, "group_probabilities": "estimate"},
    }
    found, truth = {}, approved[male].mean() - approved[~male].mean()
    for case, known in cases.items():
        groups = audit(X, decisions=approved, **known).groups.droplevel(0)
        for rate in ("usual_approval_rate", "approval_rate"):
            gap = groups[rate]["group: male"] - groups[rate]["group: female"]
            found[case, rate] = 100 * (gap - truth)
    return found | {("known", "the true gap"): 100 * truth}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--draws", type=int, default=20)
    given = parser.parse_args()
    data = load_adult()
    X = pd.DataFrame(data.features, columns=data.feature_names).assign(y=data.labels)
    X = X.sample(frac=1, random_state=0, ignore_index=True)
    y, male = X.pop("y"), X.pop("sex") == 1
    train, test = slice(given.rows // 2), slice(-given.rows, None)
    model = HistGradientBoostingClassifier(max_iter=60, random_state=0).fit(X[train], y[train])
    scores = pd.Series(model.predict_proba(X[test])[:, 1], X[test].index)
    found = pd.DataFrame(errors(X[test], male[test], scores, seed) for seed in range(given.draws))
    print(pd.DataFrame({"mean": found.mean(), "mean size": found.abs().mean()}).round(1))


if __name__ == "__main__":
    main()
