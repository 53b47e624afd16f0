"""Split the rows, and score a fitted pipeline on the untouched side."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._core.arrays import Ints
from .._core.isolation import global_seed, root_logger_untouched, single_blas_thread
from .._faces.aif import BinaryLabelDataset, derived, is_favorable
from .._faces.groups import Groups
from .._faces.metric import IndividualFairnessMetric
from .technique import Technique, Trial

GROUP_MEASURES = (
    "statistical_parity_difference",
    "disparate_impact",
    "equal_opportunity_difference",
    "average_odds_difference",
)
MEASURES = (
    *("observed", "uniform", "accuracy", "balanced_accuracy", "selection_rate"),
    *GROUP_MEASURES,
    *("removed", "seconds"),
)
UNIFORM_SIZE = 20_000


class TooFewRowsError(ValueError):
    """A group is too small to appear on both sides of a split."""


def recoded(dataset: BinaryLabelDataset) -> BinaryLabelDataset:
    """The dataset with labels 1/0 and its positions as names, without its history."""
    labels = is_favorable(dataset)[:, None] * 1.0
    return derived(
        dataset,
        features=np.asarray(dataset.features, np.float64),
        labels=labels,
        scores=labels.copy(),
        favorable_label=1.0,
        unfavorable_label=0.0,
        instance_names=list(map(str, range(len(labels)))),
        metadata={
            key: dataset.metadata[key]
            for key in ("blank_cells", "protected_attribute_maps")
            if key in dataset.metadata
        },
    )


def stratified_rows(
    dataset: BinaryLabelDataset, groups: Groups, test_size: float, seed: int
) -> tuple[Ints, Ints]:
    """Training rows and test rows, with each group-and-label cell shared out evenly."""
    rng, masks = np.random.default_rng(seed), groups.masks(dataset)
    order = np.lexsort((rng.random(len(dataset.labels)), is_favorable(dataset), *masks))
    marks = np.floor(np.arange(len(order) + 1) * test_size + rng.random())
    is_test = np.zeros(len(order), dtype=bool)
    is_test[order] = np.diff(marks) > 0
    for side, group in zip(("unprivileged", "privileged"), masks, strict=True):
        if is_test[group].all() or not is_test[group].any():
            raise TooFewRowsError(
                f"The {side} group has {group.sum()} rows, too few to hold out {test_size:.0%} "
                f"of them. Give at least {math.ceil(1 / min(test_size, 1 - test_size))}."
            )
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """Run other people's algorithms repeatably, and without their noise."""
    with (
        global_seed(seed),
        root_logger_untouched(),
        single_blas_thread(),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        yield


def measure(
    classifier: Any, trial: Trial, test: BinaryLabelDataset, similarity: float, uniform_size: int
) -> IndividualFairnessMetric:
    """The pairs depend on the trial alone, so every technique meets the same ones."""
    return IndividualFairnessMetric(
        test,
        classifier,
        *trial._groups.as_given(),
        similarity=similarity,
        uniform_size=uniform_size,
        reference=trial.train,
        seed=trial.seed + 1,
    )


def figures(metric: IndividualFairnessMetric) -> dict[str, Any]:
    decisions = is_favorable(metric.classified_dataset)
    values = {
        "observed": metric.individual_discrimination("observed"),
        "uniform": metric.individual_discrimination("uniform"),
        "accuracy": metric.accuracy(),
        "balanced_accuracy": (metric.true_positive_rate() + metric.true_negative_rate()) / 2,
        "selection_rate": metric.selection_rate(),
        **{name: getattr(metric, name)() for name in GROUP_MEASURES},
    }
    collapsed = bool(decisions.all() or not decisions.any())
    return {name: float(value) for name, value in values.items()} | {"collapsed": collapsed}


def run(
    technique: Technique, trial: Trial, test: BinaryLabelDataset, similarity: float
) -> dict[str, Any]:
    """One technique's figures on one split, or its error."""
    trial._begin()
    try:
        with isolated(trial.seed):
            started = time.perf_counter()
            classifier = technique.fit(trial)
            seconds = time.perf_counter() - started + trial._borrowed_seconds
            scored = figures(measure(classifier, trial, test, similarity, UNIFORM_SIZE))
    except Exception as error:
        return failure(error)
    return scored | {"removed": trial._removed, "seconds": seconds, "error": None}


def failure(error: Exception) -> dict[str, Any]:
    return {"collapsed": False, "error": f"{type(error).__name__}: {error}"}
