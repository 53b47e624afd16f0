"""The one entry point to the searches."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from tqdm.auto import tqdm

from .._tables.problem import Problem
from .._utils.arrays import draw_seed
from .._utils.isolation import root_logger_untouched, single_blas_thread
from .flips.methods import remove_flips
from .gaps.shift import shift_boundary
from .labels.search import mend_labels
from .options import Options
from .task import Outcome, Progress, Task

METHODS: dict[str, Callable[[Task, Progress], Outcome]] = {
    "labels": mend_labels,
    "flips": remove_flips,
    "gaps": shift_boundary,
}


def prepare(problem: Problem, options: Options) -> Task:
    """Check all that can be checked before any training."""
    seed = draw_seed(np.random.default_rng()) if options.seed is None else options.seed
    task = Task(problem, options, seed)
    task.target.check(problem)
    if task.action.needs_weights:
        task.learner.check_takes_weights("Use action='remove' or action='relabel'.")
    return task


def run(task: Task) -> Outcome:
    for name in ("approval_rate", "max_loss"):
        if (value := getattr(task.options, name)) is not None and name not in task.target.options:
            raise ValueError(
                f"{name}={value!r} has no meaning for target={task.options.target!r}. Leave it "
                "out, or choose a target such as 'statistical_parity'."
            )
    bar = tqdm(desc="Choosing rows", unit=" rounds", disable=not task.options.verbose)

    def show(news: str) -> None:
        bar.set_postfix_str(news, refresh=False)
        bar.update()

    with bar, root_logger_untouched(), single_blas_thread():
        return METHODS[task.target.method](task, show)
