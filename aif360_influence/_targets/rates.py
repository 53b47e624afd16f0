"""Targets that ask for the same rate of favourable decisions in every group."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from .._tables.problem import Problem
from .._types import Contrasts, Scores
from .._utils.alerts import argument
from .target import Target

# Every two groups of an attribute are compared.
MAX_GROUPS = 50
# Within strata, each two have rates of their own.
MAX_GROUPS_IN_STRATA = 10
# From here up, a tolerance for a ratio is surely the ratio itself, given by mistake.
_MISTAKEN_FOR_RATIO = 0.5

# The rows that a rate is among: all, or those with a favourable or an unfavourable label, for the
# share approved; or the approved ones, for the share with a favourable label.
Among = bool | Literal["approved"] | None


@dataclass(frozen=True, kw_only=True)
class EqualRates(Target):
    """Equal rates among each kind of row in ``among``."""

    among: tuple[Among, ...]
    as_ratio: bool = False
    method: str = "gaps"
    options: tuple[str, ...] = ("tolerance", "approval_rate", "max_loss", "allow_flips")

    def given(self, problem: Problem) -> Target:
        if problem.amounts is None:
            return self
        purpose = "put the same share of every group past each cut-off"
        measure = "widest gap in the share past a cut-off"
        return replace(self, measure=measure, purpose=purpose, method="amounts")

    def contrasts(self, problem: Problem) -> Contrasts:
        labels, weights = problem.labels, problem.weights
        labelled = weights * (labels.codes >= 0)
        among = {
            label: weights if label is None else labelled * (labels.favorable == label)
            for label in self.among
            if label != "approved"
        }
        return Contrasts.of(problem.groups, among, self.as_ratio, problem.frequencies)

    def distance(self, problem: Problem, scores: Scores) -> float:
        return self.contrasts(problem).distance(scores)

    def check(self, problem: Problem) -> None:
        if "approved" in self.among:
            raise ValueError(
                "'predictive_parity' is for audits: precision depends on who is approved, "
                "so no edit of a row has a fixed effect on it. Repair for 'predictive_equality'."
            )
        most = MAX_GROUPS if problem.groups.strata is None else MAX_GROUPS_IN_STRATA
        for attribute, groups in problem.groups.by_attribute.items():
            if (count := problem.groups.compared[groups].sum()) > most:
                raise ValueError(
                    f"There are {count:,} groups to compare in {attribute!r}; the limit is "
                    f"{most}. Merge some, cut a number into bands, or give "
                    f"{argument('combine', 'each')}."
                )

    def check_tolerance(self, tolerance: float) -> None:
        super().check_tolerance(tolerance)
        if self.as_ratio and tolerance >= _MISTAKEN_FOR_RATIO:
            raise ValueError(
                f"A tolerance of {tolerance:g} would accept a ratio as low as {1 - tolerance:g}: "
                f"for this target it is one minus the least ratio, and must be under "
                f"{_MISTAKEN_FOR_RATIO}. The four-fifths rule is a tolerance of 0.2."
            )


STATISTICAL_PARITY = EqualRates(
    measure="widest gap in approval rates",
    purpose="approve every group at the same rate",
    among=(None,),
)
DISPARATE_IMPACT = EqualRates(
    measure="shortfall in the least ratio of approval rates",
    purpose="keep each group's approval rate from falling far short of another's",
    among=(None,),
    as_ratio=True,
    tolerance=0.2,
)
EQUAL_OPPORTUNITY = EqualRates(
    measure="widest gap in true positive rates",
    purpose="approve people with a favourable label at the same rate in every group",
    among=(True,),
)
EQUALIZED_ODDS = EqualRates(
    measure="widest gap in true or false positive rates",
    purpose="approve people with the same label at the same rate in every group",
    among=(True, False),
)


PREDICTIVE_EQUALITY = EqualRates(
    measure="widest gap in false positive rates",
    purpose="approve people with an unfavourable label at the same rate in every group",
    among=(False,),
)
PREDICTIVE_PARITY = EqualRates(
    measure="widest gap in precision",
    purpose="have the same share of favourable labels among those approved in every group",
    among=("approved",),
)
