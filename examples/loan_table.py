"""The seven loan decisions of the paper's Table 1: which does Algorithm 1 rank first?

The paper prints the ranking 2, 7, 3, 1, 4, 6, 5, and removes row 2 alone.
"""

from __future__ import annotations

import argparse
import warnings
from collections import Counter

import numpy as np
import pandas as pd

from aif360_influence import MLP, InfluencePruner, from_dataframe
from aif360_influence.exceptions import RepairWarning

LOANS = pd.DataFrame(
    {
        "income": [1.0, 0.9, 0.8, 0.1, 0.1, 0.5, 1.0],
        "wealth": [0.1, 0.7, 0.3, 0.7, 0.5, 0.9, 0.8],
        "race": ["White", "Black", "White", "Black", "White", "Black", "Black"],
        "granted": [1, 0, 1, 0, 0, 0, 1],
    },
    index=range(1, 8),
)
MODELS = {"default MLP": MLP(), "linear, as the authors' code": MLP((), l2=0.001)}


def main(seeds: int) -> None:
    loans = from_dataframe(
        LOANS, label="granted", favorable=1, protected="race", privileged="White"
    )
    # With seven rows, any removal takes over a quarter of some group's label.
    warnings.simplefilter("ignore", RepairWarning)
    for name, model in MODELS.items():
        pruners = [
            InfluencePruner(method="paper", model=model, seed=seed).fit(loans)
            for seed in range(seeds)
        ]
        rankings = Counter(str(LOANS.index[np.argsort(-p.scores_)].tolist()) for p in pruners)
        removals = Counter(str(LOANS.index[p.removed_indices_].tolist()) for p in pruners)
        print(f"\n{name}, over {seeds} seeds")
        for what, counts in (("ranking", rankings), ("removed", removals)):
            for rows, count in counts.most_common(3):
                print(f"  {what} {rows}: {count} times")
        before = np.mean([p.history_["uniform"].iloc[0] for p in pruners])
        after = np.mean([p.history_.query("chosen")["uniform"].item() for p in pruners])
        print(f"  discrimination on 700 pairs: {before:.1%} before, {after:.1%} after")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    main(**vars(parser.parse_args()))
