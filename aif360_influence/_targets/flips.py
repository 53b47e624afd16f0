"""The target that asks for the same decision for people who differ only in a protected value."""

from __future__ import annotations

import numpy as np

from .._models.predictions import Predictions
from .._tables.problem import Problem


class Flips:
    measure = "share of twins that get different decisions"
    method = "flips"
    tolerance = 0.01
    max_changed = 0.2
    needs_twins = True

    def check(self, problem: Problem) -> None:
        if problem.space is None or not problem.space.protected:
            raise ValueError(
                "target='flips' needs a model that sees the protected columns: a blind model "
                "has no flips. Give sensitive_features as names of columns of X, or choose a "
                "target such as 'statistical_parity'."
            )

    def distance(self, problem: Problem, predictions: Predictions) -> float:
        assert predictions.flips is not None
        return float(np.average(predictions.flips, weights=problem.weights))
