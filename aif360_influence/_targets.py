"""What a repair can aim at: how far scores are from each aim, and the words for it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ._tables.doubts import winsorized
from ._tables.problem import Problem
from ._types import Contrasts, Scores
from ._types.means import Means
from ._utils.alerts import argument
from ._utils.checks import check_number

# Fewer checked rows bound no rate of wrong labels below about 1 in 10, even if all are right.
LEAST_CHECKED = 30
# If this share of the checked labels is wrong, they are a list of corrections, and no sample.
IMPLAUSIBLE_SHARE = 0.95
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
class Target(ABC):
    """An aim, how far a model is from it, and the words for both."""

    # What ``distance`` is, to follow "the": "widest gap in approval rates".
    measure: str
    # What a repair is for, to follow "to": "give every group the same approval rate".
    purpose: str
    # The search that serves it: a key of ``_search.run.METHODS``.
    method: str
    # The options that bear on it, beside those that bear on every target.
    options: tuple[str, ...]
    # The default for the greatest distance that meets it.
    tolerance: float = 0.01
    # Whether ``distance`` reads the scores' ``flips``.
    needs_twins: bool = False
    # On what the search takes ``distance``, to open a sentence.
    in_search: str = "As the search measured it"
    # Sentences that a reader of the measures needs.
    caveat: str = ""
    # What a row's score is, as the heading of a column.
    score: str = "score"

    @property
    def has_tolerance(self) -> bool:
        """If not, no decision shows whether the aim is met, and ``distance`` only describes."""
        return "tolerance" in self.options

    def given(self, problem: Problem) -> Target:
        """This target, in the words that fit what is known of the problem's rows."""
        return self

    @abstractmethod
    def check(self, problem: Problem) -> None:
        """Refuse a problem that lacks what the target needs."""

    def check_tolerance(self, tolerance: float) -> None:
        check_number("tolerance", tolerance, 0, 1)

    @abstractmethod
    def distance(self, problem: Problem, scores: Scores) -> float:
        """How far these scores for the problem's rows are from the aim."""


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
        return replace(self, measure=measure, purpose=purpose)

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


@dataclass(frozen=True, kw_only=True)
class EqualMeans(Target):
    """Its distances are in the amount's own unit."""

    def given(self, problem: Problem) -> Target:
        """The default tolerance is a share of the amounts' standard deviation."""
        if problem.amounts is None:
            raise ValueError(
                "'equal_means' is for amounts. Give a regressor, or choose another target."
            )
        spread = np.std(winsorized(np.nan_to_num(problem.amounts)))
        return replace(self, tolerance=float(f"{self.tolerance * spread:.2g}"))

    def contrasts(self, problem: Problem) -> Contrasts:
        return means_in(problem).contrasts()

    def distance(self, problem: Problem, scores: Scores) -> float:
        contrasts = self.contrasts(problem)
        first, second = contrasts.rates(scores.values)[contrasts.pairs]
        return float(max(first - second, default=np.nan))

    def check(self, problem: Problem) -> None:
        TARGETS["statistical_parity"].check(problem)

    def check_tolerance(self, tolerance: float) -> None:
        check_number("tolerance", tolerance)


def means_in(problem: Problem) -> Means:
    return Means(problem.groups, problem.weights, problem.covariates, problem.categories)


@dataclass(frozen=True, kw_only=True)
class Flips(Target):
    def check(self, problem: Problem) -> None:
        if problem.space is None or not problem.space.protected:
            raise ValueError(
                "target='flips' needs a model that sees the protected columns: a blind model "
                "has no flips. Give sensitive_features as names of columns of X, or choose a "
                "target such as 'statistical_parity'."
            )

    def distance(self, problem: Problem, scores: Scores) -> float:
        """The worst attribute decides, so that harmless ones cannot dilute it."""
        assert scores.flips is not None
        return float(np.average(scores.flips, axis=0, weights=problem.weights).max())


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
        return TARGETS["statistical_parity"].distance(problem, scores)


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
                f"'label_bias' needs {name} rows, and none has any weight. The groups are "
                f"{list(groups.names)}. Check {argument('privileged')} and the weights."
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


TARGETS: dict[str, Target] = {
    "flips": Flips(
        measure="share of twins that get different decisions",
        purpose="keep a decision the same when only the person's group is changed",
        method="flips",
        options=(
            *("tolerance", "method", "similarity", "damping", "guards"),
            *("pairs_per_row", "chunk_size", "stop"),
        ),
        needs_twins=True,
        in_search="On the training rows",
    ),
    "statistical_parity": EqualRates(
        measure="widest gap in approval rates",
        purpose="approve every group at the same rate",
        among=(None,),
    ),
    "disparate_impact": EqualRates(
        measure="shortfall in the least ratio of approval rates",
        purpose="keep each group's approval rate from falling far short of another's",
        among=(None,),
        as_ratio=True,
        tolerance=0.2,
    ),
    "equal_opportunity": EqualRates(
        measure="widest gap in true positive rates",
        purpose="approve people with a favourable label at the same rate in every group",
        among=(True,),
    ),
    "equalized_odds": EqualRates(
        measure="widest gap in true or false positive rates",
        purpose="approve people with the same label at the same rate in every group",
        among=(True, False),
    ),
    "predictive_equality": EqualRates(
        measure="widest gap in false positive rates",
        purpose="approve people with an unfavourable label at the same rate in every group",
        among=(False,),
    ),
    "predictive_parity": EqualRates(
        measure="widest gap in precision",
        purpose="have the same share of favourable labels among those approved in every group",
        among=("approved",),
    ),
    "label_bias": LabelBias(
        measure="widest gap in approval rates",
        purpose="mend labels that seem to have been given by another standard in some groups",
        method="labels",
        options=("reference", "checked"),
        tolerance=0.0,
        caveat=(
            "Accuracy, AUC and error rates are against the recorded labels, which this repair "
            "doubts, so they can look worse after a right repair. It does not aim to close the "
            "gaps."
        ),
        score=(
            "probability that the label is wrong, supposing the trusted group's labels are right"
        ),
    ),
    "equal_means": EqualMeans(
        measure="widest gap in mean amounts",
        purpose="give every group the same mean amount",
        method="gaps",
        options=("tolerance", "max_loss", "allow_flips"),
    ),
}
_CHECKED = replace(
    TARGETS["label_bias"],
    purpose="mend the kinds of wrong label that a checked sample shows",
    options=("checked",),
    caveat=(
        "Accuracy, AUC and error rates are against the true labels, as estimated from the checked "
        "rows. The repair does not aim to close the gaps."
    ),
    score="probability that the label is wrong",
)
