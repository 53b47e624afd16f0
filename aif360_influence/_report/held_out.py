"""Repeat a selection on part of the rows, and measure it on the rest."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._aif360.datasets import BinaryLabelDataset
from .._aif360.groups import Groups
from .._comparison.preprocessors import DropProtected, Full, Pruning, RandomRemoval
from .._comparison.scoring import UNIFORM_SIZE, isolated, measure
from .._comparison.split import Split
from .._comparison.splitting import recoded, split_dataset, stratified_rows
from .._estimators.metric import IndividualFairnessMetric
from .._estimators.pruner import InfluencePruner
from .._utils.arrays import draw_seed
from .._utils.intervals import effective_size, wilson_interval

TEST_SIZE = 0.2
EXAMPLE_PAIRS = 4


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class HeldOut:
    """``measures[technique][measure]``, and some pairs that the full model split.

    The flip rates are the measures ``observed:<attribute>`` and ``uniform:<attribute>``.
    """

    measures: dict[str, dict[str, Estimate]]
    attributes: list[str]
    pairs: pd.DataFrame
    train_rows: int
    test_rows: int
    removed: float
    seed: int


def held_out(pruner: InfluencePruner, dataset: BinaryLabelDataset) -> HeldOut:
    """``dataset`` holds the fitted rows in their fitted order."""
    options = pruner._settings()
    groups = Groups.resolve(
        dataset, options.pop("unprivileged_groups"), options.pop("privileged_groups")
    )
    seed = draw_seed(np.random.default_rng()) if pruner.seed is None else pruner.seed
    trial_seed, data = draw_seed(np.random.default_rng(seed)), recoded(dataset)
    train_rows, test_rows = stratified_rows(data, groups, TEST_SIZE, trial_seed)
    train, test = split_dataset(data, train_rows, test_rows)
    split = Split(
        train, groups, trial_seed, options | {"seed": seed}, pruner._removable[train_rows]
    )
    techniques = {
        "before": Full(),
        "after": Pruning("after", pruner.method),
        "dropped": DropProtected(),
        "random": RandomRemoval(method=pruner.method),
    }
    attributes = [each.name for each in split.protected.space.protected]
    with isolated(trial_seed):
        metrics = {
            name: measure(
                technique.fit(split).classifier, split, test, pruner.similarity, UNIFORM_SIZE
            )
            for name, technique in techniques.items()
        }
        measures = {
            name: _estimates(metric, groups, attributes) for name, metric in metrics.items()
        }
        pairs = metrics["before"].discriminatory_pairs(limit=EXAMPLE_PAIRS)
    pairs.index = pd.Index([dataset.instance_names[int(position)] for position in pairs.index])
    removed = 1 - len(split.kept_by(pruner.method)) / len(train_rows)
    return HeldOut(measures, attributes, pairs, len(train_rows), len(test_rows), removed, seed)


def _estimates(
    metric: IndividualFairnessMetric, groups: Groups, attributes: list[str]
) -> dict[str, Estimate]:
    weights = metric.dataset.instance_weights
    behind, ahead = (
        _proportion(metric.selection_rate(privileged), effective_size(weights[members]))
        for privileged, members in zip((False, True), groups.masks(metric.dataset), strict=True)
    )
    # Newcombe's interval for a difference, from the two Wilson intervals.
    gap = behind.value - ahead.value
    below = math.hypot(behind.value - behind.low, ahead.high - ahead.value)
    above = math.hypot(behind.high - behind.value, ahead.value - ahead.low)
    return {
        f"{pool}:{name}": Estimate(
            metric.individual_discrimination(pool, name),
            *metric.individual_discrimination_interval(pool, name),
        )
        for pool in ("observed", "uniform")
        for name in attributes
    } | {
        "accuracy": _proportion(metric.accuracy(), effective_size(weights)),
        "selection_rate": _proportion(metric.selection_rate(), effective_size(weights)),
        "parity": Estimate(gap, gap - below, gap + above),
    }


def _proportion(rate: float, size: float) -> Estimate:
    return Estimate(float(rate), *wilson_interval(rate, size))
