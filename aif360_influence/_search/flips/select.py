"""The pruner's and the sampler's way into the search."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._tables import problem as plain
from ..._tables.table import Table
from ..._utils.arrays import Floats, Mask
from .. import options as settings
from ..run import prepare, run
from .problem import Options, Problem

_RELEASED_COLUMNS = {"changed_rows": "removed_rows", "changed": "removed", "distance": "observed"}


@dataclass(frozen=True)
class Selection:
    kept: Mask
    scores: Floats
    history: pd.DataFrame
    stop_reason: str
    model: Any
    full_model: Any


def select(problem: Problem, options: Options) -> Selection:
    given = asdict(replace(options, model=None))
    given |= {"model": options.model, "max_changed": given.pop("max_removed")}
    classes = np.array(sorted(problem.coding))
    codes = np.where(problem.y == classes[1], 1, 0)
    rows = plain.Problem(
        Table.of_numbers(problem.X, problem.space.names),
        plain.Labels(codes, classes, classes == problem.favorable_label),
        plain.Grouping(np.zeros(len(problem), int), ("all",)),
        problem.weights,
        problem.removable,
        problem.space,
    )
    outcome = run(prepare(rows, settings.Options("flips", "remove", **given)))
    assert outcome.trained and outcome.full
    reason = " ".join([outcome.stop_reason.sentence, *outcome.notes])
    return Selection(
        outcome.doses == 0,
        outcome.scores,
        outcome.history.rename(columns=_RELEASED_COLUMNS),
        reason.replace("max_changed", "max_removed").replace("changing", "removing"),
        outcome.trained.model,
        outcome.full.model,
    )
