"""Run a technique, and score its pipeline on the test rows."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config

from .._aif360.datasets import BinaryLabelDataset, is_favorable
from .._estimators.metric import IndividualFairnessMetric
from .._tables.problem import Edits
from .._targets import TARGETS
from .._types import Scores
from .._utils.isolation import global_seed, root_logger_untouched, single_blas_thread
from .entrant import Entrant
from .measures import GAPS, GROUP_MEASURES
from .split import Split

UNIFORM_SIZE = 20_000


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """Run other people's algorithms repeatably, and without their noise."""
    with (
        global_seed(seed),
        root_logger_untouched(),
        single_blas_thread(),
        # Another thread would wait for ever for the global generators, which this one holds.
        parallel_config("loky", n_jobs=1),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        yield


def measure(
    classifier: Any, split: Split, test: BinaryLabelDataset, similarity: float, uniform_size: int
) -> IndividualFairnessMetric:
    """The pairs depend on the split alone, so every technique meets the same ones."""
    return IndividualFairnessMetric(
        test,
        classifier,
        *split.groups.as_given(),
        similarity=similarity,
        uniform_size=uniform_size,
        reference=split.train,
        seed=split.seed + 1,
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


def run(entrant: Entrant, split: Split, test: BinaryLabelDataset) -> dict[str, Any]:
    """One technique's figures on one split, or its error."""
    # A shared selection is made once, but its time counts for each technique that uses it.
    earlier = split.selections.get(entrant.method or "")
    try:
        with isolated(split.seed):
            started = time.perf_counter()
            classifier, trained_on = entrant.fit(split)
            seconds = time.perf_counter() - started + (earlier.seconds if earlier else 0.0)
            metric = measure(classifier, split, test, split.options["similarity"], UNIFORM_SIZE)
            scored = figures(metric) | _widest_gaps(metric, split) | _edits(trained_on, split)
    except (Exception, SystemExit) as error:
        return failure(error)
    return scored | {"seconds": seconds, "error": None}


def _widest_gaps(metric: IndividualFairnessMetric, split: Split) -> dict[str, float]:
    problem, decisions = split.problem_of(metric.dataset), is_favorable(metric.classified_dataset)
    predictions = Scores(1.0 * decisions, decisions)
    return {name: TARGETS[target].distance(problem, predictions) for target, name in GAPS.items()}


def _edits(trained_on: BinaryLabelDataset | None, split: Split) -> dict[str, float]:
    """The share of the training rows that is gone, and the share changed, as a repair counts it."""
    if trained_on is None:
        return {"removed": math.nan, "changed": math.nan}
    problem = split.downstream.problem_of(split.train)
    places = pd.Index(split.train.instance_names).get_indexer(pd.Index(trained_on.instance_names))
    rows, codes = places[places >= 0], problem.labels.codes.copy()
    codes[rows] = is_favorable(trained_on)[places >= 0]
    weights = np.bincount(rows, trained_on.instance_weights[places >= 0], len(problem))
    factors = np.divide(weights, problem.weights, np.ones(len(problem)), where=problem.weights > 0)
    return {
        "removed": (len(problem) - len(np.unique(rows))) / len(problem),
        "changed": Edits(codes, factors).share(problem),
    }


def failure(error: BaseException) -> dict[str, Any]:
    return {"collapsed": False, "error": f"{type(error).__name__}: {error}"}
