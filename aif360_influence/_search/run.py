"""The one entry point to the searches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from tqdm.auto import tqdm

from .._models.training import relative
from .._tables.problem import Problem
from .._targets import TARGETS
from .._types.counts import LEAST_SHOWN
from .._types.small_cells import aliases_of, renaming
from .._utils.alerts import argument
from .._utils.checks import check_number, listing
from .._utils.isolation import root_logger_untouched, single_blas_thread
from .flips import remove_flips
from .gaps.search import close_gaps
from .labels.search import mend_labels
from .options import Options, check_repairable, for_amounts
from .task import Outcome, Progress, Task

METHODS: dict[str, Callable[[Task, Progress], Outcome]] = {
    "labels": mend_labels,
    "flips": remove_flips,
    "gaps": close_gaps,
}


def prepare(problem: Problem, options: Options) -> Task:
    """Check all that can be checked before any training."""
    if problem.amounts is not None:
        check_repairable(options := for_amounts(problem, options))
    elif options.max_loss is not None:
        check_number("max_loss", options.max_loss, 0, 0.5)  # No AUC has more to lose.
    task = Task.of(problem, options)
    task.target.check(problem)
    return task


def run(task: Task) -> Outcome:
    _refuse_what_has_no_meaning(task)
    # Only the weights' proportions may bear on the edits.
    if not np.array_equal(weights := relative(task.problem.weights), task.problem.weights):
        task = replace(task, problem=replace(task.problem, weights=weights))
    bar = tqdm(desc="Choosing rows", unit=" rounds", disable=not task.options.verbose)

    def show(news: str) -> None:
        bar.set_postfix_str(news, refresh=False)
        bar.update()

    with bar, root_logger_untouched(), single_blas_thread():
        return _without_small_cells(METHODS[task.target.method](task, show), task.problem)


def _without_small_cells(outcome: Outcome, problem: Problem) -> Outcome:
    """A search's own words and tables obey the rule that the measures do."""
    aliases = aliases_of(problem.groups, problem.subjects, problem.frequencies)
    hide = renaming(aliases, problem.groups.names)
    findings = {name: own[own["rows"] >= LEAST_SHOWN] for name, own in outcome.findings.items()}
    notes, account = (tuple(map(hide, each)) for each in (outcome.notes, outcome.account))
    return replace(outcome, notes=notes, account=account, findings=findings)


def _refuse_what_has_no_meaning(task: Task) -> None:
    """These ask for a kind of repair, so that ignoring one would mislead."""
    options = task.options
    given = {
        "approval_rate": options.approval_rate,
        "max_loss": options.max_loss,
        "checked": task.problem.checked,
    }
    for name, value in given.items():
        if value is not None and name not in task.target.options:
            served = [key for key, target in TARGETS.items() if name in target.options]
            raise ValueError(
                f"{argument(name)} has no meaning for {argument('target', options.target)}. Leave "
                f"it out, or choose from {listing(served)}."
            )
