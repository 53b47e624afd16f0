"""How much the choice of rows owes to the seed."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import delayed

from .._search.run import run
from .._search.task import Task
from .._utils.arrays import Mask, draw_seed
from .._utils.checks import check_count
from .._utils.workers import parallel
from ..exceptions import InfluenceWarning
from .case import Case
from .trade_off import point_of_size


def share_of_reruns(case: Case, runs: int, n_jobs: int | None) -> pd.Series:
    check_count("runs", runs)
    task = case.task
    size = case.size if case.searched else None
    # Options checks the number of jobs.
    options = replace(
        replace(case.searched or task.options, n_jobs=n_jobs), n_jobs=None, verbose=False
    )
    rng = np.random.default_rng([task.seed, 4])
    seeds = [draw_seed(rng) for _ in range(runs)]
    reruns = (Task(task.problem, replace(options, seed=seed), seed) for seed in seeds)
    with warnings.catch_warnings():
        # The first run has said all this.
        warnings.simplefilter("ignore", InfluenceWarning)
        changed = parallel(n_jobs, return_as="generator")(
            delayed(_changed)(rerun, size) for rerun in reruns
        )
        counts = sum(changed, np.zeros(len(task.problem)))
    return pd.Series(counts / runs, task.problem.table.index, name="stability")


def _changed(task: Task, size: float | None) -> Mask:
    """The rows that a search changes or, for a picked point, its point nearest to that size."""
    case = Case(task, run(task), {})
    return (case if size is None else point_of_size(case, size)).changed
