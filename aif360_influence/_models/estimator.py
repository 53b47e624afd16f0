"""Train any classifier that has ``fit`` and ``predict``, on the user's own table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone

from .._tables.problem import Edits, Problem
from .._tables.table import Table
from .._utils.arrays import Floats, Mask
from .._utils.isolation import global_seed
from .black_box import _weight_argument
from .protocols import Attributor

# Probabilities are held this far from 0 and 1, to keep their logits finite.
LEAST_PROBABILITY = 0.001


@dataclass(frozen=True)
class EstimatorLearner:
    template: Any
    differentiable = False

    def check_takes_weights(self, remedy: str) -> None:
        _weight_argument(self.template)

    def fit(self, problem: Problem, edits: Edits, seed: int) -> TrainedEstimator:
        model, weights = clone(self.template, safe=False), problem.weights * edits.factors
        rows = np.flatnonzero(weights)
        options = {_weight_argument(model): weights[rows]} if np.ptp(weights[rows]) > 0 else {}
        y = problem.labels.classes[edits.codes[rows]]
        with global_seed(seed):
            model.fit(problem.table.take(rows).given, y, **options)
        return TrainedEstimator(model, problem, edits, seed)


@dataclass(frozen=True)
class TrainedEstimator:
    model: Any
    problem: Problem
    edits: Edits
    seed: int

    def logits(self, table: Table) -> Floats:
        if hasattr(self.model, "predict_proba"):
            chances = self.model.predict_proba(table.given) @ self.problem.labels.favored
        else:
            chances = self.decide(table) * 1.0
        return np.asarray(logit(np.clip(chances, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)))

    def decide(self, table: Table) -> Mask:
        labels = self.problem.labels
        with global_seed(self.seed):
            return np.isin(self.model.predict(table.given), labels.classes[labels.favored])

    def attributor(self, rng: np.random.Generator, damping: float | None = None) -> Attributor:
        from .keras.learner import STAND_IN

        return STAND_IN.fit(self.problem, self.edits, self.seed).attributor(rng, damping)
