"""Any classifier that has ``fit`` and ``predict`` as a Learner, on the user's own table."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit

from .._tables.problem import Edits, Problem
from .._tables.table import Table
from .._utils.arrays import Floats, Mask
from .adapter import FittedModel
from .attribution import Fitted, own_attributor
from .boosters import stops_early
from .columns import input_for
from .parts import unwrap
from .protocols import Attributor
from .scoring import folds_of
from .training import fit_copy, relative, repeated_rows

# A model that stops early, and is given no rows to stop on, holds out one of so many folds.
STOPPING_FOLDS = 10


@dataclass(frozen=True)
class EstimatorLearner:
    template: Any
    fit_params: Mapping[str, Any] = field(default_factory=dict)
    differentiable = False

    def fit(self, problem: Problem, edits: Edits, seed: int) -> TrainedEstimator:
        table, params = problem.table, dict(self.fit_params)
        y, weights = problem.labels.classes[edits.codes], relative(problem.weights) * edits.factors
        if stops_early(self.template) and not any(key.endswith("eval_set") for key in params):
            _, held = next(iter(folds_of(problem, STOPPING_FOLDS, np.random.default_rng(seed))))
            rows = held[repeated_rows(weights[held], y[held])]
            params["eval_set"] = [(input_for(self.template, table.take(rows)), y[rows])]
            weights[held] = 0
        model = fit_copy(self.template, table, y, weights, seed, params)
        if table.decoder is not None:
            # An AIF360 dataset's features are a bare array, and the metric matches them by name.
            with contextlib.suppress(AttributeError):
                model.fitted_columns_ = list(table.names)
        return TrainedEstimator(model, problem, edits, seed)


@dataclass(frozen=True)
class TrainedEstimator:
    """A fitted model, with the rows that it was trained on."""

    model: Any
    problem: Problem
    edits: Edits
    seed: int

    @property
    def _fitted(self) -> FittedModel:
        return FittedModel.of(self.model, self.problem.labels, self.seed)

    @property
    def has_scores(self) -> bool:
        return self._fitted.has_scores

    @property
    def gives_probabilities(self) -> bool:
        return self._fitted.gives_probabilities

    def scores(self, table: Table) -> Floats:
        return self._fitted.scores(table)

    def logits(self, table: Table) -> Floats:
        return self._fitted.logits(table)

    def decide(self, table: Table) -> Mask:
        return self._fitted.decide(table)

    def attributor(self, rng: np.random.Generator, damping: float | None = None) -> Attributor:
        """From the model's own leaves or coefficients or, failing those, a stand-in network."""
        problem, table = self.problem, self.problem.table
        fitted = Fitted(
            self._unwrap(table.take(slice(2)))[0],
            lambda rows: self._unwrap(rows)[1],
            table,
            relative(problem.weights),
            self.edits.factors,
            expit(self.logits(table)),
        )
        if own := own_attributor(fitted):
            return own
        from .keras.learner import STAND_IN

        return STAND_IN.fit(problem, self.edits, self.seed).attributor(rng, damping)

    def _unwrap(self, table: Table) -> tuple[Any, Any]:
        return unwrap(self.model, input_for(self.model, table))
