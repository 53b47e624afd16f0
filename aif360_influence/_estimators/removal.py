"""What the pruner and the sampler share: a repair of flips by removal."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .._explain.case import Case
from .._explain.record import make_record
from .._search.options import Options, PruneSettings
from .._search.run import prepare
from .._search.stop_reason import StopReason
from .._search.task import Outcome
from .._storage.format_1 import stop_reason_in
from .._tables.problem import Problem
from .._utils.arrays import Floats
from .._utils.checks import check_number
from .result import Repair, case_of

# The pruner alone has a default budget, since the paper's grid is searched up to it.
MAX_REMOVED = 0.2

# The columns of a Repair's history that ``history_`` has under other names.
HISTORY_NAMES = {"changed_rows": "removed_rows", "changed": "removed", "distance": "observed"}


@dataclass(kw_only=True, eq=False, repr=False)
class Remover(PruneSettings):
    max_removed: float = MAX_REMOVED
    result_: Repair = field(init=False)
    scores_: Floats = field(init=False)
    history_: pd.DataFrame = field(init=False)
    stop_reason_: str = field(init=False)

    def _options(self) -> Options:
        check_number("max_removed", self.max_removed, 0, 1)
        return Options(
            target="flips",
            action="remove",
            max_changed=self.max_removed,
            model=self.model,
            pairs_per_row=self.pairs_per_row,
            chunk_size=self.chunk_size,
            stop=self.stop,
            damping=self.damping,
            guards=self.guards,
            method=self.method,
            similarity=self.similarity,
            seed=self.seed,
            verbose=self.verbose,
        )

    def _rebuilt(self, problem: Problem, removed: Any) -> Repair:
        """The result that an estimator lost in a pickle, from its selection and the rows."""
        task, edit_sizes = prepare(problem, self._options()), np.zeros(len(problem))
        edit_sizes[removed] = 1
        history = self.history_.rename(columns={old: new for new, old in HISTORY_NAMES.items()})
        if kept := vars(self).get("result_"):
            reason, reached, notes, record = kept.stop_reason, kept.reached, kept.notes, kept.record
        else:
            name, notes = stop_reason_in(self.stop_reason_)
            reason, record = StopReason(name), make_record(task)
            within = history["distance"][history["chosen"]].item() <= task.tolerance
            reached = bool(within) and reason is not StopReason.CONSTANT_MODEL
        outcome = Outcome(
            edit_sizes, self.scores_, history, [0 * edit_sizes, edit_sizes], reason, reached, notes
        )
        return Repair(Case(task, outcome, record))


def removal_attributes(result: Repair) -> dict[str, Any]:
    return {
        "result_": result,
        "scores_": np.array(case_of(result).outcome.scores),
        "history_": result.history.rename(columns=HISTORY_NAMES),
        "stop_reason_": " ".join([result.stop_reason.sentence, *result.notes]),
    }
