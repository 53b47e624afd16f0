"""Train any classifier that has ``fit`` and ``predict``, on the user's own table."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from .._tables.problem import Edits, Problem
from .._tables.table import Table
from .._utils.arrays import Floats, Mask
from .._utils.checks import listing
from .._utils.isolation import global_seed
from .attribution import Fitted, own_attributor
from .black_box import class_scores, fit_copy, wants_names
from .parts import unwrap
from .protocols import Attributor
from .weights import check_takes_weights

# Probabilities are held this far from 0 and 1, to keep their logits finite.
LEAST_PROBABILITY = 0.001


@dataclass(frozen=True)
class EstimatorLearner:
    template: Any
    differentiable = False

    def check_takes_weights(self, remedy: str) -> None:
        check_takes_weights(self.template, remedy)

    def fit(self, problem: Problem, edits: Edits, seed: int) -> TrainedEstimator:
        weights, table = problem.weights * edits.factors, problem.table
        rows = np.flatnonzero(weights)
        X = _input(self.template, table if len(rows) == len(table) else table.take(rows))
        y = problem.labels.classes[edits.codes[rows]]
        model = fit_copy(self.template, X, y, weights[rows], seed)
        if table.decoder is not None:
            # An AIF360 dataset's features are a bare array, and the metric matches them by name.
            with contextlib.suppress(AttributeError):
                model.fitted_columns_ = list(table.names)
        return TrainedEstimator(model, problem, edits, seed)


@dataclass(frozen=True)
class TrainedEstimator:
    model: Any
    problem: Problem
    edits: Edits
    seed: int

    def logits(self, table: Table) -> Floats:
        """With more classes than two: the best favourable one's lead on the best of the others."""
        labels = self.problem.labels
        classes = np.asarray(getattr(self.model, "classes_", labels.classes))
        scores = class_scores(self.model, _input(self.model, table), classes)
        if scores is None:
            leads = np.where(self.decide(table), np.inf, -np.inf)
        else:
            favored = np.isin(classes, labels.classes[labels.favored])
            best = [scores.max(axis=1, where=side, initial=-np.inf) for side in (favored, ~favored)]
            leads = best[0] - best[1]
        return np.asarray(np.clip(leads, logit(LEAST_PROBABILITY), -logit(LEAST_PROBABILITY)))

    def decide(self, table: Table) -> Mask:
        labels = self.problem.labels
        with global_seed(self.seed):
            predicted = np.ravel(self.model.predict(_input(self.model, table)))
        if len(unknown := predicted[~np.isin(predicted, labels.classes)]):
            raise ValueError(
                f"{type(self.model).__name__} predicts {listing(dict.fromkeys(unknown), 6)}, but "
                f"the labels are {listing(labels.classes, 6)}. Give a classifier that predicts "
                "the labels that it was trained on."
            )
        return np.isin(predicted, labels.classes[labels.favored])

    def attributor(self, rng: np.random.Generator, damping: float | None = None) -> Attributor:
        """From the model's own leaves or coefficients or, failing those, a stand-in network."""
        problem, table = self.problem, self.problem.table
        fitted = Fitted(
            self._unwrap(table.take(slice(2)))[0],
            lambda rows: self._unwrap(rows)[1],
            table,
            problem.weights,
            self.edits.factors,
            expit(self.logits(table)),
        )
        if own := own_attributor(fitted):
            return own
        from .keras.learner import STAND_IN

        return STAND_IN.fit(problem, self.edits, self.seed).attributor(rng, damping)

    def _unwrap(self, table: Table) -> tuple[Any, Any]:
        return unwrap(self.model, _input(self.model, table))


def _input(model: Any, table: Table) -> Any:
    """An AIF360 dataset keeps its features' names apart, and some models need them."""
    return table.named if wants_names(model, table.schema.columns) else table.given
