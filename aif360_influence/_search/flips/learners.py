"""Train the user's model on a subset of the rows, whether it is a network or a black box."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from ..._models.black_box import fit_black_box, is_black_box, predict_favorable, predict_probability
from ..._models.keras import learner
from ..._models.keras.architecture import Blueprint, KerasClassifier, blueprint_of
from ..._models.keras.classifier import NetworkClassifier
from ..._models.keras.influence import Influence
from ..._models.keras.mlp import MLP
from ..._tables.problem import Edits, Grouping, Labels
from ..._tables.problem import Problem as Rows
from ..._tables.table import Table
from ..._utils.arrays import Floats, Mask
from ..._utils.isolation import global_seed
from .problem import Problem

# A black box's probabilities are held this far from 0 and 1, to keep their logits finite.
LEAST_PROBABILITY = 0.001
# The network that stands in for a black box, by method. Trees are local, so the greedy method
# needs one that tells which rows bear on which pairs. The paper's one ranking needs a steady one.
SURROGATES = {"greedy": MLP(activation="relu", l2=1e-4, steps=60), "paper": MLP()}


@dataclass(frozen=True)
class TrainedNetwork:
    """A network trained on the ``kept`` rows. It supplies its own influence."""

    problem: Problem
    kept: Mask
    trained: learner.TrainedNetwork

    @property
    def classifier(self) -> NetworkClassifier:
        return self.trained.model

    @property
    def differentiable(self) -> TrainedNetwork:
        return self

    def logits(self, X: Floats) -> Floats:
        """The log-odds of the favourable label."""
        return self.trained.fit.logits(X)

    def decide(self, X: Floats) -> Mask:
        return self.logits(X) > 0

    def inputs(self, X: Floats) -> Floats:
        """Rows as the network takes them."""
        return self.trained.fit.inputs(X)

    def influence(self, damping: float, rng: np.random.Generator) -> Influence:
        return self.trained.attributor(rng, damping).influence


@dataclass(frozen=True)
class TrainedBlackBox:
    """A black box trained on the ``kept`` rows. An MLP trained on them supplies the influence."""

    problem: Problem
    kept: Mask
    classifier: Any
    surrogate: MLP
    seed: int

    @cached_property
    def differentiable(self) -> TrainedNetwork:
        return train_network(self.surrogate, self.problem, self.kept, self.seed)

    def logits(self, X: Floats) -> Floats:
        p = self._ask(predict_probability, X)
        return np.asarray(logit(np.clip(p, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)))

    def decide(self, X: Floats) -> Mask:
        return self._ask(predict_favorable, X)

    def _ask(self, predict: Callable[..., NDArray[Any]], X: Floats) -> NDArray[Any]:
        # Twins then get the same draws from a model that decides at random.
        with global_seed(self.seed):
            return predict(self.classifier, X, self.problem.space.names, self.problem.coding)


Trained = TrainedNetwork | TrainedBlackBox


def as_template(model: Any, n_features: int) -> Any:
    """The unfitted classifier that ``model`` stands for, checked before any training."""
    if model is None:
        return MLP()
    if isinstance(model, keras.Model):
        model = blueprint_of(model, n_features)
    if isinstance(model, Blueprint):
        return KerasClassifier(model)
    if isinstance(model, NetworkClassifier):
        learner.network_learner(model, n_features)
    elif not is_black_box(model):
        raise TypeError(
            f"model={model!r} cannot be trained. Give None, an MLP, a Keras model, or a "
            "classifier object with fit(X, y) and predict(X)."
        )
    return model


def train(template: Any, problem: Problem, kept: Mask, seed: int, method: str) -> Trained:
    if isinstance(template, NetworkClassifier):
        return train_network(template, problem, kept, seed)
    weights, names = problem.weights * kept, problem.space.names
    classifier = fit_black_box(template, problem.X, problem.y, weights, names, seed)
    return TrainedBlackBox(problem, kept, classifier, SURROGATES[method], seed)


def train_network(
    template: NetworkClassifier,
    problem: Problem,
    kept: Mask,
    seed: int,
) -> TrainedNetwork:
    classes, codes = np.unique(problem.y, return_inverse=True)
    rows = Rows(
        Table.of_numbers(problem.X, problem.space.names),
        Labels(codes, classes, classes == problem.favorable_label),
        Grouping(np.zeros_like(codes), ("all",)),
        problem.weights,
        problem.candidates,
    )
    trained = learner.NetworkLearner(template).fit(rows, Edits(codes, 1.0 * kept), seed)
    return TrainedNetwork(problem, kept, trained)
