"""The target that asks for labels given by one standard in every group."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .._tables.problem import Problem
from .._types import Scores
from .target import Target


@dataclass(frozen=True, kw_only=True)
class LabelBias(Target):
    """No prediction shows whether a label is wrong, so the search judges the aim by its audit.

    ``distance`` only describes a model. Where the groups differ in their other columns, right
    labels leave a gap, and so ``tolerance`` is not used.
    """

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

    def distance(self, problem: Problem, scores: Scores) -> float:
        groups = problem.groups
        assert groups.privileged is not None
        totals, approved = (
            np.bincount(groups.codes + 1, problem.weights * counted, len(groups.names) + 1)[1:]
            for counted in (1, scores.decisions)
        )
        others = ~groups.privileged & (totals > 0)
        if not others.any() or not totals[groups.privileged].any():
            return float("nan")
        standard = approved[groups.privileged].sum() / totals[groups.privileged].sum()
        return float(np.abs(approved[others] / totals[others] - standard).max())


LABEL_BIAS = LabelBias(
    measure="widest gap in approval rates from the privileged group",
    purpose="mend labels that seem to have been given by another standard in some groups",
    method="labels",
    options=("reference", "checked"),
    tolerance=0.0,
    caveat=(
        "Accuracy, AUC and error rates are against the recorded labels, which this repair doubts, "
        "so they can look worse after a right repair. It does not aim to close the gaps."
    ),
)
