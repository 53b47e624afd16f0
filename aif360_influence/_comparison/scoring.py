"""Run a technique, and score its pipeline on the test rows."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._aif360.datasets import BinaryLabelDataset, is_favorable
from .._estimators.metric import IndividualFairnessMetric
from .._utils.isolation import global_seed, root_logger_untouched, single_blas_thread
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
    trial._begin(technique)
    try:
        with isolated(trial.seed):
            started = time.perf_counter()
            classifier = technique.fit(trial)
            seconds = time.perf_counter() - started + trial._borrowed_seconds
            scored = figures(measure(classifier, trial, test, similarity, UNIFORM_SIZE))
    except (Exception, SystemExit) as error:
        return failure(error)
    return scored | {"removed": trial._removed, "seconds": seconds, "error": None}


def failure(error: BaseException) -> dict[str, Any]:
    return {"collapsed": False, "error": f"{type(error).__name__}: {error}"}
