"""The one place that turns a user's model into a Learner."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .._tables.problem import Edits, Problem
from .._tables.table import Table
from .._utils.arrays import Floats, Ints, Mask
from .._utils.checks import listing
from .adapter import FittedModel, can_be_trained
from .columns import input_for, is_frozen, layers_of
from .protocols import Attributor, Learner
from .scoring import folds_of
from .training import (
    fit_copy,
    relative,
    repeated_rows,
    splits_at_random,
    stops_early,
    unfitted_copy,
)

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
            f"model={model!r} cannot be trained. Give None, an MLP, a Keras model, or an "
            "object with fit(X, y) and predict(X), such as LogisticRegression() or Ridge()."
        )
    if is_frozen(model):
        raise ValueError(
            f"This {type(model).__name__} cannot be retrained, as its classifier is frozen, so no "
            "edit to the rows would reach it. Give the classifier without FrozenEstimator or "
            "cv='prefit', or audit the model as it is."
        )
    return EstimatorLearner(unfitted_copy(model), fit_params or {})


@dataclass(frozen=True)
class EstimatorLearner:
    template: Any
    fit_params: Mapping[str, Any] = field(default_factory=dict)
    # Whether a seed fills in each ``random_state`` that the user left open.
    seeds: bool = True
    takes_any_order = False

    @property
    def differentiable(self) -> bool:
        """Whether it is a Keras model with its own recipe, or a Pipeline that ends in one."""
        *around, last = layers_of(self.template)
        is_ours = type(last).__name__ == "WrappedKerasClassifier"
        return is_ours and all(isinstance(each, Pipeline) for each in around)

    def fit(self, problem: Problem, edits: Edits, seed: int) -> TrainedEstimator:
        table, params = problem.table, dict(self.fit_params)
        y, weights = edits.labels(problem), relative(problem.weights) * edits.factors
        # A model's own split would put one person's rows on both sides.
        mixes = problem.subjects is not None and splits_at_random(self.template, len(problem))
        is_given = any(key.endswith(("eval_set", "X_val")) for key in params)
        if (mixes or stops_early(self.template, params)) and not is_given:
            _, held = next(iter(folds_of(problem, STOPPING_FOLDS, np.random.default_rng(seed))))
            rows = held[repeated_rows(weights[held], y[held])]
            params["eval_set"] = [(input_for(self.template, table.take(rows)), y[rows])]
            weights[held] = 0
        model = fit_copy(self.template, table, y, weights, seed, params, seeds=self.seeds)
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
    def gives_probabilities(self) -> bool:
        return self._fitted.gives_probabilities

    def scores(self, table: Table) -> Floats:
        return self._fitted.scores(table)

    def logits(self, table: Table) -> Floats:
        return self._fitted.logits(table)

    def decide(self, table: Table) -> Mask:
        return self._fitted.decide(table)

    def attributor(self, rng: np.random.Generator, damping: float | None = None) -> Attributor:
        """From the gradients of the network that it ends in or, failing that, of a stand-in."""
        from .keras.learner import STAND_IN, attributor_within

        own = attributor_within(self.model, self.problem, self.edits, rng, damping)
        return own or STAND_IN.fit(self.problem, self.edits, self.seed).attributor(rng, damping)

    def moved_to(self, problem: Problem, edits: Edits, columns: Ints | None) -> TrainedEstimator:
        """This model for the same rows in another order."""
        return replace(self, problem=problem, edits=edits)
