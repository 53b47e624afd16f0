"""Prune a training set, and measure before and after on the untouched test set.

python examples/quickstart.py [--dataset adult] [--method paper]
"""

from __future__ import annotations

import argparse

from aif360_influence import IndividualFairnessMetric, InfluencePruner
from aif360_influence.datasets import load_adult, load_german

LOADERS = {"german": load_german, "adult": load_adult}


def main(dataset: str, method: str) -> None:
    train, test = LOADERS[dataset]().split([0.8], shuffle=True, seed=0)
    women, men = [{"sex": 0.0}], [{"sex": 1.0}]

    pruner = InfluencePruner(women, men, method=method, seed=0)
    kept = pruner.fit_transform(train)

    removed = len(train.labels) - len(kept.labels)
    print(f"Removed {removed} of {len(train.labels)} rows ({removed / len(train.labels):.1%}).")
    print(pruner.stop_reason_)
    before, after = (
        IndividualFairnessMetric(test, model, women, men, seed=0)
        for model in (pruner.full_model_, pruner.model_)
    )
    print(f"\n{f'On {len(test.labels)} test rows':<32}{'before':>8}{'after':>9}")
    for name, measure in {
        "Discrimination, real rows": lambda metric: metric.individual_discrimination(),
        "Discrimination, uniform pairs": lambda metric: metric.individual_discrimination("uniform"),
        "Accuracy": lambda metric: metric.accuracy(),
        "Statistical parity difference": lambda metric: metric.statistical_parity_difference(),
    }.items():
        print(f"{name:<32}{measure(before):>8.2%}{measure(after):>9.2%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", choices=LOADERS, default="german")
    parser.add_argument("--method", choices=("greedy", "paper"), default="greedy")
    main(**vars(parser.parse_args()))
