"""The target that asks for labels given by one standard in every group."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .._models.predictions import Predictions
from .._tables.problem import Problem


@dataclass(frozen=True)
class LabelBias:
    """No prediction shows whether a label is wrong, so the search judges the aim by its audit.

    ``distance`` only describes a model. Where the groups differ in their other columns, right
    labels leave a gap, and so ``tolerance`` is not used.
    """

    measure: str = "widest gap in approval rates from the privileged group"
    method: str = "labels"
    tolerance: float = 0.0
    max_changed: float = 0.35
    needs_twins: bool = False

    def check(self, problem: Problem) -> None:
        groups = problem.groups
        if groups.privileged is None:
            raise ValueError(
                "target='label_bias' compares each group's labels with those of a privileged "
                f"group, and none was named. Give privileged=, for one of {list(groups.names)}."
            )
        present = np.unique(groups.codes[(groups.codes >= 0) & (problem.weights > 0)])
        for name, side in ("privileged", groups.privileged), ("unprivileged", ~groups.privileged):
            if not side[present].any():
                raise ValueError(
                    f"target='label_bias' needs {name} rows, and none has any weight. The groups "
                    f"are {list(groups.names)}. Check privileged= and the weights."
                )

    def distance(self, problem: Problem, predictions: Predictions) -> float:
        groups = problem.groups
        assert groups.privileged is not None
        totals, approved = (
            np.bincount(groups.codes + 1, problem.weights * counted, len(groups.names) + 1)[1:]
            for counted in (1, predictions.decisions)
        )
        others = ~groups.privileged & (totals > 0)
        if not others.any() or not totals[groups.privileged].any():
            return float("nan")
        standard = approved[groups.privileged].sum() / totals[groups.privileged].sum()
        return float(np.abs(approved[others] / totals[others] - standard).max())


LABEL_BIAS = LabelBias()
