"""A network as a Learner. It supplies its own influence."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from scipy.special import expit
from sklearn.base import clone

from ..._tables.problem import Edits, Problem
from ..._tables.table import Table
from ..._utils.arrays import Floats, Mask
from .architecture import Blueprint, KerasClassifier, blueprint_of
from .classifier import NetworkClassifier
from .influence import Influence
from .mlp import MLP

DAMPING = 1e-3


@dataclass(frozen=True)
class NetworkLearner:
    template: NetworkClassifier
    differentiable = True

    def check_takes_weights(self, remedy: str) -> None:
        """Every network does."""

    def fit(self, problem: Problem, edits: Edits, seed: int) -> TrainedNetwork:
        labels = problem.labels
        model = clone(self.template)
        model.set_params(pos_label=labels.classes[labels.favored][0], seed=seed)
        y = labels.classes[edits.codes]
        model._train(problem.table.numbers, y, problem.weights * edits.factors)
        return TrainedNetwork(model, problem, edits)


@dataclass(frozen=True)
class TrainedNetwork:
    model: NetworkClassifier
    problem: Problem
    edits: Edits

    def logits(self, table: Table) -> Floats:
        return self.model._logits(table.numbers)

    def decide(self, table: Table) -> Mask:
        return self.logits(table) > 0

    def attributor(
        self, rng: np.random.Generator, damping: float | None = None
    ) -> NetworkAttributor:
        problem, edits = self.problem, self.edits
        y = problem.labels.classes[edits.codes]
        influence = self.model._influence(
            problem.table.numbers, y, problem.weights, edits.factors, damping or DAMPING, rng
        )
        shares = problem.weights / (problem.weights @ edits.factors)
        return NetworkAttributor(self, influence, shares, expit(self.logits(problem.table)))


@dataclass
class NetworkAttributor:
    trained: TrainedNetwork
    influence: Influence
    shares: Floats
    chances: Floats

    def responses(self, queries: Table, slopes: Floats) -> Floats:
        network, theta = self.influence.network, self.influence.theta
        gradients = network.pull_back(theta, self.trained.model._scaled(queries.numbers), slopes)
        moves = self.influence.curvature.solve(gradients)
        return self.shares * network.push_forward(theta, self.influence.X, moves)


# It stands in for a model that has no gradients. Trees are local, so it must be flexible.
STAND_IN = NetworkLearner(MLP(activation="relu", l2=1e-4, steps=60))


def network_learner(model: Any, n_features: int) -> NetworkLearner | None:
    """The learner for ``None``, an MLP or a Keras model; for anything else, ``None``."""
    if model is None:
        model = MLP()
    if isinstance(model, keras.Model):
        model = blueprint_of(model, n_features)
    if isinstance(model, Blueprint):
        model = KerasClassifier(model)
    if not isinstance(model, NetworkClassifier):
        return None
    model._check_options()
    return NetworkLearner(model)
