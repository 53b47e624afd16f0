"""How much the choice of rows owes to the seed."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import delayed

from .._actions import edits_from
from .._search.run import run
from .._search.task import Task
from .._utils.arrays import Mask, draw_seed
from .._utils.checks import check_count
from .._utils.workers import parallel
from ..exceptions import InfluenceWarning


def share_of_reruns(task: Task, runs: int, n_jobs: int | None) -> pd.Series:
    check_count("runs", runs)
    # Options checks the number of jobs.
    options = replace(replace(task.options, n_jobs=n_jobs), n_jobs=None, verbose=False)
    rng = np.random.default_rng([task.seed, 4])
    seeds = [draw_seed(rng) for _ in range(runs)]
    reruns = (Task(task.problem, replace(options, seed=seed), seed) for seed in seeds)
    with warnings.catch_warnings():
        # The first run has said all this.
        warnings.simplefilter("ignore", InfluenceWarning)
        changed = parallel(n_jobs, return_as="generator")(map(delayed(_changed), reruns))
        counts = sum(changed, np.zeros(len(task.problem)))
    return pd.Series(counts / runs, task.problem.table.index, name="stability")


def _changed(task: Task) -> Mask:
    return edits_from(run(task).doses, task.action, task.problem).changed(task.problem)
