"""The result of a repair, which everything else reads."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from .._actions import edits_from
from .._models.protocols import Trained
from .._search.run import run
from .._search.stop_reason import StopReason
from .._search.task import Outcome, Task
from .._tables.problem import Edits
from .._utils.alerts import warn
from ..exceptions import RepairWarning


@dataclass(frozen=True, eq=False, repr=False)
class Repair:
    """The edits that :func:`repair` chose, and the model trained on them."""

    task: Task
    outcome: Outcome

    @cached_property
    def edits(self) -> Edits:
        return edits_from(self.outcome.doses, self.task.action, self.task.problem)

    @cached_property
    def trained(self) -> Trained:
        return self.outcome.trained or self.task.train(self.edits)

    @cached_property
    def full(self) -> Trained:
        return self.outcome.full or self.task.train(Edits.none(self.task.problem))

    @property
    def model(self) -> Any:
        return self.trained.model

    @property
    def full_model(self) -> Any:
        return self.full.model

    @property
    def rows(self) -> pd.DataFrame:
        problem = self.task.problem
        columns = {
            "label": problem.labels.classes[self.edits.codes],
            "weight": problem.weights * self.edits.factors,
            "changed": self.edits.changed(problem),
            "score": self.outcome.scores,
        }
        return pd.DataFrame(columns, problem.table.index)

    @property
    def reached(self) -> bool:
        return self.outcome.reached

    @property
    def stop_reason(self) -> StopReason:
        return self.outcome.stop_reason

    @property
    def history(self) -> pd.DataFrame:
        return self.outcome.history.copy()


def carry_out(task: Task) -> Repair:
    """The path that every face shares: search, and warn of a bad outcome."""
    result = Repair(task, run(task))
    if not result.reached:
        warn(RepairWarning(f"The target was missed. {result.stop_reason.sentence}"))
    return result
