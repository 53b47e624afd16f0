"""Keep the rarer decision from withering, which on a lopsided table is the cheap way to no flips.

The rows of the rare label are the most influential, so unchecked they are the ones that go.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.special import expit

from ..._models.keras.influence import Influence
from ..._utils.arrays import Floats
from .gaps import SHARPNESS
from .learners import Trained
from .picking import Allowance
from .search import Round

# The share of its rate in the full model that the rarer decision is to keep.
KEPT_SHARE = 0.75
SAMPLE_ROWS = 10_000


class RarerDecision:
    """The soft rate at which a model makes the decision that the full model made less often."""

    def __init__(self, full: Round) -> None:
        problem = full.model.problem
        rows = np.flatnonzero(problem.weights)
        rows = rows[:: math.ceil(len(rows) / SAMPLE_ROWS)]
        self.is_favorable = full.selection_rate < 0.5
        self._sign = 1 if self.is_favorable else -1
        self._X, self._weights = problem.X[rows], problem.weights[rows]
        self._floor = KEPT_SHARE * float(self._weights @ self._soft(full.model))

    def slack(self, model: Trained) -> float:
        """How far the logarithm of the rate may still fall."""
        return math.log(self._weights @ self._soft(model) / self._floor)

    def allowance(self, model: Trained, influence: Influence) -> Allowance:
        soft = self._soft(model)
        slopes = self._sign * SHARPNESS * self._weights * soft * (1 - soft) / (self._weights @ soft)
        inputs = model.differentiable.inputs(self._X)
        gradient = influence.network.pull_back(influence.theta, inputs, slopes[None])
        return Allowance(self.slack(model), influence.on(gradient)[0])

    def _soft(self, model: Trained) -> Floats:
        return np.asarray(expit(self._sign * SHARPNESS * model.logits(self._X)) + 1e-30)
