"""Plant label bias in made-up data, where the fair labels are known, and see what is found."""

from __future__ import annotations

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

from aif360_influence import MLP, IndividualFairnessMetric, InfluencePruner, from_dataframe

DENIED_SHARE = 0.4


def applicants(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Both groups are equally creditworthy, but ``district`` gives the group away."""
    minority = rng.random(rows) < 0.35
    income, savings, debt = rng.normal(size=(3, rows))
    return pd.DataFrame(
        {
            "group": np.where(minority, "minority", "majority"),
            "district": 2.0 * minority + rng.normal(size=rows),
            "income": income,
            "savings": savings,
            "debt": debt,
            "granted": rng.random(rows) < expit(2 * income + savings - 1.5 * debt),
        }
    )


def one_run(rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    biased, fair = applicants(rows, rng), applicants(rows, rng)
    minority = (biased["group"] == "minority").to_numpy()
    planted = minority & biased["granted"].to_numpy() & (rng.random(rows) < DENIED_SHARE)
    biased.loc[planted, "granted"] = False
    train, test = (
        from_dataframe(t, label="granted", favorable=True, protected="group", privileged="majority")
        for t in (biased, fair)
    )
    y = train.labels.ravel()
    free = InfluencePruner(seed=seed).fit(train)
    masked = InfluencePruner(seed=seed).fit(train, removable=minority & (y == 0))
    blind = MLP(seed=seed).fit(train.features[:, 1:], y)
    none = np.array([], dtype=int)

    figures = {}
    for name, model, removed in (
        ("all rows", free.full_model_, none),
        ("protected column dropped", lambda X: blind.predict_proba(X[:, 1:])[:, 1], none),
        ("pruned", free, free.removed_indices_),
        ("pruned, only minority denials removable", masked, masked.removed_indices_),
    ):
        metric = IndividualFairnessMetric(test, model, seed=seed)
        figures[name] = {
            "planted": planted.mean(),
            "removed": len(removed) / rows,
            "planted found": planted[removed].sum() / planted.sum(),
            "removed that were planted": planted[removed].mean() if len(removed) else np.nan,
            "flips": metric.individual_discrimination(),
            "true accuracy": metric.accuracy(),
            "parity": metric.statistical_parity_difference(),
        }
    return pd.DataFrame(figures).T


def main(rows: int, seeds: int) -> None:
    warnings.filterwarnings("ignore", "The cell")
    means = sum(one_run(rows, seed) for seed in range(seeds)) / seeds
    print(
        f"{DENIED_SHARE:.0%} of the minority's deserved loans were denied. Means of {seeds}, in %:"
    )
    print((100 * means).round(1).to_string(na_rep=""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000)
    parser.add_argument("--seeds", type=int, default=5)
    main(**vars(parser.parse_args()))
