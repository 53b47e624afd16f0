"""Repair a training set in two ways, and measure before and after on held-out rows.

python examples/quickstart.py [--dataset adult] [--method paper]
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier

from aif360_influence import IndividualFairnessMetric, InfluencePruner, InfluenceRepairer
from aif360_influence.datasets import load_adult, load_german

LOADERS = {"german": load_german, "adult": load_adult}
WOMEN, MEN = [{"sex": 0.0}], [{"sex": 1.0}]
MEASURES: dict[str, Callable[[IndividualFairnessMetric], float]] = {
    "Discrimination, real rows": lambda metric: metric.individual_discrimination(),
    "Discrimination, uniform pairs": lambda metric: metric.individual_discrimination("uniform"),
    "Accuracy": lambda metric: metric.accuracy(),
    "Statistical parity difference": lambda metric: metric.statistical_parity_difference(),
}


def remove_flips(train: Any, test: Any, method: str) -> None:
    """A network sees sex, and should decide alike for people who differ in nothing else."""
    pruner = InfluencePruner(WOMEN, MEN, method=method, seed=0)
    kept = pruner.fit_transform(train)

    removed = len(train.labels) - len(kept.labels)
    print(f"Removed {removed} of {len(train.labels)} rows ({removed / len(train.labels):.1%}).")
    print(pruner.stop_reason_)
    before, after = (
        IndividualFairnessMetric(test, model, WOMEN, MEN, seed=0)
        for model in (pruner.full_model_, pruner.model_)
    )
    print(f"\n{f'On {len(test.labels)} test rows':<32}{'before':>8}{'after':>9}")
    for name, measure in MEASURES.items():
        print(f"{name:<32}{measure(before):>8.2%}{measure(after):>9.2%}")


def close_gap(train: Any) -> None:
    """Boosted trees never see sex, and should approve women and men equally often."""
    trees = HistGradientBoostingClassifier(max_depth=3)
    repairer = InfluenceRepairer(WOMEN, MEN, action="reweight", model=trees, blind=True, seed=0)
    print(repairer.fit(train).result_.summary())


def main(dataset: str, method: str) -> None:
    train, test = LOADERS[dataset]().split([0.8], shuffle=True, seed=0)
    print("1. A network that sees sex\n")
    remove_flips(train, test, method)
    print("\n2. Trees that are blind to sex\n")
    close_gap(train)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", choices=LOADERS, default="german")
    parser.add_argument("--method", choices=("greedy", "paper"), default="greedy")
    main(**vars(parser.parse_args()))
