"""The target that asks for labels given by one standard in every group."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .._tables.problem import Problem
from .._types import Scores
from .._utils.alerts import argument
from .rates import STATISTICAL_PARITY
from .target import Target

# Fewer checked rows bound no rate of wrong labels below about 1 in 10, even if all are right.
LEAST_CHECKED = 30
# If this share of the checked labels is wrong, they are a list of corrections, and no sample.
IMPLAUSIBLE_SHARE = 0.95


@dataclass(frozen=True, kw_only=True)
class LabelBias(Target):
    """No prediction shows whether a label is wrong, so the search judges the aim by its findings.

    ``distance`` only describes a model. Where the groups differ in their other columns, right
    labels leave a gap, and so ``tolerance`` is not used.
    """

    def given(self, problem: Problem) -> Target:
        return self if problem.checked is None else _CHECKED

    def check(self, problem: Problem) -> None:
        if problem.groups.guess or len(problem.groups.by_attribute) > 1:
            raise ValueError(
                "'label_bias' judges each row's label within one recorded group. Leave out "
                f"{argument('group_probabilities')} and {argument('combine', 'each')}."
            )
        (_check_reference if problem.checked is None else _check_sample)(problem)

    def distance(self, problem: Problem, scores: Scores) -> float:
        return STATISTICAL_PARITY.distance(problem, scores)


def _check_reference(problem: Problem) -> None:
    groups = problem.groups
    if groups.privileged is None:
        raise ValueError(
            "target='label_bias' needs labels to trust. Give checked=, the true labels of a "
            f"sample, or privileged=, for one of {list(groups.names)}."
        )
    present = np.unique(groups.codes[(groups.codes >= 0) & (problem.weights > 0)])
    others = ~groups.privileged & groups.compared
    for name, side in ("privileged", groups.privileged), ("unprivileged", others):
        if not side[present].any():
            raise ValueError(
                f"target='label_bias' needs {name} rows, and none has any weight. The groups "
                f"are {list(groups.names)}. Check privileged= and the weights."
            )


def _check_sample(problem: Problem) -> None:
    sample = problem.is_checked & (problem.weights > 0)
    if (subjects := len(np.unique(problem.owners[sample]))) < LEAST_CHECKED:
        whose = "" if subjects == sample.sum() else f", of {subjects} subject(s),"
        raise ValueError(
            f"{sample.sum():,} checked row(s){whose} are too few to learn from. Give the true "
            f"labels of at least {LEAST_CHECKED}, and better of 200 or more."
        )
    wrong = np.sum(sample & (problem.verified.labels.favorable != problem.labels.favorable))
    if wrong >= IMPLAUSIBLE_SHARE * sample.sum():
        raise ValueError(
            f"{wrong:,} of the {sample.sum():,} checked labels differ from the recorded ones. "
            "Give the true label of every row that was checked, also where it was found right."
        )


LABEL_BIAS = LabelBias(
    measure=STATISTICAL_PARITY.measure,
    purpose="mend labels that seem to have been given by another standard in some groups",
    method="labels",
    options=("reference", "checked"),
    tolerance=0.0,
    caveat=(
        "Accuracy, AUC and error rates are against the recorded labels, which this repair doubts, "
        "so they can look worse after a right repair. It does not aim to close the gaps."
    ),
    score="chance that the label is wrong, supposing the trusted group's labels are right",
)
_CHECKED = replace(
    LABEL_BIAS,
    purpose="mend the kinds of wrong label that a checked sample shows",
    options=("checked",),
    caveat=(
        "Accuracy, AUC and error rates are against the true labels, as estimated from the checked "
        "rows. The repair does not aim to close the gaps."
    ),
    score="chance that the label is wrong",
)
