"""The target that asks for the same mean amount in every group."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .._tables.doubts import tame_range
from .._tables.problem import Problem
from .._types import Contrasts, Scores
from .._types.means import Means
from .._utils.checks import check_number
from .rates import STATISTICAL_PARITY
from .target import Target


@dataclass(frozen=True, kw_only=True)
class EqualMeans(Target):
    """Its distances are in the amount's own unit."""

    def given(self, problem: Problem) -> Target:
        """The default tolerance is a share of the amounts' standard deviation."""
        if problem.amounts is None:
            raise ValueError(
                "'equal_means' is for amounts. Give a regressor, or choose another target."
            )
        amounts = np.nan_to_num(problem.amounts)
        spread = np.std(amounts.clip(*tame_range(amounts)))
        return replace(self, tolerance=float(f"{self.tolerance * spread:.2g}"))

    def contrasts(self, problem: Problem) -> Contrasts:
        return means_in(problem).contrasts()

    def distance(self, problem: Problem, scores: Scores) -> float:
        contrasts = self.contrasts(problem)
        first, second = contrasts.rates(scores.values)[contrasts.pairs]
        return float(max(first - second, default=np.nan))

    def check(self, problem: Problem) -> None:
        STATISTICAL_PARITY.check(problem)

    def check_tolerance(self, tolerance: float) -> None:
        check_number("tolerance", tolerance)


def means_in(problem: Problem) -> Means:
    return Means(problem.groups, problem.weights, problem.covariates, problem.categories)


EQUAL_MEANS = EqualMeans(
    measure="widest gap in mean amounts",
    purpose="give every group the same mean amount",
    method="amounts",
    options=("tolerance", "max_loss", "allow_flips"),
)
