"""The target that asks for the same decision for people who differ only in a protected value."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .._tables.problem import Problem
from .._types import Scores
from .target import Target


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


FLIPS = Flips(
    measure="share of twins that get different decisions",
    purpose="keep a decision the same when only the person's group is changed",
    method="flips",
    options=(
        *("tolerance", "method", "similarity", "damping", "guards"),
        *("pairs_per_row", "chunk_size", "stop"),
    ),
    needs_twins=True,
    in_search="On the training rows",
)
