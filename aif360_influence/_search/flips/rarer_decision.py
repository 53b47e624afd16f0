"""Keep the rarer decision from withering, which on a lopsided table is the cheap way to no flips.

The rows of the rare label are the most influential, so unchecked they are the ones that change.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.special import expit

from ..._models.protocols import Trained
from ..._tables.problem import Problem
from ..._tables.table import Table
from ..._utils.arrays import Floats
from .search import Round
from .tuning import RARER_FLOOR, RARER_ROWS, SHARPNESS


class RarerDecision:
    """The soft rate at which a model makes the decision that the first model made less often."""

    def __init__(self, problem: Problem, first: Round) -> None:
        rows = np.flatnonzero(problem.weights)
        rows = rows[:: math.ceil(len(rows) / RARER_ROWS)]
        self._is_favorable = first.selection_rate < 0.5
        self._sign = 1 if self._is_favorable else -1
        self._table, self._weights = problem.table.take(rows), problem.weights[rows]
        self._floor = RARER_FLOOR * float(self._weights @ self._soft(first.model))

    def headroom(self, model: Trained) -> float:
        """How far the logarithm of the rate may still fall."""
        return math.log(self._weights @ self._soft(model) / self._floor)

    def queries(self, model: Trained) -> tuple[Table, Floats]:
        """Rows, and the slopes of that logarithm in their logits."""
        soft = self._soft(model)
        slopes = self._sign * SHARPNESS * self._weights * soft * (1 - soft) / (self._weights @ soft)
        return self._table, slopes[None]

    def rough_responses(self, problem: Problem) -> Floats:
        """How it moves as each label rises by 1, if a lost rare label takes one decision along."""
        rare = problem.weights @ (problem.labels.favorable == self._is_favorable)
        return np.asarray(self._sign * problem.weights / rare)

    def _soft(self, model: Trained) -> Floats:
        return np.asarray(expit(self._sign * SHARPNESS * model.logits(self._table)) + 1e-30)
