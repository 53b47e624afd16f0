"""Targets that ask for the same rate of favourable decisions in every group."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from .._models.predictions import Predictions
from .._tables.problem import Problem
from .._utils.alerts import warn
from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import listing
from ..exceptions import DataWarning

# A rate on fewer rows has a standard error of up to 9 points, which is mostly noise to chase.
LEAST_ROWS = 30
# Every pair of groups is compared, and each group's members must be told apart.
MAX_GROUPS = 50
AMONG = {
    None: "rows",
    True: "rows with a favourable label",
    False: "rows with an unfavourable label",
}


@dataclass(frozen=True)
class Rates:
    """Rate ``k`` counts the rows of group ``groups[k]`` whose recorded label is ``labels[k]``.

    A label of ``None`` counts all of the group's rows. Rates of the same label are compared.
    """

    groups: tuple[int, ...]
    labels: tuple[bool | None, ...]

    def __len__(self) -> int:
        return len(self.groups)

    def members(self, problem: Problem) -> Mask:
        """Of shape (rates, rows)."""
        codes, favorable = problem.groups.codes, problem.labels.favorable
        rows = [
            (codes == group) & (label is None or favorable == label)
            for group, label in zip(self.groups, self.labels, strict=True)
        ]
        return np.array(rows, bool).reshape(len(self), len(problem))

    def of(self, problem: Problem, decisions: Mask) -> Floats:
        weights = problem.weights
        return np.array(
            [np.average(decisions[m], weights=weights[m]) for m in self.members(problem)]
        )

    @property
    def pairs(self) -> Ints:
        """Each two rates that are compared, both ways round: shape (2, pairs)."""
        both = itertools.permutations(range(len(self)), 2)
        compared = [(i, j) for i, j in both if self.labels[i] == self.labels[j]]
        return np.array(compared, int).reshape(-1, 2).T


@dataclass(frozen=True)
class EqualRates:
    """Equal rates among the rows of each recorded label in ``among``; ``None`` is all rows."""

    measure: str
    among: tuple[bool | None, ...]
    as_ratio: bool = False
    tolerance: float = 0.01
    max_changed: float = 0.35
    method: str = "shift"
    needs_twins: bool = False

    def rates(self, problem: Problem) -> Rates:
        """The rates that rest on enough rows, and have another such to be compared with."""
        groups: list[int] = []
        labels: list[bool | None] = []
        for label in self.among:
            measurable = np.flatnonzero(_counts(problem, label) >= LEAST_ROWS).tolist()
            if len(measurable) > 1:
                groups += measurable
                labels += [label] * len(measurable)
        return Rates(tuple(groups), tuple(labels))

    def too_small(self, problem: Problem, label: bool | None) -> Ints:
        """The groups with too few rows of this recorded label for a rate."""
        return np.flatnonzero(_counts(problem, label) < LEAST_ROWS)

    def check(self, problem: Problem) -> None:
        if (count := len(set(self.rates(problem).groups))) > MAX_GROUPS:
            raise ValueError(
                f"There are {count:,} groups to compare; the limit is {MAX_GROUPS}. Merge some, "
                "or cut a number into bands."
            )
        for label in self.among:
            if len(small := self.too_small(problem, label)):
                names = listing([problem.groups.names[group] for group in small], 10)
                message = (
                    f"Too small to measure, with under {LEAST_ROWS} {AMONG[label]}: {names}. "
                    "Those rates are left out of the gap. Merge small groups, or add rows."
                )
                warn(DataWarning(message))

    def distance(self, problem: Problem, predictions: Predictions) -> float:
        rates = self.rates(problem)
        return self.spread(rates, rates.of(problem, predictions.decisions))

    def spread(self, rates: Rates, values: Floats) -> float:
        """The widest gap between these ``values`` of the rates; NaN if none can be compared."""
        if not len(rates):
            return float("nan")
        first, second = values[rates.pairs]
        return float(np.max((first - second) / (np.maximum(first, 1e-12) if self.as_ratio else 1)))

    def limits(self, rates: Rates, tolerance: float) -> tuple[Floats, Floats]:
        """``A`` and ``b``, such that the spread is within the tolerance if ``A @ values <= b``."""
        first, second = np.eye(len(rates))[rates.pairs]
        if self.as_ratio:
            return (1 - tolerance) * first - second, np.zeros(len(first))
        return first - second, np.full(len(first), tolerance)


def _counts(problem: Problem, label: bool | None) -> Ints:
    counted = (problem.weights > 0) & (label is None or problem.labels.favorable == label)
    codes = problem.groups.codes[counted]
    return np.bincount(codes[codes >= 0], minlength=len(problem.groups.names))


STATISTICAL_PARITY = EqualRates("widest gap in approval rates", (None,))
DISPARATE_IMPACT = EqualRates(
    "shortfall in the least ratio of approval rates", (None,), as_ratio=True, tolerance=0.2
)
EQUAL_OPPORTUNITY = EqualRates("widest gap in true positive rates", (True,))
EQUALIZED_ODDS = EqualRates("widest gap in true or false positive rates", (True, False))
