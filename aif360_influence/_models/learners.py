"""The one place that turns a user's model into a Learner."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import clone

from .._tables.problem import Edits, Problem
from .._tables.table import Table
from .._utils.arrays import Floats, Mask
from .._utils.checks import listing
from .adapter import FittedModel, can_be_trained
from .attribution import Fitted, own_attributor
from .columns import input_for, unwrap
from .protocols import Attributor, Learner
from .scoring import folds_of
from .training import fit_copy, relative, repeated_rows, stops_early

# A model that stops early, and is given no rows to stop on, holds out one of so many folds.
STOPPING_FOLDS = 10


def as_learner(model: Any, n_features: int, fit_params: Mapping[str, Any] | None = None) -> Learner:
    """``model`` is checked here, before any training. Only a network loads TensorFlow."""
    # Whoever holds a network has loaded Keras.
    if model is None or "keras" in sys.modules:
        from .keras.learner import network_learner

        if learner := network_learner(model, n_features):
            if fit_params:
                raise ValueError(f"A network takes no {listing(fit_params)}. Leave that out.")
            return learner
    if not can_be_trained(model):
        raise TypeError(
            f"model={model!r} cannot be trained. Give None, an MLP, a Keras model, or a "
            "classifier object with fit(X, y) and predict(X)."
        )
    return EstimatorLearner(clone(model, safe=False), fit_params or {})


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

    @cached_property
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
